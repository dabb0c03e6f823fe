//! From a sketch and a batch of states to a circuit. What depends on no hole is computed here.

use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Column, HoleCall, Step, runs};
use super::model::Skip;
use crate::check::Typed;
use crate::graph::{
    Binary, Fold, Id, Node, Scalar, Type, Unary, Value, inverse, longest_increasing,
};

/// The most entries in a column.
const MAX_ENTRIES: f64 = 4e6;

/// What a column runs over: the level of a loop, or [`ELEMENTS`].
type Axis = u16;
const ELEMENTS: Axis = 256;

impl Circuit {
    /// `sketch` on each of `states`, none of which is empty.
    pub fn unroll(sketch: &Typed, states: &[impl AsRef<[f64]>]) -> Result<Self, Skip> {
        let states: Vec<&[f64]> = states.iter().map(AsRef::as_ref).collect();
        let lengths = states.iter().map(|state| state.len()).collect();
        let circuit = Self { lengths, columns: Vec::new() };
        let mut unroller = Unroller { sketch, states, circuit, columns: FxHashMap::default() };
        for id in sketch.graph.reachable(&[sketch.root]) {
            let column = unroller.node(id)?;
            unroller.columns.insert(id, column);
        }
        unroller.circuit.columns.truncate(unroller.columns[&sketch.root] + 1);
        Ok(unroller.circuit)
    }
}

struct Unroller<'a> {
    sketch: &'a Typed,
    states: Vec<&'a [f64]>,
    circuit: Circuit,
    /// Each node's column, which runs over the node's `axes`.
    columns: FxHashMap<Id, usize>,
}

