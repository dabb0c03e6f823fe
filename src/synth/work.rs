//! A model of what a heuristic costs to compile and to search with, in about nanoseconds.
//!
//! Budgets count this work, and not seconds. It reads the program and not its kernel, so a seed takes
//! the same path on every processor, and however the kernels are tuned.

use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;

use crate::check::Typed;
use crate::program::Program;
use crate::puzzle::Puzzle;
use crate::syntax::{Expr, Kind};

/// Compiling costs so much, and so much for each operator.
const COMPILING: f64 = 300_000.0;
const OPERATOR: f64 = 5000.0;
/// Planning costs so much for each operator at each position and in each entry of its table, and so
/// much for each term that a move changes, of which a loop has about so many.
const UNROLLING: f64 = 300.0;
const TABULATING: f64 = 12.0;
const DIFFERENCE: f64 = 3000.0;
const CHANGED_TERMS: f64 = 5.0;
/// An expansion costs so much, and so much for each changed term, or else for each operation.
pub(super) const EXPANSION: f64 = 15.0;
const TERM: f64 = 1.0;
const OPERATION: f64 = 1.0 / 3.0;
/// About how many of a puzzle's moves a state allows, if they have conditions.
const ALLOWED_MOVES: usize = 4;
/// An expansion may take this much work, and no more.
pub(super) const MAX_EXPANSION: f64 = 30_000.0;
/// An exam may take this much, unless its expansions cost no more than with so many simple loops.
const MAX_EXAM: f64 = 5e7;
const SIMPLE_LOOPS: f64 = 4.0;

/// Counts work. The total does not depend on threads.
#[derive(Default)]
pub(crate) struct Meter(AtomicU64);

impl Meter {
    pub fn charge(&self, work: f64) {
        self.0.fetch_add(work as u64, Ordering::Relaxed);
    }

    pub fn spent(&self) -> f64 {
        self.0.load(Ordering::Relaxed) as f64
    }
}

/// The work of one way to search.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub compiling: f64,
    pub expansion: f64,
    /// Whether it plans what each move changes, or evaluates each child in full.
    pub plans: bool,
}

impl Work {
    /// The way that gets through so many expansions soonest. `typed` is `program` at the puzzle's size.
    pub fn least(program: &Program, typed: &Typed, puzzle: &Puzzle, expansions: f64) -> Self {
        let children = children(puzzle);
        let compiling = COMPILING + OPERATOR * program.size() as f64;
        let expansion = EXPANSION + OPERATION * children * typed.operations(puzzle.size);
        let in_full = Self { compiling, expansion, plans: false };
        let planned = planned(program, puzzle).map(|(planning, terms)| Self {
            compiling: compiling + planning,
            expansion: EXPANSION + terms,
            plans: true,
        });
        let total = |way: &Self| way.compiling + expansions * way.expansion;
        planned.filter(|planned| total(planned) < total(&in_full)).unwrap_or(in_full)
    }
}

/// The most work for one expansion that an exam of so many can afford.
pub(super) fn affordable(puzzle: &Puzzle, expansions: f64) -> f64 {
    let simple = EXPANSION + SIMPLE_LOOPS * TERM * CHANGED_TERMS * children(puzzle);
    (MAX_EXAM / expansions).max(simple).min(MAX_EXPANSION)
}

fn children(puzzle: &Puzzle) -> f64 {
    let allowed = if puzzle.has_conditions() { ALLOWED_MOVES } else { usize::MAX };
    puzzle.moves.len().min(allowed) as f64
}

/// The work of planning, and of an expansion's terms. Nothing, unless every loop is a plain sum.
fn planned(program: &Program, puzzle: &Puzzle) -> Option<(f64, f64)> {
    let (size, children) = (puzzle.size as f64, children(puzzle));
    let parts = || program.tree.expressions().flat_map(Expr::walk);
    let is_whole_state = |part: &Expr| match (&part.kind, part.operands().len()) {
        // Kernels follow the tokens' places only through moves that are always allowed.
        (Kind::Call(name), 1) if &**name == "inverse" => puzzle.has_conditions(),
        (Kind::Call(name), 1) => matches!(&**name, "min" | "max" | "lis"),
        _ => false,
    };
    let loops = parts().filter_map(Expr::binder).collect_vec();
    let is_nested = loops.iter().any(|own| own.body.walk().any(|part| part.binder().is_some()));
    if is_nested || parts().any(is_whole_state) {
        return None;
    }
    // Loops over the same vectors are merged. A move changes a few terms of each, unless they all
    // read one place, as in `state[1]`.
    let is_shared = |body: &Expr| body.walk().any(|part| part.kind == Kind::Index);
    let (mut planning, mut expansion) = (0.0, 0.0);
    for own in &loops {
        let tokens = own.vectors.len() + usize::from(is_shared(own.body));
        let entries = size.powi(tokens.min(3) as i32);
        planning += own.body.size() as f64 * (UNROLLING * size + TABULATING * entries);
    }
    let views = loops.iter().map(|own| (own.vectors.iter().join(","), is_shared(own.body)));
    for (_, is_shared) in views.unique() {
        let changed = children * if is_shared { size } else { CHANGED_TERMS };
        planning += DIFFERENCE * changed;
        expansion += TERM * changed;
    }
    Some((planning, expansion))
}
