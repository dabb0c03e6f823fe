//! The report on a run of synthesis.

mod holes;

use itertools::Itertools;
use serde_json::Value as Json;

use super::{FoundSketch, Rung, Score, Stop, Synthesis};
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::report::{
    Axis, Cell, Look, Plot, Point, Report, Series, Shape, Table, counted, grouped, shortened,
};

/// How many of the heuristics found are plotted. More would not stay apart.
const PLOTTED: usize = 8;

/// A heuristic that was found, or a known one.
struct Entry<'a> {
    name: String,
    program: &'a Program,
    test: Option<Score>,
}

impl Synthesis {
    /// The heuristics, the sketches, what their holes learnt, and the settings. `family` is the
    /// run's puzzle.
    pub fn report(&self, family: &PuzzleFamily) -> Report {
        let mut report = Report::new(format!("Heuristics synthesized for {}", family.title()));
        let (seed, candidates) = (self.settings.seed, counted(self.candidates, "candidate"));
        report.paragraph(&format!("The best of {candidates}, with seed {seed}:"));
        report.code(&self.best().to_string());
        let guarantees = self.heuristics[0].guarantees.iter().map(ToString::to_string);
        guarantees.for_each(|guarantee| report.paragraph(&guarantee));
        if self.stopped != Stop::Finished {
            report.paragraph("The search was cut short, so these are its best so far.");
        }
        self.add_heuristics(&mut report);
        holes::add(self, family, &mut report);
        self.add_sketches(&mut report);
        self.add_settings(&mut report);
        report
    }

    fn add_heuristics(&self, report: &mut Report) {
        let found = (1..).zip(&self.heuristics).map(|(rank, one): (usize, _)| Entry {
            name: format!("found {rank}"),
            program: &one.program,
            test: one.test,
        });
        let known = self.known.iter().map(|one| Entry {
            name: one.name.clone(),
            program: &one.program,
            test: one.test,
        });
        let Rung { size, instances, limit } = self.test;
        let caption = format!(
            "Means over {} of size {size} that played no part in the ranking, with at most {} \
             expansions each. Length is over the solved ones.",
            counted(instances as u64, "instance"),
            grouped(limit)
        );
        let header = ["heuristic", "solved", "expanded", "length", "program"];
        let mut table = Table::new("heuristics", &caption, header);
        for Entry { name, program, test } in found.clone().chain(known.clone()) {
            table.row([
                Cell::text(name),
                test.map_or(Cell::Missing, |score| Cell::number(score.solved)),
                Cell::measured(test.map(|score| score.expanded)),
                Cell::measured(test.and_then(|score| score.cost)),
                Cell::code(program),
            ]);
        }
        report.heading("Heuristics");
        report.table(table);

        let series = |(index, Entry { name, test, .. }): (usize, Entry)| {
            let Score { solved, expanded, cost, .. } = test?;
            let doubt = if solved < instances { format!(" ({solved} solved)") } else { "".into() };
            let (name, points) = (shortened(&name, 36) + &doubt, vec![Point::at(cost?, expanded)]);
            Some(Series { name, look: Look::nth(index), shape: Shape::Markers, points })
        };
        let plot = Plot {
            title: format!("Expansions against length at size {size}"),
            x: Axis::linear("solution length"),
            y: Axis::logarithmic("expansions"),
            series: found.take(PLOTTED).chain(known).enumerate().filter_map(series).collect(),
        };
        if !plot.series.is_empty() {
            report.figures("Down and left is better.", [plot.draw("heuristics")]);
        }
    }

    fn add_sketches(&self, report: &mut Report) {
        let caption = if self.sketches.iter().any(|sketch| sketch.loss.is_some()) {
            format!(
                "Best first. The loss is the mean squared error against true distances, on states \
                 that were held out. A smaller sketch ranks higher if its loss is within {:.0}% \
                 of the least.",
                100.0 * self.settings.tolerance
            )
        } else {
            "No sketch was trained, so none has a loss.".to_owned()
        };
        let mut table = Table::new("sketches", &caption, ["rank", "loss", "size", "sketch"]);
        for (rank, FoundSketch { program, size, loss, .. }) in (1..).zip(&self.sketches) {
            let figures = [Cell::number(rank), Cell::measured(*loss), Cell::number(size)];
            table.row(figures.into_iter().chain([Cell::code(program)]));
        }
        if !self.sketches.is_empty() {
            report.heading("Sketches");
            report.table(table);
        }
    }

    /// Lists the settings as they are stored, so that none can be forgotten.
    fn add_settings(&self, report: &mut Report) {
        let Ok(Json::Object(settings)) = serde_json::to_value(&self.settings) else { return };
        let texts = settings.iter().map(|(name, value)| (name, in_words(value)));
        let (long, short): (Vec<_>, Vec<_>) = texts.partition(|(_, text)| text.contains('\n'));
        let caption = "As result.json holds them.";
        let mut table = Table::new("settings", caption, ["setting", "value"]);
        for (name, text) in short {
            table.row([Cell::code(name), Cell::text(text)]);
        }
        report.heading("Settings");
        report.table(table);
        for (name, text) in long {
            report.folded_code(name, &text);
        }
    }
}

fn in_words(value: &Json) -> String {
    match value {
        Json::Null => "none".to_owned(),
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(in_words).join("; "),
        Json::Object(fields) => {
            fields.iter().map(|(name, value)| format!("{name} {}", in_words(value))).join(", ")
        }
        Json::Bool(_) | Json::Number(_) => value.to_string(),
    }
}
