//! Checks the structure of a SPIR-V module and reads the signatures of its kernels. Some drivers
//! end the process on a module that is cut short, so none reaches them.

use crate::{DataType, NumberClass, Param, ParamKind, Result, Signature, bail, data_type, error};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, MAGIC_NUMBER, Op, StorageClass};
use std::collections::{HashMap, HashSet};

// Operands, as the words that an instruction holds.
const MODEL_KERNEL: u32 = ExecutionModel::Kernel as u32;
const MODE_LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
const DECORATION_SPEC_ID: u32 = Decoration::SpecId as u32;
const DECORATION_PACKED: u32 = Decoration::CPacked as u32;
const DECORATION_BUILT_IN: u32 = Decoration::BuiltIn as u32;
const BUILT_IN_WORK_DIM: u32 = BuiltIn::WorkDim as u32;
const STORAGE_WORKGROUP: u32 = StorageClass::Workgroup as u32;
const STORAGE_FUNCTION: u32 = StorageClass::Function as u32;

/// What the instructions declare, by id.
#[derive(Default)]
struct Declarations {
    has_memory_model: bool,
    entry_points: Vec<(u32, String)>,
    local_sizes: HashMap<u32, [usize; 3]>,
    names: HashMap<u32, String>,
    /// Types and constants that are numbers.
    numbers: HashMap<u32, DataType>,
    /// The size and the alignment of arrays and structures.
    aggregates: HashMap<u32, (usize, usize)>,
    packed: Vec<u32>,
    /// Constants that fit 32 bits, as the length of an array does.
    lengths: HashMap<u32, u32>,
    /// The types of images and samplers.
    objects: Vec<u32>,
    /// Compilers leave the types of each kernel's parameters here, as its source names them.
    strings: Vec<String>,
    /// The storage class and the pointee of each pointer type.
    pointers: HashMap<u32, (u32, u32)>,
    /// The type and the id of each parameter of each function.
    functions: HashMap<u32, Vec<(u32, u32)>>,
    open_function: Option<u32>,
    called: Vec<u32>,
    /// The variables that hold `get_work_dim()`.
    work_dim: HashSet<u32>,
    /// The functions that read each of those, or call each function.
    users: HashMap<u32, Vec<u32>>,
    /// Each specialization id, with the constant that it sets.
    spec_ids: Vec<(u32, u32)>,
}

/// The kernels of a module that is whole, and in which each of `constants` exists at its size.
pub fn read(bytes: &[u8], constants: &[(u32, Vec<u8>)]) -> Result<Vec<Signature>> {
    let module = parse(bytes).map_err(invalid)?;
    if module.entry_points.is_empty() {
        return Err(invalid("it has no entry point with the Kernel execution model"));
    }
    for (id, value) in constants {
        let Some((_, constant)) = module.spec_ids.iter().find(|(known, _)| known == id) else {
            let known = module.spec_ids.iter().map(|(id, _)| id).collect::<Vec<_>>();
            bail!(Build, "the module has no specialization constant {id}; it has {known:?}");
        };
        if let Some(size) = module.data(*constant).size().filter(|&size| size != value.len()) {
            bail!(Build, "specialization constant {id} has {size} bytes, not {}", value.len());
        }
    }
    module.kernels()
}

/// The kernels, if any, of a compiler's output.
pub(crate) fn kernels(bytes: &[u8]) -> Result<Vec<Signature>> {
    parse(bytes).map_err(invalid)?.kernels()
}

/// The kernels that call `get_work_dim()`, themselves or through other functions.
pub(crate) fn readers_of_work_dim(bytes: &[u8]) -> Result<HashSet<String>> {
    let Declarations { entry_points, work_dim: mut reached, mut users, .. } =
        parse(bytes).map_err(invalid)?;
    let mut pending: Vec<_> = reached.iter().copied().collect();
    while let Some(id) = pending.pop() {
        pending
            .extend(users.remove(&id).into_iter().flatten().filter(|&user| reached.insert(user)));
    }
    Ok(entry_points
        .into_iter()
        .filter(|(id, _)| reached.contains(id))
        .map(|(_, name)| name)
        .collect())
}

fn invalid(cause: &str) -> crate::Error {
    error!(Build, "not a valid SPIR-V module: {cause}")
}

fn parse(bytes: &[u8]) -> Result<Declarations, &'static str> {
    let (words, odd) = bytes.as_chunks();
    let words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
    if words.first() != Some(&MAGIC_NUMBER) {
        return Err("it does not start with the little-endian magic number");
    }
    let mut rest = words.get(5..).filter(|_| odd.is_empty()).ok_or("it is cut short")?;
    let mut module = Declarations::default();
    while let Some(&first) = rest.first() {
        let operands = rest.get(1..(first >> 16) as usize).ok_or("an instruction is cut short")?;
        if let Some(opcode) = Op::from_u32(first & 0xffff) {
            module.take(opcode, operands)?;
        }
        rest = &rest[1 + operands.len()..];
    }
    let mut needed = module.entry_points.iter().map(|(id, _)| id).chain(&module.called);
    if module.open_function.is_some() || !needed.all(|id| module.functions.contains_key(id)) {
        return Err("it is cut short: a function is missing or does not end");
    }
    if !module.has_memory_model {
        return Err("it is cut short: it has no memory model");
    }
    Ok(module)
}

