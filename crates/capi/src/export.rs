//! The macro through which every function is exported.

/// Exports C functions and defines `declarations` for the headers.
///
/// In `fn NAME(device: &Device) -> u32, else FAILED = BODY;` the types are [`FromC`] and
/// [`IntoC`], and `BODY` may use `?`. A failure returns `FAILED`, by default zero or null.
///
/// [`FromC`]: crate::convert::FromC
/// [`IntoC`]: crate::convert::IntoC
macro_rules! exports {
    ($(
        $(#[doc = $doc:literal])+
        fn $name:ident($($arg:ident: $type:ty),*) -> $output:ty $(, else $failed:tt)? = $body:expr;
    )+) => {
        $(
            $(#[doc = $doc])+
            #[unsafe(no_mangle)]
            #[allow(clippy::needless_question_mark, clippy::unit_arg, reason = "one form for all")]
            unsafe extern "C" fn $name(
                $($arg: <$type as $crate::convert::FromC>::Raw),*
            ) -> <$output as $crate::convert::IntoC>::Raw {
                #[allow(unused_imports, reason = "a function may have no parameters")]
                use $crate::convert::{FromC, IntoC};
                type Function =
                    unsafe extern "C" fn($(<$type as FromC>::Raw),*) -> <$output as IntoC>::Raw;
                static TWIN: std::sync::OnceLock<Option<Function>> = std::sync::OnceLock::new();
                // SAFETY: the twin is this same function, in another copy of this crate.
                unsafe {
                    let find = || $crate::forward::twin(stringify!($name));
                    if let Some(twin) = TWIN.get_or_init(find) {
                        return twin($($arg),*);
                    }
                }
                let outcome = $crate::failure::contain(stringify!($name), || {
                    // SAFETY: the header asks for what each type's conversion needs.
                    $(let $arg = unsafe { <$type as FromC>::from_c($arg, stringify!($arg)) }?;)*
                    Ok(<$output as IntoC>::into_c($body))
                });
                outcome.unwrap_or([$($failed,)? <$output as IntoC>::FAILED][0])
            }
        )+

        pub(crate) fn declarations() -> Vec<$crate::headers::Declaration> {
            vec![$($crate::headers::Declaration {
                doc: &[$($doc),+],
                name: stringify!($name),
                output: <$output as $crate::convert::IntoC>::c_type(),
                params: vec![$((<$type as $crate::convert::FromC>::c_type(), stringify!($arg))),*],
            }),+]
        }
    };
}
