//! The bank of distinct programs, and how an entry's outputs are computed.
//!
//! An entry is only a number, which says which rule it applies to which smaller entries. Its outputs
//! come from theirs through the rule's kernel where there is one and the values fit the lanes, and
//! otherwise from the interpreter.

use std::num::NonZeroU64;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lanes::{self, Instructions, Kernel, WIDE};
use super::probes::digest;
use super::{Handle, Outputs, Probes, seen};
use crate::check::Environment;
use crate::grammar::{MAX_CHILDREN, Rules, Scope};
use crate::graph::Value;
use crate::syntax::{Expr, descend};

/// The most lanes stored for one level. The columns of a larger one are computed at each use.
const MAX_STORED_LANES: usize = 12 << 20;

/// How many programs a thread takes at a time in `fold`.
const RUN: usize = 256;

pub(super) struct Bank {
    pub rules: Rules,
    /// By class, then size.
    pub levels: Vec<Vec<Level>>,
    /// By class.
    places: Vec<Arc<Place>>,
    /// By rule.
    pub kernels: Vec<Option<Kernel>>,
    pub instructions: Instructions,
}

/// What the classes of one scope share.
struct Place {
    probes: Probes,
    environment: Environment,
    /// One for each lane of a column.
    keys: Vec<u64>,
}

/// The programs of one class and size.
#[derive(Default)]
pub(super) struct Level {
    /// Everything to try, numbered in order.
    pub blocks: Vec<Block>,
    /// The ordinals of those that proved new.
    pub entries: Vec<u64>,
    /// The entries' columns, one after another, or none of them.
    columns: Vec<i32>,
}

/// One rule, applied to every choice of entries from one level for each child.
pub(super) struct Block {
    pub rule: usize,
    pub first: u64,
    pub count: u64,
    /// The child with the fewest entries comes first and varies fastest, so that a column which is
    /// not stored is computed once and used many times.
    pub children: Vec<Child>,
    /// Whether the two children are from one level, and their order does not matter.
    pub is_symmetric: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Child {
    pub slot: usize,
    pub class: usize,
    pub size: usize,
    pub count: u64,
}

/// For each slot, an entry's index in its level.
type Picks = [usize; MAX_CHILDREN];

impl Level {
    pub fn new(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }
}

impl Block {
    /// The ordinal after its last.
    pub fn end(&self) -> u64 {
        self.first.saturating_add(self.count)
    }

    #[inline]
    pub fn picks(&self, ordinal: u64) -> Picks {
        let (mut picks, mut rest) = ([0; MAX_CHILDREN], ordinal - self.first);
        if let Some((slowest, others)) = self.children.split_last() {
            for child in others {
                picks[child.slot] = (rest % child.count) as usize;
                rest /= child.count;
            }
            picks[slowest.slot] = rest as usize;
        }
        picks
    }
}

impl Bank {
    pub fn new(rules: Rules, probes: &Probes) -> Self {
        let mut by_scope: FxHashMap<&Scope, Arc<Place>> = FxHashMap::default();
        let mut places = Vec::new();
        let mut kernels: Vec<_> = rules.rules.iter().map(|_| None).collect();
        for class in &rules.classes {
            let place = by_scope.entry(&class.scope).or_insert_with(|| {
                let probes = probes.within(&class.scope);
                let environment = class.scope.environment(&rules.environment, &[]);
                Arc::new(Place {
                    keys: lanes::keys(lanes::width(probes.count())),
                    probes,
                    environment,
                })
            });
            for &number in &class.rules {
                let rule = &rules.rules[number];
                let mut children = rule.children.iter().map(|&child| &rules.classes[child]);
                if !rule.children.is_empty() && children.all(|child| child.scope == class.scope) {
                    let (graph, root) = rules.graph(class, rule);
                    kernels[number] = Kernel::new(&graph, root, &place.probes);
                }
            }
            places.push(Arc::clone(place));
        }
        let levels = rules.classes.iter().map(|_| vec![Level::default()]).collect();
        let instructions =
            Instructions::available().pop().expect("the portable set is always there");
        Self { rules, levels, places, kernels, instructions }
    }

    /// The entries of one level.
    pub fn handles(&self, class: usize, size: usize) -> impl Iterator<Item = Handle> {
        let entries = self.levels[class].get(size).into_iter().flat_map(|level| &level.entries);
        entries.map(move |&ordinal| Handle::new(class, size, ordinal))
    }

    /// Stores the columns of a finished level, unless there are too many.
    pub fn store_columns(&mut self, class: usize, size: usize) {
        let (level, width) = (&self.levels[class][size], self.places[class].keys.len());
        if !level.columns.is_empty() || level.entries.len() * width > MAX_STORED_LANES {
            return;
        }
        let mut columns = vec![0; level.entries.len() * width];
        let rows = columns.par_chunks_mut(width).zip(&level.entries);
        rows.for_each_init(Evaluator::default, |evaluator, (column, &ordinal)| {
            evaluator.load(self, Handle::new(class, size, ordinal));
            column.copy_from_slice(&evaluator.column);
        });
        self.levels[class][size].columns = columns;
    }

