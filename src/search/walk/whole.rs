//! The wide walker's shuffles where each can reach a whole state, or a whole table.

use super::wide::{Register, Shuffles, registers};
use super::wide_plan::{Pass, Slot, WidePlan};

/// The state takes `K` registers and a table `T`.
pub(super) struct Whole<R, const K: usize, const T: usize> {
    /// Most heuristics need no other, and this one's table can stay in registers.
    first_pass: WidePass<R, K, T>,
    other_passes: Vec<WidePass<R, K, T>>,
    /// For each move, the position that each token comes from.
    sources: Vec<[R; K]>,
}

impl<R: Register, const K: usize, const T: usize> Shuffles<R, K> for Whole<R, K, T> {
    fn new(plan: &WidePlan) -> Self {
        Self {
            first_pass: WidePass::new(&plan.passes[0]),
            other_passes: plan.passes[1..].iter().map(WidePass::new).collect(),
            sources: plan.sources().map(|sources| registers(&sources)).collect(),
        }
    }

    #[inline(always)]
    fn changes(&self, state: &[R; K]) -> [R; K] {
        let mut changes = [R::splat(0); K];
        self.first_pass.add_changes(state, &mut changes);
        for pass in &self.other_passes {
            pass.add_changes(state, &mut changes);
        }
        changes
    }

    #[inline(always)]
    fn child(&self, parent: &[R; K], step: u32) -> [R; K] {
        let mut state = self.sources[step as usize];
        for register in &mut state {
            *register = register.select(parent);
        }
        state
    }
}

struct WidePass<R, const K: usize, const T: usize> {
    table: [R; T],
    added: Vec<[[R; K]; 3]>,
    removed: Vec<[[R; K]; 3]>,
}

impl<R: Register, const K: usize, const T: usize> WidePass<R, K, T> {
    fn new(pass: &Pass) -> Self {
        let slots = |slots: &[Slot]| {
            let each = |slot: &Slot| {
                [&slot.first, &slot.second, &slot.offset].map(|bytes| registers(bytes))
            };
            slots.iter().map(each).collect()
        };
        let repeated: Vec<u8> = pass.table.iter().copied().cycle().take(T * R::LANES).collect();
        Self {
            table: registers(&repeated),
            added: slots(&pass.added),
            removed: slots(&pass.removed),
        }
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "`at` also picks a part of the slot")]
    fn add_changes(&self, state: &[R; K], changes: &mut [R; K]) {
        for slot in &self.added {
            for at in 0..K {
                changes[at] = changes[at].add(self.term(state, slot, at));
            }
        }
        for slot in &self.removed {
            for at in 0..K {
                changes[at] = changes[at].subtract(self.term(state, slot, at));
            }
        }
    }

    #[inline(always)]
    fn term(&self, state: &[R; K], [first, second, offset]: &[[R; K]; 3], at: usize) -> R {
        let difference = first[at].select(state).add(offset[at]).subtract(second[at].select(state));
        difference.select(&self.table)
    }
}
