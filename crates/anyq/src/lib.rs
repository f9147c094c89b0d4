//! Finds every compute device in a machine and runs kernels and array code on it.
