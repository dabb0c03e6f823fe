//! A plan laid out with one move in each byte lane of a vector.
//!
//! It applies where every changed term is a function of one token, or of the difference of two. All
//! those functions then share one small circular table, which a byte shuffle reads for every move
//! at once.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::rising::Rising;
use crate::graph::{Binary, Interval};
use crate::plan::{Difference, Plan, Tables};
use crate::puzzle::Puzzle;

pub(super) const MAX_LANES: usize = 128;

pub(in crate::search) struct WidePlan<'a> {
    pub(super) puzzle: &'a Puzzle,
    pub(super) rising: Rising,
    pub(super) least_token: i16,
    /// 64, 128 or 256 signed bytes, indexed modulo their number.
    pub(super) table: Vec<u8>,
    pub(super) added: Vec<Slot>,
    pub(super) removed: Vec<Slot>,
}

/// One term of each move: `table[state[first] - state[second] + offset]`. Tokens count from 0, and
/// the lane after the last one holds 0.
#[derive(Clone)]
pub(super) struct Slot {
    pub first: [u8; MAX_LANES],
    pub second: [u8; MAX_LANES],
    pub offset: [u8; MAX_LANES],
}

/// A function's value at each difference.
type Profile = Vec<(i64, i64)>;

impl<'a> WidePlan<'a> {
    pub fn new(plan: &Plan, tables: &Tables, puzzle: &'a Puzzle) -> Option<Self> {
        let (size, moves) = (puzzle.size, puzzle.moves.len());
        if size >= MAX_LANES || moves > MAX_LANES || puzzle.tokens().count() > 256 {
            return None;
        }
        let rising = Rising::new(plan, tables, puzzle)?;
        // Past a dozen terms a move, straight-line code is as fast.
        let differences = plan.differences(&plan.sums[0], puzzle, false, 12 * moves)?;
        differences.iter().all(|difference| fits_a_byte(plan, difference)).then_some(())?;

        let multiples = differences.iter().flat_map(|difference| &difference.terms);
        let multiples =
            multiples.map(|(term, weight)| (term.shape, weight.abs())).unique().collect_vec();
        let profiles =
            multiples.iter().map(|&(shape, weight)| profile(plan, tables, shape, weight));
        // A move with fewer terms than others fills its lanes with a function that is 0.
        let profiles = profiles.chain([Some(vec![(0, 0)])]).collect::<Option<Vec<Profile>>>()?;
        let (table, offsets) = [64, 128, 256].into_iter().find_map(|len| pack(&profiles, len))?;
        let idle = [size as u8; MAX_LANES];
        let idle =
            Slot { first: idle, second: idle, offset: [offsets[multiples.len()]; MAX_LANES] };
        let offsets: FxHashMap<(u32, i64), u8> = multiples.into_iter().zip(offsets).collect();

        let slots = |sign: i64| {
            let mut slots = Vec::new();
            for (lane, difference) in differences.iter().enumerate() {
                let terms = difference.terms.iter().filter(|(_, weight)| weight.signum() == sign);
                for (number, (term, weight)) in terms.enumerate() {
                    slots.resize(slots.len().max(number + 1), idle.clone());
                    let at =
                        |k: usize| plan.reads(term).get(k).map_or(size as u8, |read| read.at as u8);
                    let slot = &mut slots[number];
                    (slot.first[lane], slot.second[lane]) = (at(0), at(1));
                    slot.offset[lane] = offsets[&(term.shape, weight.abs())];
                }
            }
            slots
        };
        let least_token = puzzle.tokens().low as i16;
        Some(Self { puzzle, rising, least_token, table, added: slots(1), removed: slots(-1) })
    }

    /// How many lanes the state and the moves need.
    pub fn lanes(&self) -> usize {
        (self.puzzle.size + 1).max(self.puzzle.moves.len())
    }

    /// A model of the vector operations in one expansion.
    pub fn operations(&self) -> f64 {
        ((6 * (self.added.len() + self.removed.len()) + 3) * self.lanes().div_ceil(64)) as f64
    }
}

/// Lanes wrap as they add, so only the total must fit.
fn fits_a_byte(plan: &Plan, difference: &Difference) -> bool {
    let total = difference.terms.iter().try_fold(Interval::point(0), |total, (term, weight)| {
        let multiple =
            Interval::apply(Binary::Multiply, plan.shape(term).range, Interval::point(*weight))?;
        Interval::apply(Binary::Add, total, multiple)
    });
    total.is_some_and(|total| total.within(Interval::new(-127, 127)))
}

fn profile(plan: &Plan, tables: &Tables, shape: u32, weight: i64) -> Option<Profile> {
    let layout = plan.shapes[shape as usize].layout.as_ref()?;
    let mut values = FxHashMap::default();
    let mut entries = tables.entries[layout.span()].iter();
    layout.try_for_each_point(|point| {
        let difference = match *point {
            [token] => token - layout.arguments[0].low,
            [first, second] => first - second,
            _ => return None,
        };
        let value = weight * i64::from(*entries.next()?);
        (*values.entry(difference).or_insert(value) == value).then_some(())
    })?;
    Some(values.into_iter().collect())
}

/// Lays each profile at the first offset where it agrees with what is in the table already.
fn pack(profiles: &[Profile], len: usize) -> Option<(Vec<u8>, Vec<u8>)> {
    let mut table = vec![None; len];
    let mut offsets = vec![0; profiles.len()];
    let longest_first =
        profiles.iter().enumerate().sorted_by_key(|(_, profile)| usize::MAX - profile.len());
    for (number, profile) in longest_first {
        (offsets[number], table) = (0..len).find_map(|offset| {
            let mut table = table.clone();
            let agrees = profile.iter().all(|&(difference, value)| {
                let cell = &mut table[(difference + offset as i64).rem_euclid(len as i64) as usize];
                *cell.get_or_insert(value as u8) == value as u8
            });
            agrees.then_some((offset as u8, table))
        })?;
    }
    Some((table.into_iter().map(|cell| cell.unwrap_or(0)).collect(), offsets))
}
