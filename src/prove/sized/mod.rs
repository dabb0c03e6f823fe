//! Bounds at one size, from the plan of what each move changes and from the terms' tables.

mod maximise;
mod places;
mod tokens;

use itertools::Itertools;

use super::decomposition::{Decomposition, Part, meet};
use super::wording::{formula, part_name, span};
use crate::check::Typed;
use crate::graph::{Interval, inverse};
use crate::plan::{Folds, Plan, Subject, Tables, Term};
use crate::puzzle::Puzzle;
use crate::report::counted;

/// The most entries in the terms' tables.
const TABLE_ROOM: usize = 1_500_000;

/// The most positions that all moves may change, times the terms that read one.
const MAX_CHANGED_TERMS: usize = 4_000_000;

/// How many entries of tables the bounds on one program's sums may visit.
#[derive(Clone, Copy)]
pub(super) enum Effort {
    /// For each of many candidates.
    Slight = 3_000_000,
    /// For a bound that comes unasked.
    Moderate = 100_000_000,
    Full = 600_000_000,
}

/// Terms stay below this, so that sums of them are far from overflowing.
const MAX_TERM: i64 = 1 << 36;

/// A move, and some tokens at positions from 0 with which it changes a sum most.
#[derive(Clone, Debug)]
pub(super) struct Lead {
    pub step: usize,
    pub tokens: Vec<(usize, i16)>,
}

#[derive(Clone, Copy)]
enum Direction {
    Down,
    Up,
}

impl Direction {
    /// Turns a drop into the change in this direction.
    fn sign(self) -> i64 {
        match self {
            Self::Down => 1,
            Self::Up => -1,
        }
    }
}

struct Sums<'a> {
    plan: &'a Plan,
    entries: &'a [i32],
    puzzle: &'a Puzzle,
    /// The costs that moves have, in rising order.
    costs: Vec<i64>,
    leads: Vec<Lead>,
    effort: Effort,
    /// What is left for the bound in hand.
    work: usize,
}

/// Bounds for a program that is a formula of sums at this size, and where its drops are greatest.
pub(super) fn decompose(
    typed: &Typed,
    puzzle: &Puzzle,
    effort: Effort,
) -> Option<(Decomposition, Vec<Lead>)> {
    let mut tables = Tables::default();
    let plan = Plan::new(typed, puzzle, &puzzle.domain(), &mut tables, TABLE_ROOM, Folds::Sums)?;
    let moderate = Interval::new(-MAX_TERM, MAX_TERM);
    if !plan.shapes.iter().all(|shape| shape.range.within(moderate)) {
        return None;
    }
    let costs =
        puzzle.moves.iter().map(|step| step.cost.into()).sorted_unstable().dedup().collect();
    let (entries, leads) = (&tables.entries[..], Vec::new());
    let mut sums = Sums { plan: &plan, entries, puzzle, costs, leads, effort, work: 0 };
    let mut steps = vec![format!("{}.", formula(&plan.graph, plan.formula, plan.sums.len()))];
    let parts = (0..plan.sums.len()).map(|number| sums.part(number, &mut steps)).collect();
    let Sums { costs, leads, .. } = sums;
    let len = Interval::point(puzzle.size as i64);
    Some((Decomposition::new((plan.graph, plan.formula), len, costs, parts, steps)?, leads))
}

