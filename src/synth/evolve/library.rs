//! A puzzle's plain terms: the few that mean the same at every size, for tuning to weigh.
//!
//! Each sums a simple function of the difference between two tokens, or between their places. The
//! rules that list them are the same for every puzzle, and give them no weights.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::bodies::in_digits;
use super::formula::places;
use super::loops::{past_end, reduce};
use super::samples::Samples;
use crate::grammar::variable;
use crate::puzzle::Puzzle;
use crate::syntax::{Expr, Infix, Kind, Name};

/// A larger difference is a large share of a small puzzle, and would mean something else later.
const NEAR: RangeInclusive<i64> = 1..=4;
const NEAR_ON_A_GRID: RangeInclusive<i64> = 1..=2;
/// A short move changes at most so many positions, on average.
const SHORT_MOVE: usize = 8;

pub(super) struct Library {
    /// Those that compare neighbours, of which a move changes few.
    pub of_neighbours: Vec<Expr>,
    /// Those that compare each token with the one that the goal has in its place.
    pub of_goal: Vec<Expr>,
    /// How far apart neighbouring tokens lie, which short moves must make up, and how many are apart.
    pub spread: Vec<Expr>,
}

impl Library {
    pub fn new(puzzles: &[&Puzzle], parameters: &[Expr]) -> Self {
        let goals = puzzles.iter().map(|puzzle| Samples::of_goal(puzzle)).collect_vec();
        let is_width = |parameter: &&Expr| goals.iter().all(|goal| goal.is_divided_by(parameter));
        let width = parameters.iter().find(is_width);
        let mut rotated = puzzles[0].goal().to_vec();
        rotated.rotate_left(1);
        let is_ring = puzzles[0].is_goal(&rotated);
        let pairs = |subject: &Expr, apart: Expr| match is_ring {
            true => vec![subject.clone(), Expr::call("neighbor", vec![subject.clone(), apart])],
            false => {
                let by = Expr::new(Kind::Negate, vec![apart]);
                vec![subject.clone(), Expr::call("shift", vec![subject.clone(), by, past_end()])]
            }
        };
        let ways = &differences()[if is_ring { 3..6 } else { 0..3 }];
        let bodies = width.map_or_else(|| near(ways), |width| bodies_on_a_grid(ways, width));
        let curve = width.is_none().then(|| curve(&ways[2]));
        let terms = |bodies: &[Expr], vectors: Vec<Expr>| {
            let term = |body: &Expr| goals[0].zeroed(&reduce("sum", body.clone(), &vectors));
            bodies.iter().map(term).collect_vec()
        };

        let state = Expr::name("state");
        let mut of_neighbours = terms(&bodies, pairs(&state, Expr::int(1)));
        of_neighbours.extend(match width {
            Some(width) => terms(&bodies, pairs(&state, width.clone())),
            None => terms(&[is(&ways[2], Expr::int(2))], pairs(&state, Expr::int(2))),
        });
        let mut spread = Vec::new();
        if puzzles.iter().all(|puzzle| has_quick_places(puzzle)) {
            let terms = |bodies: &[Expr]| terms(bodies, pairs(&places(), Expr::int(1)));
            of_neighbours.extend(terms(&bodies));
            if let Some(curve) = &curve {
                spread = terms(&[curve.clone(), is(&ways[2], Expr::int(1))]);
                of_neighbours.push(spread[0].clone());
            }
        }
        let weighted = width.into_iter().flat_map(|width| weighted_by_token(&ways[2], width));
        let bodies = bodies.into_iter().chain(curve).chain(weighted).collect_vec();
        Self { of_neighbours, of_goal: terms(&bodies, vec![state, Expr::name("goal")]), spread }
    }

    pub fn terms(&self) -> impl Iterator<Item = &Expr> {
        self.of_neighbours.iter().chain(&self.of_goal)
    }
}

/// Whether a kernel follows the tokens' places quickly: if moves are short, and always allowed.
fn has_quick_places(puzzle: &Puzzle) -> bool {
    !puzzle.has_conditions() && puzzle.changed_positions() <= SHORT_MOVE * puzzle.moves.len()
}

/// Whether each of the three `ways` is each near value.
fn near(ways: &[Expr]) -> Vec<Expr> {
    let tests = ways.iter().cartesian_product(NEAR);
    tests.map(|(way, value)| is(way, Expr::int(value))).collect()
}

/// It never levels off, so it guides a search where all is far apart. It spans the same range at every
/// size, so it never comes to outweigh the counts.
fn curve(distance: &Expr) -> Expr {
    let excess = Expr::infix(Infix::Subtract, distance.clone(), Expr::int(1));
    let excess = Expr::infix(Infix::Multiply, Expr::int(1000), excess);
    Expr::call("isqrt", vec![Expr::infix(Infix::Divide, excess, Expr::name("len"))])
}

/// On a grid, the only differences that keep their meaning are a step along a row or a column. The
/// other bodies measure rows and columns apart, and together.
fn bodies_on_a_grid(ways: &[Expr], width: &Expr) -> Vec<Expr> {
    let steps = ways[..2].iter().cartesian_product([Expr::int(1), width.clone()]);
    let steps = steps.map(|(way, step)| is(way, step));
    let Some(both) = in_digits(&ways[2], &variables(), width) else { return steps.collect() };
    let distances = both.operands().iter().chain([&both]);
    let near = NEAR_ON_A_GRID.map(|value| is(&both, Expr::int(value)));
    let in_line = distances.clone().map(|distance| is(distance, Expr::int(0)));
    steps.chain(near).chain(in_line).chain(distances.cloned()).collect()
}

/// The distance on a grid, weighted by whether the token is above 0, by its row, by its column, and
/// by itself.
fn weighted_by_token(distance: &Expr, width: &Expr) -> Vec<Expr> {
    let Some(distance) = in_digits(distance, &variables(), width) else { return Vec::new() };
    let token = Expr::name(&variable(0));
    let digit = |operator| Expr::infix(operator, token.clone(), width.clone());
    let is_there = Expr::call("min", vec![token.clone(), Expr::int(1)]);
    let weights = [is_there, digit(Infix::Divide), digit(Infix::Remainder), distance.clone()];
    weights.map(|weight| Expr::infix(Infix::Multiply, weight, distance.clone())).into()
}

/// 1 if they are equal, and else 0.
fn is(difference: &Expr, value: Expr) -> Expr {
    let test = Expr::infix(Infix::Equal, difference.clone(), value);
    Expr::new(Kind::If, vec![test, Expr::int(1), Expr::int(0)])
}

fn variables() -> [Name; 2] {
    [0, 1].map(variable)
}

/// `var1 - var2`, its opposite and its magnitude; and then those three around a ring of `len`.
pub(super) fn differences() -> [Expr; 6] {
    let [first, second] = variables().map(|name| Expr::name(&name));
    let forth = Expr::infix(Infix::Subtract, first.clone(), second.clone());
    let back = Expr::infix(Infix::Subtract, second, first);
    let ring =
        [&forth, &back].map(|way| Expr::infix(Infix::Remainder, way.clone(), Expr::name("len")));
    let distances = [Expr::call("abs", vec![forth.clone()]), Expr::call("min", ring.to_vec())];
    let ([ring_forth, ring_back], [distance, ring_distance]) = (ring, distances);
    [forth, back, distance, ring_forth, ring_back, ring_distance]
}
