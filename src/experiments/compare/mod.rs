//! Heuristics side by side on the same instances: the table, the plots and the report.

mod figures;
mod sample;

use itertools::Itertools;

use super::Attempt;
use super::attempt::Record;

use super::statistics::{Mean, median, percent};
use crate::files::json_line;
use crate::instances::Instance;
use crate::puzzle::PuzzleFamily;
use crate::report::{Axis, Cell, Look, Report, Table, counted, csv, grouped, shortened};
use crate::search::{Beam, Unsolved};
use figures::growth;
use sample::{Group, Sample};

/// The longest name in a table or a legend.
const LABEL_LENGTH: usize = 36;
/// No more sizes than this get plots of their own.
const PLOTTED_SIZES: usize = 12;

/// The results of several heuristics on the same instances.
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    family: &'a PuzzleFamily,
    instances: &'a [Instance],
    limit: Option<u64>,
    beam: Option<Beam>,
    entrants: Vec<Entrant>,
}

/// A heuristic or a policy, and how it did.
#[derive(Clone, Debug)]
pub struct Entrant {
    /// What the user calls it.
    pub name: String,
    /// Its text, or what it is.
    pub definition: String,
    /// One for each instance, in their order.
    pub attempts: Vec<Attempt>,
}

impl<'a> Comparison<'a> {
    /// A comparison of entrants that each had at most `limit` expansions for an instance.
    ///
    /// # Panics
    ///
    /// Unless each entrant has an attempt for each instance.
    pub fn new(
        family: &'a PuzzleFamily,
        instances: &'a [Instance],
        limit: Option<u64>,
        entrants: Vec<Entrant>,
    ) -> Self {
        assert!(entrants.iter().all(|entrant| entrant.attempts.len() == instances.len()));
        Self { family, instances, limit, beam: None, entrants }
    }

    /// Notes that the searches used this beam, if any, in place of IDA*.
    pub fn with_beam(self, beam: Option<Beam>) -> Self {
        Self { beam, ..self }
    }

    /// A name that is long, or not unique, gets its entrant's number.
    fn label(&self, index: usize) -> String {
        let name = &self.entrants[index].name;
        let is_unique = self.entrants.iter().filter(|other| other.name == *name).count() == 1;
        match shortened(name, LABEL_LENGTH) {
            label if is_unique && label == *name => label,
            _ => format!("({}) {}", index + 1, shortened(name, LABEL_LENGTH - 4)),
        }
    }

    /// The places of the instances that are not known to be unsolvable.
    fn solvable(&self) -> impl Iterator<Item = usize> {
        (0..self.instances.len()).filter(|&at| {
            self.entrants.iter().all(|one| one.attempts[at].cost != Err(Unsolved::Unsolvable))
        })
    }

    fn groups(&self) -> Vec<Group> {
        let by_size = self.solvable().into_group_map_by(|&at| self.instances[at].state.len());
        let group = |(size, places): (usize, Vec<usize>)| {
            let samples = self.entrants.iter().enumerate().map(|(index, entrant)| Sample {
                label: self.label(index),
                look: Look::nth(index),
                attempts: places.iter().map(|&at| entrant.attempts[at]).collect(),
            });
            (size, samples.collect())
        };
        by_size.into_iter().sorted().map(group).collect()
    }

    /// What was run, in a sentence or two.
    pub fn summary(&self) -> String {
        let count = self.solvable().count();
        let limit = self.limit.map_or("no limit on expansions".to_owned(), |limit| {
            format!("at most {} each", counted(limit, "expansion"))
        });
        let search =
            self.beam.map_or("IDA*".to_owned(), |beam| format!("A beam of width {}", beam.width));
        let (instances, puzzle) = (counted(count as u64, "instance"), self.family.title());
        let summary = format!("{search} on {instances} of {puzzle}, with {limit}.");
        match self.instances.len() - count {
            0 => summary,
            others => format!("{summary} Left out as unsolvable: {}.", grouped(others as u64)),
        }
    }

