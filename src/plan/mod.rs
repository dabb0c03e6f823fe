//! What each move changes in a heuristic. Every incremental kernel is a translation of this.
//!
//! At one size, most heuristics are a small formula of a few sums, whose terms each read a few fixed
//! positions. A move permutes positions, so it is known which terms it replaces, and by what. The
//! plan comes from the program's values and not from its spelling: terms on the same positions are
//! merged, and symmetries are read off their tables.

mod difference;
mod split;
mod tabulate;
mod unroll;
mod values;

pub(crate) use difference::{Difference, Origin};
pub(crate) use tabulate::Tables;
pub(crate) use values::function_values;

use crate::check::Typed;
use crate::graph::{Binary, Domain, Graph, Id, Interval, Layout, Node, Ranges};
use crate::puzzle::Puzzle;
use tabulate::Symmetry;

/// The most tokens that one term reads.
const MAX_ARITY: usize = 4;

pub(crate) struct Plan {
    /// Holds the shapes and the formula, each over its own `Input`s.
    pub graph: Graph,
    pub shapes: Vec<Shape>,
    pub sums: Vec<Vec<Term>>,
    /// What joins each sum's terms: `Add`, unless extrema were asked for.
    pub folds: Vec<Binary>,
    /// The heuristic's value, with sum k as input k.
    pub formula: Id,
    /// The formula, or a look-up in its table.
    pub compiled_formula: Id,
    /// The ranges of the holes, of the state and of the sums.
    pub domain: Domain,
}

/// What a plan may count as a sum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Folds {
    Sums,
    /// Also a `min` or `max` of many terms, which has no differences.
    SumsAndExtrema,
}

/// A function of a few tokens, or of a few tokens' places.
pub(crate) struct Shape {
    /// `body`, or a look-up in its table.
    pub root: Id,
    pub body: Id,
    pub arity: usize,
    pub subject: Subject,
    /// Its values, if they are in a table.
    pub layout: Option<Layout>,
    pub range: Interval,
    /// The changes to its arguments that leave its value as it is.
    symmetries: Vec<Symmetry>,
}

impl Shape {
    pub fn is_symmetric(&self) -> bool {
        !self.symmetries.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    /// Elements of `state`.
    Tokens,
    /// Elements of `inverse(state)`.
    Places,
}

/// A shape applied to some elements of its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term {
    pub shape: u32,
    /// Those past the shape's arity are the default.
    reads: [Read; MAX_ARITY],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Read {
    /// From 0.
    pub at: u16,
    pub negated: bool,
}

impl Plan {
    /// The plan of a heuristic at the puzzle's size, if it has this form. Shapes are added to
    /// `tables` while they hold fewer than `room` entries.
    pub fn new(
        typed: &Typed,
        puzzle: &Puzzle,
        domain: &Domain,
        tables: &mut Tables,
        room: usize,
        folds: Folds,
    ) -> Option<Self> {
        let (unrolled, root) = unroll::unroll(typed, puzzle, domain)?;
        let mut plan = split::split(unrolled, root, domain.clone(), folds)?;
        plan.tabulate(puzzle, tables, room);
        let range = |(sum, &fold): (&Vec<Term>, &Binary)| {
            let mut ranges = sum.iter().map(|term| plan.shape(term).range);
            let first = ranges.next()?;
            ranges.try_fold(first, |total, range| Interval::apply(fold, total, range))
        };
        let ranges = plan.sums.iter().zip(&plan.folds).map(range);
        plan.domain.inputs = ranges.map(|range| range.unwrap_or(Interval::ALL)).collect();
        Some(plan)
    }

    pub fn shape(&self, term: &Term) -> &Shape {
        &self.shapes[term.shape as usize]
    }

    pub fn reads<'a>(&self, term: &'a Term) -> &'a [Read] {
        &term.reads[..self.shape(term).arity]
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.sums.iter().flatten()
    }

    pub fn has_extrema(&self) -> bool {
        self.folds.iter().any(|&fold| fold != Binary::Add)
    }

    pub fn reads_places(&self) -> bool {
        self.terms().any(|term| self.shape(term).subject == Subject::Places)
    }

    /// The ranges of a shape's inputs.
    pub fn domain_of(&self, shape: &Shape, puzzle: &Puzzle) -> Domain {
        let each = match shape.subject {
            Subject::Tokens => puzzle.tokens(),
            Subject::Places => Interval::new(1, puzzle.size as i64),
        };
        let mut domain = self.domain.clone();
        domain.inputs = vec![each; shape.arity];
        domain
    }

    pub fn range_of(&self, shape: &Shape, puzzle: &Puzzle) -> Interval {
        Ranges::new(&self.graph, &[shape.root], &self.domain_of(shape, puzzle)).of(shape.root)
    }

    /// The operations in a shape or in the formula.
    pub fn operations(&self, root: Id) -> usize {
        let nodes = self.graph.reachable(&[root]).into_iter();
        nodes.filter(|&id| !self.graph[id].operands().is_empty()).count()
    }

    /// Adds a shape or the formula to `graph`, on the given inputs.
    pub fn instantiate(&self, graph: &mut Graph, root: Id, inputs: &[Id]) -> Id {
        graph.import(&self.graph, root, |graph, _, node| match node {
            Node::Input(number) => inputs[number as usize],
            node => graph.add(node),
        })
    }
}
