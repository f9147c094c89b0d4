//! How the toolkits' libraries are found and chosen, with stand-ins in temporary folders.

use crate::cuda::Vendor;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// A library, a release, and where an installer puts it: in a Python environment, among that one's
/// packages, or in a toolkit.
type Installed = (&'static str, i32, &'static str);

const ON_WINDOWS: &[Installed] = &[
    ("cublas", 13, "packages/nvidia/cu13/bin/x86_64/cublas64_13.dll"),
    ("cufft", 13, "packages/nvidia/cu13/bin/x86_64/cufft64_12.dll"),
    ("cusolver", 13, "packages/nvidia/cu13/bin/x86_64/cusolver64_12.dll"),
    ("nvrtc", 13, "packages/nvidia/cu13/bin/x86_64/nvrtc64_130_0.dll"),
    ("cublas", 12, "packages/nvidia/cublas/bin/cublas64_12.dll"),
    ("cufft", 12, "packages/nvidia/cufft/bin/cufft64_11.dll"),
    ("cusolver", 12, "packages/nvidia/cusolver/bin/cusolver64_11.dll"),
    ("nvrtc", 12, "packages/nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll"),
    ("cublas", 12, "python/Library/bin/cublas64_12.dll"),
    ("cublas", 13, "toolkit/bin/x64/cublas64_13.dll"),
    ("cublas", 12, "toolkit/bin/cublas64_12.dll"),
    ("amdhip64", 7, "packages/_rocm_sdk_core/bin/amdhip64_7.dll"),
    ("hiprtc", 7, "packages/_rocm_sdk_core/bin/hiprtc0701.dll"),
    ("hiprtc", 6, "toolkit/bin/hiprtc0602.dll"),
];

const ON_LINUX: &[Installed] = &[
    ("cublas", 13, "packages/nvidia/cu13/lib/libcublas.so.13"),
    ("cufft", 13, "packages/nvidia/cu13/lib/libcufft.so.12"),
    ("cusolver", 12, "packages/nvidia/cusolver/lib/libcusolver.so.11"),
    ("nvrtc", 12, "packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"),
    ("cublas", 12, "python/lib/libcublas.so.12"),
    ("cublas", 13, "toolkit/lib64/libcublas.so.13"),
    ("amdhip64", 7, "packages/_rocm_sdk_core/lib/libamdhip64.so.7"),
    ("hiprtc", 7, "packages/_rocm_sdk_core/lib/libhiprtc.so.7"),
    ("hipblas", 6, "toolkit/lib/libhipblas.so.2"),
];

#[test]
fn libraries_are_found_where_their_installers_put_them() {
    const ROOT: &str = "ANYQ_TEST_INSTALLED";
    // The variables are set for a process of its own, where they disturb no other test.
    let Some(root) = env::var_os(ROOT).map(PathBuf::from) else {
        let (root, test) = (tempfile::tempdir().unwrap(), env::current_exe().unwrap());
        let mut words = env::var_os("ANYQ_TEST_EMULATOR").into_iter().chain([test.into()]);
        let mut child = Command::new(words.next().unwrap());
        child.args(words).arg("libraries_are_found_where").env(ROOT, root.path());
        child.envs(["CUDA_PATH", "HIP_PATH"].map(|name| (name, root.path().join("toolkit"))));
        let output = child.env("VIRTUAL_ENV", root.path().join("python")).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(text.contains("ok. 1 passed"), "{text}");
    };
    let (installed, packages) = match cfg!(windows) {
        true => (ON_WINDOWS, "python/Lib/site-packages"),
        false => (ON_LINUX, "python/lib/python3.13/site-packages"),
    };
    for &(name, release, path) in installed {
        let path = root.join(path.replace("packages", packages));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "").unwrap();
        let vendor = if name.contains("hip") { Vendor::Amd } else { Vendor::Nvidia };
        let found = vendor.libraries(name, release);
        assert!(found.contains(&path), "{path:?} is not among {found:#?}");
    }
}

/// These build their stand-ins with a C compiler.
#[cfg(target_os = "linux")]
mod loaded {
    use super::*;
    use crate::cuda::context::CardContext;
    use crate::cuda::rocblas::check_kernels;
    use crate::cuda::tests::fake;
    use crate::{BlasType, Context, Factorisation, Routine, library};
    use std::path::Path;