impl Unroller<'_> {
    /// The loops that a node depends on, outermost first.
    fn loops(&self, id: Id) -> Vec<Axis> {
        let levels = self.sketch.graph.levels(id);
        let all = 0..=levels.innermost().unwrap_or(0);
        all.filter(|&level| levels.contains(level)).map(Axis::from).collect()
    }

    fn axes(&self, id: Id) -> Vec<Axis> {
        let elements = self.sketch.graph.type_of(id).is_vector().then_some(ELEMENTS);
        self.loops(id).into_iter().chain(elements).collect()
    }

    fn node(&mut self, id: Id) -> Result<usize, Skip> {
        let graph = &self.sketch.graph;
        let axes = self.axes(id);
        let rank = self.rank(&axes)?;
        let lengths = self.circuit.lengths.iter().copied();
        let known = |values: Vec<f64>| Step::Known(values);
        let step = match graph[id] {
            Node::Constant(value) => known(lengths.map(|_| value.as_real()).collect()),
            Node::Len => known(lengths.map(|len| len as f64).collect()),
            Node::State(_) => known(self.states.concat()),
            Node::Position(_) => {
                known(lengths.flat_map(|len| 1..=len).map(|at| at as f64).collect())
            }
            Node::List(ref list) => {
                let element = |at: usize| list.get(at).map_or(0.0, |&element| element as f64);
                known(lengths.flat_map(|len| 0..len).map(element).collect())
            }
            Node::Input(_) => unreachable!("a sketch is a whole program"),
            Node::Wrap(operands) => {
                let [position, len] = self.spread_all(operands, &axes);
                let pairs = self.exact(position)?.iter().zip(self.exact(len)?);
                let wrap = |(&at, &len): (&f64, &f64)| {
                    let inside = (1.0..=len).contains(&at);
                    if inside {
                        at
                    } else {
                        ((at - 1.0) as i64).rem_euclid(len as i64) as f64 + 1.0
                    }
                };
                known(pairs.map(wrap).collect())
            }
            Node::Element([vector, position]) => self.element(vector, position, &axes)?,
            Node::Inverse(vector) => known(self.each_vector(vector, inverse)?),
            Node::Increasing(vector) => {
                known(self.each_vector(vector, |run| vec![Value::Int(longest_increasing(run))])?)
            }
            Node::Unary(Unary::ToReal, operand) => return Ok(self.columns[&operand]),
            Node::Unary(operator, operand) => Step::Unary(operator, self.columns[&operand]),
            Node::Binary(operator, operands) => {
                let operator = match operator {
                    Binary::And => Binary::Min,
                    Binary::Or => Binary::Max,
                    other => other,
                };
                Step::Binary(operator, self.spread_all(operands, &axes))
            }
            Node::If(operands) => Step::If(self.spread_all(operands, &axes)),
            Node::Loop(fold, level, body) => {
                let inner = [self.loops(id), vec![level.into()]].concat();
                self.rank(&inner)?;
                match (fold, self.spread(body, &inner)) {
                    (Fold::Collect, body) => return Ok(body),
                    (_, body) => Step::Fold(fold, body),
                }
            }
            Node::Hole(number, result, ref arguments) => {
                Step::Hole(self.call(id, number as usize, result, arguments)?)
            }
        };
        let is_real = |&operand: &Id| graph.type_of(operand).scalar() == Scalar::Real;
        let column = self.push(Column { rank, step }, !graph[id].operands().iter().any(is_real));
        let overflows = |values: &[f64]| !values.iter().all(|value| value.is_finite());
        if self.circuit.known(column).is_some_and(overflows) {
            return Err(Skip::Overflow);
        }
        Ok(column)
    }

    fn call(&mut self, id: Id, number: usize, result: Type, of: &[Id]) -> Result<HoleCall, Skip> {
        let site = &self.sketch.holes[number];
        let vectors = of.iter().map(|&argument| self.sketch.graph.type_of(argument).is_vector());
        if !vectors.eq(site.inputs.iter().map(|input| input.is_vector()))
            || result.is_vector() != site.result.is_vector()
        {
            return Err(Skip::MixedCalls);
        }
        let mut axes = self.loops(id);
        let lengths = self.circuit.entry_lengths(axes.len() as u32).collect();
        axes.extend(site.is_recurrent().then_some(ELEMENTS));
        self.rank(&axes)?;
        let arguments = of.iter().map(|&argument| self.spread(argument, &axes)).collect();
        Ok(HoleCall { number, result, is_recurrent: site.is_recurrent(), arguments, lengths })
    }

    fn element(&mut self, vector: Id, position: Id, axes: &[Axis]) -> Result<Step, Skip> {
        let position = self.spread(position, axes);
        let starts = self.places(&self.axes(vector), axes);
        let lengths = self.circuit.entry_lengths(axes.len() as u32);
        let place = |((&at, start), len): ((&f64, u32), usize)| {
            if (1.0..=len as f64).contains(&at) { start + at as u32 - 1 } else { u32::MAX }
        };
        let places = self.exact(position)?.iter().zip(starts).zip(lengths).map(place).collect();
        Ok(Step::Gather(self.columns[&vector], places))
    }

    /// What `function` makes of each value of a vector of integers.
    fn each_vector(
        &self,
        vector: Id,
        function: impl Fn(&[Value]) -> Vec<Value>,
    ) -> Result<Vec<f64>, Skip> {
        let elements = self.exact(self.columns[&vector])?;
        let elements: Vec<Value> = elements.iter().map(|&x| Value::Int(x as i64)).collect();
        let lengths = self.circuit.entry_lengths(self.loops(vector).len() as u32);
        Ok(runs(&elements, lengths).flat_map(function).map(Value::as_real).collect())
    }

    /// The entries of a column whose use passes no gradient.
    fn exact(&self, column: usize) -> Result<&[f64], Skip> {
        self.circuit.known(column).ok_or(Skip::HoleAsPosition)
    }

    fn rank(&self, axes: &[Axis]) -> Result<u32, Skip> {
        let entries = self.circuit.lengths.iter().map(|&len| (len as f64).powi(axes.len() as i32));
        if entries.sum::<f64>() > MAX_ENTRIES { Err(Skip::TooLarge) } else { Ok(axes.len() as u32) }
    }

    /// Adds a column, and computes it now if its operands are known.
    fn push(&mut self, mut column: Column, integers: bool) -> usize {
        let operands = column.step.operands().iter().map(|&operand| self.circuit.known(operand));
        if !matches!(column.step, Step::Known(_) | Step::Hole(_))
            && let Some(operands) = operands.collect::<Option<Vec<_>>>()
        {
            column.step = Step::Known(self.circuit.apply(&column, &operands, integers));
        }
        self.circuit.columns.push(column);
        self.circuit.columns.len() - 1
    }

    /// A node's column, repeated along those of `axes` that it lacks.
    fn spread(&mut self, id: Id, axes: &[Axis]) -> usize {
        let (own, column) = (self.axes(id), self.columns[&id]);
        if own == axes {
            return column;
        }
        let step = Step::Gather(column, self.places(&own, axes));
        self.push(Column { rank: axes.len() as u32, step }, false)
    }

    fn spread_all<const N: usize>(&mut self, ids: [Id; N], axes: &[Axis]) -> [usize; N] {
        ids.map(|id| self.spread(id, axes))
    }

    /// For each entry of a column over `to`, its place in one over `from`. Along an axis that `to`
    /// lacks, the place is the first.
    fn places(&self, from: &[Axis], to: &[Axis]) -> Vec<u32> {
        let power = |axis: &Axis| from.iter().rev().position(|other| other == axis);
        let powers: Vec<Option<usize>> = to.iter().map(power).collect();
        let (mut places, mut start) = (Vec::new(), 0);
        for &len in &self.circuit.lengths {
            push_places(&mut places, start, len as u32, &powers);
            start += (len as u32).pow(from.len() as u32);
        }
        places
    }
}

/// A step along each axis moves the place by a power of `len`, or not at all.
fn push_places(places: &mut Vec<u32>, start: u32, len: u32, powers: &[Option<usize>]) {
    let Some((power, inner)) = powers.split_first() else { return places.push(start) };
    let stride = power.map_or(0, |power| len.pow(power as u32));
    let starts = (0..len).map(|step| start + step * stride);
    if inner.is_empty() {
        places.extend(starts);
    } else {
        starts.for_each(|start| push_places(places, start, len, inner));
    }
}
