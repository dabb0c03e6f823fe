//! The tests that use the crate as its users do, in one binary so that it links once.

mod language;
mod support;
