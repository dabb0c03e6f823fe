//! Tables for the terminal.

use comfy_table::{CellAlignment, presets};
use itertools::Itertools;
use neurosketch::report::Table;

/// Columns of figures, aligned right, and then one of text that may be of any length.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = [header.map(String::from)].into_iter().chain(rows).collect_vec();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = (0..N - 1).filter_map(width).collect_vec();
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}  "));
        (cells.collect::<String>() + &row[N - 1]).trim_end().to_owned()
    };
    rows.iter().map(line).join("\n")
}

/// A report's table, with its figures aligned right and its text left.
pub fn report_table(table: &Table) -> String {
    let mut text = comfy_table::Table::new();
    text.load_style(presets::NOTHING).set_header(table.header()).add_rows(table.rows());
    for (at, column) in text.column_iter_mut().enumerate() {
        if table.is_numeric(at) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    text.trim_fmt()
}
