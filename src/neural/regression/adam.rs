//! Adam (Kingma and Ba, 2015), with a state that can be saved. tch does not show libtorch's.

use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::neural::parameters::{Parameters, values};

/// How much of the gradient's mean, and of its mean square, outlasts a step.
const DECAYS: [f64; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;

pub(super) struct Adam {
    tensors: Vec<Tensor>,
    learning_rate: f64,
    steps: u64,
    /// For all the tensors' elements, end to end.
    moments: [Tensor; 2],
}

/// All that Adam remembers. The default is its start.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Moments {
    pub steps: u64,
    values: [Vec<f32>; 2],
}

impl Adam {
    pub fn new(parameters: &Parameters, learning_rate: f64, saved: &Moments) -> Self {
        let tensors = parameters.tensors();
        let moments = saved.values.clone().map(|mut values| {
            values.resize(tensors.iter().map(Tensor::numel).sum(), 0.0);
            Tensor::from_slice(&values)
        });
        Self { tensors, learning_rate, steps: saved.steps, moments }
    }

    /// Takes one step down `loss`.
    pub fn descend(&mut self, loss: &Tensor) {
        let gradients = Tensor::run_backward(&[loss], &self.tensors, false, false);
        let _guard = tch::no_grad_guard();
        let flat: Vec<Tensor> = gradients.iter().map(|one| one.flatten(0, -1)).collect();
        let gradient = Tensor::cat(&flat, 0);
        self.steps += 1;
        let [mean, square] = &mut self.moments;
        _ = mean.lerp_(&gradient, 1.0 - DECAYS[0]);
        _ = square.lerp_(&gradient.square(), 1.0 - DECAYS[1]);
        let weights = DECAYS.map(|decay| 1.0 - decay.powf(self.steps as f64));
        let spread = (&*square / weights[1]).sqrt() + EPSILON;
        let change = &*mean / spread * (self.learning_rate / weights[0]);
        let lengths: Vec<i64> = self.tensors.iter().map(|one| one.numel() as i64).collect();
        for (tensor, change) in self.tensors.iter_mut().zip(change.split_with_sizes(lengths, 0)) {
            *tensor -= change.view_as(tensor);
        }
    }

    pub fn moments(&self) -> Moments {
        Moments { steps: self.steps, values: self.moments.each_ref().map(values) }
    }
}
