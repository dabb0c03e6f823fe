//! Running a sketch with its trained holes in a search.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::check::Typed;
use crate::error::Result;
use crate::learn::{Circuit, HoleCall, TrainedSketch, batches};
use crate::search::Evaluator;

/// A hole is run on this many consecutive values of its last argument at once. The batch that an
/// input is in thus never depends on what was asked before, and nor does its value's last bit.
const ROW: usize = 64;
const MAX_ROWS: usize = 1 << 16;
const BATCH_ELEMENTS: usize = 4096;

#[derive(Clone)]
pub(super) struct Neurosymbolic {
    trained: TrainedSketch,
    size: usize,
    operations: f64,
    /// Whether the holes see only numbers that the state gives, so that they can be looked up.
    is_tabular: bool,
    /// By the hole's number and the bits of a row's first input.
    rows: FxHashMap<Box<[u64]>, Box<[f64]>>,
}

impl Neurosymbolic {
    pub fn new(trained: TrainedSketch, sketch: &Typed, typical: &[i16]) -> Result<Self> {
        trained.predict(&[typical])?;
        let state = typical.iter().map(|&token| f64::from(token)).collect_vec();
        let is_plain = |call: &HoleCall| !call.is_recurrent && !call.arguments.is_empty();
        let is_tabular = Circuit::unroll(sketch, &[state])
            .is_ok_and(|circuit| circuit.is_linear() && circuit.calls().all(is_plain));
        let slowness = if is_tabular { 20.0 } else { 2000.0 };
        let operations = slowness * sketch.operations(typical.len());
        Ok(Self {
            trained,
            size: typical.len(),
            operations,
            is_tabular,
            rows: FxHashMap::default(),
        })
    }

    fn look_up(&mut self, call: &HoleCall, arguments: &[&[f64]]) -> Vec<f64> {
        let (last, others) = arguments.split_last().expect("a plain hole has arguments");
        let mut key = Vec::new();
        let value = |(at, &last): (usize, &f64)| {
            let offset = (last as i64).rem_euclid(ROW as i64) as usize;
            let first_input = others.iter().map(|other| other[at]).chain([last - offset as f64]);
            key.clear();
            key.extend(first_input.map(f64::to_bits).chain([call.number as u64]));
            if let Some(row) = self.rows.get(&key[..]) {
                return row[offset];
            }
            let input = |step: usize| {
                let others = others.iter().map(|other| other[at]);
                others.chain([last - offset as f64 + step as f64]).collect_vec()
            };
            let row = self.trained.hole_values(
                call.number,
                self.size,
                &(0..ROW).map(input).collect_vec(),
            );
            let row = row.expect("these are the hole's own arguments");
            if self.rows.len() >= MAX_ROWS {
                self.rows.clear();
            }
            self.rows.entry(key[..].into()).or_insert(row.into())[offset]
        };
        last.iter().enumerate().map(value).collect()
    }
}

impl Evaluator for Neurosymbolic {
    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }

    /// A state on which the sketch overflows gets the worst of values.
    fn evaluate(&mut self, states: &[i16]) -> Vec<f64> {
        let tokens = states.iter().map(|&token| f64::from(token)).collect_vec();
        let states = tokens.chunks(self.size).collect_vec();
        let mut values = Vec::with_capacity(states.len());
        for batch in batches(&states, BATCH_ELEMENTS) {
            match self.is_tabular.then(|| Circuit::unroll(self.trained.sketch(), batch)) {
                Some(Ok(circuit)) => {
                    values.extend(circuit.evaluate(|call, inputs| self.look_up(call, inputs)))
                }
                _ => values.extend(batch.iter().map(|state| {
                    self.trained.predict(&[state]).map_or(f64::INFINITY, |value| value[0])
                })),
            }
        }
        values
    }

    fn operations(&self) -> f64 {
        self.operations
    }
}
