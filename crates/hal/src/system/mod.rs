//! What differs between operating systems. `unix.rs` and `windows.rs` have the same items, and build
//! on `portable.rs`. `linux.rs` and `shared_pages.rs` have what `not_linux.rs` does without.

mod portable;
pub(crate) use portable::{describe, entries, symbol};

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod shared_pages;
#[cfg(target_os = "linux")]
pub(crate) use {linux::*, shared_pages::*};

#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machine_is_described() {
        assert!(total_memory().unwrap() > 1 << 26);
        assert!(timer_resolution().unwrap() > 0);
        assert!(!is_in_python());
    }

    #[test]
    fn the_code_finds_its_own_file() {
        assert_eq!(own_file().unwrap().file_name(), std::env::current_exe().unwrap().file_name());
    }
}
