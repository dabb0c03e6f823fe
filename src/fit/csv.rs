//! Labelled vectors from CSV, as people really save it. A row is the elements, then the label.

use std::borrow::Cow;
use std::path::Path;

use itertools::Itertools;

use crate::error::{Result, about, refuse};
use crate::fields::{excerpt, is_id_name, lines, real, without_comment};
use crate::files;
use crate::graph::Value;

use crate::learn::Dataset;
use crate::puzzle::check_size;

/// Past this, a float cannot hold every integer.
const MAX_EXACT: f64 = (1_u64 << 53) as f64;
/// Padding that fewer than one row in this many have is taken for missing cells.
const RARE: usize = 20;

struct Row<'a> {
    /// From 1.
    line: usize,
    cells: Vec<Cow<'a, str>>,
}

impl Dataset {
    /// Reads a CSV file in which each row is a vector's elements, then its label.
    pub fn read_csv(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse_csv(&files::read_text(path)?).map_err(about(files::name_of(path)))
    }

    /// [`read_csv`](Self::read_csv), on a file's text. The elements are integers if all are whole.
    ///
    /// ```
    /// let data = neurosketch::Dataset::parse_csv("a;b;label\n1;2,5;3,5\n4;4")?;
    /// assert!(data.rows().eq([(&[1.0, 2.5][..], 3.5), (&[4.0][..], 4.0)]));
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn parse_csv(text: &str) -> Result<Self> {
        let (mut rows, delimiter) = split(text)?;
        remove_header(&mut rows)?;
        if rows.is_empty() {
            refuse!(
                "there are no rows of numbers; write each as its elements and label: `3,1,2,4`"
            );
        }
        remove_padding(&mut rows)?;
        rows.iter_mut().for_each(Row::open_list);
        check_decimal_marks(&rows, delimiter)?;
        let rows: Vec<(Vec<f64>, f64)> = rows.iter().map(Row::numbers).try_collect()?;
        let is_whole = rows.iter().flat_map(|(vector, _)| vector).all(|x| x.fract() == 0.0);
        let is_small = rows.iter().flat_map(|(vector, _)| vector).all(|x| x.abs() < MAX_EXACT);
        let value =
            |x: f64| if is_whole && is_small { Value::Int(x as i64) } else { Value::Real(x) };
        Self::new(
            rows.into_iter()
                .map(|(vector, label)| (vector.into_iter().map(value).collect(), label)),
        )
    }
}

/// The rows that hold anything, and the delimiter that most lines have.
fn split<'a>(text: &'a str) -> Result<(Vec<Row<'a>>, char)> {
    let lines = lines(text, 1)?
        .map(|(number, line)| (number, without_comment(line.trim_start_matches('\u{feff}'), "# ")));
    let lines = lines.filter(|(_, line)| !line.trim().is_empty()).collect_vec();
    let is_common = |&mark: &char| {
        2 * lines
            .iter()
            .filter(|(_, line)| line.trim_end_matches([' ', '\t']).contains(mark))
            .count()
            >= lines.len()
    };
    let delimiter = [';', '\t', '|', ','].into_iter().find(is_common).unwrap_or(' ');
    let mut builder = ::csv::ReaderBuilder::new();
    builder.delimiter(delimiter as u8).has_headers(false).buffer_capacity(256);
    let row = |(line, text): (usize, &'a str)| {
        let cells: Vec<Cow<str>> = if delimiter == ' ' {
            text.split_whitespace().map(|cell| bare(cell).into()).collect()
        } else if text.contains('"') {
            let record = builder.from_reader(text.as_bytes()).records().next()?.ok()?;
            record.iter().map(|cell| bare(cell).to_owned().into()).collect()
        } else {
            text.split(delimiter).map(|cell| bare(cell).into()).collect()
        };
        cells.iter().any(|cell| !cell.is_empty()).then_some(Row { line, cells })
    };
    Ok((lines.into_iter().filter_map(row).collect(), delimiter))
}

/// A cell without the spaces, quotes and brackets around it.
fn bare(cell: &str) -> &str {
    let is_wrapping = |letter: char| letter.is_whitespace() || "\"'[]\u{200b}".contains(letter);
    cell.trim_matches(is_wrapping)
}

fn number(cell: &str) -> Option<f64> {
    cell.parse()
        .ok()
        .or_else(|| real(&cell.replacen(',', ".", 1)))
        .filter(|number| number.is_finite())
}

/// Removes titles, the header with its repeats, and a column of ids that it names.
fn remove_header(rows: &mut Vec<Row>) -> Result<()> {
    let is_table = rows.iter().map(|row| row.cells.len()).all_equal();
    let count = rows.iter().enumerate().take_while(|(at, row)| row.is_title(is_table && *at == 0));
    let titles = rows.drain(..count.count()).collect_vec();
    let Some(header) = titles.last() else { return Ok(()) };
    rows.retain(|row| row.cells != header.cells);
    let names = header.cells.iter().map(|name| name.to_lowercase()).collect_vec();
    let named = names.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
    if let Some(name) = names[..named].iter().find(|name| matches!(&***name, "label" | "target")) {
        refuse!("line {}: the label must come last, but `{name}` does not", header.line);
    }
    let lacks_label = |row: &Row| row.cells.get(named).is_some_and(|cell| cell.is_empty());
    if !rows.is_empty() && rows.iter().all(lacks_label) {
        refuse!(
            "line {}: the last column, `{}`, holds no labels",
            header.line,
            header.cells[named]
        );
    }
    let has_ids = names[0].is_empty() || names[0] == "unnamed: 0" || is_id_name(&names[0]);
    if has_ids && names.len() > 2 {
        rows.iter_mut().for_each(|row| drop(row.cells.remove(0)));
    }
    Ok(())
}

