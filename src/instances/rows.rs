//! Splits an instance file into rows of fields. Nothing here knows the puzzle.

use std::ops::Range;

use itertools::Itertools;

use crate::error::Result;
use crate::fields::{integer, is_id_name, lines, without_comment};

/// One line may hold a whole file's instances, as a list of lists.
const MAX_LINE_MEBIBYTES: usize = 32;

/// Besides white space. Brackets and double quotes also group fields.
const SEPARATORS: &str = ",;|'`()[]{}\"“”\u{feff}\u{200b}";

/// The lines that hold data, and the header above them.
pub(super) struct Table<'a> {
    /// In lower case. It is empty if there is none.
    header: Vec<String>,
    pub rows: Vec<Row<'a>>,
}

pub(super) struct Row<'a> {
    /// From 1.
    pub line: usize,
    text: &'a str,
    pub fields: Vec<Field<'a>>,
    /// The fields of each innermost list of numbers in brackets or quotes.
    pub lists: Vec<Range<usize>>,
}

/// A word of a line. A file has millions, so each keeps only its text.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub text: &'a str,
}

impl Field<'_> {
    pub fn number(&self) -> Option<i64> {
        integer(self.text)
    }
}

impl<'a> Table<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let rows = lines(text, MAX_LINE_MEBIBYTES)?.map(|(line, text)| Row::new(text, line));
        let mut rows = rows.filter(|row| !row.fields.is_empty()).peekable();
        let titles: Vec<Row> = std::iter::from_fn(|| rows.next_if(Row::is_title)).collect();
        // Files that were joined end to end repeat their header.
        let is_repeat = |row: &Row| titles.iter().rev().take(4).any(|title| title.text == row.text);
        let mut rows: Vec<Row> = rows.filter(|row| !is_repeat(row)).collect();
        if let [count, others @ ..] = &rows[..]
            && let [count] = count.fields[..]
            && !others.is_empty()
            && count.number() == Some(others.len() as i64)
            && others.iter().all(|row| row.fields.len() > 1)
        {
            rows.remove(0);
        }
        let mut header = Vec::new();
        if let Some(title) = titles.last() {
            header.extend(title.has_unnamed_column().then(|| "id".to_owned()));
            header.extend(title.fields.iter().map(|field| field.text.to_lowercase()));
        }
        Ok(Self { header, rows })
    }

    /// The column that the header says holds the size. A title such as `Size 20` says nothing.
    pub fn size_column(&self) -> Option<usize> {
        let is_title = self.header.iter().any(|name| integer(name).is_some()) && !self.names_ids();
        self.header.iter().position(|name| matches!(&**name, "n" | "size")).filter(|_| !is_title)
    }

    /// The columns that the header numbers in a row, as in `p1,p2,p3`.
    pub fn token_columns(&self) -> Option<Range<usize>> {
        let numbered = |name: &str| {
            let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            Some((stem.to_owned(), u64::from(name[stem.len()..].parse::<u32>().ok()?)))
        };
        let names: Vec<_> = self.header.iter().map(|name| numbered(name)).enumerate().collect();
        let runs = names.chunk_by(|(_, a), (_, b)| {
            a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| a.0 == b.0 && a.1 + 1 == b.1)
        });
        let run = runs.filter(|run| run.len() > 1).exactly_one().ok()?;
        let fits = self.rows.iter().all(|row| row.fields.len() == names.len());
        fits.then(|| run[0].0..run[0].0 + run.len())
    }

    /// The id of a row whose state lies in the fields `place`: what the header calls one, else the
    /// first field before the state.
    pub fn id_of(&self, row: &Row<'a>, place: &Range<usize>) -> Option<&'a str> {
        let named = self.header.iter().position(|name| is_id_name(name)).and_then(|column| {
            let from_end = row.fields.len().checked_sub(self.header.len() - column);
            let after = from_end.filter(|&at| at >= place.end);
            Some(row.fields[if column < place.start { column } else { after? }].text)
        });
        let mut before = row.fields[..place.start].iter().map(|field| field.text);
        named.or_else(|| before.find(|&text| text != "id"))
    }

    /// Whether the header calls the first column an id.
    pub fn names_ids(&self) -> bool {
        self.header.first().is_some_and(|name| is_id_name(name))
    }
}

