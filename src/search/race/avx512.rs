//! The race, in AVX-512. Each child has a 32-bit lane, whose four bytes look up four of its terms.

use std::arch::x86_64::*;

use bytemuck::{Zeroable, cast};

use super::RaceRules;
use super::layout::{Bytes, MAX_ENTRIES, NOWHERE, RaceLayout, Slot, WIDTH};
use crate::processor::{Instructions, compiled_for};

/// How many searches take turns. More than this would not fit the processor's window.
const RUNNERS: usize = 5;

pub(crate) struct Race {
    layout: RaceLayout,
    groups: Vec<Group>,
    /// The entries less the least of them: their low bytes, and their high bytes.
    planes: [[u8; MAX_ENTRIES]; 2],
    has_high_bytes: bool,
    runners: Vec<Runner>,
}

/// Four slots.
struct Group {
    scaled: __m512i,
    plain: __m512i,
    bases: __m512i,
    /// 1 for a slot, and 0 for padding.
    weights: __m512i,
}

/// One search under way.
#[derive(Clone)]
struct Runner {
    /// The nodes with children still to visit, up to `pending`.
    frames: Vec<Frame>,
    pending: usize,
    start: __m128i,
    bound: i32,
    /// For each move, the least excess over the bound in this iteration, less one.
    excesses: __m512i,
    expanded: u64,
}

#[derive(Clone, Copy)]
struct Frame {
    state: __m128i,
    /// The bound less the depth of the children.
    room: i32,
    picks: u32,
}

impl Race {
    /// Nothing if this processor lacks the instructions.
    pub fn new(layout: &RaceLayout) -> Option<Self> {
        let group = |slots: &[Slot]| {
            let lanes = |padding: u8, of: fn(&Slot, usize) -> u8| {
                cast::<[u8; 64], _>(std::array::from_fn(|at| {
                    slots.get(at % 4).map_or(padding, |slot| of(slot, at / 4))
                }))
            };
            Group {
                scaled: lanes(NOWHERE, |slot, step| slot.scaled[step]),
                plain: lanes(NOWHERE, |slot, step| slot.plain[step]),
                bases: lanes(0, |slot, _| slot.base),
                weights: lanes(0, |_, _| 1),
            }
        };
        let (start, excesses) = (Zeroable::zeroed(), Zeroable::zeroed());
        let frames = vec![Frame { state: start, room: 0, picks: 0 }; 64];
        Instructions::Avx512.is_available().then(|| Self {
            layout: layout.clone(),
            groups: layout.slots.chunks(4).map(group).collect(),
            planes: [[0; MAX_ENTRIES]; 2],
            has_high_bytes: false,
            runners: vec![
                Runner { frames, pending: 0, start, bound: 0, excesses, expanded: 0 };
                RUNNERS
            ],
        })
    }

    /// Takes a candidate's table for each hole, unless one spans more than 16 bits.
    #[must_use]
    pub fn fill(&mut self, tables: &[&[i32]]) -> bool {
        // SAFETY: `new` detected the instructions.
        unsafe { self.split(tables) }
    }

    compiled_for!(
        Avx512,
        fn split(&mut self, tables: &[&[i32]]) -> bool {
            let (mut filled, mut bits) = (0, 0);
            let [lows, highs] = &mut self.planes;
            for table in tables {
                // A constant taken from a hole changes no search.
                let least = table.iter().fold(i32::MAX, |least, &entry| least.min(entry));
                for ((low, high), entry) in
                    lows[filled..].iter_mut().zip(&mut highs[filled..]).zip(*table)
                {
                    let above = entry.wrapping_sub(least);
                    (*low, *high, bits) = (above as u8, (above >> 8) as u8, bits | above);
                }
                filled += table.len();
            }
            self.has_high_bytes = bits >> 8 != 0;
            bits >> 16 == 0
        }
    );

    /// The total of the charges, unless it passes the budget.
    pub fn run(&mut self, rules: &RaceRules) -> Option<u64> {
        // SAFETY: `new` detected the instructions.
        unsafe {
            match (self.layout.entries > 128, self.has_high_bytes) {
                (false, false) => self.race::<false, 1>(rules),
                (false, true) => self.race::<false, 2>(rules),
                (true, false) => self.race::<true, 1>(rules),
                (true, true) => self.race::<true, 2>(rules),
            }
        }
    }

