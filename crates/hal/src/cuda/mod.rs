//! The `cuda` back end.

pub(crate) fn discover() -> crate::Discovery {
    crate::Discovery::none("anyq has no driver for it")
}
