//! A sketch's holes as neural networks.

mod network;
mod relax;
mod scales;

use tch::{Kind, Tensor};

use super::Weights;
use super::parameters::{Parameters, tensor, values};
use crate::learn::{Circuit, Holes, Job, LinearForm, Skip, batches};
use network::Network;
use scales::Shape;

const LEARNING_RATE: f64 = 0.03;

/// A step of stochastic descent sees about this many elements.
const BATCH_ELEMENTS: usize = 512;

/// A step on all the data runs the networks on every distinct input. It is taken if those are at
/// most this many for each step of the job, as a longer job is worth more precision.
const INPUTS_PER_STEP: usize = 40;
const MAX_INPUTS: usize = 4096;

/// Trained networks, as plain data that threads can share.
#[derive(Debug)]
pub(crate) struct Networks {
    shapes: Vec<Shape>,
    weights: Weights,
}

impl Holes for Networks {
    fn train(job: &Job) -> Result<Self, Skip> {
        let shapes = scales::measure(job)?;
        let mut parameters = Parameters::new(job.seed);
        let networks = build(&mut parameters, &shapes);
        let few = MAX_INPUTS.min(INPUTS_PER_STEP * job.steps);
        match LinearForm::new(job) {
            Ok(form) if form.unknowns() == 0 => {}
            Ok(form) if form.unknowns() <= few => {
                descend_on_all(job, &parameters, &networks, &form)?
            }
            Ok(_) | Err(Skip::NotLinear) => descend_on_batches(job, &parameters, &networks)?,
            Err(reason) => return Err(reason),
        }
        Ok(Self { shapes, weights: parameters.weights() })
    }

    fn evaluate(&self, circuit: &Circuit) -> Vec<f64> {
        let mut parameters = Parameters::new(0);
        let networks = build(&mut parameters, &self.shapes);
        parameters.load(&self.weights).expect("the same shapes make the same networks");
        doubles(&tch::no_grad(|| relax::evaluate(circuit, &networks)))
    }
}

fn build(parameters: &mut Parameters, shapes: &[Shape]) -> Vec<Network> {
    let network = |(number, shape)| Network::new(parameters, &format!("hole{number}"), shape);
    shapes.iter().enumerate().map(network).collect()
}

/// For a sketch that is linear in its holes, the gradient at the networks' outputs on the distinct
/// inputs is XᵀX v - Xᵀt, so no step touches the examples.
fn descend_on_all(
    job: &Job,
    parameters: &Parameters,
    networks: &[Network],
    form: &LinearForm,
) -> Result<(), Skip> {
    let inputs = form.inputs.iter().map(|inputs| floats(&inputs.values, inputs.width));
    let features: Vec<Tensor> =
        networks.iter().zip(inputs).map(|(network, inputs)| network.features(&inputs)).collect();
    descend(job, parameters, || {
        let outputs = networks.iter().zip(&features).map(|(network, of)| network.on_scalars(of));
        let outputs = Tensor::cat(&outputs.collect::<Vec<_>>(), 0);
        let mut gradient = form.gram_times(&doubles(&outputs));
        gradient.iter_mut().zip(&form.moments).for_each(|(entry, moment)| *entry -= moment);
        Ok(outputs.dot(&column(&gradient)))
    })
}

fn descend_on_batches(
    job: &Job,
    parameters: &Parameters,
    networks: &[Network],
) -> Result<(), Skip> {
    let mut batches = batches(job.examples, BATCH_ELEMENTS).cycle();
    descend(job, parameters, || {
        let batch = batches.next().expect("a job has examples");
        let labels: Vec<f64> = batch.iter().map(|example| example.label).collect();
        let predictions = relax::evaluate(&Circuit::unroll(job.sketch, batch)?, networks);
        Ok(predictions.mse_loss(&column(&labels), tch::Reduction::Sum))
    })
}

/// Adam, with a rate that falls to zero. `objective` need only have the gradient of the loss.
fn descend(
    job: &Job,
    parameters: &Parameters,
    mut objective: impl FnMut() -> Result<Tensor, Skip>,
) -> Result<(), Skip> {
    let mut optimizer = parameters.adam(LEARNING_RATE, 0.0);
    for step in 0..job.steps {
        job.check_time()?;
        let objective = objective()?;
        // A hole that only gives a rounded value passes no gradient.
        if !objective.requires_grad() {
            break;
        }
        optimizer.set_lr(LEARNING_RATE * (1.0 - step as f64 / job.steps as f64));
        optimizer.backward_step(&objective);
    }
    Ok(())
}

/// A matrix with rows of `width` numbers.
fn floats(numbers: &[f64], width: usize) -> Tensor {
    let numbers: Vec<f32> = numbers.iter().map(|&number| number as f32).collect();
    tensor(&numbers, &[numbers.len() / width, width])
}

fn column(numbers: &[f64]) -> Tensor {
    Tensor::from_slice(numbers).to_kind(Kind::Float)
}

fn places(places: impl IntoIterator<Item = usize>) -> Tensor {
    Tensor::from_slice(&places.into_iter().map(|place| place as i64).collect::<Vec<_>>())
}

fn doubles(tensor: &Tensor) -> Vec<f64> {
    values(tensor).into_iter().map(f64::from).collect()
}

/// Each of some consecutive runs as its start and its length.
fn spans(lengths: impl IntoIterator<Item = usize>) -> Vec<(usize, usize)> {
    let span = |end: &mut usize, len: usize| Some((std::mem::replace(end, *end + len), len));
    lengths.into_iter().scan(0, span).collect()
}
