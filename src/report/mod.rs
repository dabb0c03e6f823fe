//! Reports: one self-contained page, with each of its figures as SVG and each of its tables as LaTeX
//! and CSV beside it. Whatever text a report is given stays text in all four formats.

mod axis;
mod figure;
mod heat_map;
mod plot;
mod table;
mod text;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) use axis::Axis;
pub(crate) use figure::Figure;
pub(crate) use heat_map::HeatMap;
pub(crate) use plot::{Look, Plot, Point, Series, Shape};
pub use table::{Cell, Table};
pub(crate) use text::{counted, grouped, rounded, shortened};
pub use text::{csv, spreadsheet_text};

use crate::error::Result;
use crate::files;

/// A page that is built from top to bottom, and the files that go beside it.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    blocks: Vec<Markup>,
    /// Each file's name and contents.
    files: Vec<(String, String)>,
}

impl Report {
    /// An empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new(), files: Vec::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) {
        self.blocks.push(html! { h2 { (text) } });
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: &str) {
        self.blocks.push(html! { p { (text) } });
    }

    /// Adds a bulleted list.
    pub fn list(&mut self, items: &[String]) {
        self.blocks.push(html! { ul { @for item in items { li { (item) } } } });
    }

    /// Adds source text, in a fixed-width font.
    pub fn code(&mut self, text: &str) {
        self.blocks.push(html! { pre { (text) } });
    }

    /// Adds source text that is hidden until `summary` is clicked.
    pub(crate) fn folded_code(&mut self, summary: &str, text: &str) {
        self.blocks.push(html! { details { summary { (summary) } pre { (text) } } });
    }

    /// Adds a table, which is also saved as LaTeX and CSV.
    pub fn table(&mut self, table: Table) {
        let latex = self.attach(&table.name, "tex", table.latex());
        let csv = self.attach(&table.name, "csv", table.csv());
        self.blocks.push(html! {
            figure {
                div.scrolls { (table.html()) }
                figcaption { (table.caption) " " (latex) " " (csv) }
            }
        });
    }

    /// Adds figures side by side, each of which is also saved as SVG.
    pub(crate) fn figures(&mut self, caption: &str, figures: impl IntoIterator<Item = Figure>) {
        let (mut panels, mut links) = (Vec::new(), Vec::new());
        for Figure { name, svg } in figures {
            links.push(self.attach(&name, "svg", format!("{}\n", svg.0)));
            panels.push(svg);
        }
        self.blocks.push(html! {
            figure {
                div.panels { @for panel in panels { (panel) } }
                figcaption { (caption) @for link in links { " " (link) } }
            }
        });
    }

    /// Adds a paragraph that links to a file of data.
    pub(crate) fn data(&mut self, description: &str, name: &str, csv: String) {
        let link = self.attach(name, "csv", csv);
        self.blocks.push(html! { p { (description) " " (link) } });
    }

    /// Keeps a file to be saved, under a name that is plain and new, and returns a link to it.
    fn attach(&mut self, name: &str, extension: &str, contents: String) -> Markup {
        let stem = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let numbered = (2..).map(|number| format!("{stem}-{number}.{extension}"));
        let name = std::iter::once(format!("{stem}.{extension}"))
            .chain(numbered)
            .find(|name| self.files.iter().all(|(taken, _)| taken != name))
            .expect("a report has finitely many files");
        let link = html! { a.file href=(name) { (name) } };
        self.files.push((name, contents));
        link
    }

    /// The page. It has no scripts, and loads nothing.
    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    h1 { (self.title) }
                    @for block in &self.blocks { "\n" (block) }
                    footer { "Written by neurosketch " (env!("CARGO_PKG_VERSION")) "." }
                }
            }
        };
        text::printable(&page.0) + "\n"
    }

    /// Writes `report.html` and the files that it links to into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        for (name, contents) in &self.files {
            files::write(&folder.join(name), contents)?;
        }
        files::write(&folder.join("report.html"), self.html())
    }
}
