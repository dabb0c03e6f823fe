//! The forms that a node takes during a search. All give the same search.

mod flat;
mod packed;
mod picks;
mod rising;
#[cfg(target_arch = "x86_64")]
mod whole;
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(dead_code, reason = "only x86 has registers for it")
)]
mod wide;
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(dead_code, reason = "only x86 has registers for it")
)]
mod wide_plan;
#[cfg(target_arch = "x86_64")]
mod windows;
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(dead_code, reason = "only x86 has registers for it")
)]
mod word_plan;
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(dead_code, reason = "only x86 has registers for it")
)]
mod words;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::Range;

pub(super) use flat::Flat;
pub(super) use packed::PackedPlan;
pub(super) use wide_plan::WidePlan;
pub(super) use word_plan::{WordKernel, word_kernel};

use super::beam::{self, Beam, Layers};
use super::ida::{Request, Tally, Trail, search};
use crate::processor::Instructions;

/// No heuristic that is searched with is larger than this, so sums of a few cannot overflow.
pub(super) const MAX_MAGNITUDE: i64 = 1 << 58;

pub(super) trait Walker: Send {
    /// A state, and after `expand` the children that are yet to be taken.
    type Node: Copy + Send;

    /// The root, and the heuristic there.
    fn start(&mut self, state: &[i16]) -> (Self::Node, i64);

    fn is_goal(&self, node: &Self::Node) -> bool;

    /// Picks the children whose move's cost and heuristic add up to at most `room`, and notes by how
    /// little the others miss. Skips the move that undoes `last`. Returns how many it looked at.
    fn expand(
        &mut self,
        node: &mut Self::Node,
        last: Option<u32>,
        room: i64,
        overshoot: &mut Overshoot,
    ) -> u64;

    fn has_child(node: &Self::Node) -> bool;

    /// The next picked child, with its move and that move's cost.
    fn take_child(&mut self, parent: &mut Self::Node) -> (u32, i64, Self::Node);

    /// The memory that the walker keeps for each level of the path.
    fn bytes_per_level(&self) -> usize {
        0
    }

    /// Makes room for nodes on this many levels.
    fn reserve(&mut self, _levels: usize) {}

    /// Fills a sketch's hole.
    ///
    /// # Safety
    /// The entries must be within the range that the sketch was compiled for.
    unsafe fn replace_table(&mut self, _span: Range<usize>, _entries: &[i32]) {
        unreachable!("this walker is never built for a sketch")
    }
}

/// A walker whose states can also be kept side by side, as the layers of a beam need.
///
/// A `sum` is whatever the walker would not like to compute again for a state.
pub(super) trait LayerWalker: Walker {
    type Cell: bytemuck::Pod + Send;

    /// How many cells a state takes. Equal states have equal cells.
    fn cells(&self) -> usize;

    /// Returns the root's heuristic and sum.
    fn write_root(&mut self, state: &[i16], root: &mut [Self::Cell]) -> (i64, i32);

    fn is_goal_state(&self, state: &[Self::Cell], sum: i32) -> bool;

    /// `expand`, which makes no child, but gives `offer` each picked one's move, the move's cost
    /// plus the heuristic, and its sum.
    fn score_children(
        &mut self,
        state: &[Self::Cell],
        sum: i32,
        last: Option<u32>,
        room: i64,
        offer: impl FnMut(u32, i64, i32),
    ) -> u64;

    /// Returns the move's cost.
    fn write_child(&self, parent: &[Self::Cell], step: u32, child: &mut [Self::Cell]) -> i64;
}

/// The least amount by which a child's f has passed the bound, less one.
#[derive(Clone, Copy)]
pub(super) struct Overshoot(u64);

impl Overshoot {
    pub const NONE: Self = Self(4 * MAX_MAGNITUDE as u64);
    /// Nothing is news to this one, so no time goes to noting it.
    const IGNORED: Self = Self(0);

    /// Notes a child's f less the bound. Unless that is positive it wraps around and has no effect.
    #[inline(always)]
    fn with(self, excess: i64) -> Self {
        Self(self.0.min((excess - 1).cast_unsigned()))
    }

    /// The greatest excess that would still be news.
    #[inline(always)]
    fn news(self) -> i64 {
        self.0.cast_signed()
    }

    pub fn least(self) -> Option<i64> {
        (self.0 < Self::NONE.0).then_some(self.news() + 1)
    }
}

/// A walker with its stacks, whatever its kind.
pub(super) trait Engine: Send {
    fn search(&mut self, request: Request) -> Tally;

    fn beam_search(&mut self, beam: Beam, request: Request) -> Tally;

    /// The moves to the last node of the last search, and then some stale ones.
    fn path(&self) -> &[u32];

    /// # Safety
    /// As for `Walker::replace_table`.
    unsafe fn replace_table(&mut self, _span: Range<usize>, _entries: &[i32]) {
        unreachable!("this engine is never built for a sketch")
    }
}

/// The engine of a walker that needs no particular instructions, though it gains from newer ones.
pub(super) struct Portable<W: LayerWalker> {
    walker: W,
    trail: Trail<W::Node>,
    layers: Option<Layers<W::Cell>>,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    use_avx2: bool,
}

impl<W: LayerWalker> Portable<W> {
    pub fn new(walker: W, use_avx2: bool) -> Self {
        let use_avx2 = use_avx2 && Instructions::Avx2.is_available();
        Self { walker, trail: Trail::default(), layers: None, use_avx2 }
    }
}

impl<W: LayerWalker> Engine for Portable<W> {
    fn search(&mut self, request: Request) -> Tally {
        #[cfg(target_arch = "x86_64")]
        if self.use_avx2 {
            // SAFETY: `new` detected the instructions.
            return unsafe { x86::search_with_avx2(&mut self.walker, &mut self.trail, request) };
        }
        search(&mut self.walker, &mut self.trail, request)
    }

    fn beam_search(&mut self, beam: Beam, request: Request) -> Tally {
        let (walker, layers) = (&mut self.walker, self.layers.get_or_insert_default());
        let path = &mut self.trail.path;
        #[cfg(target_arch = "x86_64")]
        if self.use_avx2 {
            // SAFETY: `new` detected the instructions.
            return unsafe { x86::beam_with_avx2(walker, layers, path, beam, request) };
        }
        beam::search(walker, layers, path, beam, request)
    }

    fn path(&self) -> &[u32] {
        &self.trail.path
    }

    unsafe fn replace_table(&mut self, span: Range<usize>, entries: &[i32]) {
        // SAFETY: passed on to the caller.
        unsafe { self.walker.replace_table(span, entries) }
    }
}
