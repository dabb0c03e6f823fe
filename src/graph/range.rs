//! Range analysis: bounds on every node's value. It refuses programs that could overflow, and lets
//! back ends drop checks and narrow their tables.

use rustc_hash::FxHashMap;

use super::{Binary, Fold, Graph, Id, Node, ROUNDING_SLACK, Scalar, Unary, Value};

/// The integers from `low` to `high`. Truth values count as 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const ALL: Self = Self::new(i64::MIN, i64::MAX);

    /// What a state can hold in one position.
    pub const ANY_TOKEN: Self = Self::new(i16::MIN as i64, i16::MAX as i64);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i64) -> Self {
        Self::new(value, value)
    }

    /// The least interval that holds all the values, or 0 if there are none.
    pub fn around(values: impl IntoIterator<Item = i64>) -> Self {
        values.into_iter().map(Self::point).reduce(Self::union).unwrap_or(Self::point(0))
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn contains(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    /// How many integers it holds, saturating.
    pub fn count(self) -> usize {
        (self.high.abs_diff(self.low) as usize).saturating_add(1)
    }

    pub fn values(self) -> std::ops::RangeInclusive<i64> {
        self.low..=self.high
    }

    /// Bounds on an operator's result, or nothing if it could overflow.
    pub fn apply(operator: Binary, a: Self, b: Self) -> Option<Self> {
        let at_corners = |divisors: &[i64]| {
            let results = divisors.iter().flat_map(|&y| [a.low, a.high].map(|x| (x, y)));
            let mut results = results.map(|(x, y)| operator.on_integers(x, y).map(Self::point));
            results.try_fold(Self::new(i64::MAX, i64::MIN), |all, one| Some(all.union(one?)))
        };
        let apart = a.high < b.low || b.high < a.low;
        Some(match operator {
            // A quotient is monotone on either side of a zero divisor.
            Binary::Divide => {
                at_corners(&[b.low, -1, 0, 1, b.high].map(|y| y.clamp(b.low, b.high)))?
            }
            Binary::Remainder if a.low >= 0 && a.high < b.low => a,
            Binary::Remainder => {
                let (low, high) = (b.low.saturating_add(1).min(0), b.high.saturating_sub(1).max(0));
                Self::new(low, if a.low >= 0 { high.min(a.high) } else { high })
            }
            Binary::Equal | Binary::NotEqual if !apart && (a.count(), b.count()) != (1, 1) => {
                Self::new(0, 1)
            }
            _ => at_corners(&[b.low, b.high])?,
        })
    }

    /// Bounds on `abs`, or nothing if it could overflow.
    pub fn abs(self) -> Option<Self> {
        let high = self.low.checked_abs()?.max(self.high);
        Some(Self::new(self.low.max(self.high.saturating_neg()).max(0), high))
    }
}

/// Bounds on a `Real`.
#[derive(Clone, Copy, Debug)]
struct Reals {
    low: f64,
    high: f64,
    /// No nonzero value is nearer to 0 than this, which bounds a quotient.
    least: f64,
    /// Every value is a multiple of this power of two, which bounds `least` in a sum.
    grain: f64,
}

impl Reals {
    fn new(low: f64, high: f64, least: f64, grain: f64) -> Option<Self> {
        let least = least.max(low).max(-high).max(grain).max(f64::from_bits(1));
        // A float is a multiple of its last place.
        let grain = grain.max(power_of_two_in(least) * f64::EPSILON);
        (low.is_finite() && high.is_finite()).then_some(Self { low, high, least, grain })
    }

    fn point(value: f64) -> Option<Self> {
        let trailing_zeros = value.to_bits().trailing_zeros().min(52) as i32;
        let grain = power_of_two_in(value.abs()) * 2_f64.powi(trailing_zeros - 52);
        Self::new(value, value, 0.0, if value == 0.0 { 1.0 } else { grain })
    }

    fn union(self, other: Self) -> Option<Self> {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        Self::new(low, high, self.least.min(other.least), self.grain.min(other.grain))
    }

    fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    /// How near a sum or difference with `other` can come to 0, where `self` is a constant.
    fn offset_from(self, other: Self) -> f64 {
        let past = if self.low == self.high { self.low.abs() % other.grain } else { 0.0 };
        if past > 0.0 { past.min(other.grain - past) } else { 0.0 }
    }

    /// Rounding is monotone, so results at the corners bound all others.
    fn apply(operator: Binary, a: Self, b: Self) -> Option<Self> {
        let at_corners = |seconds: &[f64], least: f64, grain: f64| {
            let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
            for (x, &y) in itertools::iproduct!([a.low, a.high], seconds) {
                let result = operator.apply(Value::Real(x), Value::Real(y))?.as_real();
                (low, high) = (low.min(result), high.max(result));
            }
            Self::new(low, high, least, grain)
        };
        let (ends, grain) = ([b.low, b.high], a.grain.min(b.grain));
        match operator {
            Binary::Add | Binary::Subtract => {
                at_corners(&ends, a.offset_from(b).max(b.offset_from(a)), grain)
            }
            Binary::Multiply => at_corners(&ends, a.least * b.least, a.grain * b.grain),
            Binary::Divide => {
                let divisors =
                    [b.low, -b.least, 0.0, b.least, b.high].map(|y| y.clamp(b.low, b.high));
                at_corners(&divisors, a.least / b.magnitude().max(b.least), 0.0)
            }
            Binary::Remainder => Self::new(b.low.min(0.0), b.high.max(0.0), 0.0, grain),
            _ => at_corners(&ends, a.least.min(b.least), grain),
        }
    }
}

/// The greatest power of two that is at most `value`, or 0 for the tiniest values.
fn power_of_two_in(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}

/// Bounds on a node's value, or on its elements.
#[derive(Clone, Copy, Debug)]
enum Bounds {
    Int(Interval),
    Real(Reals),
}

impl Bounds {
    fn of(value: Value) -> Option<Self> {
        match value {
            Value::Real(value) => Reals::point(value).map(Self::Real),
            other => Some(Self::Int(Interval::point(other.as_int()))),
        }
    }

    fn union(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(Self::Int(a.union(b))),
            _ => self.reals().union(other.reals()).map(Self::Real),
        }
    }

    fn reals(self) -> Reals {
        match self {
            Self::Real(reals) => reals,
            Self::Int(Interval { low, high }) => {
                let (low, high) = (low as f64, high as f64);
                Reals { low, high, least: low.max(-high).max(1.0), grain: 1.0 }
            }
        }
    }
}

