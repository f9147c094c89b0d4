//! The anyq command.
