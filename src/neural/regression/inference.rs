//! Running a trained network, in loops that the compiler turns into vector code.
//!
//! Every sum is taken in one order, so a value is the same in any batch and on any processor.

use std::sync::Arc;

use super::{Architecture, Reader};
use crate::error::{Result, refuse};
use crate::neural::Weights;
use crate::search::Evaluator;

/// So many sums at once hide the latency of a multiply-add, and fit the registers of AVX-512.
const BLOCK: usize = 128;
const LANES: usize = 16;

/// A network for states of one size, whose tokens it must be able to encode.
#[derive(Clone)]
pub(crate) struct Inference {
    architecture: Architecture,
    size: usize,
    /// The LSTM's layer on a token, and its weights on its last output.
    lstm: Option<(Layer, Arc<[f32]>)>,
    head: [Layer; 3],
    /// The state that the LSTM read last, and its output and cell before each step and after all.
    last_read: Vec<i16>,
    memory: Vec<f32>,
    gates: Vec<f32>,
    hidden: [Vec<f32>; 2],
}

#[derive(Clone)]
struct Layer {
    /// A row for each input.
    weights: Arc<[f32]>,
    bias: Arc<[f32]>,
}

impl Inference {
    pub fn new(architecture: Architecture, weights: &Weights, size: usize) -> Result<Self> {
        let array = |name: &str, shape: &[usize]| -> Result<Arc<[f32]>> {
            let count = shape.iter().try_fold(1, |count: usize, &side| count.checked_mul(side));
            match weights.get(name) {
                Some(array) if Some(array.values.len()) == count && count != Some(0) => {
                    Ok(array.values[..].into())
                }
                _ => refuse!("the weights `{name}` should have the shape {shape:?}"),
            }
        };
        let layer = |name: &str, inputs, outputs| -> Result<Layer> {
            let weights = array(&format!("{name}/weight"), &[inputs, outputs])?;
            Ok(Layer { weights, bias: array(&format!("{name}/bias"), &[outputs])? })
        };
        let widths = architecture.head_widths();
        let head = [0, 1, 2].map(|at| layer(&format!("head/{at}"), widths[at], widths[at + 1]));
        let [first, second, last] = head;
        let head = [first?, second?, last?];
        let (lstm, units) = match architecture.reader {
            Reader::Lstm { units } => {
                let input = layer("lstm/input", architecture.token_width(), 4 * units)?;
                (Some((input, array("lstm/recurrent", &[units, 4 * units])?)), units)
            }
            Reader::Flat { .. } => (None, 0),
        };
        Ok(Self {
            architecture,
            size,
            lstm,
            head,
            last_read: Vec::new(),
            memory: vec![0.0; (size + 1) * 2 * units],
            gates: vec![0.0; 4 * units],
            hidden: [(); 2].map(|()| vec![0.0; architecture.hidden_units]),
        })
    }

    #[inline(always)]
    fn run(&mut self, states: &[i16]) -> Vec<f64> {
        let mut values = Vec::with_capacity(states.len() / self.size);
        for state in states.chunks_exact(self.size) {
            self.read(state);
            let [first, second] = &mut self.hidden;
            first.iter_mut().for_each(|unit| *unit = unit.max(0.0));
            second.copy_from_slice(&self.head[1].bias);
            add_product(second, first, &self.head[1].weights);
            let Layer { weights, bias } = &self.head[2];
            values.push((bias[0] + rectified_dot(second, weights)).into());
        }
        values
    }

    /// Computes the first hidden layer, before its ReLU.
    #[inline(always)]
    fn read(&mut self, state: &[i16]) {
        let Self { architecture, memory, gates, head: [head, ..], hidden: [out, _], .. } = self;
        out.copy_from_slice(&head.bias);
        let Some((input, recurrent)) = &self.lstm else {
            for (position, &token) in state.iter().enumerate() {
                let (at, value) = architecture.encode(token);
                let row = position * architecture.token_width() + at;
                add_product(out, &[value], &head.weights[row * head.bias.len()..]);
            }
            return;
        };
        // Siblings end alike, so the steps that this state shares with the last are not run again.
        let pairs = state.iter().rev().zip(self.last_read.iter().rev());
        let shared = pairs.take_while(|(own, last)| own == last).count();
        state.clone_into(&mut self.last_read);
        let units = gates.len() / 4;
        for (step, &token) in state.iter().rev().enumerate().skip(shared) {
            let (before, after) = memory[step * 2 * units..][..4 * units].split_at_mut(2 * units);
            let (at, value) = architecture.encode(token);
            gates.copy_from_slice(&input.bias);
            add_product(gates, &[value], &input.weights[at * 4 * units..]);
            add_product(gates, &before[..units], recurrent);
            let (output, cell) = after.split_at_mut(units);
            advance(gates, &before[units..], output, cell);
        }
        add_product(out, &memory[state.len() * 2 * units..][..units], &head.weights);
    }
}

