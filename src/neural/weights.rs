//! A network's weights as plain data, which any build can store and read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A network's weights, by name.
pub type Weights = BTreeMap<String, Array>;

/// One vector or matrix of weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Array {
    /// The length of each dimension.
    pub shape: Vec<usize>,
    /// The elements, with the last dimension varying fastest.
    pub values: Vec<f32>,
}
