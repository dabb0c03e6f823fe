//! The trainable tensors of one network: their seeded start, their optimizer and their storage.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tch::nn::{self, OptimizerConfig};
use tch::{Device, Tensor};

use super::{Array, Weights};
use crate::error::{Result, refuse};

/// Every trainable tensor of one network.
///
/// Initial values come from a generator of its own, because libtorch's is global and would make
/// results depend on what other threads do.
pub(super) struct Parameters {
    store: nn::VarStore,
    random: ChaCha8Rng,
}

impl Parameters {
    /// Starts a job on the calling thread, and keeps libtorch to that thread: our networks are too
    /// small to gain from more, and jobs run side by side.
    pub fn new(seed: u64) -> Self {
        tch::set_num_threads(1);
        Self { store: nn::VarStore::new(Device::Cpu), random: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// Adds a tensor whose elements start uniformly within `bound` of zero.
    pub fn uniform(&mut self, name: &str, shape: &[usize], bound: f32) -> Tensor {
        let values: Vec<f32> =
            (0..shape.iter().product()).map(|_| self.random.random_range(-bound..=bound)).collect();
        self.store.root().var_copy(name, &tensor(&values, shape))
    }

    /// Adam over all the tensors, with decoupled weight decay (0 for none).
    pub fn adam(&self, learning_rate: f64, weight_decay: f64) -> nn::Optimizer {
        nn::AdamW { wd: weight_decay, ..Default::default() }
            .build(&self.store, learning_rate)
            .expect("Adam takes any learning rate and decay that are not negative")
    }

    /// The tensors themselves, in the order that they were added.
    pub fn tensors(&self) -> Vec<Tensor> {
        self.store.trainable_variables()
    }

    /// The current values.
    pub fn weights(&self) -> Weights {
        let array = |tensor: Tensor| Array { shape: shape(&tensor), values: values(&tensor) };
        self.store.variables().into_iter().map(|(name, tensor)| (name, array(tensor))).collect()
    }

    /// Replaces every value. The names and shapes must be exactly this network's.
    pub fn load(&mut self, weights: &Weights) -> Result<()> {
        let mut variables = self.store.variables();
        if !itertools::equal(itertools::sorted(variables.keys()), weights.keys()) {
            refuse!("the weights belong to a network with other layers");
        }
        for (name, array) in weights {
            let variable = variables.get_mut(name).expect("the names are the same");
            if array.shape != shape(variable) || array.values.len() != variable.numel() {
                refuse!("the weights `{name}` should have the shape {:?}", shape(variable));
            }
            tch::no_grad(|| variable.copy_(&tensor(&array.values, &array.shape)));
        }
        Ok(())
    }
}

/// A tensor of the given shape, from its elements in row-major order.
pub(super) fn tensor(values: &[f32], shape: &[usize]) -> Tensor {
    let shape: Vec<i64> = shape.iter().map(|&length| length as i64).collect();
    Tensor::from_slice(values).reshape(shape)
}

/// A tensor's elements in row-major order.
pub(super) fn values(tensor: &Tensor) -> Vec<f32> {
    let mut values = vec![0.0; tensor.numel()];
    tensor.copy_data(&mut values, tensor.numel());
    values
}

fn shape(tensor: &Tensor) -> Vec<usize> {
    tensor.size().into_iter().map(|length| length as usize).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn network(seed: u64, shape: &[usize]) -> Parameters {
        let mut parameters = Parameters::new(seed);
        let _ = parameters.uniform("matrix", shape, 1.0);
        parameters
    }

    #[test]
    fn the_seed_alone_sets_the_weights() {
        assert_eq!(network(1, &[2, 3]).weights(), network(1, &[2, 3]).weights());
        assert_ne!(network(1, &[2, 3]).weights(), network(2, &[2, 3]).weights());
    }

    #[test]
    fn weights_load_only_into_the_same_network() {
        let weights = network(1, &[2, 3]).weights();
        let mut other = network(2, &[2, 3]);
        other.load(&weights).unwrap();
        assert_eq!(other.weights(), weights);
        assert!(network(1, &[3, 2]).load(&weights).is_err());
        assert!(other.load(&Weights::new()).is_err());
    }
}
