//! Data types, layouts, operations and programs of anyq's arrays.
