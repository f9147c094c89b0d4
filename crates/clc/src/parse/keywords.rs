//! The words that OpenCL C reserves, and those of features that are refused.

use crate::fault::Fault;
use crate::lex::Token;

/// A keyword without the underscores of its other spellings, such as `__global` and `__inline__`.
pub fn plain(word: &str) -> &str {
    match word.strip_prefix("__").map(|rest| rest.strip_suffix("__").unwrap_or(rest)) {
        Some(
            bare @ ("global" | "local" | "constant" | "private" | "generic" | "kernel" | "const"
            | "volatile" | "restrict" | "inline" | "signed" | "attribute"),
        ) => bare,
        _ => word,
    }
}

#[rustfmt::skip]
pub fn is_specifier(word: &str) -> bool {
    is_attribute(word) || word == "__generic" || matches!(plain(word),
        "void" | "bool" | "_Bool" | "char" | "short" | "int" | "long" | "float" | "double"
        | "signed" | "unsigned" | "struct" | "union" | "enum" | "typedef" | "static" | "extern"
        | "inline" | "register" | "kernel" | "const" | "volatile" | "restrict" | "global"
        | "local" | "constant" | "private")
}

pub fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute")
}

#[rustfmt::skip]
pub fn is_keyword(word: &str) -> bool {
    is_specifier(word) || matches!(word,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break"
        | "continue" | "goto" | "return" | "sizeof")
}

/// The fault for an undeclared name that belongs to a feature outside the subset.
pub fn refusal(name: &Token) -> Option<Fault> {
    #[rustfmt::skip]
    const FEATURES: [(&str, &[&str]); 7] = [
        ("images", &["image1d_*", "image2d_*", "image3d_*", "sampler_t", "read_image*",
            "write_image*", "get_image_*", "read_only", "write_only", "read_write",
            "CLK_NORMALIZED_*", "CLK_ADDRESS_*", "CLK_FILTER_*"]),
        ("pipes", &["pipe", "reserve_id_t", "read_pipe", "write_pipe", "get_pipe_*"]),
        ("device enqueue", &["enqueue_kernel", "enqueue_marker", "queue_t", "ndrange_*",
            "clk_event_t", "get_default_queue", "get_kernel_*", "create_user_event"]),
        ("address space queries", &["to_global", "to_local", "to_private", "get_fence"]),
        ("inline assembly", &["asm", "asm__"]),
        ("vendor and sub-group extensions", &["intel_*", "amd_*", "arm_*", "sub_group_*"]),
        ("compiler extensions", &["typeof", "typeof__", "builtin_*", "_Generic", "_Complex",
            "_Atomic", "_Static_assert", "_Alignas", "int128", "extension__"]),
    ];
    let bare = name.text.strip_prefix("__").unwrap_or(&name.text);
    let fits = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(prefix) => bare.starts_with(prefix),
        None => bare == *pattern,
    };
    let (feature, _) = FEATURES.iter().find(|(_, patterns)| patterns.iter().any(fits))?;
    Some(Fault::refused(name.at, format!("{name} ({feature})")))
}
