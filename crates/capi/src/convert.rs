//! How Rust types cross into C, and what the headers call them.

use anyq_runtime::{Error, ErrorKind, Result};
use std::ffi::{CStr, CString, c_char, c_int, c_void};

pub(crate) const NULL: ErrorKind = ErrorKind::Type;

pub(crate) fn null(argument: &str) -> Error {
    Error::new(NULL, format!("`{argument}` is null"))
}

pub(crate) fn c_string(text: String) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// The type of a parameter.
pub(crate) trait FromC: Sized {
    type Raw: Copy;

    /// With its mark of ownership.
    fn c_type() -> String;

    /// # Safety
    /// A pointer is null, or is what the header says it is until the call returns.
    unsafe fn from_c(raw: Self::Raw, name: &str) -> Result<Self>;
}

/// The type of a result.
pub(crate) trait IntoC {
    type Raw: Copy;
    const FAILED: Self::Raw;

    /// With its mark of ownership.
    fn c_type() -> String;

    fn into_c(self) -> Self::Raw;
}

/// Types that cross as they are.
macro_rules! plain {
    ($($type:ty = $name:literal, $failed:expr;)+) => {$(
        impl FromC for $type {
            type Raw = Self;

            fn c_type() -> String {
                $name.into()
            }

            unsafe fn from_c(raw: Self, _: &str) -> Result<Self> {
                Ok(raw)
            }
        }

        impl IntoC for $type {
            type Raw = Self;
            const FAILED: Self = $failed;

            fn c_type() -> String {
                $name.into()
            }

            fn into_c(self) -> Self {
                self
            }
        }
    )+};
}

/// Called with the driver's code, or 1, when queued work fails.
pub(crate) type Handler = Option<extern "C" fn(c_int)>;

/// An address in USM that stays its owner's.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Address(pub *mut u8);

/// A pointer that the caller must free, or that the function frees.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Owned<T>(pub *mut T);

plain! {
    () = "void", ();
    bool = "bool", false;
    c_int = "int", 0;
    i64 = "int64_t", 0;
    u8 = "uint8_t", 0;
    u16 = "uint16_t", 0;
    u32 = "uint32_t", 0;
    u64 = "uint64_t", 0;
    usize = "size_t", 0;
    Handler = "error_handler_callback *", None;
    Address = "__dpctl_keep DPCTLSyclUSMRef", Address(std::ptr::null_mut());
    *mut u8 = "__dpctl_keep void *", std::ptr::null_mut();
    *const u8 = "__dpctl_keep const void *", std::ptr::null();
    // Not `c_char`, which is `u8` on Arm.
    *const CText = "__dpctl_keep const char *", std::ptr::null();
    *mut usize = "__dpctl_keep size_t *", std::ptr::null_mut();
    *mut *mut c_char = "__dpctl_keep char **", std::ptr::null_mut();
}

/// Owned pointers, by the C type that they have as a parameter and as a result.
macro_rules! owned {
    ($($type:ty = $taken:literal, $given:literal;)+) => {$(
        impl FromC for Owned<$type> {
            type Raw = *mut $type;

            fn c_type() -> String {
                concat!("__dpctl_take ", $taken).into()
            }

            unsafe fn from_c(raw: *mut $type, _: &str) -> Result<Self> {
                Ok(Self(raw))
            }
        }

        impl IntoC for Owned<$type> {
            type Raw = *mut $type;
            const FAILED: Self::Raw = std::ptr::null_mut();

            fn c_type() -> String {
                concat!("__dpctl_give ", $given).into()
            }

            fn into_c(self) -> Self::Raw {
                self.0
            }
        }
    )+};
}

owned! {
    u8 = "DPCTLSyclUSMRef", "DPCTLSyclUSMRef";
    usize = "size_t *", "size_t *";
    c_void = "void *", "char *";
    HandleData = "char *", "char *";
    CText = "const char *", "const char *";
}

/// The first byte of an IPC handle, in memory from `malloc`.
pub(crate) enum HandleData {}

/// The first byte of a string. An owned one came from [`String::into_c`](IntoC::into_c).
#[repr(transparent)]
pub(crate) struct CText(c_char);

impl IntoC for String {
    type Raw = *mut CText;
    const FAILED: Self::Raw = std::ptr::null_mut();

    fn c_type() -> String {
        <Owned<CText> as IntoC>::c_type()
    }

