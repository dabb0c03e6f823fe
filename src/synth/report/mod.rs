//! The report on a run of synthesis, or of training.

mod holes;

use itertools::Itertools;
use serde_json::Value as Json;

use super::{FoundSketch, Rung, Score, Settings, Stop, Synthesis};
use crate::baselines::Training;
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::report::{
    Axis, Cell, Look, Plot, Point, Report, Series, Shape, Table, counted, rounded, shortened,
};

/// How many of the heuristics found are plotted. More would not stay apart.
const PLOTTED: usize = 8;
const SCORE_TITLES: [&str; 3] = ["solved", "expanded", "length"];

/// A heuristic that was found, or a known one.
struct Entry<'a> {
    name: String,
    program: &'a Program,
    test: Option<Score>,
}

impl Synthesis {
    /// The heuristics, the sketches, what their holes learnt, and the settings. `family` is the
    /// run's puzzle.
    #[doc(hidden)]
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
        self.add_front(&mut report);
        holes::add(self, family, &mut report);
        add_sketches(&self.sketches, self.settings.tolerance, &mut report);
        add_settings(&self.settings, &mut report);
        report
    }

    fn add_front(&self, report: &mut Report) {
        let caption = "The heuristics that trade expansions, length and size best, by rising length. \
                       The figures are for the same test instances.";
        let header = [&SCORE_TITLES[..], &["size", "program"]].concat();
        let mut table = Table::new("front", caption, header);
        for point in &self.front {
            let rest = [Cell::number(point.size), Cell::code(&point.program)];
            table.row(score_cells(point.test).into_iter().chain(rest));
        }
        if !self.front.is_empty() {
            report.heading("Trade-offs");
            report.table(table);
        }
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
        let Rung { size, instances, .. } = self.test;
        let header = [&["heuristic"][..], &SCORE_TITLES, &["program"]].concat();
        let mut table = Table::new("heuristics", &test_caption(self.test), header);
        for Entry { name, program, test } in found.clone().chain(known.clone()) {
            let cells = [Cell::text(name)].into_iter().chain(score_cells(test));
            table.row(cells.chain([Cell::code(program)]));
        }
        report.heading("Heuristics");
        report.table(table);

        let place = |Score { solved, expanded, cost, .. }| {
            Some(Point { is_hollow: solved < instances, ..Point::at(cost?, expanded) })
        };
        let series = |(index, Entry { name, test, .. }): (usize, Entry)| {
            let (name, points) = (shortened(&name, 36), vec![place(test?)?]);
            Some(Series { name, look: Look::nth(index), shape: Shape::Markers, points })
        };
        let mut plot = Plot {
            title: format!("Expansions against length at size {size}"),
            x: Axis::linear("solution length"),
            y: Axis::logarithmic("expansions"),
            series: found.take(PLOTTED).chain(known).enumerate().filter_map(series).collect(),
        };
        let front = self.front.iter().filter_map(|point| place(point.test?)).collect_vec();
        if !front.is_empty() {
            let (name, look) = ("trade-offs".to_owned(), Look::nth(PLOTTED + self.known.len()));
            plot.series.push(Series { name, look, shape: Shape::Markers, points: front });
        }
        if !plot.series.is_empty() {
            report.figures(
                "Down and left is better. A hollow marker left some instances unsolved.",
                [plot.draw("heuristics")],
            );
        }
    }
}

impl Training {
    /// The model, its trial, the sketches that it was chosen from, and the settings.
    #[doc(hidden)]
    pub fn report(&self) -> Report {
        let mut report = Report::new(format!("A heuristic trained for {}", self.puzzle));
        let (seed, loss) = (self.settings.seed, rounded(self.loss));
        report.paragraph(&format!("Trained with seed {seed}, to a mean squared error of {loss}:"));
        report.code(&self.model.to_string());
        if self.stopped != Stop::Finished {
            report.paragraph("The run was cut short.");
        }
        let mut table = Table::new("heuristics", &test_caption(self.test), SCORE_TITLES);
        table.row(score_cells(self.score));
        report.table(table);
        add_sketches(&self.sketches, 0.0, &mut report);
        add_settings(&self.settings, &mut report);
        report
    }
}

fn test_caption(Rung { size, instances, limit }: Rung) -> String {
    format!(
        "Means over {} of size {size} that played no part in the ranking, with at most {} \
         each. Length is over the solved ones.",
        counted(instances as u64, "instance"),
        counted(limit, "expansion")
    )
}

fn score_cells(test: Option<Score>) -> [Cell; 3] {
    [
        test.map_or(Cell::Missing, |score| Cell::number(score.solved)),
        Cell::measured(test.map(|score| score.expanded)),
        Cell::measured(test.and_then(|score| score.cost)),
    ]
}

fn add_sketches(sketches: &[FoundSketch], tolerance: f64, report: &mut Report) {
    let caption = if sketches.iter().any(|sketch| sketch.loss.is_some()) {
        format!(
            "Best first. The loss is the mean squared error against true distances, on states \
                 that were held out. A smaller sketch ranks higher if its loss is within {:.0}% \
                 of the least.",
            100.0 * tolerance
        )
    } else {
        "No sketch was trained, so none has a loss.".to_owned()
    };
    let mut table = Table::new("sketches", &caption, ["rank", "loss", "size", "sketch"]);
    for (rank, FoundSketch { program, size, loss, .. }) in (1..).zip(sketches) {
        let figures = [Cell::number(rank), Cell::measured(*loss), Cell::number(size)];
        table.row(figures.into_iter().chain([Cell::code(program)]));
    }
    if !sketches.is_empty() {
        report.heading("Sketches");
        report.table(table);
    }
}

/// Lists the settings as they are stored, so that none can be forgotten.
fn add_settings(settings: &Settings, report: &mut Report) {
    let Ok(Json::Object(settings)) = serde_json::to_value(settings) else { return };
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
