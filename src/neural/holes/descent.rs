//! Gradient descent on a sketch's squared error.

use tch::{Kind, Tensor};

use super::network::Network;
use super::{column, doubles, floats, relax};
use crate::learn::{Circuit, Job, LinearForm, Skip, batches};
use crate::neural::parameters::Parameters;

const LEARNING_RATE: f64 = 0.03;

/// A step of stochastic descent sees about this many elements.
const BATCH_ELEMENTS: usize = 512;

/// A sum multiplies any common shift in a hole's values, so the mean error swamps the gradient and
/// fine detail is never learnt. This share of its square is left out of the loss, until the last
/// steps restore the true loss.
const MEAN_DISCOUNT: f64 = 0.97;
const DISCOUNTED_STEPS: f64 = 0.85;

/// For a sketch that is linear in its holes, the gradient at the networks' outputs on the distinct
/// inputs is XᵀX v - Xᵀt, so no step touches the examples.
pub(super) fn descend_on_all(
    job: &Job,
    parameters: &Parameters,
    networks: &[Network],
    form: &LinearForm,
) -> Result<(), Skip> {
    let inputs = form.inputs.iter().map(|inputs| floats(&inputs.values, inputs.width));
    let features: Vec<Tensor> =
        networks.iter().zip(inputs).map(|(network, inputs)| network.features(&inputs)).collect();
    let (count, target_sum) = (form.targets.len(), form.targets.iter().sum::<f64>());
    let moments = form.transposed_times(&form.targets);
    let uses = form.transposed_times(&vec![1.0; count]);
    descend(job, parameters, |discount| {
        let outputs = networks.iter().zip(&features).map(|(network, of)| network.on_scalars(of));
        let outputs = Tensor::cat(&outputs.collect::<Vec<_>>(), 0);
        let values = doubles(&outputs);
        let result_sum: f64 = uses.iter().zip(&values).map(|(uses, value)| uses * value).sum();
        let discounted = discount * (result_sum - target_sum) / count as f64;
        let mut gradient = form.gram_times(&values);
        for (entry, moment, uses) in itertools::izip!(&mut gradient, &moments, &uses) {
            *entry -= moment + discounted * uses;
        }
        // Adam remembers the large first gradients for longer than a job lasts, and would crawl.
        let norm = gradient.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
        gradient.iter_mut().for_each(|entry| *entry /= norm.max(f64::MIN_POSITIVE));
        Ok(outputs.dot(&column(&gradient)))
    })
}

/// For any sketch.
pub(super) fn descend_on_batches(
    job: &Job,
    parameters: &Parameters,
    networks: &[Network],
) -> Result<(), Skip> {
    let mut batches = batches(job.examples, BATCH_ELEMENTS).cycle();
    descend(job, parameters, |discount| {
        let batch = batches.next().expect("a job has examples");
        let labels: Vec<f64> = batch.iter().map(|example| example.label).collect();
        let errors =
            relax::evaluate(&Circuit::unroll(job.sketch, batch)?, networks) - column(&labels);
        let discounted = errors.detach().mean(Kind::Float) * discount;
        Ok(errors.dot(&(errors.detach() - discounted)))
    })
}

/// Adam, with a rate that falls to zero. `objective` takes the discount on the mean error, and need
/// only have a gradient in the direction of the loss's.
fn descend(
    job: &Job,
    parameters: &Parameters,
    mut objective: impl FnMut(f64) -> Result<Tensor, Skip>,
) -> Result<(), Skip> {
    let mut optimizer = parameters.adam(LEARNING_RATE, 0.0);
    for step in 0..job.steps {
        job.check_time()?;
        let done = step as f64 / job.steps as f64;
        let objective = objective(if done < DISCOUNTED_STEPS { MEAN_DISCOUNT } else { 0.0 })?;
        optimizer.set_lr(LEARNING_RATE * (1.0 - done));
        optimizer.backward_step(&objective);
    }
    Ok(())
}
