//! The wide walker's shuffles in AVX2, for more registers than it could afford to shuffle whole.
//!
//! A shuffle reaches 16 bytes. But neighbouring moves mostly read neighbouring positions, and most
//! tables are constant but for a few cells, so a few such windows hold all that is needed.

use std::arch::x86_64::*;

use itertools::{Itertools, chain, iproduct};

use super::wide::{Register, Shuffles};
use super::wide_plan::{MAX_LANES, WidePlan};
use crate::processor::intrinsics;

const REACH: usize = 16;
const LANES: usize = 2 * REACH;
/// An index that a shuffle answers with 0.
const NOTHING: u8 = 0x80;

pub(super) struct Windows<const K: usize> {
    /// The changes if every term had its table's most common value.
    usual: [__m256i; K],
    /// What corrects each register of those.
    corrections: [Vec<Correction>; K],
    /// The tables' length less one.
    mask: __m256i,
    /// For each move, the windows that add up to each register of the child.
    sources: Vec<[Vec<Window>; K]>,
}

/// For each half of a register, where it reads the state, and which of the 16 bytes there.
#[derive(Clone, Copy)]
struct Window {
    starts: [usize; 2],
    indices: __m256i,
}

/// `run[first - second + offset]`, or 0 where that is past the run.
struct Correction {
    first: Window,
    second: Window,
    offset: __m256i,
    run: __m256i,
}

impl<const K: usize> Shuffles<__m256i, K> for Windows<K> {
    fn new(plan: &WidePlan) -> Self {
        let (mut usual, mut corrections) = ([[0_u8; LANES]; K], [(); K].map(|()| Vec::new()));
        for pass in &plan.passes {
            let (background, runs) = background_and_runs(&pass.table);
            let added = pass.added.iter().map(|slot| (slot, 1));
            let removed = pass.removed.iter().map(|slot| (slot, u8::MAX));
            for ((slot, sign), at) in iproduct!(chain(added, removed), 0..K) {
                let offsets = &slot.offset[at * LANES..];
                for ([first, second], lanes) in Self::cover(plan, [&slot.first, &slot.second], at) {
                    for &lane in &lanes {
                        usual[at][lane] =
                            usual[at][lane].wrapping_add(background.wrapping_mul(sign));
                    }
                    for (start, run) in &runs {
                        let mut offset = [REACH as u8; LANES];
                        lanes
                            .iter()
                            .for_each(|&lane| offset[lane] = offsets[lane].wrapping_sub(*start));
                        let run = [run.map(|cell| cell.wrapping_mul(sign)); 2];
                        let (offset, run) = (bytemuck::cast(offset), bytemuck::cast(run));
                        corrections[at].push(Correction { first, second, offset, run });
                    }
                }
            }
        }
        let windows = |sources: [u8; MAX_LANES]| {
            let cover = |at| Self::cover(plan, [&sources], at).into_iter();
            std::array::from_fn(|at| cover(at).map(|([window], _)| window).collect())
        };
        Self {
            usual: usual.map(bytemuck::cast),
            corrections,
            mask: bytemuck::cast([(plan.table_len() - 1) as u8; LANES]),
            sources: plan.sources().map(windows).collect(),
        }
    }

    #[inline(always)]
    fn changes(&self, state: &[__m256i; K]) -> [__m256i; K] {
        let mut changes = self.usual;
        for (changes, corrections) in changes.iter_mut().zip(&self.corrections) {
            let mut total = *changes;
            for Correction { first, second, offset, run } in corrections {
                let indices = first.read(state).add(*offset).subtract(second.read(state));
                total = total.add(self.look_up(*run, indices));
            }
            *changes = total;
        }
        changes
    }