impl Evaluator for Inference {
    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }

    fn evaluate(&mut self, states: &[i16]) -> Vec<f64> {
        #[cfg(target_arch = "x86_64")]
        {
            use crate::processor::{Instructions, compiled_for};
            compiled_for!(
                Avx512,
                fn with_avx512(network: &mut Inference, states: &[i16]) -> Vec<f64> {
                    network.run(states)
                }
            );
            compiled_for!(
                Avx2,
                fn with_avx2(network: &mut Inference, states: &[i16]) -> Vec<f64> {
                    network.run(states)
                }
            );
            if Instructions::Avx512.is_available() {
                // SAFETY: the instructions were just detected.
                return unsafe { with_avx512(self, states) };
            }
            if Instructions::Avx2.is_available() {
                // SAFETY: as above.
                return unsafe { with_avx2(self, states) };
            }
        }
        self.run(states)
    }

    fn operations(&self) -> f64 {
        let step = self.lstm.as_ref().map_or(self.hidden[0].len(), |lstm| lstm.1.len());
        (self.size * step + self.head[1].weights.len()) as f64 / 8.0
    }
}

/// Adds to `sums` each input times its row of `weights`.
#[inline(always)]
fn add_product(sums: &mut [f32], inputs: &[f32], weights: &[f32]) {
    /// Returns the first column that is left, which is less than `N` from the end.
    #[inline(always)]
    fn add_blocks<const N: usize>(
        sums: &mut [f32],
        first: usize,
        inputs: &[f32],
        weights: &[f32],
    ) -> usize {
        let (width, mut column) = (sums.len(), first);
        while let Some(block) = sums[column..].first_chunk_mut::<N>() {
            let mut registers = *block;
            for (row, input) in inputs.iter().enumerate() {
                let row = &weights[row * width + column..][..N];
                for at in 0..N {
                    registers[at] = input.mul_add(row[at], registers[at]);
                }
            }
            *block = registers;
            column += N;
        }
        column
    }
    let column = add_blocks::<BLOCK>(sums, 0, inputs, weights);
    let column = add_blocks::<LANES>(sums, column, inputs, weights);
    add_blocks::<1>(sums, column, inputs, weights);
}

/// The last layer's sum, as many partial sums so that none waits for another.
#[inline(always)]
fn rectified_dot(units: &[f32], weights: &[f32]) -> f32 {
    let mut sums = [0.0_f32; LANES];
    let (blocks, rest) = units.as_chunks::<LANES>();
    for (number, block) in blocks.iter().enumerate() {
        let weights = &weights[number * LANES..][..LANES];
        for at in 0..LANES {
            sums[at] = block[at].max(0.0).mul_add(weights[at], sums[at]);
        }
    }
    for (at, unit) in rest.iter().enumerate() {
        sums[at] = unit.max(0.0).mul_add(weights[blocks.len() * LANES + at], sums[at]);
    }
    sums.iter().sum()
}

/// One step of an LSTM, from its gates in the order that training has them.
#[inline(always)]
fn advance(gates: &mut [f32], old_cell: &[f32], output: &mut [f32], cell: &mut [f32]) {
    let units = cell.len();
    let (switches, candidates) = gates.split_at_mut(3 * units);
    for gate in switches.iter_mut() {
        *gate = tanh(0.5 * *gate).mul_add(0.5, 0.5);
    }
    let (input, forget, show) =
        (&switches[..units], &switches[units..][..units], &switches[2 * units..][..units]);
    let (candidates, old_cell, output) =
        (&candidates[..units], &old_cell[..units], &mut output[..units]);
    for at in 0..units {
        cell[at] = forget[at].mul_add(old_cell[at], input[at] * tanh(candidates[at]));
        output[at] = show[at] * tanh(cell[at]);
    }
}

/// Within 10^-6, and with no branch or call. Lambert's continued fraction, cut off after its seventh
/// term, gives the value at half the argument, and the double-angle formula does the rest.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let half = 0.5 * x.clamp(-9.0, 9.0);
    let square = half * half;
    let above = half * (square + 378.0).mul_add(square, 17_325.0).mul_add(square, 135_135.0);
    let below = square.mul_add(28.0, 3150.0).mul_add(square, 62_370.0).mul_add(square, 135_135.0);
    2.0 * above * below / above.mul_add(above, below * below)
}