    /// A row for each size and entrant.
    pub fn table(&self) -> Table {
        let groups = self.groups();
        let mut samples = groups.iter().flat_map(|(_, samples)| samples);
        let any_unsolved = samples.any(|sample| sample.solved() < sample.attempts.len());
        let mut caption = format!("{} Means, with 95% confidence intervals.", self.summary());
        let mut header =
            vec!["size", "heuristic", "solved", "% solved", "expanded", "median", "length"];
        if any_unsolved {
            header.push("common length");
            caption += " An unsolved instance counts with the expansions and time spent on it. \
                        Length is over the instances that a heuristic solved, and common length \
                        over those solved by every heuristic that solved any.";
        }
        header.push("CPU ms");
        let mut table = Table::new("table", &caption, header);
        for (size, samples) in &groups {
            let finishers = samples.iter().filter(|sample| sample.solved() > 0).collect_vec();
            let is_common = |&at: &usize| finishers.iter().all(|one| one.attempts[at].cost.is_ok());
            for sample in samples {
                let (solved, count) = (sample.solved(), sample.attempts.len());
                let common = Mean::cell(sample.length_on((0..count).filter(is_common)));
                let times = sample.attempts.iter().map(|one| 1e3 * one.time.as_secs_f64());
                let cells = [
                    Cell::number(size),
                    Cell::code(&sample.label),
                    Cell::number(format!("{solved} of {count}")),
                    percent(solved, count),
                    Mean::cell(Mean::of(sample.expansions())),
                    Cell::measured(median(sample.expansions())),
                    Mean::cell(sample.length()),
                ];
                let rest = any_unsolved.then_some(common).into_iter();
                table.row(cells.into_iter().chain(rest).chain([Mean::cell(Mean::of(times))]));
            }
        }
        table
    }

    /// The report. `command` says how to run the comparison again.
    pub fn report(&self, command: &str) -> Report {
        let mut report = Report::new(format!("Heuristics for {}, compared", self.family.title()));
        report.table(self.table());
        let groups = self.groups();
        if groups.len() > 1 {
            report.heading("Growth with size");
            report.figures(
                "Means with 95% confidence intervals. A hollow marker means that some instances \
                 were unsolved, so that the true mean is likely to be higher.",
                [
                    growth(&groups, "expansions", Axis::logarithmic, |sample| {
                        Mean::of(sample.expansions())
                    }),
                    growth(&groups, "solution length", Axis::linear, Sample::length),
                ],
            );
        }
        let stride = groups.len().div_ceil(PLOTTED_SIZES).max(1);
        for group in groups.iter().rev().step_by(stride).rev() {
            report.heading(&format!("Size {}", group.0));
            report.figures(
                "First, how many instances are solved within a number of expansions each. Second, \
                 mean expansions against mean solution length, with 95% confidence intervals: \
                 down and left is better.",
                [self.solved_figure(group), self.trade_off_figure(group)],
            );
        }
        report.heading("What was run");
        let mut definitions =
            Table::new("heuristics", "The heuristics.", ["heuristic", "definition"]);
        for (index, entrant) in self.entrants.iter().enumerate() {
            definitions.row([Cell::code(self.label(index)), Cell::code(&entrant.definition)]);
        }
        report.table(definitions);
        report.code(command);
        report.data("Every heuristic's result on every instance:", "per-instance", self.csv());
        report
    }

    fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.entrants.iter().flat_map(|entrant| {
            let attempts = self.instances.iter().zip(&entrant.attempts).enumerate();
            attempts.map(|(index, (instance, attempt))| {
                Record::new(&entrant.name, instance.name(index), &instance.state, attempt)
            })
        })
    }

    /// A row for each entrant and instance.
    pub fn csv(&self) -> String {
        csv([Record::header()].into_iter().chain(self.records().map(Record::fields)))
    }

    /// The same as lines of JSON.
    pub fn json_lines(&self) -> String {
        self.records().map(|record| json_line(&record) + "\n").collect()
    }
}
