//! Filter strings, such as `"cuda"`, `"opencl:cpu:0"` or `"gpu,cpu"`.

use crate::{Backend, DeviceType, Error, Result, bail, error, listed};
use std::str::FromStr;

/// The longest filter string or selector variable.
pub(crate) const MAX_SELECTOR_BYTES: usize = 4096;

/// A parsed filter string: alternatives separated by `,`, each with up to three fields separated
/// by `:` in any order: a back end, a device type and an index. Letter case and spaces around a
/// field do not matter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter(pub(crate) Vec<Fields>);

/// One alternative. The index counts the visible devices that match the other two fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fields {
    pub backend: Option<Backend>,
    pub device_type: Option<DeviceType>,
    pub index: Option<usize>,
}

impl Filter {
    /// The back ends that are named.
    pub(crate) fn backends(&self) -> impl Iterator<Item = Backend> {
        self.0.iter().filter_map(|fields| fields.backend)
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MAX_SELECTOR_BYTES {
            bail!(Selector, "a filter string is limited to {MAX_SELECTOR_BYTES} bytes");
        }
        let parsed: Result<Vec<_>> = text.split(',').map(fields).collect();
        let mut all = parsed.map_err(|e| e.during(format_args!("bad filter string {text:?}")))?;
        all.retain(|fields| *fields != Fields::default());
        if all.is_empty() {
            bail!(Selector, "bad filter string {text:?}: it names nothing; try \"gpu\" or \"cpu\"");
        }
        Ok(Self(all))
    }
}

fn fields(alternative: &str) -> Result<Fields> {
    let mut fields = Fields::default();
    for word in alternative.split(':').map(str::trim).filter(|word| !word.is_empty()) {
        let (what, repeated) = if let Some(backend) = backend_named(word) {
            ("back end", fields.backend.replace(backend).is_some())
        } else if let Some(device_type) = type_named(word) {
            ("device type", fields.device_type.replace(device_type).is_some())
        } else if let Some(index) = index_named(word) {
            ("index", fields.index.replace(index).is_some())
        } else {
            return Err(error!(
                Selector,
                "{word:?} is not a back end ({}), a device type ({}) or an index from 0",
                listed(Backend::ALL),
                listed(DeviceType::ALL)
            ));
        };
        if repeated {
            bail!(Selector, "{word:?} is a second {what}; separate alternatives with \",\"");
        }
    }
    Ok(fields)
}

pub(crate) fn backend_named(word: &str) -> Option<Backend> {
    Backend::ALL.iter().copied().find(|backend| word.eq_ignore_ascii_case(backend.name()))
}

pub(crate) fn type_named(word: &str) -> Option<DeviceType> {
    DeviceType::ALL.iter().copied().find(|class| word.eq_ignore_ascii_case(class.name()))
}

/// Digits alone: no sign.
pub(crate) fn index_named(word: &str) -> Option<usize> {
    word.parse().ok().filter(|_| !word.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    #[test]
    fn errors_name_the_bad_field() {
        for (text, cause) in [
            ("-1", "\"-1\" is not"),
            ("+0", "\"+0\" is not"),
            ("*", "\"*\" is not"),
            ("host", "\"host\" is not"),
            ("gpu,cdua", "\"cdua\" is not"),
            ("cpu:cpu", "second device type"),
            ("opencl:cpu:0:1", "second index"),
            (" , : ", "names nothing"),
            (&"cpu,".repeat(2000), "4096 bytes"),
        ] {
            let error = text.parse::<Filter>().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Selector);
            assert!(error.message().contains(cause), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn order_case_and_spaces_do_not_matter(
            backend in select(Backend::ALL),
            device_type in select(DeviceType::ALL),
            index in 0..100usize,
            order in Just([0, 1, 2]).prop_shuffle(),
            separator in "[ \t]*:+ *",
        ) {
            let words = [backend.name().to_uppercase(), device_type.to_string(), index.to_string()];
            let text = format!(",{}\r\n", order.map(|i| words[i].as_str()).join(&separator));
            let (backend, device_type, index) = (Some(backend), Some(device_type), Some(index));
            prop_assert_eq!(text.parse::<Filter>()?.0, [Fields { backend, device_type, index }]);
        }

        #[test]
        fn any_text_parses_or_is_quoted_in_the_error(text in "(cpu|cuda|[0-9:, +-]|\\PC){0,12}") {
            match text.parse::<Filter>() {
                Ok(filter) => prop_assert!(!filter.0.is_empty()),
                Err(error) => prop_assert!(error.message().contains(&format!("{text:?}")), "{}", error),
            }
        }
    }
}