/// What the analysis may assume.
#[derive(Clone, Debug)]
pub(crate) struct Domain {
    pub len: Interval,
    /// Values that span the state's tokens. A `Real` state lists them all.
    tokens: Vec<Value>,
    /// The ranges of the `Input` nodes. Any past the end are unbounded.
    pub inputs: Vec<Interval>,
    /// The ranges of the holes' results. Any past the end are unbounded.
    pub holes: Vec<Interval>,
}

impl Domain {
    pub fn new(len: Interval, tokens: Interval) -> Self {
        let tokens = vec![Value::Int(tokens.low), Value::Int(tokens.high)];
        Self { len, tokens, inputs: Vec::new(), holes: Vec::new() }
    }

    /// Any state of the length and the tokens of these.
    pub fn like(states: &[Vec<Value>]) -> Self {
        let len = Interval::point(states[0].len() as i64);
        Self { len, tokens: states.concat(), inputs: Vec::new(), holes: Vec::new() }
    }
}

pub(crate) struct Ranges {
    bounds: FxHashMap<Id, Bounds>,
    /// The first node whose value could leave 64 bits. Such nodes count as unbounded.
    pub overflow: Option<Id>,
}

impl Ranges {
    pub fn new(graph: &Graph, roots: &[Id], domain: &Domain) -> Self {
        let mut ranges = Self { bounds: FxHashMap::default(), overflow: None };
        for id in graph.reachable(roots) {
            let bounds = ranges.infer(graph, id, domain).unwrap_or_else(|| {
                ranges.overflow.get_or_insert(id);
                Bounds::Int(Interval::ALL)
            });
            ranges.bounds.insert(id, bounds);
        }
        ranges
    }

    /// Integers that bound a node's value, or its elements.
    pub fn of(&self, id: Id) -> Interval {
        match self.bounds[&id] {
            Bounds::Int(interval) => interval,
            Bounds::Real(reals) => {
                Interval::new(reals.low.floor() as i64, reals.high.ceil() as i64)
            }
        }
    }

