//! Writes anyq's array programs as device source.
