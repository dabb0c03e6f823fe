//! The network in one hole: the three architectures of the thesis's section 4.1.

use tch::Tensor;

use super::scales::Shape;
use super::{column, floats, places, spans};
use crate::graph::Scalar;
use crate::learn::{DistinctInputs, HoleCall};
use crate::neural::layers::{Lstm, LstmState, Mlp};
use crate::neural::parameters::Parameters;

const HIDDEN_UNITS: usize = 32;
const RECURRENT_UNITS: usize = 16;

/// A contrast is near zero, and very near, within about these shares of its spread.
const NEAR: [f64; 2] = [0.5, 0.17];

pub(super) struct Network {
    shape: Shape,
    /// Takes an input to each contrast, in units of its spread.
    contrasts: Tensor,
    centres: Tensor,
    /// None from numbers to a number. One from a vector to a number. From a vector to a vector, a
    /// second that reads backwards, so that each element of the result can depend on all.
    readers: Vec<Lstm>,
    head: Mlp,
}

impl Network {
    pub fn new(parameters: &mut Parameters, name: &str, shape: &Shape) -> Self {
        let count = shape.contrasts.len();
        let mut matrix = vec![0.0; shape.width * count];
        for (at, contrast) in shape.contrasts.iter().enumerate() {
            matrix[contrast.plus * count + at] = contrast.scale.spread.recip();
            if let Some(minus) = contrast.minus {
                matrix[minus * count + at] = -contrast.scale.spread.recip();
            }
        }
        let centres = shape.contrasts.iter().map(|each| each.scale.centre / each.scale.spread);
        let features = count * (1 + NEAR.len());
        let directions = usize::from(shape.is_recurrent) + usize::from(shape.result.is_vector());
        let reader = |at| Lstm::new(parameters, &format!("{name}/{at}"), features, RECURRENT_UNITS);
        let readers = (0..directions).map(reader).collect();
        let widths: &[usize] = match directions {
            0 => &[features, HIDDEN_UNITS, HIDDEN_UNITS, 1],
            _ => &[directions * RECURRENT_UNITS, HIDDEN_UNITS, 1],
        };
        Self {
            shape: shape.clone(),
            contrasts: floats(&matrix, count),
            centres: column(&centres.collect::<Vec<_>>()),
            readers,
            head: Mlp::new(parameters, &format!("{name}/head"), widths),
        }
    }

    /// Each contrast of each row of `inputs`, standardised, and how near it is to zero. Networks are
    /// slow to learn detail finer than the spread of their inputs, and the second gives them some.
    pub fn features(&self, inputs: &Tensor) -> Tensor {
        let contrasts = inputs.mm(&self.contrasts);
        let squares = contrasts.square();
        let [near, very_near] =
            NEAR.map(|near| (&squares + near * near).reciprocal() * (4.0 * near * near) - 1.0);
        // The slope of so narrow a bump would lead a hole that feeds this one into poor minima.
        Tensor::cat(&[contrasts - &self.centres, near, very_near.detach()], 1)
    }

    /// The hole's value on each row of what its last layers read.
    pub fn on_scalars(&self, features: &Tensor) -> Tensor {
        let output = self.shape.output;
        let values = self.head.forward(features).view(-1) * output.spread + output.centre;
        if self.shape.result.scalar() == Scalar::Bool { values.sigmoid() } else { values }
    }

    /// A scalar hole's column on arguments that depend on no hole, run once on each distinct input.
    pub fn on_known(&self, call: &HoleCall, arguments: &[&[f64]]) -> Tensor {
        let mut inputs = DistinctInputs::new(arguments.len());
        let numbers = inputs.add(call, arguments).into_iter().map(|number| number as usize);
        let features = self.features(&floats(&inputs.values, inputs.width));
        self.on_scalars(&features).index_select(0, &places(numbers))
    }

    /// Any hole's column.
    pub fn on_learnt(&self, call: &HoleCall, mut arguments: Vec<Tensor>) -> Tensor {
        arguments.push(column(&call.len_argument()));
        let features = self.features(&Tensor::stack(&arguments, 1));
        self.on_scalars(&if call.is_recurrent { self.read(call, &features) } else { features })
    }

    /// The readers' states after each vector, or at each element if the result is a vector.
    fn read(&self, call: &HoleCall, features: &Tensor) -> Tensor {
        let spans = spans(call.lengths.iter().copied());
        let longest = call.lengths.iter().copied().max().unwrap_or(1);
        let read = |(direction, reader): (usize, &Lstm)| {
            // The element read at a step, and so too the step at which an element is read.
            let turn = |step: usize, len: usize| if direction == 0 { step } else { len - 1 - step };
            // A vector that has ended reads its last element again, into states that nothing uses.
            let order = (0..longest).flat_map(|step| {
                spans.iter().map(move |&(start, len)| start + turn(step.min(len - 1), len))
            });
            let projected = reader.project(features).index_select(0, &places(order));
            let mut states: Vec<LstmState> = Vec::new();
            for inputs in projected.chunk(longest as i64, 0) {
                states.push(reader.step(&inputs, states.last()));
            }
            let wanted = call.lengths.iter().enumerate().flat_map(|(vector, &len)| {
                let first = if call.result.is_vector() { 0 } else { len - 1 };
                (first..len).map(move |element| turn(element, len) * call.lengths.len() + vector)
            });
            let hidden: Vec<&Tensor> = states.iter().map(|state| &state.hidden).collect();
            Tensor::cat(&hidden, 0).index_select(0, &places(wanted))
        };
        Tensor::cat(&self.readers.iter().enumerate().map(read).collect::<Vec<_>>(), 1)
    }
}
