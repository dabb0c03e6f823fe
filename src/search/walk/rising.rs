//! A heuristic that never falls as its one sum rises, such as `1.5 * sum(…)`. A bound on the
//! heuristic is then a bound on the sum, so children are cut off without applying the formula.

use super::Overshoot;
use crate::graph::{Interpreter, Interval, Layout, Value};
use crate::plan::{Plan, Tables};
use crate::puzzle::Puzzle;

/// The most values that the sum or the heuristic may take.
const MAX_VALUES: usize = 1 << 16;

pub(super) struct Rising {
    /// Each term's table, and the positions that it reads.
    terms: Vec<(Layout, Vec<u16>)>,
    entries: Vec<i32>,
    least_sum: i64,
    /// The heuristic for each sum, from the least.
    values: Vec<i64>,
    /// The greatest sum within each bound, from one below the least value.
    sums: Vec<i32>,
    least_bound: i64,
    /// The sums at the goals.
    pub goal_sums: Interval,
}

impl Rising {
    /// Also requires unit costs, no signs, and terms that are tables of tokens. The plan must have
    /// no holes.
    pub fn new(plan: &Plan, tables: &Tables, puzzle: &Puzzle) -> Option<Self> {
        let ([sum], [range]) = (&plan.sums[..], &plan.domain.inputs[..]) else { return None };
        let is_plain = !puzzle.is_signed() && puzzle.moves.iter().all(|step| step.cost == 1);
        let is_small =
            range.count() <= MAX_VALUES && range.within(Interval::new(-(1 << 24), 1 << 24));
        if !is_plain || !is_small || plan.reads_places() || plan.has_extrema() {
            return None;
        }
        let term = |term| {
            Some((
                plan.shape(term).layout.clone()?,
                plan.reads(term).iter().map(|read| read.at).collect(),
            ))
        };
        let terms = sum.iter().map(term).collect::<Option<_>>()?;
        let mut interpreter = Interpreter::new(&plan.graph, &[plan.formula]);
        let state = vec![Value::Int(0); puzzle.size];
        let value = |sum| {
            interpreter.run(&state, &[sum]).ok().map(|()| interpreter.value(plan.formula).as_int())
        };
        let values: Vec<i64> = range.values().map(value).collect::<Option<_>>()?;
        let bounds = Interval::new(values[0].checked_sub(1)?, values[values.len() - 1]);
        if !values.is_sorted() || bounds.count() > MAX_VALUES {
            return None;
        }
        let greatest =
            |bound| (range.low + values.partition_point(|&value| value <= bound) as i64 - 1) as i32;
        let sums = bounds.values().map(greatest).collect();
        let (entries, least_sum, least_bound) = (tables.entries.clone(), range.low, bounds.low);
        let mut rising =
            Self { terms, entries, least_sum, values, sums, least_bound, goal_sums: *range };
        rising.goal_sums =
            Interval::around(puzzle.goals.iter().map(|goal| rising.sum(goal).into()));
        Some(rising)
    }

    pub fn sum(&self, state: &[i16]) -> i32 {
        let value = |(layout, positions): &(Layout, Vec<u16>)| {
            self.entries[layout.index(positions.iter().map(|&at| state[usize::from(at)].into()))]
        };
        self.terms.iter().map(value).fold(0, i32::wrapping_add)
    }

    #[inline(always)]
    pub fn value(&self, sum: i32) -> i64 {
        self.values[(i64::from(sum) - self.least_sum) as usize]
    }

    /// The greatest sum of a child that fits in its parent's `room`.
    #[inline(always)]
    pub fn greatest_sum(&self, room: i64) -> i32 {
        self.sums[((room - 1 - self.least_bound).max(0) as usize).min(self.sums.len() - 1)]
    }

    /// The greatest sum of a child whose overshoot would be news.
    #[inline(always)]
    pub fn greatest_news(&self, room: i64, overshoot: Overshoot) -> i32 {
        self.greatest_sum(room + overshoot.news())
    }

    pub fn note(&self, sum: i32, room: i64, overshoot: &mut Overshoot) {
        *overshoot = overshoot.with(self.value(sum) + 1 - room);
    }
}
