//! A heuristic as a formula of parts whose changes are bounded, and what follows from that.

use super::ratio::Ratio;
use super::slopes::Slopes;
use crate::graph::{Domain, Graph, Id, Interval, Ranges};

/// Stands for a distance without a bound.
pub(super) const FAR: i64 = i64::MAX;

/// A search over distances looks no further than this, and takes all beyond it as one case.
const MAX_DISTANCE: i64 = 1 << 40;

/// The most ranges of distances that the search for the least factor tries.
const MAX_FACTOR_STEPS: usize = 20_000;

/// An integer function of the state, most often a sum.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub range: Interval,
    pub at_goals: Interval,
    /// For each cost that moves have, bounds on the part before such a move less the part after it.
    /// Each holds 0.
    pub drops: Vec<Interval>,
    /// For each cost, how much such a move adds at most to a bound on the part's excess over its
    /// value at the goal. Terms that are largest at the goals never raise that, so it may be below
    /// the drop.
    pub growth: Vec<i64>,
}

impl Part {
    /// A part of which only the range is known.
    pub fn within(range: Interval, costs: usize) -> Self {
        let width = width(range);
        let drops = vec![Interval::new(-width, width); costs];
        Self { range, at_goals: range, drops, growth: vec![width; costs] }
    }
}

/// The greatest difference of two values. It saturates, and `Slopes` takes so much as unbounded.
pub(super) fn width(range: Interval) -> i64 {
    range.high.saturating_sub(range.low)
}

/// What both intervals allow. They must bound the same values.
pub(super) fn meet(a: Interval, b: Interval) -> Interval {
    Interval::new(a.low.max(b.low), a.high.min(b.high))
}

#[derive(Clone, Debug)]
pub(super) struct Decomposition {
    graph: Graph,
    /// The heuristic, with part k as input k.
    formula: Id,
    /// The sizes that all this holds for.
    pub len: Interval,
    costs: Vec<i64>,
    parts: Vec<Part>,
    /// Bounds on h at the goals.
    pub at_goals: Interval,
    /// Hmax is at least this.
    least_maximum: i64,
    /// No move lowers h by more than this for each unit of its cost.
    pub drop: Ratio,
    /// h - Hmax is at most this times the distance.
    pub factor: Ratio,
    /// Hmax - Hmin is at most this.
    pub spread: u64,
    /// The reasons for the parts' bounds, in words.
    pub steps: Vec<String>,
}

impl Decomposition {
    /// Nothing, if the parts' ranges are too wide for the formula.
    pub fn new(
        (graph, formula): (Graph, Id),
        len: Interval,
        costs: Vec<i64>,
        parts: Vec<Part>,
        steps: Vec<String>,
    ) -> Option<Self> {
        let ranges = ranges(&graph, formula, len, parts.iter().map(|part| part.range));
        if ranges.overflow.is_some() {
            return None;
        }
        let slopes = Slopes { graph: &graph, formula, ranges: &ranges };
        let drop = costs.iter().enumerate().map(|(class, &cost)| {
            Ratio::new(slopes.greatest(|part| parts[part].drops[class]), cost)
        });
        let drop = drop.max().unwrap_or(Ratio::ZERO);
        let growth = slopes.greatest(|part| {
            let [fall, rise] = rates(&parts[part], &costs).map(|rate| rate.ceil() as i64);
            Interval::new(-fall, rise)
        });
        let factor = drop.min(Ratio::new(growth, 1));
        let at_goals = parts.iter().map(|part| part.at_goals);
        let at_goals = self::ranges(&graph, formula, len, at_goals).of(formula);
        let (least_maximum, spread) = (at_goals.low, at_goals.high.abs_diff(at_goals.low));
        Some(Self {
            graph,
            formula,
            len,
            costs,
            parts,
            at_goals,
            least_maximum,
            drop,
            factor,
            spread,
            steps,
        })
    }

    /// Takes Hmin and Hmax as known.
    pub fn set_goal_values(&mut self, exact: Interval) {
        (self.at_goals, self.least_maximum) = (exact, exact.high);
        self.spread = exact.high.abs_diff(exact.low);
    }

    /// Bounds on h in every state whose solution costs at most `distance`, which may be [`FAR`].
    pub fn values_within(&self, distance: i64) -> Interval {
        let reach = |rate: Ratio| match distance {
            FAR if rate > Ratio::ZERO => 1 << 64,
            _ => rate.times(distance),
        };
        let clamp = |value: i128, to: Interval| value.clamp(to.low.into(), to.high.into()) as i64;
        let parts = self.parts.iter().map(|part| {
            let [fall, rise] = rates(part, &self.costs).map(reach);
            let (low, high) = (i128::from(part.at_goals.low), i128::from(part.at_goals.high));
            Interval::new(clamp(low - fall, part.range), clamp(high + rise, part.range))
        });
        let values = ranges(&self.graph, self.formula, self.len, parts).of(self.formula);
        let high = i128::from(self.at_goals.high) + reach(self.factor);
        Interval::new(values.low, clamp(high, values))
    }

    /// Lowers the factor to what the bounds at each distance allow. That helps where rounding or a
    /// product makes some moves steep, but not those near the goal.
    pub fn tighten(&mut self) {
        let excess = |distance| {
            i128::from(self.values_within(distance).high) - i128::from(self.least_maximum)
        };
        let nearest = self.costs.iter().copied().min().unwrap_or(1);
        let (mut needed, mut steps) = (Ratio::new(excess(nearest), nearest), 0);
        let mut pending = vec![Interval::new(nearest, FAR)];
        while let Some(distances) = pending.pop().filter(|_| needed < self.factor) {
            let bound = Ratio::new(excess(distances.high), distances.low);
            steps += 1;
            match halves(distances) {
                Some([near, far]) if bound > needed && steps < MAX_FACTOR_STEPS => {
                    pending.extend([far, near]);
                }
                _ => needed = needed.max(bound),
            }
        }
        self.factor = self.factor.min(needed);
    }
}

/// Splits a range of distances, whose end may be [`FAR`].
pub(super) fn halves(Interval { low, high }: Interval) -> Option<[Interval; 2]> {
    let middle = if high == FAR { 2 * low } else { low.midpoint(high) };
    (low < high && low < MAX_DISTANCE)
        .then(|| [Interval::new(low, middle), Interval::new(middle + 1, high)])
}

/// How far a part can lie below and above its value at the goal, for each unit of distance.
fn rates(part: &Part, costs: &[i64]) -> [Ratio; 2] {
    let classes = part.drops.iter().zip(&part.growth).zip(costs);
    classes.fold([Ratio::ZERO; 2], |[fall, rise], ((drops, &growth), &cost)| {
        [fall.max(Ratio::new(-i128::from(drops.low), cost)), rise.max(Ratio::new(growth, cost))]
    })
}

fn ranges(
    graph: &Graph,
    formula: Id,
    len: Interval,
    inputs: impl Iterator<Item = Interval>,
) -> Ranges {
    let mut domain = Domain::new(len, Interval::ALL);
    domain.inputs = inputs.collect();
    Ranges::new(graph, &[formula], &domain)
}
