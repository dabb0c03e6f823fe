//! Neural networks: the only module that names tch. Tensors never leave it.

#[cfg(feature = "torch")]
mod layers;
#[cfg(feature = "torch")]
mod parameters;
mod weights;

pub use weights::{Array, Weights};
