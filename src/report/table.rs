//! Tables, as HTML, LaTeX and CSV.

use std::fmt;

use itertools::Itertools;
use maud::{Markup, html};

use super::text::{csv, decimals_for, latex, spreadsheet_text, with_decimals};

/// A table with a caption.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) name: String,
    pub(super) caption: String,
    header: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

/// What a table holds in one place.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// Words.
    Text(String),
    /// A program or a name, in a fixed-width font.
    Code(String),
    /// A figure that is already written out.
    Number(String),
    /// A mean, and half the width of its confidence interval if it has one.
    Mean(f64, Option<f64>),
    /// A percentage, and the ends of its confidence interval.
    Percent(f64, [f64; 2]),
    /// No figure.
    Missing,
}

impl Cell {
    /// [`Cell::Text`].
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    /// [`Cell::Code`].
    pub fn code(text: impl ToString) -> Self {
        Self::Code(text.to_string())
    }

    /// [`Cell::Number`].
    pub fn number(number: impl ToString) -> Self {
        Self::Number(number.to_string())
    }

    /// A measurement, if there is one, to three significant digits.
    pub fn measured(value: Option<f64>) -> Self {
        value.map_or(Self::Missing, |value| Self::Mean(value, None))
    }

    fn is_numeric(&self) -> bool {
        !matches!(self, Self::Text(_) | Self::Code(_))
    }

    /// What it says, and how doubtful that is.
    fn parts(&self) -> (String, Option<String>) {
        match *self {
            Self::Text(ref text) | Self::Code(ref text) | Self::Number(ref text) => {
                (text.clone(), None)
            }
            Self::Mean(mean, margin) => {
                let decimals = decimals_for(mean, 3).max(decimals_for(margin.unwrap_or(0.0), 1));
                let margin = margin.map(|margin| format!("± {}", with_decimals(margin, decimals)));
                (with_decimals(mean, decimals), margin)
            }
            Self::Percent(percent, [low, high]) => {
                (format!("{percent:.1}"), Some(format!("({low:.1}–{high:.1})")))
            }
            Self::Missing => ("–".to_owned(), None),
        }
    }

    /// For CSV: the value in full, and the ends of its interval.
    fn fields(&self) -> (String, Option<[f64; 2]>) {
        match *self {
            Self::Number(ref text) if text.parse::<f64>().is_ok() => (text.clone(), None),
            Self::Text(ref text) | Self::Code(ref text) | Self::Number(ref text) => {
                (spreadsheet_text(text), None)
            }
            Self::Mean(mean, margin) => {
                (mean.to_string(), margin.map(|margin| [mean - margin, mean + margin]))
            }
            Self::Percent(percent, ends) => (percent.to_string(), Some(ends)),
            Self::Missing => (String::new(), None),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (value, doubt) = self.parts();
        formatter.write_str(&[value].into_iter().chain(doubt).join(" "))
    }
}

impl Table {
    /// A table without rows. Its files are called `name`.
    pub fn new(name: &str, caption: &str, header: impl IntoIterator<Item: ToString>) -> Self {
        let header = header.into_iter().map(|title| title.to_string()).collect();
        Self { name: name.to_owned(), caption: caption.to_owned(), header, rows: Vec::new() }
    }

    /// Adds a row, which is cut or padded to the header's length.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let padded = cells.into_iter().chain(std::iter::repeat(Cell::Missing));
        self.rows.push(padded.take(self.header.len()).collect());
    }

    /// The columns' titles.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The rows.
    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    /// Whether a column holds only figures, and so is aligned right.
    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().all(|row| row[column].is_numeric())
    }

    pub(super) fn html(&self) -> Markup {
        let class = |column: usize| self.is_numeric(column).then_some("number");
        let classes = (0..self.header.len()).map(class).collect_vec();
        html! {
            table {
                thead { tr {
                    @for (title, class) in self.header.iter().zip(&classes) {
                        th class=[class] { (title) }
                    }
                } }
                tbody { @for row in &self.rows { tr {
                    @for (cell, class) in row.iter().zip(&classes) {
                        @let (value, doubt) = cell.parts();
                        td class=[class] {
                            @if let Cell::Code(_) = cell { code { (value) } } @else { (value) }
                            @if let Some(doubt) = doubt { " " span.doubt { (doubt) } }
                        }
                    }
                } } }
            }
        }
    }

    /// A `table` to `\input`. It needs no package, but has booktabs' rules and shrinks to fit by
    /// graphicx, if those are loaded.
    pub(super) fn latex(&self) -> String {
        let cell = |cell: &Cell| match cell {
            Cell::Code(code) => format!(r"\texttt{{{}}}", latex(code)),
            _ => latex(&cell.to_string()),
        };
        let columns = (0..self.header.len()).map(|at| if self.is_numeric(at) { 'r' } else { 'l' });
        let rules = ["top", "mid", "bottom"]
            .map(|rule| format!(r"\providecommand{{\{rule}rule}}{{\hline}}"));
        let mut lines = vec![
            r"\begin{table*}".to_owned(),
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}".to_owned(),
            rules.concat(),
            format!(r"\caption{{{}}}", latex(&self.caption)),
            format!(r"\sbox0{{\begin{{tabular}}{{{}}}", columns.collect::<String>()),
            r"\toprule".to_owned(),
            self.header.iter().map(|title| latex(title)).join(" & ") + r" \\",
            r"\midrule".to_owned(),
        ];
        lines.extend(self.rows.iter().map(|row| row.iter().map(cell).join(" & ") + r" \\"));
        lines.extend(
            [
                r"\bottomrule",
                r"\end{tabular}}",
                r"\providecommand{\resizebox}[3]{#3}",
                r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
                r"\end{table*}",
            ]
            .map(String::from),
        );
        lines.join("\n") + "\n"
    }

    /// A column with confidence intervals is followed by two that hold their ends.
    pub(super) fn csv(&self) -> String {
        let has_interval = |at: usize| self.rows.iter().any(|row| row[at].fields().1.is_some());
        let has_interval = (0..self.header.len()).map(has_interval).collect_vec();
        let spread = |(value, ends): (String, [String; 2]), &has_interval: &bool| {
            [value].into_iter().chain(ends.into_iter().filter(move |_| has_interval))
        };
        let titles = |title: &String| {
            let ends = ["low", "high"].map(|end| spreadsheet_text(&format!("{title} {end}")));
            (spreadsheet_text(title), ends)
        };
        let fields = |cell: &Cell| {
            let (value, ends) = cell.fields();
            (value, ends.map(|ends| ends.map(|end| end.to_string())).unwrap_or_default())
        };
        let header = self.header.iter().map(titles).collect_vec();
        let rows = self.rows.iter().map(|row| row.iter().map(fields).collect_vec());
        csv([header].into_iter().chain(rows).map(|row| {
            row.into_iter().zip(&has_interval).flat_map(|(cell, has)| spread(cell, has)).collect()
        }))
    }
}