    pub fn fold<State: Send>(
        &self,
        handles: &[Handle],
        start: impl Fn() -> State + Sync,
        step: impl Fn(&mut State, Handle, Outputs) + Sync,
    ) -> Vec<State> {
        let runs = handles.par_chunks(RUN).map_init(Evaluator::default, |evaluator, run| {
            let mut state = start();
            for &handle in run {
                evaluator.load(self, handle);
                if let Some(outputs) = evaluator.outputs(self, handle.class()) {
                    step(&mut state, handle, outputs);
                }
            }
            state
        });
        runs.collect()
    }

    pub fn expression(&self, handle: Handle) -> Expr {
        let block = self.block(handle);
        self.assemble(block, &block.picks(handle.ordinal))
    }

    fn assemble(&self, block: &Block, picks: &Picks) -> Expr {
        let mut children = vec![Expr::int(0); block.children.len()];
        for child in &block.children {
            children[child.slot] = descend(|| self.expression(self.entry(child, picks)));
        }
        self.rules.rules[block.rule].template.instantiate(&children)
    }

    fn block(&self, handle: Handle) -> &Block {
        let blocks = &self.levels[handle.class()][handle.size()].blocks;
        &blocks[blocks.partition_point(|block| block.first <= handle.ordinal) - 1]
    }

    fn entry(&self, child: &Child, picks: &Picks) -> Handle {
        let ordinal = self.levels[child.class][child.size].entries[picks[child.slot]];
        Handle::new(child.class, child.size, ordinal)
    }
}

/// One thread's space for computing outputs.
#[derive(Default)]
pub(super) struct Evaluator {
    /// The entry whose outputs these are, if `load` put them here.
    holds: Option<Handle>,
    column: Vec<i32>,
    /// The outputs if the column starts with `WIDE`, and none if the program is at fault.
    wide: Option<Vec<Value>>,
    registers: Vec<i32>,
    /// For the children whose columns are not stored.
    children: Vec<Evaluator>,
}

impl Evaluator {
    fn load(&mut self, bank: &Bank, handle: Handle) {
        if self.holds != Some(handle) {
            let block = bank.block(handle);
            self.compute(bank, handle.class(), block, &block.picks(handle.ordinal));
            self.holds = Some(handle);
        }
    }

    #[inline]
    pub fn compute(&mut self, bank: &Bank, class: usize, block: &Block, picks: &Picks) {
        self.holds = None;
        self.column.resize(bank.places[class].keys.len(), 0);
        if !self.run_kernel(bank, block, picks) {
            self.interpret(bank, class, &bank.assemble(block, picks));
        }
    }

    #[inline]
    fn run_kernel(&mut self, bank: &Bank, block: &Block, picks: &Picks) -> bool {
        let Some(kernel) = &bank.kernels[block.rule] else { return false };
        let width = self.column.len();
        if self.children.len() < block.children.len() {
            self.children.resize_with(block.children.len(), Self::default);
        }
        let mut columns: [&[i32]; MAX_CHILDREN] = [&[]; MAX_CHILDREN];
        for (child, evaluator) in block.children.iter().zip(&mut self.children) {
            let stored = &bank.levels[child.class][child.size].columns;
            let column = if stored.is_empty() {
                evaluator.load_child(bank, bank.entry(child, picks));
                &evaluator.column[..]
            } else {
                &stored[picks[child.slot] * width..][..width]
            };
            if column[0] == WIDE {
                return false;
            }
            columns[child.slot] = column;
        }
        kernel.run(bank.instructions, &columns, &mut self.registers, &mut self.column)
    }

    fn load_child(&mut self, bank: &Bank, handle: Handle) {
        if self.holds != Some(handle) {
            descend(|| self.load(bank, handle));
        }
    }

    /// The plain path, which takes any program of the class.
    #[cold]
    pub fn interpret(&mut self, bank: &Bank, class: usize, program: &Expr) {
        let (Place { probes, environment, .. }, class) =
            (&*bank.places[class], &bank.rules.classes[class]);
        let compiled = program.compile(environment, class.sort.want()).ok();
        self.wide = compiled.and_then(|(graph, root)| probes.evaluate(&graph, root));
        match self.wide.as_deref().filter(|_| !class.ty.is_vector()).and_then(lanes::narrow) {
            Some(column) => self.column = column,
            None => self.column.fill(WIDE),
        }
    }

    pub fn outputs(&self, bank: &Bank, class: usize) -> Option<Outputs<'_>> {
        match self.column.first() {
            None | Some(&WIDE) => self.wide.as_deref().map(Outputs::Wide),
            _ => Some(Outputs::Narrow(&self.column[..bank.places[class].probes.count()])),
        }
    }

    #[inline]
    pub fn hash(&self, bank: &Bank, class: usize) -> Option<NonZeroU64> {
        Some(seen::key(match self.outputs(bank, class)? {
            Outputs::Narrow(_) => bank.instructions.hash(&self.column, &bank.places[class].keys),
            // Adding zero turns -0.0 into 0.0, which the language does not tell apart.
            Outputs::Wide(values) => {
                digest(Vec::from_iter(values.iter().map(|&value| match value {
                    Value::Real(real) => (real + 0.0).to_bits(),
                    whole => whole.as_int().cast_unsigned(),
                })))
            }
        }))
    }
}

impl Handle {
    pub(super) fn new(class: usize, size: usize, ordinal: u64) -> Self {
        Self { size: size as u32, class: class as u32, ordinal }
    }

    pub(super) fn class(self) -> usize {
        self.class as usize
    }
}
