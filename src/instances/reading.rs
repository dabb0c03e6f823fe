//! Tries each way to read a file's rows as states, and takes the first that fits every row.

use std::ops::Range;

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::Instance;
use super::rows::{Row, Table};
use crate::error::refuse;
use crate::fields::excerpt;
use crate::puzzle::{Inventory, MAX_TOKENS, PuzzleFamily};

/// Where a row's state lies, unless brackets or quotes show it.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// From one field up to another, as the header says.
    Named(usize, usize),
    Bare,
    /// In the one column that holds a list.
    Column,
    AfterId,
    AfterIdAndSize,
}

/// A layout, and what is added to each token to give the puzzle's own.
type Reading = (Layout, i64);

/// Why a reading does not fit a row.
struct Misfit {
    /// How far it is from fitting, in tokens.
    distance: usize,
    cause: String,
}

struct Tokens {
    inventory: Inventory,
    /// What to add to the tokens of a file that counts from the other base, or 0.
    rebase: i64,
}

struct Reader<'a> {
    table: &'a Table<'a>,
    family: &'a PuzzleFamily,
    size: Option<usize>,
    /// The header's column for the size.
    size_column: Option<usize>,
    tokens: FxHashMap<usize, Result<Tokens, String>>,
}

pub(super) fn choose(
    table: &Table,
    family: &PuzzleFamily,
    size: Option<usize>,
) -> crate::Result<Vec<Instance>> {
    if table.rows.is_empty() {
        refuse!("there are no instances; write one a line, such as `3 1 2`");
    }
    let size_column = table.size_column();
    let readings = iproduct!(layouts(table), [0, 1, -1]).collect_vec();
    let mut reader = Reader { table, family, size, size_column, tokens: FxHashMap::default() };
    // A list of lists may stand on one line, as JSON often does.
    let listed = table.rows.iter().exactly_one().map_or(Vec::new(), Row::split_lists);
    for (rows, &reading) in iproduct!([&table.rows, &listed], &readings) {
        let Some(instances) = reader.read_all(rows, reading) else { continue };
        // A size before tokens from 0 also reads as the largest token.
        let rival = (Layout::AfterIdAndSize, reading.1);
        if reading.0 == Layout::AfterId
            && readings.contains(&rival)
            && reader.read_all(rows, rival).is_some()
        {
            refuse!(
                "line {}: the second number of every line could be its size or its first token. \
                 Give --size, or add a header that starts with `id,n` or `id,first`",
                rows[0].line
            );
        }
        return Ok(instances);
    }
    refuse!("{}", reader.explain(&table.rows, &readings))
}

/// The layouts that the header leaves possible, likeliest first.
fn layouts(table: &Table) -> Vec<Layout> {
    use Layout::*;
    let named = table.token_columns().map(|columns| Named(columns.start, columns.end));
    let others = match table.size_column() {
        Some(1) if table.names_ids() => vec![Column, AfterIdAndSize],
        column if table.names_ids() || column == Some(0) => vec![Column, AfterId, Bare],
        // On one line, a repeated token could too easily pass for a size.
        _ if table.rows.len() == 1 => vec![Bare, Column, AfterId],
        _ => vec![Bare, Column, AfterId, AfterIdAndSize],
    };
    named.into_iter().chain(others).collect()
}

