//! Sums over `inverse(state)`.
//!
//! Which of their terms a move changes depends on the state. But a term's value in every child
//! depends only on where its tokens are now, so it is a row in a table, and the children's sums are
//! a sum of rows.

use crate::graph::{Interval, Layout};
use crate::plan::{Plan, Subject};
use crate::puzzle::Puzzle;

const MAX_ENTRIES: usize = 1 << 24;
/// The block of `add_up`, which is three AVX2 registers.
pub(super) const BLOCK: usize = 24;

pub(in crate::search) struct PlaceRows {
    size: usize,
    /// A row's entries: one for each move, one for staying put, then padding to whole blocks.
    width: usize,
    destinations: Vec<i16>,
    /// The tables of the shapes that read places.
    shapes: Vec<Layout>,
    sums: Vec<Vec<PlaceTerm>>,
    rows: usize,
}

/// Its row is `stride * place(tokens[0]) + place(tokens[1])` rows on, with places from 0.
struct PlaceTerm {
    first_block: usize,
    stride: usize,
    tokens: [u16; 2],
}

impl PlaceRows {
    /// Nothing, if a term over places is not a table of one or two of them, or the rows are too many.
    pub fn new(plan: &Plan, puzzle: &Puzzle, block: usize) -> Option<Self> {
        let (size, width) = (puzzle.size, (puzzle.moves.len() + 1).next_multiple_of(block));
        let (mut shapes, mut first_rows, mut rows) = (Vec::new(), Vec::new(), 0);
        for shape in &plan.shapes {
            first_rows.push(rows);
            if shape.subject == Subject::Places {
                shapes.push(shape.layout.clone().filter(|_| shape.arity <= 2)?);
                rows += size.pow(shape.arity as u32);
            }
        }
        let mut sums = Vec::new();
        for sum in &plan.sums {
            let terms = sum.iter().filter(|term| plan.shape(term).subject == Subject::Places);
            let reach = terms
                .clone()
                .map(|term| plan.shape(term).range.abs().unwrap_or(Interval::ALL).high);
            i32::try_from(reach.fold(0, i64::saturating_add)).ok()?;
            let terms = terms.map(|term| {
                let reads = plan.reads(term);
                let tokens = [reads[0].at + 1, reads[reads.len() - 1].at + 1];
                PlaceTerm {
                    first_block: first_rows[term.shape as usize] * width / block,
                    stride: size * (reads.len() - 1),
                    tokens,
                }
            });
            sums.push(terms.collect());
        }
        if rows * width > MAX_ENTRIES {
            return None;
        }
        let destinations = if rows == 0 { Vec::new() } else { destinations(puzzle, width) };
        Some(Self { size, width, destinations, shapes, sums, rows })
    }

    pub fn entries(&self) -> usize {
        self.rows * self.width
    }

    /// How many rows the nth sum adds up.
    pub fn terms(&self, sum: usize) -> usize {
        self.sums[sum].len()
    }

    /// A model of the operations in one expansion.
    pub fn operations(&self) -> f64 {
        (self.sums.iter().map(Vec::len).sum::<usize>() * self.width / 4) as f64
    }

    pub fn scratch_words(&self) -> usize {
        self.width + self.size + 1
    }

    /// Derives the rows from the shapes' tables.
    pub fn fill<T>(&self, tables: &[i32], rows: &mut [T], narrow: impl Fn(i32) -> T) {
        let mut rows = rows.chunks_exact_mut(self.width);
        let each_place = || self.destinations.chunks_exact(self.width);
        for layout in &self.shapes {
            let table = &tables[layout.span()];
            // A term of one place has one row for each, and no first argument.
            // A hole's table also has entries for place 0, which no token is in.
            let (firsts, stride, origin) = match layout.arguments[..] {
                [first, second] => {
                    let stride = second.count() as i64;
                    (self.size, stride, first.low * stride + second.low)
                }
                _ => (1, 0, layout.arguments[0].low),
            };
            for first in each_place().take(firsts) {
                for (second, row) in each_place().zip(&mut rows) {
                    for ((entry, &a), &b) in row.iter_mut().zip(first).zip(second) {
                        *entry =
                            narrow(table[(i64::from(a) * stride + i64::from(b) - origin) as usize]);
                    }
                }
            }
        }
    }

    /// The first block of each row that the nth sum adds up. `places` come from `locate`.
    #[inline(always)]
    pub fn starts(&self, sum: usize, places: &[i32]) -> impl Iterator<Item = usize> {
        self.sums[sum].iter().map(|&PlaceTerm { first_block, stride, tokens: [a, b] }| {
            first_block + stride * places[usize::from(a)] as usize + places[usize::from(b)] as usize
        })
    }

    /// The terms of the nth sum, added up for each child and then for the state itself.
    #[inline(always)]
    pub fn add_up<'a>(
        &self,
        sum: usize,
        state: &[i16],
        rows: &[i32],
        scratch: &'a mut [i32],
    ) -> &'a [i32] {
        if self.sums[sum].is_empty() {
            return &[];
        }
        let (totals, places) = scratch.split_at_mut(self.width);
        locate(state, self.width / BLOCK, places);
        // One block of every row at a time, so that its total stays in registers.
        for (column, total) in totals.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
            let (mut so_far, blocks) = ([0; BLOCK], &rows.as_chunks::<BLOCK>().0[column..]);
            for block in self.starts(sum, places).map(|start| &blocks[start]) {
                for lane in 0..BLOCK {
                    so_far[lane] += block[lane];
                }
            }
            *total = so_far;
        }
        totals
    }
}

/// For each place, a row of where each move takes its token, from 1. The rest of a row stays put.
pub(in crate::search) fn destinations(puzzle: &Puzzle, width: usize) -> Vec<i16> {
    let mut rows: Vec<i16> =
        (1..=puzzle.size as i16).flat_map(|place| vec![place; width]).collect();
    for (number, step) in puzzle.moves.iter().enumerate() {
        for change in &step.changes {
            rows[usize::from(change.from) * width + number] = change.to as i16 + 1;
        }
    }
    rows
}

/// Writes each token's place, from 0, times `blocks_in_row`.
#[inline(always)]
pub(in crate::search) fn locate(
    state: &[impl Copy + Into<i32>],
    blocks_in_row: usize,
    places: &mut [i32],
) {
    for (at, &token) in state.iter().enumerate() {
        if let Some(place) = places.get_mut(token.into().unsigned_abs() as usize) {
            *place = (at * blocks_in_row) as i32;
        }
    }
}
