//! A heuristic compiled for one puzzle: the fastest walker that its plan allows.

use super::children::{Blueprint, Children, Evaluator, Lookups};
use super::guards::Guards;
use super::ida::{Request, Tally};
use super::steps::Steps;
use super::walk::{
    Engine, Flat, MAX_MAGNITUDE, PackedPlan, Portable, WidePlan, WordKernel, word_kernel,
};
use super::{Beam, Progress};
use crate::check::Typed;
use crate::error::{Result, refuse};
use crate::graph::{Domain, Interval, Layout, Node, Ranges, Scalar, Type};
use crate::plan::{Folds, Plan, Tables};
use crate::processor::Instructions;
use crate::puzzle::Puzzle;

/// Tables past this many entries fall out of the cache, where computing a term is faster.
const MAX_TABLE_ENTRIES: usize = 1 << 18;
/// The values that a hole's table may hold.
const HOLE_RANGE: Interval = Interval::new(-(1 << 22), 1 << 22);
/// About how many operations pass between reports of progress.
const WATCH_OPERATIONS: f64 = 1e8;

/// A way to search faster. None changes a count or a solution, and each can be turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum FastPath {
    /// Scoring all children at once with AVX-512.
    Avx512,
    /// The same with AVX2, and that instruction set elsewhere.
    Avx2,
    /// Keeping a small sliding puzzle's state in one integer.
    Packing,
    /// Straight-line code for all of a node's children.
    Unrolling,
    /// Looking terms up, and so finding their symmetries.
    Tables,
    /// Computing only the terms that a move changes.
    Increments,
}

pub(crate) struct Kernel<'a> {
    pub puzzle: &'a Puzzle,
    pub(super) guards: Guards,
    pub(super) plan: Option<Plan>,
    pub(super) strategy: Strategy<'a>,
    /// The tables of a sketch's holes.
    pub holes: Vec<Layout>,
    /// A model of the operations in one expansion.
    pub operations: f64,
    /// The search to run, if not IDA*.
    pub(super) beam: Option<Beam>,
    use_avx2: bool,
}