impl<'a> Row<'a> {
    fn new(text: &'a str, line: usize) -> Self {
        let text = ["#", "//", "%"].iter().fold(text, |text, mark| without_comment(text, mark));
        let mut row = Self { line, text, fields: Vec::new(), lists: Vec::new() };
        // Where each open group starts, and whether a quote opened it.
        let mut open: Vec<(usize, bool)> = Vec::new();
        let mut start = 0;
        for (at, letter) in text.char_indices().chain([(text.len(), ' ')]) {
            if !letter.is_whitespace() && !SEPARATORS.contains(letter) {
                continue;
            }
            let word = text[start..at].trim_end_matches(':');
            if !word.is_empty() {
                row.fields.push(Field { text: word });
            }
            start = at + letter.len_utf8();
            let in_quotes = open.last().is_some_and(|&(_, is_quote)| is_quote);
            match letter {
                '(' | '[' | '{' => open.push((row.fields.len(), false)),
                '"' if !in_quotes => open.push((row.fields.len(), true)),
                ')' | ']' | '}' if in_quotes => {}
                ')' | ']' | '}' | '"' => row.close_group(open.pop().map(|(first, _)| first)),
                _ => {}
            }
        }
        row.fields.shrink_to_fit();
        row
    }

    fn close_group(&mut self, first: Option<usize>) {
        let group = first.unwrap_or(self.fields.len())..self.fields.len();
        let is_innermost = self.lists.last().is_none_or(|last| last.end <= group.start);
        if is_innermost && is_list(&self.fields[group.clone()]) {
            self.lists.push(group);
        }
    }

    /// A mistyped instance is still mostly numbers, so it is never skipped as a title.
    fn is_title(&self) -> bool {
        let names_columns = is_id_name(&self.fields[0].text.to_lowercase());
        let is_text = !is_mostly_numbers(&self.fields) && self.list_column().is_none();
        self.lists.is_empty() && (names_columns || self.numbers_columns() || is_text)
    }

    /// A data frame's header has no name over its index.
    fn has_unnamed_column(&self) -> bool {
        self.text.starts_with([',', ';'])
    }

    /// Whether this is `,0,1,2`, the header of a data frame whose columns have no names.
    fn numbers_columns(&self) -> bool {
        self.has_unnamed_column()
            && self.fields.iter().zip(0..).all(|(field, at)| field.number() == Some(at))
    }

    /// The fields of the one column that holds several numbers, as in `7;3 1 2;done`.
    pub fn list_column(&self) -> Option<Range<usize>> {
        ['\t', ';', ',', '|'].into_iter().find_map(|delimiter| {
            let (mut first, mut lists) = (0, Vec::new());
            let together = |a: &Field, b: &Field| {
                !self.text[self.start_of(a)..self.start_of(b)].contains(delimiter)
            };
            for column in self.fields.chunk_by(together) {
                lists.extend(is_list(column).then_some(first..first + column.len()));
                first += column.len();
            }
            lists.pop().filter(|only| lists.is_empty() && only.len() < self.fields.len())
        })
    }

    /// A field's first byte in the line.
    fn start_of(&self, field: &Field) -> usize {
        field.text.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// Each of the lists as a row of its own, if there are several.
    pub fn split_lists(&self) -> Vec<Self> {
        let row = |list: &Range<usize>| Self {
            fields: self.fields[list.clone()].to_vec(),
            lists: Vec::from_iter(std::iter::once(0..list.len())),
            ..*self
        };
        if self.lists.len() > 1 { self.lists.iter().map(row).collect() } else { Vec::new() }
    }
}

fn is_mostly_numbers(fields: &[Field]) -> bool {
    2 * fields.iter().filter(|field| field.number().is_some()).count() > fields.len()
}

fn is_list(fields: &[Field]) -> bool {
    fields.len() > 1 && is_mostly_numbers(fields)
}
