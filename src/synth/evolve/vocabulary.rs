//! What a puzzle gives formulas to read, and what each term costs to say.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::bodies::in_digits;
use super::formula::Formula;
use super::library::Library;
use super::loops::Loop;
use crate::program::Program;
use crate::puzzle::Puzzle;
use crate::syntax::{Expr, Kind};

/// A term costs as much as it has operators and leaves. But few terms are plain, so it takes little
/// to name one, or one of their variants, and little evidence to trust it on other sizes.
pub(super) const PLAIN_PRICE: usize = 3;
const VARIANT_PRICE: usize = 6;

pub(super) struct Vocabulary {
    /// `len` and the puzzle's parameters.
    pub parameters: Vec<Expr>,
    /// The tokens at the two ends.
    pub ends: Vec<Expr>,
    /// Whether only the order of a heuristic's values matters, as to a beam when moves cost 1.
    pub is_scale_free: bool,
    pub library: Library,
    /// The texts of the library's terms, and of their variants.
    plain: FxHashSet<String>,
    variants: FxHashSet<String>,
}

impl Vocabulary {
    /// `puzzles` are the sizes that may be trained on.
    pub fn new(puzzles: &[&Puzzle], for_beam: bool) -> Self {
        let puzzle = puzzles[0];
        let own = puzzle.family.rules.parameters.iter().map(|(name, _)| Expr::name(name));
        let own = own.collect_vec();
        let end = |place| Expr::new(Kind::Index, vec![Expr::name("state"), place]);
        let mut ends = vec![end(Expr::int(1)), end(Expr::name("len"))];
        if puzzle.is_signed() {
            ends.extend(ends.clone().into_iter().map(|end| Expr::new(Kind::Negate, vec![end])));
        }
        let library = Library::new(puzzles, &own);
        let loops = library.terms().filter_map(Loop::of);
        let variants = loops.flat_map(|own| [own.at_ends(), own.lookaheads(&ends, true)].concat());
        Self {
            parameters: [own, vec![Expr::name("len")]].concat(),
            is_scale_free: for_beam && puzzle.greatest_cost() == 1,
            plain: library.terms().map(Expr::to_string).collect(),
            variants: variants.map(|term| term.to_string()).collect(),
            ends,
            library,
        }
    }

    /// The puzzle's own parameters.
    pub fn bases(&self) -> &[Expr] {
        &self.parameters[..self.parameters.len() - 1]
    }

    /// `formula` with its first loop's variables read as two digits, for each of the puzzle's own
    /// parameters as the base. Such a body is too far from any small one for mutation to reach.
    pub fn in_digits(&self, formula: &Formula) -> Vec<Formula> {
        let Some(own) = formula.loops().first().and_then(Loop::of) else { return Vec::new() };
        let bodies =
            self.bases().iter().filter_map(|base| in_digits(&own.body, &own.variables, base));
        bodies.map(|body| formula.with(&own.whole, &own.with_body(body))).collect()
    }

    pub fn price_of_term(&self, term: &Expr) -> usize {
        let text = term.to_string();
        match () {
            () if self.plain.contains(&text) => PLAIN_PRICE,
            () if self.variants.contains(&text) => VARIANT_PRICE,
            () => term.size().max(VARIANT_PRICE),
        }
    }

    pub fn price(&self, formula: &Formula) -> usize {
        formula.terms.iter().map(|term| self.price_of_term(&term.value)).sum()
    }

    pub fn price_of_program(&self, program: &Program) -> usize {
        Formula::of(program).map_or(program.size(), |formula| self.price(&formula))
    }
}
