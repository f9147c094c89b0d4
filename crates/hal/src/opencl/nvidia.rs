//! Where NVIDIA's OpenCL compiler departs from the standard.

use crate::Error;

pub(super) const VENDOR_ID: u32 = 0x10de;

/// Goes before the source. The built-in `get_global_size` multiplies in 32 signed bits.
pub(super) const PRELUDE: &str = "\
static inline size_t anyq_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
#define get_global_size anyq_global_size
";

/// Gives a build log the user's line numbers: the compiler's messages ignore `#line`.
pub(super) fn renumber(log: &str) -> String {
    let added = PRELUDE.lines().count() + 1;
    let renumbered = |line: &str| {
        let (number, rest) = line.strip_prefix("<kernel>:")?.split_once(':')?;
        Some(format!("kernel.cl:{}:{rest}", number.parse::<usize>().ok()?.checked_sub(added)?))
    };
    let lines = log.lines().map(|line| renumbered(line).unwrap_or_else(|| line.into()));
    lines.collect::<Vec<_>>().join("\n")
}

/// Asked to describe a kernel that has no parameters, the compiler writes PTX that does not parse.
pub(super) fn choked_on_description(error: &Error) -> bool {
    error.build_log().is_some_and(|log| log.contains("ptxas") && log.contains("near '}'"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_log_gets_the_users_line_numbers() {
        let log = "<kernel>:10:6: error: oops\n*p = oops;\ncl_kernel.h:1369:27: note";
        let expected = "kernel.cl:7:6: error: oops\n*p = oops;\ncl_kernel.h:1369:27: note";
        assert_eq!(super::renumber(log), expected);
    }
}
