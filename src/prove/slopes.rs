//! How fast a formula can change, given how fast its inputs can.
//!
//! A node has the slopes `low..high` if, whenever each input has changed by at most k times its
//! own slopes, for a whole k >= 1, the node has changed by at most k times these.

use rustc_hash::FxHashMap;

use crate::graph::{Binary, Graph, Id, Interval, Node, Ranges, Type, Unary};

/// Floats hold the integers up to this, and their sums, exactly.
const EXACT: f64 = (1_u64 << 51) as f64;

/// Rounding's slack never moves a multiple of this past an integer.
const COARSE_GRAIN: f64 = 1.0 / (1 << 20) as f64;

/// `low <= 0 <= high`.
#[derive(Clone, Copy, PartialEq)]
struct Slope {
    low: f64,
    high: f64,
}

impl Slope {
    const FLAT: Self = Self { low: 0.0, high: 0.0 };

    fn either_way(steepness: f64) -> Self {
        Self { low: -steepness, high: steepness }
    }

    fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn times(self, factor: f64) -> Self {
        let (a, b) = (self.low * factor, self.high * factor);
        Self { low: a.min(b), high: a.max(b) }
    }

    fn whole(self) -> Self {
        Self { low: self.low.floor(), high: self.high.ceil() }
    }
}

pub(super) struct Slopes<'a> {
    pub graph: &'a Graph,
    pub formula: Id,
    pub ranges: &'a Ranges,
}

impl Slopes<'_> {
    /// The formula's upper slope, given each input's slopes.
    pub fn greatest(&self, inputs: impl Fn(usize) -> Interval) -> i128 {
        let mut slopes: FxHashMap<Id, Slope> = FxHashMap::default();
        for id in self.graph.reachable(&[self.formula]) {
            let is_flat = |operand| slopes[operand] == Slope::FLAT;
            let slope = match self.graph[id] {
                Node::Input(number) => {
                    let Interval { low, high } = inputs(number as usize);
                    self.limit(id, Some(Slope { low: low as f64, high: high as f64 }))
                }
                ref node if node.operands().iter().all(is_flat) => Slope::FLAT,
                _ => self.limit(id, self.infer(id, &slopes)),
            };
            slopes.insert(id, slope);
        }
        let Interval { low, high } = self.ranges.of(self.formula);
        (slopes[&self.formula].high.ceil() as i128).min(high.abs_diff(low).into())
    }

    /// Allows for the node's own rounding error, and caps the slope at the width of its range.
    fn limit(&self, id: Id, slope: Option<Slope>) -> Slope {
        let Interval { low, high } = self.ranges.of(id);
        let (width, magnitude) = (high.abs_diff(low) as f64, self.magnitude(id));
        if magnitude >= EXACT {
            // The range of a vast `Real` saturates.
            return Slope::either_way(f64::MAX.sqrt());
        }
        let is_exact = self.graph.type_of(id) != Type::REAL || self.is_coarse(id);
        let error = if is_exact { 0.0 } else { 8.0 * f64::EPSILON * magnitude };
        let slope = slope.unwrap_or(Slope::either_way(width)).plus(Slope::either_way(error));
        Slope { low: slope.low.max(-width), high: slope.high.min(width) }
    }

    fn infer(&self, id: Id, slopes: &FxHashMap<Id, Slope>) -> Option<Slope> {
        if self.graph[id].operands().iter().any(|&operand| self.magnitude(operand) >= EXACT) {
            return None;
        }
        Some(match self.graph[id] {
            Node::Unary(Unary::ToReal, a) => slopes[&a],
            Node::Unary(Unary::Round, a) if self.is_coarse(a) => slopes[&a].whole(),
            Node::Unary(Unary::Round, a) => {
                let error = 8.0 * f64::EPSILON * self.magnitude(a);
                slopes[&a].plus(Slope::either_way(error)).whole()
            }
            Node::Unary(Unary::Abs | Unary::Isqrt, a) if self.ranges.of(a).low >= 0 => slopes[&a],
            Node::Unary(Unary::Abs, a) => slopes[&a].hull(slopes[&a].times(-1.0)),
            Node::Binary(Binary::Add, [a, b]) => slopes[&a].plus(slopes[&b]),
            Node::Binary(Binary::Subtract, [a, b]) => slopes[&a].plus(slopes[&b].times(-1.0)),
            Node::Binary(Binary::Min | Binary::Max, [a, b]) => slopes[&a].hull(slopes[&b]),
            Node::If([test, a, b]) if slopes[&test] == Slope::FLAT => slopes[&a].hull(slopes[&b]),
            Node::Binary(Binary::Multiply, [a, b]) => {
                self.scaled(slopes[&a], b).plus(self.scaled(slopes[&b], a))
            }
            Node::Binary(Binary::Divide, [a, b]) => {
                let divisor = self.graph.constant(b)?.as_real();
                let ends = [slopes[&a].low, slopes[&a].high].map(|end| end / divisor);
                let slope = Slope { low: ends[0].min(ends[1]), high: ends[0].max(ends[1]) };
                match self.graph.type_of(id) {
                    _ if divisor == 0.0 => Slope::FLAT,
                    Type::INT => slope.whole(),
                    _ => slope,
                }
            }
            _ => return None,
        })
    }

    /// A slope times any value of `factor`.
    fn scaled(&self, slope: Slope, factor: Id) -> Slope {
        let Interval { low, high } = self.ranges.of(factor);
        match self.graph.constant(factor) {
            Some(constant) => slope.times(constant.as_real()),
            None => slope.times(low as f64).hull(slope.times(high as f64)),
        }
    }

    /// Whether a `Real` is computed without error, on a grid that rounding respects.
    fn is_coarse(&self, id: Id) -> bool {
        self.ranges.exact_grain(id, 4).is_some_and(|grain| grain >= COARSE_GRAIN)
    }

    fn magnitude(&self, id: Id) -> f64 {
        let Interval { low, high } = self.ranges.of(id);
        low.unsigned_abs().max(high.unsigned_abs()).max(1) as f64
    }
}
