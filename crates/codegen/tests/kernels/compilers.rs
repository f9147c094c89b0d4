//! The kernels of all the cases, through compilers whose devices may be absent.

use crate::bench::Guise;
use crate::case::Case;
use crate::{algorithms, fused, operations, pipelines::pipelines};
use anyq_codegen::{Executor, KernelGenerator, KernelId, Target};
use anyq_runtime::hal::{Arg, BlasType, Factorisation, Gemm, NdRange, Routine, compile_for};
use anyq_runtime::{Aspect, DeviceInfo, Language, Result};

/// Keeps each module and its kernels' names, and runs nothing.
#[derive(Default)]
struct Recorder(Vec<(String, Vec<String>)>);

impl Executor for Recorder {
    fn build(&mut self, _: &Target, source: &str, names: &[&str]) -> Result<KernelId> {
        self.0.push((source.into(), names.iter().map(ToString::to_string).collect()));
        Ok(0)
    }

    fn scratch(&mut self, _: usize) -> Result<usize> {
        Ok(16)
    }

    fn table(&mut self, _: &[u8]) -> Result<usize> {
        Ok(16)
    }

    fn zero(&mut self, _: usize, _: usize) -> Result<()> {
        Ok(())
    }

    fn launch(&mut self, _: KernelId, _: &NdRange, _: &[Arg<'_>]) -> Result<()> {
        Ok(())
    }

    fn has_blas(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn gemm(&mut self, _: &Gemm) -> Result<()> {
        unreachable!("there is no BLAS")
    }
}

fn gpu(language: Language, aspects: &[Aspect]) -> Target {
    let mut info = DeviceInfo::default();
    info.aspects = [&[Aspect::Gpu, Aspect::Atomic64], aspects].concat();
    (info.max_work_group_size, info.max_work_item_sizes) = (1024, [1024, 1024, 64]);
    (info.local_mem_size, info.max_parameter_size) = (48 << 10, Some(4096));
    Target::new(language, &info).unwrap()
}

fn record(target: &Target, cases: impl IntoIterator<Item = Case>) -> Recorder {
    let (mut generator, mut recorder) = (KernelGenerator::new(target.clone()), Recorder::default());
    for case in cases.into_iter().filter(|case| target.fp64 || !case.needs_fp64()) {
        (case.job)(0).generate(&mut generator, &mut recorder).unwrap();
    }
    recorder.0.sort();
    recorder.0.dedup();
    recorder
}

/// The factorisations' values are checked against LAPACK's, in `tests/numpy/test_factorisations.py`.
fn record_factorisations(target: &Target) -> Recorder {
    use {BlasType::*, Routine::*};
    let (mut generator, mut recorder) = (KernelGenerator::new(target.clone()), Recorder::default());
    for element in if target.fp64 { [Single, DoubleComplex] } else { [Single, Complex] } {
        for routine in [Lu, Solve { transposition: 0 }, Cholesky, Qr, Q] {
            let (sizes, operands) = ([100; 3], [(16, 0); 4]);
            let job = Factorisation { routine, element, batch: 1, sizes, operands, statuses: 16 };
            generator.factorise(&mut recorder, &job).unwrap();
        }
    }
    recorder
}

fn all_cases(fp64: bool) -> impl Iterator<Item = Case> {
    use algorithms::*;
    let families = [
        fused::maps,
        fused::reductions,
        pipelines,
        scans,
        sorts,
        indexings,
        groupings,
        matmuls,
        draws,
    ];
    operations::cases(fp64).chain(families.into_iter().flat_map(|family| family()))
}

/// The modules as one text, each with names and macros of its own, since starting a compiler is slow.
fn joined(modules: &[(String, Vec<String>)]) -> String {
    let mut text = String::new();
    for (number, (source, kernels)) in modules.iter().enumerate() {
        let renames = kernels.iter().map(|name| format!("#define {name} {name}_{number}\n"));
        let module = format!("{}namespace m{number} {{\n{source}}}\n", renames.collect::<String>());
        let defined = module.lines().filter_map(|line| line.strip_prefix("#define "));
        let names = defined.flat_map(|definition| definition.split([' ', '(']).next());
        let undefined: String = names.map(|name| format!("#undef {name}\n")).collect();
        text.extend([module, undefined]);
    }
    text
}

fn compile(language: Language, architectures: &[&str]) {
    let mut target = gpu(language, &[Aspect::Fp64]);
    let mut modules = record(&target, all_cases(true)).0;
    modules.extend(record_factorisations(&target).0);
    Guise::ModestGpu.change(&mut target);
    modules.extend(record(&target, fused::maps().pop()).0);
    assert!(modules.iter().any(|(_, kernels)| kernels == &["upload"]), "no words went by memory");
    let kernels: usize = modules.iter().map(|(_, kernels)| kernels.len()).sum();
    for architecture in architectures {
        match compile_for(architecture, &joined(&modules), target.options()) {
            Ok(binary) => assert_eq!(binary.kernels.len(), kernels, "{architecture}"),
            Err(error) => panic!("{architecture}: {error}"),
        }
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_every_kernel() {
    compile(Language::Cuda, &["sm_90"]);
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_compiles_every_kernel() {
    compile(Language::Hip, &["gfx90a", "gfx1100"]);
}

#[test]
fn a_device_without_fp64_sees_no_double() {
    let target = gpu(Language::OpenClC, &[]);
    let modules = [record(&target, all_cases(false)).0, record_factorisations(&target).0].concat();
    assert!(modules.len() > 30);
    for (source, _) in modules {
        let guarded = source.replace("#if FP64\ntypedef struct { double x, y; } c128;", "");
        let draws_doubles = ["FORMAT 1\n", "FORMAT 4\n"].iter().any(|it| source.contains(it));
        let lines = guarded.lines().filter(|line| draws_doubles || !line.contains("FORMAT == 4)"));
        let code = lines.flat_map(|line| line.split("//").next());
        for word in
            code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)))
        {
            let is_double = word.contains('.') && word.parse::<f64>().is_ok();
            assert!(!is_double && !word.contains("double"), "{word} in\n{source}");
        }
    }
}