    compiled_for!(
        Avx512,
        fn race<const LONG: bool, const PLANES: usize>(
            &mut self,
            rules: &RaceRules,
        ) -> Option<u64> {
            let Self { layout, groups, runners, .. } = self;
            let planes: [[__m512i; 4]; 2] = cast(self.planes);
            let multiples: Bytes =
                std::array::from_fn(|token| layout.stride.wrapping_mul(token as u8));
            let multiples = _mm512_broadcast_i32x4(cast(multiples));
            let skipped = layout.successors.map(|successors| _mm512_movm_epi32(!successors));
            let sums = |state: __m128i| {
                let state = _mm512_broadcast_i32x4(state);
                let scaled = _mm512_shuffle_epi8(multiples, state);
                let mut totals = [_mm512_setzero_si512(); 2];
                for group in &*groups {
                    let plain =
                        _mm512_add_epi8(_mm512_shuffle_epi8(state, group.plain), group.bases);
                    let index = _mm512_add_epi8(_mm512_shuffle_epi8(scaled, group.scaled), plain);
                    for plane in 0..PLANES {
                        let [a, b, c, d] = planes[plane];
                        let mut entries = _mm512_permutex2var_epi8(a, index, b);
                        if LONG {
                            entries = _mm512_mask_blend_epi8(
                                _mm512_movepi8_mask(index),
                                entries,
                                _mm512_permutex2var_epi8(c, index, d),
                            );
                        }
                        totals[plane] = _mm512_dpbusd_epi32(totals[plane], entries, group.weights);
                    }
                }
                _mm512_add_epi32(totals[0], _mm512_slli_epi32::<8>(totals[1]))
            };
            // An iteration starts from a frame whose one child is the start, by staying put.
            let iterate = |runner: &mut Runner| {
                runner.frames[0] =
                    Frame { state: runner.start, room: runner.bound, picks: 1 << layout.moves };
                (runner.pending, runner.excesses) = (1, _mm512_set1_epi32(-1));
            };
            let mut waiting = rules.starts.iter();
            let mut enter = |runner: &mut Runner| {
                runner.start = cast(layout.bytes(waiting.next()?));
                (runner.bound, runner.expanded) =
                    (cast::<_, [i32; WIDTH]>(sums(runner.start))[layout.moves], 0);
                iterate(runner);
                Some(())
            };

            let mut active = runners.iter_mut().map_while(&mut enter).count();
            let (mut spent, mut turn) = (0_u64, 0);
            while active > 0 && spent <= rules.budget {
                turn = if turn + 1 >= active { 0 } else { turn + 1 };
                let runner = &mut runners[turn];
                let parent = &mut runner.frames[runner.pending - 1];
                let (step, room) = (parent.picks.trailing_zeros() as usize % WIDTH, parent.room);
                parent.picks &= parent.picks - 1;
                let below = runner.pending - usize::from(parent.picks == 0);
                let state = _mm_shuffle_epi8(parent.state, cast(layout.sources[step]));
                let goal = cast(layout.goals[_mm_cvtsi128_si32(state) as usize % WIDTH]);
                let is_goal = _mm_cmpneq_epi8_mask(state, goal) == 0;

                if !is_goal && runner.expanded < rules.limit {
                    (runner.expanded, spent) = (runner.expanded + 1, spent + 1);
                    // A child within the bound has a negative excess, which is vast when read unsigned.
                    let excesses = _mm512_sub_epi32(sums(state), _mm512_set1_epi32(room));
                    let picks = layout.successors[step] & _mm512_movepi32_mask(excesses);
                    runner.excesses =
                        _mm512_min_epu32(runner.excesses, _mm512_or_si512(excesses, skipped[step]));
                    if below == runner.frames.len() {
                        runner.frames.extend_from_within(..);
                    }
                    runner.frames[below] = Frame { state, room: room - 1, picks: picks.into() };
                    runner.pending = below + usize::from(picks != 0);
                    if runner.pending > 0 {
                        continue;
                    }
                    if let Ok(least) = i32::try_from(_mm512_reduce_min_epu32(runner.excesses)) {
                        runner.bound += least + 1;
                        iterate(runner);
                        continue;
                    }
                }
                let cost = is_goal.then_some((runner.bound - room) as u64);
                spent =
                    (spent - runner.expanded).saturating_add((rules.charge)(runner.expanded, cost));
                if enter(runner).is_none() {
                    active -= 1;
                    runners.swap(turn, active);
                }
            }
            (spent <= rules.budget).then_some(spent)
        }
    );
}