    fn into_c(self) -> Self::Raw {
        c_string(self).into_raw().cast()
    }
}

/// Bytes that are not UTF-8, as in a comment saved in Latin-1, are replaced.
impl FromC for Option<String> {
    type Raw = *const c_char;

    fn c_type() -> String {
        <*const CText as FromC>::c_type()
    }

    unsafe fn from_c(raw: *const c_char, _: &str) -> Result<Self> {
        // SAFETY: the pointer is not null, so it is a string with a final NUL until the call
        // returns.
        Ok((!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }.to_string_lossy().into_owned()))
    }
}

impl FromC for String {
    type Raw = *const c_char;

    fn c_type() -> String {
        <*const CText as FromC>::c_type()
    }

    unsafe fn from_c(raw: *const c_char, name: &str) -> Result<Self> {
        // SAFETY: the pointer is null, or a string with a final NUL until the call returns.
        unsafe { Option::from_c(raw, name) }?.ok_or_else(|| null(name))
    }
}

/// An object that C holds by a pointer to its box.
pub(crate) trait BoxedHandle: 'static {
    const NAME: &str;
}

impl<T: BoxedHandle> IntoC for T {
    type Raw = *mut T;
    const FAILED: *mut T = std::ptr::null_mut();

    fn c_type() -> String {
        format!("__dpctl_give {}", T::NAME)
    }

    fn into_c(self) -> *mut T {
        Box::into_raw(Box::new(self))
    }
}

/// The ways in which a function can take a handle.
macro_rules! handle_params {
    ($($type:ty = $mark:literal, |$raw:ident, $name:tt| $convert:expr;)+) => {$(
        impl<T: BoxedHandle> FromC for $type {
            type Raw = *mut T;

            fn c_type() -> String {
                format!("{} {}", $mark, T::NAME)
            }

            unsafe fn from_c($raw: *mut T, $name: &str) -> Result<Self> {
                // SAFETY: a handle that is not null points to a box that `into_c` made. C lends it
                // for the call, or gives it up if the mark is `__dpctl_take`.
                unsafe { $convert }
            }
        }
    )+};
}

handle_params! {
    &T = "__dpctl_keep", |raw, name| raw.as_ref().ok_or_else(|| null(name));
    &mut T = "__dpctl_keep", |raw, name| raw.as_mut().ok_or_else(|| null(name));
    Option<Box<T>> = "__dpctl_take", |raw, _| Ok((!raw.is_null()).then(|| Box::from_raw(raw)));
}

/// An array whose length is another parameter.
pub(crate) struct List<T> {
    first: *const T,
    name: String,
}

/// What a [`List`] can hold.
pub(crate) trait Item {
    fn c_type() -> String;
}

impl<T: Item> FromC for List<T> {
    type Raw = *const T;

    fn c_type() -> String {
        format!("__dpctl_keep {} *", T::c_type()).replace("* *", "**")
    }

    unsafe fn from_c(first: *const T, name: &str) -> Result<Self> {
        Ok(Self { first, name: if first.is_null() { name.into() } else { String::new() } })
    }
}

impl<T> List<T> {
    /// The items. `len` must be the parameter that the header names as their number: C's promise
    /// of that is part of the contract of [`FromC::from_c`], the only way to make a list.
    pub(crate) fn of(&self, len: usize) -> Result<&[T]> {
        match len {
            0 => Ok(&[]),
            _ if self.first.is_null() => Err(null(&self.name)),
            // SAFETY: `first` is not null, and C promises `len` items there until the call returns.
            _ => Ok(unsafe { std::slice::from_raw_parts(self.first, len) }),
        }
    }
}

impl<T: Clone> List<Option<&T>> {
    /// Copies of the objects.
    pub(crate) fn objects(&self, len: usize) -> Result<Vec<T>> {
        let items = self.of(len)?.iter().enumerate();
        items
            .map(|(index, item)| item.cloned().ok_or_else(|| null(&format!("item {index}"))))
            .collect()
    }
}

impl<T: BoxedHandle> Item for Option<&T> {
    fn c_type() -> String {
        format!("const {}", T::NAME)
    }
}

macro_rules! items {
    ($($type:ty = $name:literal;)+) => {$(
        impl Item for $type {
            fn c_type() -> String {
                $name.into()
            }
        }
    )+};
}

items! {
    u8 = "const void";
    u64 = "const uint64_t";
    usize = "const size_t";
    *mut u8 = "void *";
}
