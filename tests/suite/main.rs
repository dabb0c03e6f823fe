//! The tests that use the crate as its users do, in one binary so that it links once.

mod jit;
mod language;
mod random;
mod support;
