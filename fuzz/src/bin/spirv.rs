//! The check of SPIR-V modules: any bytes give kernels or an error.
#![no_main]

use anyq_hal::{ErrorKind, spirv};

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    for constants in [&[][..], &[(0, vec![0; 4])]] {
        match spirv::read(module, constants) {
            Ok(kernels) => assert!(!kernels.is_empty()),
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::Build | ErrorKind::Unsupported))
            }
        }
    }
});