    /// Builds a library whose functions succeed and do nothing.
    fn stand_in(path: &Path, functions: &str, links_to: Option<&Path>) {
        let define = |name| format!("int {name}(void) {{ return 0; }}\n");
        let source = path.with_file_name("source.c");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&source, functions.split_whitespace().map(define).collect::<String>()).unwrap();
        let mut cc = Command::new(env::var_os("ANYQ_TEST_CC").unwrap_or("cc".into()));
        cc.args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-o"]).arg(path).arg(source);
        assert!(cc.args(links_to).status().unwrap().success());
    }

    /// Installs ROCm 7's hipBLAS and rocBLAS. Gives hipBLAS, and the folder for kernels.
    fn install_hipblas(home: &Path) -> (PathBuf, PathBuf) {
        let [rocblas, hipblas, kernels] = ["librocblas.so", "libhipblas.so.3", "rocblas/library"]
            .map(|name| home.join("lib").join(name));
        let products = ['S', 'D', 'C', 'Z']
            .map(|letter| format!(" hipblas{letter}gemm hipblas{letter}gemmStridedBatched"));
        let functions =
            format!("hipblasCreate hipblasDestroy hipblasSetStream{}", products.concat());
        stand_in(&rocblas, "rocblas_create_handle", None);
        stand_in(&hipblas, &functions, Some(&rocblas));
        fs::create_dir_all(&kernels).unwrap();
        (hipblas, kernels)
    }

    #[test]
    fn only_cards_with_a_tensile_library_are_served() {
        let root = tempfile::tempdir().unwrap();
        let (hipblas, kernels) = install_hipblas(&root.path().join("opt/rocm"));
        let hipblas = library::open(hipblas.as_os_str()).unwrap();
        fs::create_dir(kernels.join("gfx942")).unwrap();
        for (architecture, file) in [
            ("gfx1030", "TensileLibrary_lazy_gfx1030.dat"),
            ("gfx90a:sramecc+:xnack-", "TensileLibrary_gfx90a.dat"),
            ("gfx942", "gfx942/TensileLibrary_lazy_gfx942.dat"),
        ] {
            assert!(check_kernels(hipblas, architecture).is_err(), "{architecture}");
            fs::write(kernels.join(file), "").unwrap();
            assert_eq!(check_kernels(hipblas, architecture), Ok(()));
        }
        fs::write(kernels.join("TensileLibrary.dat"), "").unwrap();
        assert!(check_kernels(hipblas, "gfx1031").is_err());
        fs::write(kernels.join("TensileLibrary_gfx1031.co"), "").unwrap();
        assert_eq!(check_kernels(hipblas, "gfx1031"), Ok(()));
    }

    #[test]
    fn a_queue_offers_hipblas_only_if_it_has_kernels_for_the_card() {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().join("opt/rocm");
        let (_, kernels) = install_hipblas(&home);
        library::add_search_root(home);
        let context = CardContext(fake::amd_cards());
        let is_offered = || context.queue(0, false).unwrap().blas().unwrap().is_some();
        assert!(!is_offered());
        let index = format!("TensileLibrary_lazy_{}.dat", fake::AMD_ARCHITECTURE);
        fs::write(kernels.join(index), "").unwrap();
        assert!(is_offered());
    }

    /// On Windows a library never gives the functions of those that it links to.
    #[test]
    fn cublas_is_loaded_apart_if_cusolver_does_not_give_its_functions() {
        let root = tempfile::tempdir().unwrap();
        let functions = "cusolverDnCreate cusolverDnSetStream cusolverDnCreateSyevjInfo \
            cusolverDnCreateGesvdjInfo";
        stand_in(&root.path().join("nvidia/cu13/lib/libcusolver.so.12"), functions, None);
        let functions = "cublasCreate_v2 cublasSetStream_v2 cublasStrsm_v2";
        stand_in(&root.path().join("nvidia/cu13/lib/libcublas.so.13"), functions, None);
        library::add_search_root(root.path());
        let job = Factorisation {
            routine: Routine::Triangular { lower: true, unit: false, transposed: false },
            element: BlasType::Single,
            batch: 1,
            sizes: [1; 3],
            operands: [(0, 0); 4],
            statuses: 0,
        };
        let mut queue = CardContext(fake::cards()).queue(0, false).unwrap();
        // SAFETY: the stand-ins touch no memory.
        unsafe { queue.solver().unwrap().unwrap().run(&job, 0) }.unwrap();
    }
}
