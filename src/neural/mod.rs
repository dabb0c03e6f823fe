//! Neural networks: the only module that names tch. Tensors never leave it.

#[cfg(feature = "torch")]
mod holes;
#[cfg(feature = "torch")]
mod layers;
pub(crate) mod npi;
#[cfg(feature = "torch")]
mod parameters;
pub(crate) mod regression;
mod weights;

#[cfg(feature = "torch")]
pub(crate) use holes::Networks;
pub use weights::{Array, Weights};
