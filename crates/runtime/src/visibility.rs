//! `ONEAPI_DEVICE_SELECTOR`, which hides devices from the whole process.

use crate::filter::{MAX_SELECTOR_BYTES, backend_named, index_named, type_named};
use crate::host::get_or_try;
use crate::{Backend, DeviceType, Result, bail, error, listed};
use std::sync::OnceLock;

pub(crate) const VARIABLE: &str = "ONEAPI_DEVICE_SELECTOR";

/// The parsed variable.
#[derive(Debug)]
pub(crate) struct Visibility {
    /// As it was set, for messages. Empty if it was not.
    pub text: String,
    terms: Vec<Term>,
}

/// One device of one term. `None` is a wildcard.
#[derive(Clone, Debug, Default, PartialEq)]
struct Term {
    discard: bool,
    backend: Option<Backend>,
    device_type: Option<DeviceType>,
    /// Counts the back end's devices of `device_type`, before any is hidden.
    index: Option<usize>,
    /// Set if the term names sub-devices.
    part: Option<Option<usize>>,
}

/// Where a root device stands in its back end.
#[derive(Clone, Copy)]
pub(crate) struct DevicePosition {
    pub backend: Backend,
    pub device_type: DeviceType,
    pub among_all: usize,
    pub among_type: usize,
}

impl Visibility {
    /// Reads the variable at first use. A malformed value is read again, so it can be corrected.
    pub fn get() -> Result<&'static Self> {
        static PARSED: OnceLock<Visibility> = OnceLock::new();
        get_or_try(&PARSED, || {
            Self::parse(&std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy())
        })
    }

    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_SELECTOR_BYTES {
            bail!(Selector, "{VARIABLE} is limited to {MAX_SELECTOR_BYTES} bytes");
        }
        let mut terms = Vec::new();
        for term in text.split(';').map(str::trim).filter(|term| !term.is_empty()) {
            terms.extend(
                parse_term(term).map_err(|e| e.during(format!("bad {VARIABLE}={text:?}")))?,
            );
        }
        if terms.iter().all(|term| term.discard) {
            terms.push(Term::default());
        }
        Ok(Self { text: text.trim().to_owned(), terms })
    }

    /// Whether any device of `backend` could be visible. If not, it need not be loaded.
    pub fn admits(&self, backend: Backend) -> bool {
        let terms = || self.terms.iter().filter(|term| term.backend.is_none_or(|b| b == backend));
        let takes_all = |t: &Term| (t.device_type, t.index, t.part) == (None, None, None);
        terms().any(|term| !term.discard) && !terms().any(|term| term.discard && takes_all(term))
    }

    /// Whether sub-devices of the device at `position` are asked for.
    pub fn splits(&self, position: DevicePosition) -> bool {
        self.at(position).any(|term| !term.discard && term.part.is_some())
    }

    /// Whether the device at `position` is visible, or with `part`, that sub-device of it.
    pub fn shows(&self, position: DevicePosition, part: Option<usize>) -> bool {
        let names = |term: &Term| match (term.part, part) {
            (Some(wanted), Some(part)) => wanted.is_none_or(|wanted| wanted == part),
            (wanted, part) => wanted.is_none() && part.is_none(),
        };
        self.at(position).any(|term| !term.discard && names(term))
            && !self.at(position).any(|term| term.discard && (term.part.is_none() || names(term)))
    }

    fn at(&self, position: DevicePosition) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(move |term| {
            let index = term.device_type.map_or(position.among_all, |_| position.among_type);
            term.backend.is_none_or(|backend| backend == position.backend)
                && term.device_type.is_none_or(|class| class == position.device_type)
                && term.index.is_none_or(|wanted| wanted == index)
        })
    }
}

fn parse_term(text: &str) -> Result<Vec<Term>> {
    let (discard, body) = text.strip_prefix('!').map_or((false, text), |body| (true, body));
    let Some((backend, devices)) = body.split_once(':') else {
        bail!(Selector, "{text:?} is not BACKEND:DEVICES, such as \"cuda:*\" or \"*:cpu\"");
    };
    let backend = wildcard_or(backend, backend_named).ok_or_else(|| {
        error!(Selector, "{backend:?} is not a back end ({}) or *", listed(Backend::ALL))
    })?;
    let term = |device| match parse_device(device) {
        Some(term) => Ok(Term { discard, backend, ..term }),
        None => bail!(
            Selector,
            "{device:?} is not *, a device type ({}), a number or NUMBER.PART; terms are \
             separated by \";\"",
            listed(DeviceType::ALL)
        ),
    };
    devices.split(',').map(term).collect()
}