pub(super) enum Strategy<'a> {
    Wide(WidePlan<'a>, Instructions),
    Words(Box<dyn WordKernel + 'a>, Instructions),
    Packed(PackedPlan<'a>),
    Flat(Steps, Children, Lookups),
}

impl<'a> Strategy<'a> {
    /// The narrowest lanes that the plan suits, with their operations in one expansion.
    fn in_lanes(
        plan: &Plan,
        tables: &Tables,
        puzzle: &'a Puzzle,
        set: Instructions,
        without: &[FastPath],
    ) -> Option<(f64, Self)> {
        match WidePlan::new(plan, tables, puzzle) {
            Some(wide) => Some((wide.operations(), Self::Wide(wide, set))),
            None => word_kernel(plan, tables, puzzle, set, without)
                .map(|words| (words.operations(), Self::Words(words, set))),
        }
    }
}

impl<'a> Kernel<'a> {
    /// Compiles a rounded heuristic at the puzzle's size. `listing` receives Cranelift's IR.
    pub fn new(
        typed: &Typed,
        puzzle: &'a Puzzle,
        without: &[FastPath],
        listing: Option<&mut String>,
    ) -> Result<Self> {
        Self::build(typed, puzzle, &puzzle.domain(), Tables::default(), without, listing)
    }

    /// A trained model needs no compiling, and has no plan.
    pub fn for_model(evaluator: Box<dyn Evaluator>, puzzle: &'a Puzzle) -> Result<Self> {
        let guards = Guards::new(puzzle)?;
        let operations = guards.share() * puzzle.moves.len() as f64 * evaluator.operations();
        let strategy =
            Strategy::Flat(Steps::new(puzzle), Children::Batched(evaluator), Lookups::default());
        Ok(Self {
            puzzle,
            guards,
            plan: None,
            strategy,
            holes: Vec::new(),
            operations,
            beam: None,
            use_avx2: true,
        })
    }

    /// Compiles a sketch once for all its candidates, if each hole can be read from a table of at
    /// most `room` entries.
    pub fn for_sketch(typed: &Typed, puzzle: &'a Puzzle, room: usize) -> Option<Self> {
        let mut domain = puzzle.domain();
        domain.holes = vec![HOLE_RANGE; typed.holes.len()];
        let ranges = Ranges::new(&typed.graph, &[typed.root], &domain);
        let mut arguments: Vec<Option<Vec<Interval>>> = vec![None; typed.holes.len()];
        for id in typed.graph.reachable(&[typed.root]) {
            if let Node::Hole(number, _, operands) = &typed.graph[id] {
                let own = operands.iter().map(|&operand| ranges.of(operand));
                let all = arguments[*number as usize].get_or_insert_with(|| own.clone().collect());
                all.iter_mut().zip(own).for_each(|(all, own)| *all = all.union(own));
            }
        }
        let mut tables = Tables::default();
        for (hole, arguments) in typed.holes.iter().zip(arguments) {
            let is_discrete = |of: &Type| !of.is_vector() && of.scalar() != Scalar::Real;
            let layout = Layout { offset: 0, arguments: arguments? };
            if !hole.inputs.iter().chain([&hole.result]).all(is_discrete) || layout.entries() > room
            {
                return None;
            }
            tables.push(layout.arguments.clone(), &vec![0; layout.entries()]);
        }
        Self::build(typed, puzzle, &domain, tables, &[], None).ok()
    }

    fn build(
        typed: &Typed,
        puzzle: &'a Puzzle,
        domain: &Domain,
        mut tables: Tables,
        without: &[FastPath],
        listing: Option<&mut String>,
    ) -> Result<Self> {
        if !typed.admit(domain)?.of(typed.root).within(Interval::new(-MAX_MAGNITUDE, MAX_MAGNITUDE))
        {
            refuse!("{} could pass 2^58, the limit for a heuristic in a search", typed.source.name);
        }
        let may = |path| !without.contains(&path);
        let holes = tables.layouts.clone();
        let room = if may(FastPath::Tables) { MAX_TABLE_ENTRIES } else { 0 };
        let guards = Guards::new(puzzle)?;
        let sets = [(FastPath::Avx512, Instructions::Avx512), (FastPath::Avx2, Instructions::Avx2)];
        let has_lanes = holes.is_empty() && !guards.reads_state();
        let sets =
            sets.into_iter().filter(|&(path, set)| has_lanes && may(path) && set.is_available());
        let set = sets.map(|(_, set)| set).next();
        let new_plan = |tables: &mut Tables, folds| {
            may(FastPath::Increments)
                .then(|| Plan::new(typed, puzzle, domain, tables, room, folds))?
        };
        let folds = if set.is_some() { Folds::SumsAndExtrema } else { Folds::Sums };
        let mut plan = new_plan(&mut tables, folds);

        let special = plan.as_ref().and_then(|plan| match (&guards, set) {
            (Guards::Pivot(pivot), _) if holes.is_empty() && may(FastPath::Packing) => {
                let packed = PackedPlan::new(plan, &tables, puzzle, pivot)?;
                Some((PackedPlan::OPERATIONS, Strategy::Packed(packed)))
            }
            (_, set) => Strategy::in_lanes(plan, &tables, puzzle, set?, without),
        });
        if special.is_none() && plan.as_ref().is_some_and(Plan::has_extrema) {
            tables = Tables::default();
            plan = new_plan(&mut tables, Folds::Sums);
        }
        let (operations, strategy) = match special {
            Some(special) => special,
            None => {
                if let Some(plan) = plan.as_mut().filter(|_| may(FastPath::Tables)) {
                    plan.tabulate_formula(puzzle, &mut tables);
                }
                let blueprint =
                    Blueprint { typed, plan: plan.as_ref(), puzzle, domain, tables: &tables };
                let (children, operations) =
                    Children::new(blueprint, guards.share(), may(FastPath::Unrolling), listing)?;
                let mut lookups = Lookups { tables: tables.entries, place_rows: Vec::new() };
                children.prepare(&mut lookups);
                (operations, Strategy::Flat(Steps::new(puzzle), children, lookups))
            }
        };
        Ok(Self {
            puzzle,
            guards,
            plan,
            strategy,
            holes,
            operations,
            beam: None,
            use_avx2: may(FastPath::Avx2),
        })
    }

    /// The same kernel, for beam search.
    pub fn with_beam(self, beam: Beam) -> Result<Self> {
        beam.check(self.puzzle)?;
        Ok(Self { beam: Some(beam), ..self })
    }

    /// What one thread needs to search.
    pub fn searcher(&self) -> Searcher<'_> {
        let engine = match &self.strategy {
            Strategy::Wide(wide, set) => wide.engine(*set).expect("the set was detected before"),
            Strategy::Words(words, _) => words.engine(),
            Strategy::Packed(packed) => packed.engine(self.use_avx2),
            Strategy::Flat(steps, children, lookups) => {
                let flat = Flat::new(self.puzzle, steps, &self.guards, children, lookups);
                Box::new(Portable::new(flat, self.use_avx2))
            }
        };
        Searcher { kernel: self, engine }
    }
}

pub(crate) struct Searcher<'a> {
    kernel: &'a Kernel<'a>,
    engine: Box<dyn Engine + 'a>,
}

impl Searcher<'_> {
    /// Searches from an arrangement of the puzzle's tokens.
    pub fn search(&mut self, start: &[i16], limit: u64) -> Tally {
        self.run(Request { start, limit, interval: u64::MAX, watch: &mut |_| {} })
    }

    /// `search`, with a call to `watch` every so often.
    pub fn search_watched(
        &mut self,
        start: &[i16],
        limit: u64,
        watch: &mut dyn FnMut(Progress),
    ) -> Tally {
        let interval = (WATCH_OPERATIONS / (self.kernel.operations + 50.0)).ceil() as u64;
        self.run(Request { start, limit, interval, watch })
    }

    fn run(&mut self, request: Request) -> Tally {
        match self.kernel.beam {
            Some(beam) => self.engine.beam_search(beam, request),
            None => self.engine.search(request),
        }
    }

    /// The moves to the node at which the last search ended.
    pub fn path(&self, tally: &Tally) -> &[u32] {
        &self.engine.path()[..tally.depth]
    }

    /// Puts a candidate's table in a sketch's hole, unless its values are too large for one.
    #[must_use]
    pub fn fill(&mut self, hole: usize, table: &[i32]) -> bool {
        let fits = table.iter().fold(true, |fits, &entry| fits & HOLE_RANGE.contains(entry.into()));
        if fits {
            // SAFETY: the entries are within the range that the kernel was compiled for.
            unsafe { self.engine.replace_table(self.kernel.holes[hole].span(), table) };
        }
        fits
    }
}