impl Reader<'_> {
    fn read_all(&mut self, rows: &[Row], reading: Reading) -> Option<Vec<Instance>> {
        rows.first()?;
        rows.iter().map(|row| self.read(row, reading).ok()).collect()
    }

    /// Names the first row that does not fit the reading that comes closest.
    fn explain(&mut self, rows: &[Row], readings: &[Reading]) -> String {
        let misfits = readings.iter().map(|&reading| {
            let misfits = rows.iter().filter_map(|row| Some((row, self.read(row, reading).err()?)));
            (reading, misfits.collect_vec())
        });
        let closest = misfits.min_by_key(|(_, misfits)| {
            (misfits.len(), misfits.iter().map(|(_, misfit)| misfit.distance).sum::<usize>())
        });
        let (chosen, misfits) = closest.expect("there are readings");
        let (row, Misfit { cause, .. }) = &misfits[0];
        let mut message = format!("line {}: {cause}", row.line);
        match readings.iter().find(|&&other| self.read(row, other).is_ok()) {
            Some(other) if other.0 == chosen.0 => {
                message += ". All lines must count from the same base, 0 or 1";
            }
            Some(_) => message += ". Either every line starts with an id or none does",
            None => {}
        }
        if misfits.len() > 1 {
            message += &format!(" ({} of {} lines have faults)", misfits.len(), rows.len());
        }
        message
    }

    fn read(&mut self, row: &Row, (layout, shift): Reading) -> Result<Instance, Misfit> {
        let unfit = |cause: String| Misfit { distance: row.fields.len(), cause };
        let place = self.locate(row, layout).map_err(unfit)?;
        let numbers = row.fields[place.clone()].iter().map(|field| {
            field.number().ok_or_else(|| format!("`{}` is not an integer", excerpt(field.text)))
        });
        let numbers: Vec<i64> =
            numbers.try_collect().map_err(|cause| Misfit { distance: 1, cause })?;
        let (name, count) = (self.family.name(), numbers.len());
        if let Some(size) = self.size.filter(|&size| size != count) {
            return Err(unfit(format!("it has {count} tokens, but the size is {size}")));
        }
        let tokens = self.tokens.entry(count).or_insert_with(|| Tokens::new(self.family, count));
        // A state just past the limit should be named as such, not as an id and a faulty state.
        let distance = if count > MAX_TOKENS { 1 } else { row.fields.len() };
        let Tokens { inventory, rebase } =
            tokens.as_ref().map_err(|cause| Misfit { distance, cause: cause.clone() })?;
        if shift != 0 && shift != *rebase {
            return Err(unfit(format!("{name} cannot count from this base")));
        }
        // The message quotes the file's own numbers.
        if let Some(mismatch) = inventory.shifted(-shift).mismatch(numbers.iter().copied()) {
            let cause = format!("this is no state of {name} with {count} tokens: {mismatch}");
            return Err(Misfit { distance: mismatch.surplus, cause });
        }
        Ok(Instance {
            id: self.table.id_of(row, &place).map(str::to_owned),
            state: numbers.iter().map(|number| (number + shift) as i16).collect(),
        })
    }

    /// Which of the row's fields hold the state.
    fn locate(&self, row: &Row, layout: Layout) -> Result<Range<usize>, String> {
        let end = row.fields.len();
        let (place, size_column) = match (&row.lists[..], layout) {
            ([only], _) => (only.clone(), self.size_column),
            (_, Layout::Named(first, end)) => (first..end, self.size_column),
            (_, Layout::Bare) => (0..end, None),
            (_, Layout::Column) => {
                (row.list_column().ok_or("no column holds a list of tokens")?, self.size_column)
            }
            (_, Layout::AfterId) => (1..end, self.size_column),
            (_, Layout::AfterIdAndSize) => (end.min(2)..end, Some(1)),
        };
        let count = place.len();
        match size_column.filter(|&column| column < place.start).map(|column| row.fields[column]) {
            Some(stated) if stated.number() != Some(count as i64) => Err(format!(
                "its size is given as {}, but it has {count} tokens",
                excerpt(stated.text)
            )),
            _ => Ok(place),
        }
    }
}

impl Tokens {
    /// Tokens keep their numbers if a condition reads them, as a blank's does, or if they have signs.
    fn new(family: &PuzzleFamily, size: usize) -> Result<Self, String> {
        let puzzle = family.at_size(size).map_err(|error| error.to_string())?;
        let rebase = match puzzle.tokens().low {
            _ if puzzle.has_conditions() || puzzle.is_signed() => 0,
            0 => -1,
            1 => 1,
            _ => 0,
        };
        Ok(Self { inventory: puzzle.inventory, rebase })
    }
}
