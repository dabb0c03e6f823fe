//! The environments. Each needs only the standard library, and compiles in every edition, because
//! its text is also the first half of an emitted program.

pub(super) mod addition;
pub(super) mod bubble_sort;
pub(super) mod interface;
pub(super) mod numbers;
pub(super) mod pancake_sort;
pub(super) mod quicksort;
pub(super) mod topological_sort;