/// `*`, a type, a number or `type:number`, then perhaps `.*` or `.number`.
fn parse_device(text: &str) -> Option<Term> {
    let (device, part) = match text.split_once('.') {
        Some((device, part)) => (device, Some(wildcard_or(part, index_named)?)),
        None => (text, None),
    };
    let (device_type, index) = match (device.split_once(':'), type_named(device.trim())) {
        (Some((class, index)), _) => (wildcard_or(class, type_named)?, index),
        (None, Some(class)) => (Some(class), "*"),
        (None, None) => (None, device),
    };
    Some(Term { device_type, index: wildcard_or(index, index_named)?, part, ..Term::default() })
}

/// `Some(None)` for `*`, and `None` for a word that `parse` refuses.
fn wildcard_or<T>(word: &str, parse: fn(&str) -> Option<T>) -> Option<Option<T>> {
    match word.trim() {
        "*" => Some(None),
        word => parse(word).map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const MACHINE: [DevicePosition; 4] = {
        const fn at(
            backend: Backend,
            device_type: DeviceType,
            all: usize,
            typed: usize,
        ) -> DevicePosition {
            DevicePosition { backend, device_type, among_all: all, among_type: typed }
        }
        [
            at(Backend::Cuda, DeviceType::Gpu, 0, 0),
            at(Backend::OpenCl, DeviceType::Gpu, 0, 0),
            at(Backend::OpenCl, DeviceType::Cpu, 1, 0),
            at(Backend::OpenCl, DeviceType::Cpu, 2, 1),
        ]
    };

    fn shown(text: &str) -> Vec<usize> {
        let visibility = Visibility::parse(text).unwrap();
        (0..MACHINE.len()).filter(|&i| visibility.shows(MACHINE[i], None)).collect()
    }

    #[test]
    fn terms_accept_and_discard() {
        assert_eq!(shown(""), [0, 1, 2, 3]);
        assert_eq!(shown("*:gpu"), [0, 1]);
        assert_eq!(shown("opencl:2,0"), [1, 3]);
        assert_eq!(shown(" OpenCL : CPU ; cuda:* ;\r\n"), [0, 2, 3]);
        assert_eq!(shown("opencl:cpu:0"), [2]);
        assert_eq!(shown("!opencl:0"), [0, 2, 3]);
        assert_eq!(shown("!*:cpu;opencl:*"), [1]);
    }

    #[test]
    fn sub_devices_stand_in_for_their_parent() {
        let visibility = Visibility::parse("opencl:1.*;!opencl:1.0").unwrap();
        assert!(visibility.splits(MACHINE[2]) && !visibility.splits(MACHINE[3]));
        let shown = [None, Some(0), Some(1)].map(|part| visibility.shows(MACHINE[2], part));
        assert_eq!(shown, [false, false, true]);
    }

    #[test]
    fn errors_name_the_variable_and_the_word() {
        for (text, word) in
            [("cpu", "\"cpu\""), ("foo:*", "\"foo\""), ("cuda:", "\"\""), ("cuda:0,hip:0", "hip:0")]
        {
            let error = Visibility::parse(text).unwrap_err();
            let (variable, cause) = error.message().split_once(": ").unwrap();
            assert!(variable.contains(VARIABLE) && cause.contains(word), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_discard_hides_exactly_what_it_would_accept(
            term in "(\\*|cuda|opencl):(\\*|cpu|gpu|[0-2]|cpu:[01])(,(gpu|[0-2]))?",
        ) {
            let mut both = [shown(&term), shown(&format!("!{term}"))].concat();
            both.sort_unstable();
            prop_assert_eq!(both, [0, 1, 2, 3]);
        }

        #[test]
        fn no_visible_device_is_in_an_unloaded_back_end(
            text in "(!?(\\*|cuda|opencl):(\\*|cpu|[0-2]|\\PC)(\\.[*0])?;){0,3}\\PC?",
        ) {
            match Visibility::parse(&text) {
                Ok(visibility) => for position in MACHINE {
                    prop_assert!(visibility.admits(position.backend) || !visibility.shows(position, None));
                },
                Err(error) => prop_assert!(error.message().contains(VARIABLE)),
            }
        }
    }
}
