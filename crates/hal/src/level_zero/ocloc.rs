//! Level Zero takes no source. Intel's offline compiler turns OpenCL C into SPIR-V for it.

use crate::library::{anywhere, open_first, symbol};
use crate::system::{OCLOC, OCLOC_ADVICE};
use crate::{Result, Source, c_string, error, join_options, text};
use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex, PoisonError};

type Invoke = unsafe extern "C" fn(
    u32,
    *const *const c_char,
    u32,
    *const *const u8,
    *const u64,
    *const *const c_char,
    u32,
    *const *const u8,
    *const u64,
    *const *const c_char,
    *mut u32,
    *mut *mut *mut u8,
    *mut *mut u64,
    *mut *mut *mut c_char,
) -> i32;
type FreeOutput =
    unsafe extern "C" fn(*mut u32, *mut *mut *mut u8, *mut *mut u64, *mut *mut *mut c_char) -> i32;

/// The name and the contents of each output.
type Files = Vec<(String, Vec<u8>)>;

const FILE: &CStr = c"kernel.cl";
const LOG: &str = "stdout.log";
const INVALID_DEVICE: i32 = -33;

/// Locked while it runs, since it sets signal handlers for that time.
type Ocloc = Mutex<(Invoke, FreeOutput)>;

/// The current compiler, then that of Intel's packages for Gen8 to Gen11, which may be installed
/// beside it.
type Compilers = [LazyLock<Result<Ocloc>>; 2];

static COMPILERS: Compilers =
    [LazyLock::new(|| load(OCLOC)), LazyLock::new(|| load("libocloc_legacy1.so"))];

fn load(name: &str) -> Result<Ocloc> {
    let (libraries, mut attempts) = (anywhere(name), Vec::new());
    // SAFETY: these are the types of the functions in `ocloc_api.h`.
    let bind =
        |ocloc| unsafe { Ok((symbol(ocloc, "oclocInvoke")?, symbol(ocloc, "oclocFreeOutput")?)) };
    open_first(libraries, &mut attempts, bind).map(Mutex::new).ok_or_else(|| {
        let why = attempts.pop().and_then(|attempt| attempt.failure).unwrap_or_default();
        error!(
            Unsupported,
            "on Level Zero, OpenCL C and arrays need Intel's offline compiler: \
             {OCLOC_ADVICE} ({why})"
        )
    })
}

/// Runs a command on `source`, and gives its status and each file that it wrote. The legacy
/// compiler runs it if the current one is absent or has dropped the device.
fn invoke([current, legacy]: &Compilers, words: &[&str], source: &[u8]) -> Result<(i32, Files)> {
    let outcome = current.as_ref().map_err(Clone::clone).and_then(|it| run(it, words, source));
    // A current compiler that hands the device on to the legacy one gives none of its outputs.
    let is_served = outcome.as_ref().is_ok_and(|(status, outputs)| match *status {
        0 => outputs.iter().any(|(name, _)| name != LOG),
        status => status != INVALID_DEVICE && !outputs.is_empty(),
    });
    match (!is_served).then(|| &**legacy) {
        Some(Ok(legacy)) => run(legacy, words, source),
        _ => outcome,
    }
}

fn run(ocloc: &Ocloc, words: &[&str], source: &[u8]) -> Result<(i32, Files)> {
    let words = ["ocloc"].iter().chain(words).map(|word| c_string(word));
    let words = words.collect::<Result<Vec<_>>>()?;
    let words: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    // The length of a source includes its NUL.
    let source = [source, b"\0"].concat();
    let (mut count, mut data, mut lengths, mut names) = (0, null_mut(), null_mut(), null_mut());
    let locked = ocloc.lock().unwrap_or_else(PoisonError::into_inner);
    let (invoke, free) = *locked;
    // SAFETY: every list has the length given with it, and the outputs are copied before they
    // are freed.
    unsafe {
        let (code, length, file) = (source.as_ptr(), source.len() as u64, FILE.as_ptr());
        #[rustfmt::skip]
        let status = invoke(
            words.len() as u32, words.as_ptr(),
            1, &code, &length, &file,
            0, null(), null(), null(),
            &mut count, &mut data, &mut lengths, &mut names,
        );
        let output = |index| {
            let name = CStr::from_ptr(*names.add(index)).to_string_lossy().into_owned();
            match *lengths.add(index) as usize {
                0 => (name, Vec::new()),
                length => (name, std::slice::from_raw_parts(*data.add(index), length).to_vec()),
            }
        };
        let outputs = (0..count as usize).map(output).collect();
        free(&mut count, &mut data, &mut lengths, &mut names);
        Ok((status, outputs))
    }
}