    #[inline(always)]
    fn child(&self, parent: &[__m256i; K], step: u32) -> [__m256i; K] {
        let mut child = *parent;
        for (register, windows) in child.iter_mut().zip(&self.sources[step as usize]) {
            let mut tokens = __m256i::splat(0);
            for window in windows {
                tokens = tokens.add(window.read(parent));
            }
            *register = tokens;
        }
        child
    }
}

impl<const K: usize> Windows<K> {
    /// Splits the lanes of register `at` into groups, each with one window for each of the `operands`.
    /// Positions past the tokens hold 0 and need none, and a lane whose first is there is left out.
    fn cover<const N: usize>(
        plan: &WidePlan,
        operands: [&[u8; MAX_LANES]; N],
        at: usize,
    ) -> Vec<([Window; N], Vec<usize>)> {
        let position = |operand: usize, lane: usize| {
            Some(usize::from(operands[operand][at * LANES + lane]))
                .filter(|&at| at < plan.puzzle.size)
        };
        let mut left = (0..LANES).filter(|&lane| position(0, lane).is_some()).collect_vec();
        let mut groups = Vec::new();
        while !left.is_empty() {
            let (mut lanes, mut starts) = (left.clone(), [[0; 2]; N]);
            for (operand, half) in iproduct!(0..N, 0..2) {
                let own = |&lane: &usize| position(operand, lane).filter(|_| lane / REACH == half);
                let start = lanes.iter().filter_map(own).min().unwrap_or(0).min(K * LANES - REACH);
                lanes.retain(|lane| own(lane).is_none_or(|at| at < start + REACH));
                starts[operand][half] = start;
            }
            let window = |operand: usize| {
                let (starts, mut indices) = (starts[operand], [NOTHING; LANES]);
                for &lane in &lanes {
                    let index = position(operand, lane).map(|at| at - starts[lane / REACH]);
                    indices[lane] = index.map_or(NOTHING, |index| index as u8);
                }
                Window { starts, indices: bytemuck::cast(indices) }
            };
            left.retain(|lane| !lanes.contains(lane));
            groups.push((std::array::from_fn(window), lanes));
        }
        groups
    }

    // An index past the run gains the top bit, and so reads as 0.
    intrinsics! {
        fn look_up(&self, run: __m256i, indices: __m256i) -> __m256i {
            let margin = __m256i::splat(NOTHING - REACH as u8);
            _mm256_shuffle_epi8(run, _mm256_adds_epu8(_mm256_and_si256(indices, self.mask), margin))
        }
    }
}

impl Window {
    // `cover` keeps each start 16 bytes short of the state's end.
    intrinsics! {
        fn read<const K: usize>(&self, state: &[__m256i; K]) -> __m256i {
            let bytes = state.as_ptr().cast::<u8>();
            let (low, high) = (bytes.add(self.starts[0]), bytes.add(self.starts[1]));
            _mm256_shuffle_epi8(_mm256_loadu2_m128i(high.cast(), low.cast()), self.indices)
        }
    }
}

/// A circular table's most common byte, and what its other cells add to that, in runs with their starts.
fn background_and_runs(cells: &[u8]) -> (u8, Vec<(u8, [u8; REACH])>) {
    let counts = cells.iter().counts();
    let background = cells.iter().copied().max_by_key(|cell| counts[cell]).unwrap_or(0);
    let excess = |at: usize| cells[at % cells.len()].wrapping_sub(background);
    // The circle is cut in its longest constant stretch, which no run then spans.
    let stretch = |&at: &usize| (at..at + cells.len()).take_while(|&at| excess(at) == 0).count();
    let cut = (0..cells.len()).max_by_key(stretch).unwrap_or(0);
    let (mut runs, mut covered, end) = (Vec::new(), cut, cut + cells.len());
    while let Some(start) = (covered..end).find(|&at| excess(at) != 0) {
        let cell = |at: usize| if start + at < end { excess(start + at) } else { 0 };
        runs.push((start as u8, std::array::from_fn(cell)));
        covered = start + REACH;
    }
    (background, runs)
}
