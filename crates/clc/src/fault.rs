//! Faults in the user's source, and the build log that reports them.

use anyq_hal::{Error, error};

/// What logs call the user's source.
pub const FILE: &str = "<source>";

pub type Result<T> = std::result::Result<T, Fault>;

/// A place in the source.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// The line's number, which `#line` can change.
    pub line: u32,
    /// The bytes of source before this place.
    pub offset: u32,
}

impl Position {
    /// For faults in the options, or in the source as a whole.
    pub const NONE: Self = Self { line: 0, offset: u32::MAX };
}

#[derive(Debug)]
pub struct Fault {
    pub at: Position,
    pub message: String,
}

impl Fault {
    pub fn limit(at: Position, what: &str, limit: usize) -> Self {
        Self { at, message: format!("the limit of {limit} {what} is exceeded") }
    }

    pub fn is_limit(&self) -> bool {
        self.message.starts_with("the limit of ")
    }

    /// Valid OpenCL C, or an extension of it, that is not translated.
    pub fn refused(at: Position, what: impl std::fmt::Display) -> Self {
        Self { at, message: format!("{what} is not supported on CUDA and HIP devices") }
    }

    /// The error, with a log that quotes the faulty line of `source`.
    pub fn into_error(self, source: &str) -> Error {
        const CONTEXT: usize = 100;
        let Self { at, message } = self;
        let log = match source.split_at_checked(at.offset as usize) {
            None => format!("error: {message}\n"),
            Some((before, after)) => {
                let before = before.rsplit(['\n', '\r', '\u{feff}']).next().unwrap_or_default();
                let after = after.split(['\n', '\r']).next().unwrap_or_default();
                let column = before.chars().count();
                let shown = column.min(CONTEXT);
                let quote: String = (before.chars().skip(column - shown))
                    .chain(after.chars().take(CONTEXT))
                    .map(|c| if c.is_control() { ' ' } else { c })
                    .collect();
                let (line, column) = (at.line, column + 1);
                format!("{FILE}:{line}:{column}: error: {message}\n{quote}\n{:shown$}^\n", "")
            }
        };
        error!(Build, "the OpenCL C source did not compile").with_build_log(log)
    }
}

/// Returns early with a [`Fault`] at a position.
macro_rules! fail {
    ($at:expr, $($message:tt)+) => {
        return Err($crate::fault::Fault { at: $at, message: format!($($message)+) })
    };
}
pub(crate) use fail;