fn take(outputs: &mut Files, ending: &str) -> Option<Vec<u8>> {
    Some(outputs.extract_if(.., |(name, _)| name.ends_with(ending)).next()?.1)
}

/// The compiler's version, or nothing if it is absent.
pub(super) fn version() -> String {
    const QUERY: &str = "OCL_DRIVER_VERSION";
    let mut outputs = invoke(&COMPILERS, &["query", QUERY], b"").unwrap_or_default().1;
    text(take(&mut outputs, QUERY).unwrap_or_default())
}

/// The SPIR-V of OpenCL C source, with the extensions of the product that has this PCI id.
pub(super) fn translate(source: &Source<'_>, device_id: u32) -> Result<Vec<u8>> {
    let (file, device) = (FILE.to_string_lossy(), format!("{device_id:#06x}"));
    let options = join_options(source.options) + " -cl-kernel-arg-info";
    let words =
        ["compile", "-q", "-spv_only", "-file", &file, "-device", &device, "-options", &options];
    let (status, mut outputs) = invoke(&COMPILERS, &words, &crate::named(source.code))?;
    match take(&mut outputs, ".spv") {
        Some(module) if status == 0 => Ok(module),
        _ => {
            let error = error!(Build, "the program did not compile")
                .with_native("oclocInvoke", status.into());
            Err(error.with_build_log(text(take(&mut outputs, LOG).unwrap_or_default())))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUILD_FAILURE: i32 = -11;
    /// The first so many of these are a fake's outputs.
    const OUTPUTS: [&CStr; 3] = [c"stdout.log", c"kernel.spv", c"from the legacy compiler"];

    /// A compiler that gives this status and so many empty outputs.
    fn fake<const STATUS: i32, const COUNT: u32>() -> Result<Ocloc> {
        #[rustfmt::skip]
        unsafe extern "C" fn invoke<const STATUS: i32, const COUNT: u32>(
            _: u32, _: *const *const c_char,
            _: u32, _: *const *const u8, _: *const u64, _: *const *const c_char,
            _: u32, _: *const *const u8, _: *const u64, _: *const *const c_char,
            count: *mut u32, _: *mut *mut *mut u8, lengths: *mut *mut u64, names: *mut *mut *mut c_char,
        ) -> i32 {
            let all = Vec::from(OUTPUTS.map(|name| name.as_ptr().cast_mut())).leak().as_mut_ptr();
            // SAFETY: `run` passes a place for each of these.
            unsafe { (*count, *lengths, *names) = (COUNT, vec![0; 3].leak().as_mut_ptr(), all) };
            STATUS
        }
        #[rustfmt::skip]
        extern "C" fn free(_: *mut u32, _: *mut *mut *mut u8, _: *mut *mut u64, _: *mut *mut *mut c_char) -> i32 {
            0
        }
        Ok(Mutex::new((invoke::<STATUS, COUNT>, free)))
    }

    fn absent() -> Result<Ocloc> {
        load("absent-ocloc")
    }

    /// The status and the number of outputs, with these two compilers.
    fn outcome(compilers: [fn() -> Result<Ocloc>; 2]) -> Result<(i32, usize)> {
        let (status, outputs) = invoke(&compilers.map(LazyLock::new), &["compile"], b"")?;
        Ok((status, outputs.len()))
    }

    #[test]
    fn the_legacy_compiler_takes_over_what_the_current_one_does_not_serve() {
        // The last two handed the device on themselves, and lost the outputs.
        for current in [absent, fake::<INVALID_DEVICE, 1>, fake::<0, 1>, fake::<BUILD_FAILURE, 0>] {
            assert_eq!(outcome([current, fake::<0, 3>]).unwrap(), (0, 3));
        }
    }

    #[test]
    fn otherwise_the_current_compiler_has_the_last_word() {
        let unused = || panic!("the legacy compiler was loaded");
        assert_eq!(outcome([fake::<0, 2>, unused]).unwrap(), (0, 2));
        assert_eq!(outcome([fake::<BUILD_FAILURE, 1>, unused]).unwrap(), (BUILD_FAILURE, 1));
        assert_eq!(outcome([fake::<INVALID_DEVICE, 1>, absent]).unwrap(), (INVALID_DEVICE, 1));
        let error = outcome([absent, absent]).unwrap_err();
        assert!(error.message().contains("Intel's offline compiler"), "{error}");
    }
}