impl Declarations {
    fn take(&mut self, opcode: Op, operands: &[u32]) -> Result<(), &'static str> {
        let scalar =
            |class, bits: u32| DataType::Number { class, bytes: (bits / 8) as u8, lanes: 1 };
        match (opcode, operands) {
            (Op::MemoryModel, _) => self.has_memory_model = true,
            (Op::EntryPoint, &[MODEL_KERNEL, id, ref name @ ..]) => {
                self.entry_points.push((id, text(name)))
            }
            (Op::ExecutionMode, &[id, MODE_LOCAL_SIZE, x, y, z]) => {
                self.local_sizes.insert(id, [x, y, z].map(|size| size as usize));
            }
            (Op::Name, &[id, ref name @ ..]) => _ = self.names.insert(id, text(name)),
            (Op::Decorate, &[id, DECORATION_SPEC_ID, number]) => self.spec_ids.push((number, id)),
            (Op::TypeBool, &[id]) => _ = self.numbers.insert(id, scalar(NumberClass::Integer, 8)),
            (Op::TypeInt, &[id, bits @ (8 | 16 | 32 | 64), _]) => {
                self.numbers.insert(id, scalar(NumberClass::Integer, bits));
            }
            (Op::TypeFloat, &[id, bits @ (16 | 32 | 64)]) => {
                self.numbers.insert(id, scalar(NumberClass::Float, bits));
            }
            (Op::TypeVector, &[id, lane, lanes @ 2..=16]) => {
                if let DataType::Number { class, bytes, .. } = self.data(lane) {
                    self.numbers.insert(id, DataType::Number { class, bytes, lanes: lanes as u8 });
                }
            }
            (Op::String, &[_, ref string @ ..]) => self.strings.push(text(string)),
            (Op::Decorate, &[id, DECORATION_PACKED]) => self.packed.push(id),
            (Op::Constant, &[_, id, value] | &[_, id, value, 0]) => {
                _ = self.lengths.insert(id, value)
            }
            (Op::TypeImage | Op::TypeSampler, &[id, ..]) => self.objects.push(id),
            (Op::TypeArray, &[id, element, length]) => {
                self.aggregates.extend(self.array(element, length).map(|layout| (id, layout)));
            }
            (Op::TypeStruct, &[id, ref members @ ..]) => {
                self.aggregates.extend(self.structure(id, members).map(|layout| (id, layout)));
            }
            (Op::TypePointer, &[id, storage, pointee]) => {
                _ = self.pointers.insert(id, (storage, pointee))
            }
            (Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant, &[of, id, ..]) => {
                _ = self.numbers.insert(id, self.data(of))
            }
            (Op::Function, &[_, id, ..]) => {
                self.functions.insert(id, Vec::new());
                if self.open_function.replace(id).is_some() {
                    return Err("a function does not end");
                }
            }
            (Op::FunctionParameter, &[of, id]) => {
                let function = self.open_function.ok_or("a parameter is outside any function")?;
                self.functions.entry(function).or_default().push((of, id));
            }
            (Op::FunctionEnd, _) => self.open_function = None,
            (Op::FunctionCall, &[_, _, callee, ..]) => {
                self.called.push(callee);
                self.users.entry(callee).or_default().extend(self.open_function);
            }
            (Op::Decorate, &[id, DECORATION_BUILT_IN, BUILT_IN_WORK_DIM]) => {
                _ = self.work_dim.insert(id)
            }
            (Op::Load | Op::PtrCastToGeneric | Op::Bitcast, &[_, _, from, ..])
                if self.work_dim.contains(&from) =>
            {
                self.users.entry(from).or_default().extend(self.open_function);
            }
            _ => {}
        }
        Ok(())
    }

    fn data(&self, id: u32) -> DataType {
        let bytes = self.aggregates.get(&id).map(|&(size, _)| size);
        self.numbers.get(&id).copied().unwrap_or(DataType::Opaque { bytes })
    }

    /// The size and the alignment of a type, by OpenCL's rules.
    fn layout(&self, id: u32) -> Option<(usize, usize)> {
        let pointer = self.pointers.get(&id).map(|_| size_of::<usize>());
        let simple = self.numbers.get(&id).and_then(|number| number.size()).or(pointer);
        simple.map(|size| (size, size)).or_else(|| self.aggregates.get(&id).copied())
    }

    fn array(&self, element: u32, length: u32) -> Option<(usize, usize)> {
        let (size, align) = self.layout(element)?;
        Some((size.checked_mul(*self.lengths.get(&length)? as usize)?, align))
    }

    fn structure(&self, id: u32, members: &[u32]) -> Option<(usize, usize)> {
        let (packed, mut end, mut widest) = (self.packed.contains(&id), 0_usize, 1);
        for &member in members {
            let (size, align) = self.layout(member)?;
            let align = if packed { 1 } else { align };
            end = end.checked_next_multiple_of(align)?.checked_add(size)?;
            widest = widest.max(align);
        }
        Some((end.checked_next_multiple_of(widest)?, widest))
    }

    fn kernels(&self) -> Result<Vec<Signature>> {
        self.entry_points.iter().map(|(id, name)| self.signature(*id, name)).collect()
    }

    fn signature(&self, function: u32, name: &str) -> Result<Signature> {
        let prefix = format!("kernel_arg_type.{name}.");
        let types = self.strings.iter().find_map(|string| string.strip_prefix(&prefix));
        let mut written = types.unwrap_or_default().split(',');
        let param = |&(of, id): &(u32, u32)| {
            if self.objects.contains(&of) {
                bail!(Unsupported, "kernel {name} takes an image or a sampler, and anyq has none");
            }
            let (kind, of) = match self.pointers.get(&of) {
                // This is how a structure is passed by value.
                Some(&(STORAGE_FUNCTION, pointee)) => (ParamKind::Value, pointee),
                Some(&(STORAGE_WORKGROUP, pointee)) => (ParamKind::Local, pointee),
                Some(&(_, pointee)) => (ParamKind::Pointer, pointee),
                None => (ParamKind::Value, of),
            };
            // Only the name in the source tells whether an integer has a sign.
            let named = written.next().map(|name| data_type(name.trim_end_matches('*')));
            let data = named.filter(|named| {
                named.size().is_some_and(|size| Some(size) == self.data(of).size())
            });
            Ok(Param::new(
                self.names.get(&id).cloned().unwrap_or_default(),
                kind,
                data.unwrap_or(self.data(of)),
            ))
        };
        Ok(Signature {
            name: name.to_owned(),
            symbol: name.to_owned(),
            params: self.functions[&function].iter().map(param).collect::<Result<_>>()?,
            required_local: self.local_sizes.get(&function).copied(),
            takes_dimensions: false,
        })
    }
}

