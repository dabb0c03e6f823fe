//! Adam on the mean squared error, from Glorot's initial weights.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use tch::{Kind, Tensor};

use super::adam::{Adam, Moments};
use super::{Architecture, Reader, Schedule};
use crate::error::{Result, refuse};
use crate::learn::{Dataset, Example, mean_and_variance};
use crate::neural::Weights;
use crate::neural::layers::{Lstm, Mlp};
use crate::neural::parameters::{Parameters, tensor};
use crate::run::Monitor;

struct Network {
    architecture: Architecture,
    lstm: Option<Lstm>,
    head: Mlp,
}

/// The weights, and their mean squared error on `data`.
pub(crate) fn train(
    architecture: Architecture,
    data: &Dataset,
    schedule: &Schedule,
    monitor: &Monitor,
) -> Result<(Weights, f64)> {
    let mut random = ChaCha8Rng::seed_from_u64(schedule.seed);
    let mut parameters = Parameters::new(schedule.seed);
    let network = Network::new(&mut parameters, architecture);
    let mean_label = mean_and_variance(data.rows().map(|(_, label)| label)).0;
    parameters.load(&initial(parameters.weights(), mean_label, &mut random))?;

    // A resumed training draws the same batches, and passes over those that it has learnt from.
    let mut saved = Moments::default();
    if let Some((weights, moments)) = monitor.load("network")? {
        parameters.load(&weights)?;
        saved = moments;
    }
    let mut adam = Adam::new(&parameters, schedule.learning_rate, &saved);
    let mut done = 0;
    'epochs: for _ in 0..schedule.epochs {
        let batches = batches(data, schedule.batch, &mut random);
        let total = schedule.epochs.saturating_mul(batches.len()) as u64;
        for batch in &batches {
            if done >= saved.steps {
                monitor.report("training the network", done, total);
                if monitor.is_late() {
                    break 'epochs;
                }
                adam.descend(&network.squared_errors(batch).mean(Kind::Float));
                monitor.save("network", || (parameters.weights(), adam.moments()));
            }
            done += 1;
        }
    }
    let total = |batch: &Vec<&Example>| {
        tch::no_grad(|| network.squared_errors(batch)).sum(Kind::Double).double_value(&[])
    };
    let loss = batches(data, 1024, &mut random).iter().map(total).sum::<f64>();
    if !loss.is_finite() {
        refuse!("training diverged: lower the learning rate");
    }
    Ok((parameters.weights(), loss / data.examples.len() as f64))
}

/// Matrices as in Glorot and Bengio (2010). Biases are zero, but for the result's, so that a short
/// training is not spent on finding the mean.
fn initial(mut weights: Weights, mean_label: f64, random: &mut impl Rng) -> Weights {
    for (name, array) in &mut weights {
        if let [inputs, outputs] = array.shape[..] {
            let bound = (6.0 / (inputs + outputs) as f32).sqrt();
            array.values.fill_with(|| random.random_range(-bound..=bound));
        } else {
            array.values.fill(if name == "head/2/bias" { mean_label as f32 } else { 0.0 });
        }
    }
    weights
}

/// One epoch. The states of a batch have one length.
fn batches<'a>(data: &'a Dataset, size: usize, random: &mut impl Rng) -> Vec<Vec<&'a Example>> {
    let mut examples = data.examples.iter().collect_vec();
    examples.shuffle(random);
    examples.sort_by_key(|example| example.state.len());
    let by_length = examples.chunk_by(|a, b| a.state.len() == b.state.len());
    let mut batches = by_length.flat_map(|run| run.chunks(size)).map(<[_]>::to_vec).collect_vec();
    batches.shuffle(random);
    batches
}

impl Network {
    fn new(parameters: &mut Parameters, architecture: Architecture) -> Self {
        let lstm = match architecture.reader {
            Reader::Lstm { units } => {
                Some(Lstm::new(parameters, "lstm", architecture.token_width(), units))
            }
            Reader::Flat { .. } => None,
        };
        Self { architecture, lstm, head: Mlp::new(parameters, "head", &architecture.head_widths()) }
    }

    fn squared_errors(&self, batch: &[&Example]) -> Tensor {
        let (len, width) = (batch[0].state.len(), self.architecture.token_width());
        let mut inputs = vec![0.0; batch.len() * len * width];
        let tokens = batch.iter().flat_map(|example| &example.state);
        for (inputs, &token) in inputs.chunks_mut(width).zip(tokens) {
            let (at, value) = self.architecture.encode(token as i16);
            inputs[at] = value;
        }
        let inputs = tensor(&inputs, &[batch.len(), len, width]);
        let read = match &self.lstm {
            Some(lstm) => {
                let step = |state: Option<_>, token: &Tensor| {
                    Some(lstm.step(&lstm.project(token), state.as_ref()))
                };
                inputs.unbind(1).iter().rev().fold(None, step).expect("a state has tokens").hidden
            }
            None => inputs.flatten(1, 2),
        };
        let labels = batch.iter().map(|example| example.label as f32).collect_vec();
        (self.head.forward(&read).view(-1) - Tensor::from_slice(&labels)).square()
    }
}