/// A spreadsheet pads short rows to one width: after the label, or before it if the labels have a
/// column of their own. Empty cells that are not such padding are missing values.
fn remove_padding(rows: &mut [Row]) -> Result<()> {
    let empty = |cells: &[Cow<str>]| cells.iter().rev().take_while(|cell| cell.is_empty()).count();
    let margin = rows.iter().map(|row| empty(&row.cells)).min().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.cells.truncate(row.cells.len() - margin));
    let is_table = rows.iter().map(|row| row.cells.len()).all_equal();
    let count = rows.len();
    let is_common = |short: usize| short > 1 && short * RARE >= count;

    let padded = rows.iter().filter(|row| empty(&row.cells) > 0).collect_vec();
    let is_padding =
        is_common(padded.len()) || (is_table && padded.iter().any(|row| empty(&row.cells) > 1));
    if let Some(row) = padded.first().filter(|_| !is_padding) {
        refuse!(
            "line {}: the label is missing. If the row is only shorter, end it with its label",
            row.line
        );
    }
    let gap = |row: &Row| empty(&row.cells[..row.cells.len().saturating_sub(1)]);
    let has_gaps = is_table && is_common(rows.iter().filter(|row| gap(row) > 0).count());
    for row in rows {
        let end = row.cells.len();
        if !has_gaps {
            row.cells.truncate(end - empty(&row.cells));
        } else if empty(&row.cells) == 0 {
            row.cells.drain(end - 1 - gap(row)..end - 1);
        } else {
            refuse!("line {}: the label is missing", row.line);
        }
    }
    Ok(())
}

/// A comma or a point marks decimals, unless the file suggests that it may group thousands.
fn check_decimal_marks(rows: &[Row], delimiter: char) -> Result<()> {
    let cells = || rows.iter().flat_map(|row| row.cells.iter().map(move |cell| (row.line, cell)));
    let with =
        |mark: char| cells().filter(move |(_, cell)| cell.contains(mark) && number(cell).is_some());
    if let Some(((line, cell), (other_line, other))) = with(',').next().zip(with('.').next()) {
        refuse!(
            "line {line} has `{cell}` and line {other_line} has `{other}`. \
             Use one decimal mark, and none for thousands"
        );
    }
    // Spreadsheets that write semicolons group thousands with points.
    let (mark, usual) = if delimiter == ';' { ('.', ',') } else { (',', '.') };
    let could_group = |cell: &str| {
        let (whole, rest) = cell.trim_start_matches('-').split_once(mark).unwrap_or_default();
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    };
    if let Some((line, cell)) = with(mark).next()
        && with(mark).all(|(_, cell)| could_group(cell))
    {
        refuse!(
            "line {line}: the `{mark}` in `{cell}` could mark decimals or thousands. \
             Write `{usual}` for decimals, and no mark for thousands"
        );
    }
    Ok(())
}

impl Row<'_> {
    /// A mistyped row is still mostly numbers, so it is never skipped as a title. A data frame
    /// numbers its columns from 0, but that is trusted only above a full table.
    fn is_title(&self, heads_table: bool) -> bool {
        let cells = self.cells.iter().filter(|cell| !cell.is_empty()).collect_vec();
        let counting =
            (0..).zip(&cells).take_while(|(at, cell)| ***cell == i32::to_string(at)).count();
        let numbers = cells.iter().filter(|cell| number(cell).is_some()).count();
        let ends_in_name = counting >= 3 && counting + 1 == cells.len() && numbers == counting;
        let is_numbered =
            counting == cells.len() && (self.cells[0].is_empty() || heads_table && counting >= 5);
        let is_list = cells.len() == 2 && list(cells[0]).all(|word| number(word).is_some());
        (2 * numbers < cells.len() && !is_list) || ends_in_name || is_numbered
    }

    /// The vector may be in one cell, as in `"[3, 1, 2]",4`. One number with a decimal comma is not.
    fn open_list(&mut self) {
        if let [vector, label] = &self.cells[..]
            && number(vector).is_none()
        {
            self.cells =
                list(vector).chain([&**label]).map(|word| word.to_owned().into()).collect();
        }
    }

    fn numbers(&self) -> Result<(Vec<f64>, f64)> {
        let (line, last) = (self.line, self.cells.len());
        let read = |(column, cell): (usize, &Cow<str>)| {
            let shown = || excerpt(cell);
            match number(cell) {
                Some(number) if number.abs() >= MAX_EXACT && cell.parse::<i128>().is_ok() => {
                    refuse!("line {line}: `{}` is past 2^53, the limit for an integer", shown())
                }
                Some(number) => Ok(number),
                None if cell.is_empty() => refuse!("line {line}: cell {column} is missing"),
                None if column == last => {
                    refuse!("line {line}: the label `{}` is not a number", shown())
                }
                None => refuse!("line {line}: `{}` in cell {column} is not a number", shown()),
            }
        };
        let mut vector: Vec<f64> = (1..).zip(&self.cells).map(read).try_collect()?;
        let Some(label) = vector.pop().filter(|_| !vector.is_empty()) else {
            refuse!("line {line}: a row needs at least one element, and then its label");
        };
        check_size(vector.len()).map_err(about(format_args!("line {line}")))?;
        Ok((vector, label))
    }
}

/// The words of a list: between commas if it has any, so that a missing one shows, else between spaces.
fn list(cell: &str) -> impl Iterator<Item = &str> {
    let has_commas = cell.contains(',');
    let words = cell.split(if has_commas { ',' } else { ' ' }).map(str::trim);
    words.filter(move |word| has_commas || !word.is_empty())
}
