//! Prints source code.

pub(crate) mod writer;
