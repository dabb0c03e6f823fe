//! A sketch's holes as neural networks.

mod descent;
mod network;
mod relax;
mod scales;

use tch::{Kind, Tensor};

use super::Weights;
use super::parameters::{Parameters, tensor, values};
use crate::check::HoleSite;
use crate::learn::{Circuit, HoleModel, Holes, Job, LinearForm, Skip};
use descent::{descend_on_all, descend_on_batches};
use network::Network;
use scales::Shape;

/// A step on all the data runs the networks on every distinct input. It is taken if those are at
/// most this many for each step of the job, as a longer job is worth more precision.
const INPUTS_PER_STEP: usize = 40;
const MAX_INPUTS: usize = 4096;

/// Trained networks, as plain data that threads can share.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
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

    fn stored(&self) -> (HoleModel, serde_json::Value) {
        (HoleModel::Networks, serde_json::json!(self))
    }

    fn fits(&self, sites: &[HoleSite]) -> bool {
        let fits = |(shape, site): (&Shape, &HoleSite)| {
            let mut parts =
                shape.contrasts.iter().flat_map(|one| one.minus.into_iter().chain([one.plus]));
            (shape.width, shape.result, shape.is_recurrent)
                == (site.inputs.len() + 1, site.result, site.is_recurrent())
                && !shape.contrasts.is_empty()
                && parts.all(|part| part < shape.width)
        };
        if self.shapes.len() != sites.len() || !self.shapes.iter().zip(sites).all(fits) {
            return false;
        }
        let mut parameters = Parameters::new(0);
        build(&mut parameters, &self.shapes);
        parameters.load(&self.weights).is_ok()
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
