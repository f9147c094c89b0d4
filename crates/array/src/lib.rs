//! The arrays of anyq.
