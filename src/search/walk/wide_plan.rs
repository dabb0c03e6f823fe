//! A plan laid out with one move in each byte lane of a vector.
//!
//! It applies where every changed term is a function of one token, or of the difference of two. All
//! those functions then share a small circular table, or a few, which a byte shuffle reads for every
//! move at once.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::rising::Rising;
use crate::graph::{Binary, Interval};
use crate::plan::{Difference, Plan, Tables};
use crate::puzzle::Puzzle;

pub(super) const MAX_LANES: usize = 128;
/// Each table costs a pass over all the moves, even if few of them read it.
const MAX_TABLES: usize = 8;

pub(in crate::search) struct WidePlan<'a> {
    pub(super) puzzle: &'a Puzzle,
    pub(super) rising: Rising,
    pub(super) least_token: i16,
    /// At least one, all with tables of the same length.
    pub(super) passes: Vec<Pass>,
}

/// A table, and the terms that read it.
pub(super) struct Pass {
    /// 64, 128 or 256 signed bytes, indexed modulo their number.
    pub table: Vec<u8>,
    pub added: Vec<Slot>,
    pub removed: Vec<Slot>,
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
        let profiles = profiles.collect::<Option<Vec<Profile>>>()?;
        let mut attempts = [1, MAX_TABLES].into_iter().cartesian_product([64, 128, 256]);
        let packed = attempts.find_map(|(most, len)| pack(&profiles, len, most))?;

        let pass = |PackedTable { mut cells, offsets }| {
            let offsets: FxHashMap<(u32, i64), u8> =
                offsets.into_iter().map(|(number, offset)| (multiples[number], offset)).collect();
            // A move with fewer terms than others fills its lanes with a cell that is 0.
            let zero = cells.iter().position(|&cell| cell == Some(0));
            let zero = zero.or_else(|| cells.iter().position(is_zero))?;
            cells[zero] = Some(0);
            let idle = [size as u8; MAX_LANES];
            let idle = Slot { first: idle, second: idle, offset: [zero as u8; MAX_LANES] };
            let slots = |sign: i64| {
                let mut slots = Vec::new();
                for (lane, difference) in differences.iter().enumerate() {
                    let terms = difference.terms.iter().filter_map(|(term, weight)| {
                        Some((term, *offsets.get(&(term.shape, sign * weight))?))
                    });
                    for (number, (term, offset)) in terms.enumerate() {
                        slots.resize(slots.len().max(number + 1), idle.clone());
                        let reads = plan.reads(term);
                        let at = |k: usize| reads.get(k).map_or(size as u8, |read| read.at as u8);
                        let slot = &mut slots[number];
                        (slot.first[lane], slot.second[lane]) = (at(0), at(1));
                        slot.offset[lane] = offset;
                    }
                }
                slots
            };
            // A cell that is never read copies the one before, since constant stretches are cheap.
            let fill = |last: &mut u8, cell: Option<u8>| {
                *last = cell.unwrap_or(*last);
                Some(*last)
            };
            let last = cells.iter().rev().find_map(|&cell| cell)?;
            let table = cells.into_iter().scan(last, fill).collect();
            Some(Pass { table, added: slots(1), removed: slots(-1) })
        };
        let passes = packed.into_iter().map(pass).collect::<Option<_>>()?;
        Some(Self { puzzle, rising, least_token: puzzle.tokens().low as i16, passes })
    }

    /// For each move, the position that each token comes from.
    pub(super) fn sources(&self) -> impl Iterator<Item = [u8; MAX_LANES]> {
        self.puzzle.moves.iter().map(|step| {
            let mut sources = std::array::from_fn(|at| at as u8);
            for change in &step.changes {
                sources[usize::from(change.to)] = change.from as u8;
            }
            sources
        })
    }

    pub fn table_len(&self) -> usize {
        self.passes[0].table.len()
    }

    /// How many lanes the state and the moves need.
    pub fn lanes(&self) -> usize {
        (self.puzzle.size + 1).max(self.puzzle.moves.len())
    }

    /// A model of the vector operations in one expansion.
    pub fn operations(&self) -> f64 {
        let slots = self.passes.iter().map(|pass| pass.added.len() + pass.removed.len());
        ((6 * slots.sum::<usize>() + 3) * self.lanes().div_ceil(64)) as f64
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

/// A table's cells, and the offset of each profile in it, by the profile's number.
struct PackedTable {
    cells: Vec<Option<u8>>,
    offsets: Vec<(usize, u8)>,
}

fn is_zero(cell: &Option<u8>) -> bool {
    cell.unwrap_or(0) == 0
}

/// Lays each profile in the first of at most so many tables that has a place for it.
fn pack(profiles: &[Profile], len: usize, most: usize) -> Option<Vec<PackedTable>> {
    let empty = || PackedTable { cells: vec![None; len], offsets: Vec::new() };
    let mut tables = vec![empty()];
    let longest_first =
        profiles.iter().enumerate().sorted_by_key(|(_, profile)| usize::MAX - profile.len());
    for (number, profile) in longest_first {
        if !tables.iter_mut().any(|table| table.lay(number, profile)) {
            let mut table = empty();
            (tables.len() < most && table.lay(number, profile)).then(|| tables.push(table))?;
        }
    }
    Some(tables)
}

impl PackedTable {
    /// Lays a profile at the first offset where it agrees with what is here, and leaves a 0.
    fn lay(&mut self, number: usize, profile: &Profile) -> bool {
        let len = self.cells.len();
        let laid = (0..len).find_map(|offset| {
            let mut cells = self.cells.clone();
            let agrees = profile.iter().all(|&(difference, value)| {
                let cell = &mut cells[(difference + offset as i64).rem_euclid(len as i64) as usize];
                *cell.get_or_insert(value as u8) == value as u8
            });
            (agrees && cells.iter().any(is_zero)).then_some((offset as u8, cells))
        });
        let Some((offset, cells)) = laid else { return false };
        self.cells = cells;
        self.offsets.push((number, offset));
        true
    }
}
