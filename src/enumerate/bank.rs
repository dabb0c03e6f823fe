//! The bank of distinct programs.
//!
//! An entry is only a number, which says which rule it applies to which smaller entries.

use rayon::prelude::*;

use super::Handle;
use super::lanes::WIDE;
use super::semantics::{Scratch, Semantics};
use crate::grammar::MAX_CHILDREN;
use crate::run::Alarm;
use crate::syntax::{Expr, descend};

/// The most lanes stored for one level. The columns of a larger one are computed at each use.
const MAX_STORED_LANES: usize = 12 << 20;

pub(super) struct Bank {
    pub semantics: Semantics,
    /// By class, then size.
    pub levels: Vec<Vec<Level>>,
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
    pub fn new(semantics: Semantics) -> Self {
        let levels = semantics.rules.classes.iter().map(|_| vec![Level::default()]).collect();
        Self { semantics, levels }
    }

    /// Stores the columns of a finished level, unless there are too many.
    pub fn store_columns(&mut self, class: usize, size: usize, alarm: &Alarm) {
        let (level, width) = (&self.levels[class][size], self.semantics.width(class));
        let lanes = level.entries.len() * width;
        if !level.columns.is_empty() || lanes > MAX_STORED_LANES || !alarm.has_room(4 * lanes) {
            return;
        }
        let mut columns = vec![0; lanes];
        let rows = columns.par_chunks_mut(width).zip(&level.entries);
        rows.for_each_init(Scratch::default, |scratch, (column, &ordinal)| {
            self.load(Handle::new(class, size, ordinal), scratch);
            column.copy_from_slice(&scratch.column);
        });
        self.levels[class][size].columns = columns;
    }

    /// Puts an entry's outputs in `scratch`.
    #[inline]
    pub fn load(&self, handle: Handle, scratch: &mut Scratch) {
        let block = self.block(handle);
        self.compute(handle.class(), block, &block.picks(handle.ordinal), scratch);
        scratch.holds = Some(handle);
    }

    /// Puts a combination's outputs in `scratch`.
    pub fn compute(&self, class: usize, block: &Block, picks: &Picks, scratch: &mut Scratch) {
        scratch.prepare(self.semantics.width(class), block.children.len());
        if !self.run_kernel(block, picks, scratch) {
            self.semantics.interpret(class, &self.assemble(block, picks), scratch);
        }
    }

    #[inline]
    fn run_kernel(&self, block: &Block, picks: &Picks, scratch: &mut Scratch) -> bool {
        let Some(kernel) = &self.semantics.kernels[block.rule] else { return false };
        let mut columns: [&[i32]; MAX_CHILDREN] = [&[]; MAX_CHILDREN];
        for (child, own) in block.children.iter().zip(&mut scratch.children) {
            let stored = &self.levels[child.class][child.size].columns;
            let column = if stored.is_empty() {
                let entry = self.entry(child, picks);
                if own.holds != Some(entry) {
                    descend(|| self.load(entry, own));
                }
                &own.column[..]
            } else {
                let width = self.semantics.width(child.class);
                &stored[picks[child.slot] * width..][..width]
            };
            if column[0] == WIDE {
                return false;
            }
            columns[child.slot] = column;
        }
        kernel.run(
            self.semantics.instructions,
            &columns,
            &mut scratch.registers,
            &mut scratch.column,
        )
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
        self.semantics.rules.rules[block.rule].template.instantiate(&children)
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
