//! A plan computed in vector lanes of 16 or 32 bits, whatever its terms are.
//!
//! An expansion takes three steps. Every term that some child needs is evaluated, a lane for each
//! term. Shuffles then bring the terms to their children, a lane for each move, where they are added
//! up. Last, the formula is applied to the sums. All of that is one list of instructions for a small
//! vector machine, so no native code is generated and a kernel is quick to build.

#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86 has the registers"))]

mod assemble;
mod layout;
mod lower;
mod machine;
mod shuffles;
mod table;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(super) use machine::{Machine, Memory};
pub(super) use vector::Words;
#[cfg(target_arch = "x86_64")]
pub(super) use x86::Broad;