fn text(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `kernel void k(global float *p, int)`, which calls a later function, and constant 7.
    fn module() -> Vec<u8> {
        let instructions: &[(Op, &[u32])] = &[
            (Op::MemoryModel, &[2, 2]),
            (Op::EntryPoint, &[MODEL_KERNEL, 10, b'k' as u32]),
            (Op::ExecutionMode, &[10, MODE_LOCAL_SIZE, 8, 4, 1]),
            (Op::Name, &[11, b'p' as u32]),
            (Op::Decorate, &[4, DECORATION_SPEC_ID, 7]),
            (Op::TypeFloat, &[1, 32]),
            (Op::TypeInt, &[2, 32, 0]),
            (Op::TypePointer, &[3, 5, 1]),
            (Op::SpecConstant, &[2, 4, 0]),
            (Op::Function, &[5, 10, 0, 6]),
            (Op::FunctionParameter, &[3, 11]),
            (Op::FunctionParameter, &[2, 12]),
            (Op::FunctionCall, &[5, 13, 20]),
            (Op::FunctionEnd, &[]),
            (Op::Function, &[5, 20, 0, 7]),
            (Op::FunctionEnd, &[]),
        ];
        let mut words = vec![MAGIC_NUMBER, 0x1_0000, 0, 21, 0];
        for (opcode, operands) in instructions {
            words.push((operands.len() as u32 + 1) << 16 | *opcode as u32);
            words.extend(*operands);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn signatures_are_read() {
        let [kernel] = &read(&module(), &[]).unwrap()[..] else { panic!("one kernel") };
        let number = |class| DataType::Number { class, bytes: 4, lanes: 1 };
        let params = [
            Param::new("p", ParamKind::Pointer, number(NumberClass::Float)),
            Param::new("", ParamKind::Value, number(NumberClass::Integer)),
        ];
        assert_eq!((kernel.name.as_str(), &kernel.params[..]), ("k", &params[..]));
        assert_eq!(kernel.required_local, Some([8, 4, 1]));
    }

    #[test]
    fn every_truncation_is_refused() {
        let whole = module();
        for len in 0..whole.len() {
            assert_eq!(read(&whole[..len], &[]).unwrap_err().kind(), crate::ErrorKind::Build);
        }
    }

    #[test]
    fn constants_must_exist_at_their_size() {
        let outcome =
            |id, len| read(&module(), &[(id, vec![0; len])]).map(drop).map_err(|e| e.to_string());
        assert_eq!(outcome(7, 4), Ok(()));
        assert!(outcome(7, 8).unwrap_err().contains("has 4 bytes"));
        assert!(outcome(3, 4).unwrap_err().contains("it has [7]"));
    }
}
