//! The one error type of anyq.

use std::fmt;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in classes that a caller can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A filter string or `ONEAPI_DEVICE_SELECTOR` is malformed.
    Selector,
    /// No device matches a well-formed request.
    NoDevice,
    /// An argument has a value that the operation cannot take.
    Value,
    /// An argument has a type that the operation cannot take.
    Type,
    /// The casting rule forbids a conversion, or a function is not defined for these data types.
    Cast,
    /// An index is out of range.
    Index,
    /// An axis is out of range.
    Axis,
    /// A number does not fit the type that must hold it.
    Overflow,
    /// Operands belong to different queues or contexts.
    Placement,
    /// A matrix is singular, or a factorisation did not converge.
    LinAlg,
    /// The device lacks the feature, or the library that provides it is not installed.
    Unsupported,
    /// An allocation failed.
    OutOfMemory,
    /// A kernel did not compile or load; see [`Error::build_log`].
    Build,
    /// The arguments or the range of a launch do not fit the kernel.
    Launch,
    /// Queued work failed after it was submitted.
    Execution,
    /// A wait was interrupted. The work goes on.
    Interrupted,
    /// The back end was started before `fork` and cannot be used in the child.
    Fork,
    /// Any other failure of a driver.
    Driver,
}

/// A failure, with its cause and, where there is one, the fix.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    native: Option<(&'static str, i64)>,
    build_log: Option<String>,
}

impl Error {
    /// An error whose `message` names the cause.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), native: None, build_log: None }))
    }

    /// Records the driver call that failed and the code that it returned.
    #[must_use]
    pub fn with_native(mut self, operation: &'static str, code: i64) -> Self {
        self.0.native = Some((operation, code));
        self
    }

    /// Attaches a compiler's output.
    #[must_use]
    pub fn with_build_log(mut self, log: impl Into<String>) -> Self {
        self.0.build_log = Some(log.into());
        self
    }

    /// Puts what was being done in front of the message.
    #[must_use]
    pub fn during(mut self, activity: impl fmt::Display) -> Self {
        self.0.message = format!("{activity}: {}", self.0.message);
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the driver's code and the build log.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The driver call that failed, if one did.
    pub fn operation(&self) -> Option<&'static str> {
        self.0.native.map(|(operation, _)| operation)
    }

    /// The code that [`operation`](Self::operation) returned.
    pub fn native_code(&self) -> Option<i64> {
        self.0.native.map(|(_, code)| code)
    }

    /// The compiler's output, with the line numbers of the user's source.
    pub fn build_log(&self) -> Option<&str> {
        self.0.build_log.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        if let Some((operation, code)) = self.0.native {
            write!(f, " ({operation} returned {code})")?;
        }
        match &self.0.build_log {
            Some(log) => write!(f, "\n{}", log.trim_end()),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// An [`Error`] of the named [`ErrorKind`] with a formatted message.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns early with an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}
