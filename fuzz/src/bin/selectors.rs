//! Filter strings and `ONEAPI_DEVICE_SELECTOR`: any text parses or is refused, and letter case and
//! surrounding white space decide nothing.
#![no_main]

use anyq_runtime::testing::admitted_backends;
use anyq_runtime::{ErrorKind, Filter};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parse = |text: &str| {
        let filter = text.parse::<Filter>().map_err(|error| error.kind());
        (filter, admitted_backends(text).map_err(|error| error.kind()))
    };
    let parsed = parse(text);
    assert!(matches!(parsed.0, Ok(_) | Err(ErrorKind::Selector)));
    assert!(matches!(parsed.1, Ok(_) | Err(ErrorKind::Selector)));
    assert_eq!(parsed, parse(&text.to_ascii_uppercase()));
    // Trimming could bring a text under the limit on length.
    if parsed.0.is_ok() || parsed.1.is_ok() {
        assert_eq!(parsed, parse(text.trim()));
    }
});
