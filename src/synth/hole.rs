//! One hole of a sketch that is being filled: where its bodies are compared, and which of them the
//! loss can tell apart.

use std::cell::RefCell;
use std::num::NonZeroU64;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::check::Typed;
use crate::enumerate::{Outputs, Probes, key};
use crate::graph::{Binary, Fold, Id, Interpreter, Layout, Node, Type, Value};

/// How many of the arguments met on typical states of each length are probes.
const POINTS_PER_LENGTH: usize = 24;

/// `len`, and each argument's one value or its elements.
type Row = (usize, Vec<Vec<Value>>);

pub(super) struct HoleProbes {
    pub probes: Probes,
    /// How many points at the front are the hole's table, if it has one.
    pub entries: Option<usize>,
    /// The runs of points that share a length.
    runs: Vec<Range<usize>>,
    /// Whether bodies that differ by a constant have the same loss.
    up_to_constant: bool,
}

impl HoleProbes {
    pub fn new(
        sketch: &Typed,
        hole: usize,
        table: Option<(usize, &Layout)>,
        states: &[Vec<Value>],
        loss_ignores_constants: bool,
    ) -> Self {
        let inputs = &sketch.holes[hole].inputs;
        let mut rows: Vec<Row> = Vec::new();
        if let Some((len, layout)) = table {
            let value = |(&value, &ty): (&i64, &Type)| {
                vec![if ty == Type::BOOL { Value::Bool(value != 0) } else { Value::Int(value) }]
            };
            layout.try_for_each_point(|point| {
                rows.push((len, point.iter().zip(inputs).map(value).collect()));
                Some(())
            });
        }
        let entries = table.map(|_| rows.len());
        let share = POINTS_PER_LENGTH * if table.is_some() { 1 } else { 3 };
        let met =
            arguments_met(sketch, hole, states).into_iter().unique().into_group_map_by(|row| row.0);
        for (len, met) in met.into_iter().sorted_by_key(|&(len, _)| len) {
            if table.is_none_or(|(tabulated, _)| len != tabulated) {
                rows.extend(met.iter().step_by(met.len().div_ceil(share)).cloned());
            }
        }
        let lens = rows.chunk_by(|a, b| a.0 == b.0).map(<[Row]>::len);
        let runs =
            lens.scan(0, |end, len| Some(std::mem::replace(end, *end + len)..*end)).collect();
        let up_to_constant = loss_ignores_constants && is_affine_in_holes(sketch);
        Self { runs, probes: Probes::hole(inputs, rows), entries, up_to_constant }
    }

    /// A body's table, if the hole has one and the body's values are small integers.
    pub fn table<'a>(&self, outputs: Outputs<'a>) -> Option<&'a [i32]> {
        let Outputs::Narrow(column) = outputs else { return None };
        Some(&column[..self.entries?])
    }

    /// Bodies of one class have the same loss.
    pub fn class(&self, outputs: Outputs) -> Option<NonZeroU64> {
        self.table(outputs).map(|table| key(self.digest(table)))
    }

    /// Bodies with one signature behave alike at every length that was probed.
    pub fn signature(&self, outputs: Outputs) -> Option<u64> {
        let Outputs::Narrow(column) = outputs else { return None };
        Some(
            self.runs
                .iter()
                .fold(0, |all: u64, run| all.rotate_left(1) ^ self.digest(&column[run.clone()])),
        )
    }

    fn digest(&self, values: &[i32]) -> u64 {
        let origin = if self.up_to_constant { values[0] } else { 0 };
        let mut block = [0; 60];
        values.chunks(block.len()).fold(0, |seed, chunk| {
            block.iter_mut().zip(chunk).for_each(|(slot, value)| *slot = value - origin);
            xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(&block[..chunk.len()]), seed)
        })
    }
}

/// What a hole is called with on `states`, when every hole gives small arbitrary values.
pub(super) fn arguments_met(sketch: &Typed, hole: usize, states: &[Vec<Value>]) -> Vec<Row> {
    let graph = &sketch.graph;
    let met = RefCell::new((Vec::new(), 0_i64));
    let mut interpreter = Interpreter::new(graph, &[sketch.root]);
    for state in states {
        let record = |known: &Interpreter, id: Id, out: &mut Vec<Value>| {
            let Node::Hole(number, result, arguments) = &graph[id] else { return };
            let values = |&argument: &Id| match graph.type_of(argument) {
                Type::Scalar(_) => vec![known.value(argument)],
                Type::Vector(_) => known.vector(argument).to_vec(),
            };
            let (rows, calls) = &mut *met.borrow_mut();
            if *number as usize == hole {
                rows.push((state.len(), arguments.iter().map(values).collect()));
            }
            out.extend((0..if result.is_vector() { state.len() } else { 1 }).map(|_| {
                *calls += 1;
                Value::Int(*calls * 7 % 23 - 5).cast(result.scalar())
            }));
        };
        // An overflow only ends this state's contribution.
        _ = interpreter.run_with_holes(state, &[], &record);
    }
    met.into_inner().0
}

/// Whether a constant added to any hole adds a constant to the result.
fn is_affine_in_holes(sketch: &Typed) -> bool {
    let graph = &sketch.graph;
    let mut reads_hole: FxHashMap<Id, bool> = FxHashMap::default();
    graph.reachable(&[sketch.root]).into_iter().all(|id| {
        let inherits = graph[id].operands().iter().any(|operand| reads_hole[operand]);
        reads_hole.insert(id, inherits || matches!(graph[id], Node::Hole(..)));
        let passes_constants = match graph[id] {
            Node::Binary(Binary::Add | Binary::Subtract, _)
            | Node::Loop(Fold::Sum | Fold::Min | Fold::Max, ..) => true,
            Node::Binary(Binary::Multiply, operands) => {
                operands.iter().any(|&id| graph.constant(id).is_some())
            }
            _ => false,
        };
        !reads_hole[&id] || (graph.type_of(id) == Type::INT && (!inherits || passes_constants))
    })
}