    /// A power of two that divides a `Real` node's values, if `count` of them add up exactly.
    pub fn exact_grain(&self, id: Id, count: usize) -> Option<f64> {
        let Bounds::Real(reals) = self.bounds[&id] else { return None };
        (reals.magnitude() * (count as f64) < reals.grain / f64::EPSILON).then_some(reals.grain)
    }

    fn infer(&self, graph: &Graph, id: Id, domain: &Domain) -> Option<Bounds> {
        let bounds = |id: Id| self.bounds[&id];
        let listed = |list: &[Interval], at: u32| *list.get(at as usize).unwrap_or(&Interval::ALL);
        let is_real = |id: Id| graph.type_of(id).scalar() == Scalar::Real;
        let len = domain.len;
        let interval = match graph[id] {
            Node::Constant(value) => return Bounds::of(value),
            Node::State(_) => {
                let mut tokens = domain.tokens.iter().map(|&token| Bounds::of(token));
                let first = tokens.next()??;
                return tokens.try_fold(first, |all, token| all.union(token?));
            }
            Node::Element([vector, position]) => {
                let inside = graph.is_inside(position)
                    || self.of(position).within(Interval::new(1, len.low));
                let outside = Bounds::Int(Interval::point(0));
                return if inside { Some(bounds(vector)) } else { bounds(vector).union(outside) };
            }
            Node::If([test, yes, no]) => {
                return match self.of(test) {
                    Interval { high: 0, .. } => Some(bounds(no)),
                    Interval { low: 1, .. } => Some(bounds(yes)),
                    _ => bounds(yes).union(bounds(no)),
                };
            }
            Node::Loop(Fold::Min | Fold::Max | Fold::Collect, _, body) => {
                return Some(bounds(body));
            }
            Node::Hole(number, ..) => listed(&domain.holes, number),
            _ if is_real(id) => return self.infer_real(&graph[id], len).map(Bounds::Real),
            Node::Len => len,
            Node::List(ref list) => {
                let padding = ((list.len() as i64) < len.high).then_some(0);
                Interval::around(list.iter().copied().chain(padding))
            }
            Node::Input(number) => listed(&domain.inputs, number),
            Node::Position(_) | Node::Wrap(_) => Interval::new(1, len.high),
            Node::Inverse(_) | Node::Increasing(_) => Interval::new(0, len.high),
            Node::Loop(Fold::Sum, _, body) => {
                Interval::apply(Binary::Multiply, self.of(body), len)?
            }
            Node::Unary(Unary::Abs, operand) => self.of(operand).abs()?,
            Node::Unary(Unary::Round, operand) => {
                let Reals { low, high, .. } = bounds(operand).reals();
                let round = |end: f64| Some(Unary::Round.apply(Value::Real(end))?.as_int());
                Interval::new(round(low - ROUNDING_SLACK)?, round(high)?)
            }
            Node::Unary(operator, operand) => {
                let Interval { low, high } = self.of(operand);
                let [low, high] = [low, high].map(|end| operator.apply(Value::Int(end)));
                Interval::around([low?.as_int(), high?.as_int()])
            }
            Node::Binary(_, [left, _]) if is_real(left) => Interval::new(0, 1),
            Node::Binary(operator, [a, b]) => Interval::apply(operator, self.of(a), self.of(b))?,
        };
        Some(Bounds::Int(interval))
    }

    fn infer_real(&self, node: &Node, len: Interval) -> Option<Reals> {
        let reals = |id: Id| self.bounds[&id].reals();
        match *node {
            Node::Unary(Unary::Abs, operand) => {
                let of = reals(operand);
                Reals::new(of.low.max(-of.high).max(0.0), of.magnitude(), of.least, of.grain)
            }
            Node::Unary(_, operand) => Some(reals(operand)),
            Node::Binary(operator, [a, b]) => Reals::apply(operator, reals(a), reals(b)),
            Node::Loop(_, _, body) => {
                let each = reals(body);
                let total = Reals::apply(Binary::Multiply, each, Bounds::Int(len).reals())?;
                // Each of the additions rounds.
                let error = |end: f64| end.abs() * len.high as f64 * f64::EPSILON;
                let least = if each.low >= 0.0 || each.high <= 0.0 { each.least } else { 0.0 };
                let (low, high) = (total.low - error(total.low), total.high + error(total.high));
                Reals::new(low, high, least, each.grain)
            }
            _ => unreachable!("{node:?} is not a Real operator"),
        }
    }
}
