//! What the subcommands share in reporting.

/// The end of a subcommand, which a device or the output may have failed.
pub(crate) type CommandResult = Result<(), Box<dyn std::error::Error>>;

/// The items, with commas between.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
