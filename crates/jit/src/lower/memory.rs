//! Variables, addresses, loads and stores.

use std::mem::offset_of;

use anyq_clc::Fault;
use anyq_clc::ir::{AddressSpace, Expr, ExprKind, ScalarType, Type, TypeKind, TypeLayout};
use smallvec::{SmallVec, smallvec};

use super::{Lowerer, Result, Values, VariableBinding};
use crate::context::GroupContext;
use crate::fold;
use crate::graph::{FlowGraph, ScalarOp, SsaValue, ValueType};

/// The offset and the type of each scalar in an object.
pub type Leaves = SmallVec<[(usize, ScalarType); 4]>;

/// The most scalars that a value is taken apart into.
const MOST_LEAVES: usize = 64;

/// An object, or some lanes of one.
pub struct Lvalue {
    address: SsaValue,
    /// `None` if it is copied whole.
    leaves: Option<Leaves>,
    size: usize,
    volatile: bool,
}

impl Lowerer<'_> {
    /// `void` takes no room.
    pub(super) fn layout(&self, ty: &Type) -> TypeLayout {
        ty.layout(&self.module.records).unwrap_or(TypeLayout { size: 0, align: 1 })
    }

    /// `None` if a `ty` is too large to be taken apart.
    pub(super) fn leaves(&self, ty: &Type) -> Option<Leaves> {
        let mut leaves = Leaves::new();
        self.add_leaves(ty, 0, &mut leaves).map(|()| leaves)
    }

    fn add_leaves(&self, ty: &Type, start: usize, leaves: &mut Leaves) -> Option<()> {
        let (scalar, count) = match &ty.shape {
            TypeKind::Void => return Some(()),
            TypeKind::Number(scalar, lanes) => (*scalar, usize::from(*lanes)),
            TypeKind::Pointer(_) => (ScalarType::ULong, 1),
            TypeKind::Array(element, length) => {
                let size = self.layout(element).size;
                return (0..(*length)?)
                    .try_for_each(|i| self.add_leaves(element, start + i * size, leaves));
            }
            TypeKind::Record(index, _) if self.module.records[*index].union => {
                let TypeLayout { size, align } = self.module.records[*index].layout?;
                (ScalarType::integer(align, false), size / align.min(8))
            }
            TypeKind::Record(index, _) => {
                let mut members = self.module.records[*index].members.iter();
                return members
                    .try_for_each(|it| self.add_leaves(&it.ty, start + it.offset, leaves));
            }
        };
        let fits = leaves.len() + count <= MOST_LEAVES;
        fits.then(|| leaves.extend((0..count).map(|i| (start + i * scalar.size(), scalar))))
    }

    pub(super) fn offset(&mut self, address: SsaValue, bytes: usize) -> SsaValue {
        self.graph.binary(ScalarOp::Add, address, SsaValue::size(bytes))
    }

    /// The address of new private memory for a `ty`.
    pub(super) fn slot(&mut self, ty: &Type) -> Result<SsaValue> {
        self.slot_of(self.layout(ty))
    }

    pub(super) fn slot_of(&mut self, layout: TypeLayout) -> Result<SsaValue> {
        if self.initializing {
            return self.allocate(layout, false);
        }
        self.graph.slots.push(layout);
        Ok(SsaValue::Slot(self.graph.slots.len() - 1, 0))
    }

    /// The address of new memory that lasts as long as the program.
    fn allocate(
        &mut self,
        TypeLayout { size, align }: TypeLayout,
        is_constant: bool,
    ) -> Result<SsaValue> {
        match self.shared.data.allocate(size, align, is_constant) {
            Some(address) => Ok(SsaValue::Const(ValueType::I64, address)),
            None => Err(Fault::new(self.at, format!("there is no memory for {size} bytes"))),
        }
    }

    /// Gives a private variable its memory.
    pub(super) fn reserve(&mut self, index: usize) -> Result<SsaValue> {
        let ty = &self.module.variables[index].ty;
        let address = match self.reserved.get(&index) {
            Some(address) if !self.initializing => *address,
            _ => self.slot(ty)?,
        };
        if self.leaves(ty).is_none() && !self.initializing {
            self.reserved.insert(index, address);
        }
        self.bindings.insert(index, VariableBinding::Address(address));
        Ok(address)
    }

    /// Whether a variable can stand for its first value, and so needs no memory.
    pub(super) fn keeps_value(&self, index: usize) -> bool {
        let variable = &self.module.variables[index];
        let is_simple = matches!(variable.ty.shape, TypeKind::Number(..) | TypeKind::Pointer(_));
        is_simple && variable.writes == 0 && !self.call.has_labels
    }

    /// Brings a private variable into scope, with a first value.
    pub(super) fn bind(&mut self, index: usize, values: Values) -> Result<()> {
        if self.keeps_value(index) {
            self.bindings.insert(index, VariableBinding::Values(values));
        } else {
            let address = self.reserve(index)?;
            self.store(&self.place_at(address, &self.module.variables[index].ty), &values);
        }
        Ok(())
    }

    /// The values that `expr` stands for, if it is a variable without memory.
    pub(super) fn bound(&self, expr: &Expr) -> Option<&Values> {
        let ExprKind::Variable(index) = expr.bare() else { return None };
        match self.bindings.get(index)? {
            VariableBinding::Values(values) => Some(values),
            VariableBinding::Address(_) => None,
        }
    }

    fn variable(&mut self, index: usize) -> Result<SsaValue> {
        let variable = &self.module.variables[index];
        let layout = self.layout(&variable.ty);
        match (variable.space, self.bindings.get(&index)) {
            (AddressSpace::Private, Some(VariableBinding::Address(address))) => Ok(*address),
            // It is read in its own initializer, or in one that should have been constant.
            (AddressSpace::Private, _) if !self.initializing => self.slot_of(layout),
            (AddressSpace::Private, _) => Ok(self.graph.push(ScalarOp::Frame, ValueType::I64, &[])),
            (AddressSpace::Local, _) => {
                let offset = *self.reserved.entry(index).or_insert_with(|| {
                    let start = self.local.size.next_multiple_of(layout.align);
                    self.local = TypeLayout {
                        size: start + layout.size,
                        align: self.local.align.max(layout.align),
                    };
                    SsaValue::size(start)
                });
                let base = self.input(offset_of!(GroupContext, local), true);
                Ok(self.graph.binary(ScalarOp::Add, base, offset))
            }
            _ => match self.shared.addresses.get(&index) {
                Some(address) => Ok(*address),
                None => self.define(index),
            },
        }
    }

    /// Allocates and initializes a variable that lasts as long as the program.
    fn define(&mut self, index: usize) -> Result<SsaValue> {
        let variable = &self.module.variables[index];
        let at = self.at;
        self.locate(variable.at);
        let address =
            self.allocate(self.layout(&variable.ty), variable.space == AddressSpace::Constant)?;
        self.shared.addresses.insert(index, address);
        if let Some(initial) = &variable.initial {
            // The initializer must add nothing to a graph, nor see the values of private variables.
            let graph = std::mem::replace(&mut self.graph, FlowGraph::new());
            let bindings = std::mem::take(&mut self.bindings);
            let initializing = std::mem::replace(&mut self.initializing, true);
            self.nested(|this| this.initialize(address, initial))?;
            if !self.graph.nodes.is_empty() || self.graph.blocks.len() > 1 {
                let what =
                    format!("the initializer of '{:.80}', which is not constant,", variable.name);
                return Err(Fault::refused(variable.at, what));
            }
            (self.graph, self.bindings, self.initializing) = (graph, bindings, initializing);
        }
        self.at = at;
        Ok(address)
    }

    /// Gives the object at `address` its first value.
    pub(super) fn initialize(&mut self, address: SsaValue, value: &Expr) -> Result<()> {
        let place = self.place_at(address, &value.ty);
        if matches!(value.bare(), ExprKind::Aggregate(_)) && !self.initializing {
            match &place.leaves {
                Some(leaves) => {
                    let zeros = leaves.iter().map(|(_, ty)| SsaValue::Const(ValueType::of(*ty), 0));
                    self.store(&place, &zeros.collect::<Values>());
                }
                None => {
                    let args =
                        [address, SsaValue::Const(ValueType::I32, 0), SsaValue::size(place.size)];
                    self.graph.add(
                        ScalarOp::Call(libc::memset as *const () as usize),
                        ValueType::I64,
                        &args,
                    );
                }
            }
        }
        self.fill(address, value)
    }

    /// Stores the parts of a value that are not left zero.
    fn fill(&mut self, address: SsaValue, value: &Expr) -> Result<()> {
        let ExprKind::Aggregate(parts) = value.bare() else {
            let values = self.value(value)?;
            self.store(&self.place_at(address, &value.ty), &values);
            return Ok(());
        };
        for (index, part) in parts {
            let offset = match &value.ty.shape {
                TypeKind::Record(record, _) => self.module.records[*record].members[*index].offset,
                _ => index * self.layout(&part.ty).size,
            };
            let address = self.offset(address, offset);
            self.nested(|this| this.fill(address, part))?;
        }
        Ok(())
    }

    /// Whether `expr` stands for something in memory.
    pub(super) fn is_object(&self, expr: &Expr) -> bool {
        match expr.bare() {
            ExprKind::Variable(_) => self.bound(expr).is_none(),
            ExprKind::Lane(vector, _) => self.is_object(vector),
            ExprKind::Member(..)
            | ExprKind::Dereference(_)
            | ExprKind::Index(..)
            | ExprKind::Object(_)
            | ExprKind::Text(_) => true,
            _ => false,
        }
    }

    /// The address of an object. Any other value is first put in private memory.
    pub(super) fn address(&mut self, expr: &Expr) -> Result<SsaValue> {
        self.nested(|this| match expr.bare() {
            ExprKind::Variable(index) if this.bound(expr).is_none() => this.variable(*index),
            ExprKind::Dereference(pointer) => this.scalar(pointer),
            ExprKind::Index(a, b) => {
                let (pointer, index) = if a.ty.pointee().is_some() { (a, b) } else { (b, a) };
                let base = this.scalar(pointer)?;
                this.element(ScalarOp::Add, base, index, &expr.ty)
            }
            ExprKind::Member(whole, index) => {
                let TypeKind::Record(record, _) = whole.ty.shape else { unreachable!("no record") };
                let base = this.address(whole)?;
                Ok(this.offset(base, this.module.records[record].members[*index].offset))
            }
            ExprKind::Lane(vector, index) => {
                let base = this.address(vector)?;
                this.element(ScalarOp::Add, base, index, &expr.ty)
            }
            ExprKind::Text(bytes) => {
                let address =
                    this.allocate(TypeLayout { size: bytes.len() + 1, align: 1 }, true)?;
                let text = address.bits().and_then(|it| this.shared.data.bytes(it, bytes.len()));
                text.expect("it has just been allocated").0.copy_from_slice(bytes);
                Ok(address)
            }
            node => {
                let address = this.slot(&expr.ty)?;
                this.initialize(
                    address,
                    if let ExprKind::Object(value) = node { value } else { expr },
                )?;
                Ok(address)
            }
        })
    }

    /// The address `index` objects of the type `ty` after or before `base`.
    pub(super) fn element(
        &mut self,
        op: ScalarOp,
        base: SsaValue,
        index: &Expr,
        ty: &Type,
    ) -> Result<SsaValue> {
        let count = self.scalar(index)?;
        let count = self.convert(count, super::expression::lane(&index.ty), ScalarType::Long);
        let bytes = self.graph.binary(ScalarOp::Mul, count, SsaValue::size(self.layout(ty).size));
        Ok(self.graph.binary(op, base, bytes))
    }

    pub(super) fn place_at(&self, address: SsaValue, ty: &Type) -> Lvalue {
        let (leaves, size) = (self.leaves(ty), self.layout(ty).size);
        Lvalue { address, leaves, size, volatile: ty.qualifiers.volatile }
    }

    pub(super) fn place(&mut self, expr: &Expr) -> Result<Lvalue> {
        let volatile = self.module.is_volatile(expr);
        let ExprKind::Swizzle(vector, lanes) = expr.bare() else {
            let address = self.address(expr)?;
            return Ok(Lvalue { volatile, ..self.place_at(address, &expr.ty) });
        };
        let scalar = super::expression::lane(&expr.ty);
        let leaves =
            lanes.iter().map(|lane| (usize::from(*lane) * scalar.size(), scalar)).collect();
        Ok(Lvalue { address: self.address(vector)?, leaves: Some(leaves), size: 0, volatile })
    }

    pub(super) fn load(&mut self, place: &Lvalue) -> Values {
        let Some(leaves) = &place.leaves else { return smallvec![place.address] };
        // Nothing else can change private memory.
        let volatile = place.volatile && !matches!(place.address, SsaValue::Slot(..));
        let load = |&(offset, ty): &(usize, ScalarType)| {
            let address = self.offset(place.address, offset);
            match address.bits().and_then(|address| self.shared.data.bytes(address, ty.size())) {
                Some((bytes, is_constant)) if is_constant || self.initializing => {
                    let mut word = [0; 8];
                    word[..bytes.len()].copy_from_slice(bytes);
                    fold::wrap(ty, u64::from_le_bytes(word))
                }
                _ => self.graph.add(ScalarOp::Load { ty, volatile }, ValueType::of(ty), &[address]),
            }
        };
        leaves.iter().map(load).collect()
    }

    pub(super) fn store(&mut self, place: &Lvalue, values: &[SsaValue]) {
        let Some(leaves) = &place.leaves else {
            if let Some(&from) = values.first() {
                let args = [place.address, from, SsaValue::size(place.size)];
                self.graph.add(
                    ScalarOp::Call(libc::memmove as *const () as usize),
                    ValueType::I64,
                    &args,
                );
            }
            return;
        };
        for (&(offset, ty), &value) in leaves.iter().zip(values) {
            let address = self.offset(place.address, offset);
            let known = address.bits().filter(|_| self.initializing);
            match (known.and_then(|it| self.shared.data.bytes(it, ty.size())), value) {
                (Some((bytes, _)), SsaValue::Const(_, bits)) => {
                    bytes.copy_from_slice(&bits.to_le_bytes()[..ty.size()]);
                }
                _ => _ = self.graph.add(ScalarOp::Store(ty), ValueType::Void, &[address, value]),
            }
        }
    }
}