impl Sums<'_> {
    fn part(&mut self, number: usize, steps: &mut Vec<String>) -> Part {
        let (plan, name) = (self.plan, part_name(number, self.plan.sums.len()));
        let (terms, range) = (&plan.sums[number], plan.domain.inputs[number]);
        let mut part = Part::within(range, self.costs.len());
        let at_goals = self.at_goals(terms);
        let each = terms.iter().map(|term| plan.shape(term).range).reduce(Interval::union);
        let arity = terms.iter().map(|term| plan.shape(term).arity).max().unwrap_or(0);
        let mut step = format!(
            "{name} is a sum of {}, each {} and a function of at most {}.",
            counted(terms.len(), "term"),
            span(each.unwrap_or(range)),
            counted(arity, "token"),
        );
        if let Some((down, left)) = self.changes(terms, Direction::Down) {
            let up = match self.is_reversible() {
                true => down.clone(),
                false => self.changes(terms, Direction::Up).unwrap_or_default().0,
            };
            for (drops, (&down, up)) in part.drops.iter_mut().zip(down.iter().zip(up)) {
                *drops = meet(*drops, Interval::new(-up, down));
            }
            part.growth = part.drops.iter().map(|drops| drops.high).collect();
            if let Some(left) = left.filter(|&left| left < terms.len()) {
                step += &format!(
                    " A move changes at most {left} of them; the others keep or trade their values."
                );
            }
        }
        let drops = self.by_cost(&part.growth);
        steps.push(format!("{step} Whatever the tokens, a move lowers {name} by at most {drops}."));
        let Some((whole, each)) = at_goals else { return part };
        part.at_goals = whole;
        let is_free = |&(term, least): &(&Term, i64)| least < plan.shape(term).range.high;
        let free = terms.iter().zip(each).filter(is_free).map(|(&term, _)| term).collect_vec();
        let rest = (free.len() < terms.len()).then(|| self.changes(&free, Direction::Down));
        if let Some((growth, _)) = rest.flatten()
            && growth.iter().zip(&part.growth).all(|(new, old)| new <= old)
            && growth != part.growth
        {
            steps.push(format!(
                "At every goal, {} of {name} cannot be larger, so only the rest can lift {name} above \
                 its value there. A move lowers the rest by at most {}.",
                counted(terms.len() - free.len(), "term"),
                self.by_cost(&growth),
            ));
            part.growth = growth;
        }
        part
    }

    /// For each cost, a bound on the change of a sum; and the most terms that a move replaces, if
    /// they all read tokens.
    fn changes(
        &mut self,
        terms: &[Term],
        direction: Direction,
    ) -> Option<(Vec<i64>, Option<usize>)> {
        let plan = self.plan;
        let reads = terms.iter().flat_map(|term| plan.reads(term)).map(|read| read.at).counts();
        if self.puzzle.changed_positions() * reads.into_values().max().unwrap_or(0)
            > MAX_CHANGED_TERMS
        {
            return None;
        }
        let differences = plan.differences(terms, self.puzzle, false, MAX_CHANGED_TERMS / 4)?;
        let is_of_places = |term: &Term| plan.shape(term).subject == Subject::Places;
        let of_places = terms.iter().copied().filter(is_of_places).collect_vec();
        self.work = self.effort as usize / plan.sums.len();
        let mut bounds = self.place_changes(&of_places, direction);
        for (total, (bound, lead)) in
            bounds.iter_mut().zip(self.token_changes(&differences, direction))
        {
            *total += bound;
            self.leads.extend(lead);
        }
        let lost = |terms: &[(Term, i64)]| terms.iter().map(|term| (-term.1).max(0) as usize).sum();
        let most = differences.iter().map(|difference| lost(&difference.terms)).max();
        Some((bounds, most.filter(|_| of_places.is_empty())))
    }

    /// The sum's range over the goals and each term's least value there, if tables give them.
    fn at_goals(&self, terms: &[Term]) -> Option<(Interval, Vec<i64>)> {
        let (mut totals, mut least) = (Vec::new(), vec![i64::MAX; terms.len()]);
        for goal in self.puzzle.goals.iter() {
            let tokens = goal.iter().map(|&token| token.into()).collect_vec();
            let (places, mut total) = (inverse(&tokens), 0);
            for (term, least) in terms.iter().zip(&mut least) {
                let shape = self.plan.shape(term);
                let subject = if shape.subject == Subject::Tokens { &tokens } else { &places };
                let arguments = self.plan.reads(term).iter().map(|read| {
                    subject[usize::from(read.at)].as_int() * if read.negated { -1 } else { 1 }
                });
                let value = i64::from(self.entries[shape.layout.as_ref()?.index(arguments)]);
                (total, *least) = (total + value, value.min(*least));
            }
            totals.push(total);
        }
        Some((Interval::around(totals), least))
    }

    /// Whether every move can be undone at the same cost, so that rises mirror drops.
    fn is_reversible(&self) -> bool {
        let moves = &self.puzzle.moves;
        !self.puzzle.has_conditions()
            && moves.iter().all(|step| step.undone_by.is_some_and(|at| moves[at].cost == step.cost))
    }

    fn class_of(&self, step: usize) -> usize {
        self.costs.partition_point(|&cost| cost < self.puzzle.moves[step].cost.into())
    }

    fn by_cost(&self, bounds: &[i64]) -> String {
        if let [only] = bounds {
            return only.to_string();
        }
        let rates =
            bounds.iter().zip(&self.costs).map(|(&bound, &cost)| super::Ratio::new(bound, cost));
        format!("{} for each unit of its cost", rates.max().unwrap_or(super::Ratio::ZERO))
    }
}
