//! The figures and tables of a reproduction.

use itertools::Itertools;

use super::Reproduction;
use super::measure::{Line, Panel};
use super::methods::Role;
use crate::baselines::{Encoding, Method};
use crate::experiments::Attempt;
use crate::experiments::plots::{Curve, solved_plot};
use crate::experiments::statistics::Mean;
use crate::report::{Cell, Figure, Look, Report, Table, counted, csv, grouped};

const BANDS: &str = "With several seeds, a line is their mean and its band one standard deviation. \
                     A line ends at its limit on expansions, and (none) marks one that solved nothing.";

impl Reproduction {
    /// The report. `command` says how to run the experiments again.
    pub fn report(&self, command: &str) -> Report {
        let mut report = Report::new("The NeuroSketcher thesis, reproduced");
        report.paragraph(&format!(
            "The experiments of Emireddy (2023), under its figures' numbers. This run took {:.1} \
             CPU-minutes. NS1 to NS5 are NeuroSketcher's heuristics, best first; abs-gap and \
             ordered-gap are the two that the thesis prints. What was scaled down is listed after \
             the figures.",
            self.time.as_secs_f64() / 60.0
        ));
        report.code(command);

        report.heading("Figure 5.2: every method");
        for (_, panels) in &self.domains {
            report.figures(BANDS, panels.iter().map(|panel| panel.figure("5-2", |_| true)));
        }
        report.heading("Figures 5.3 and 6.2: networks on the size that they were trained on");
        let is_one_hot = |role| matches!(role, Role::Network(_, Encoding::OneHot));
        report.figures(
            "Figure 5.3 sets a feed-forward network (NN) beside an LSTM. Figure 6.2 sets integer \
             inputs beside one-hot ones.",
            [
                self.networks.figure("5-3", |role| !is_one_hot(role)),
                self.networks.figure("6-2", |role| matches!(role, Role::Network(..))),
            ],
        );
        report.heading("Figure 6.1: NEAR under each seed");
        let smallest = self.domains.iter().map(|(_, panels)| &panels[0]);
        report.figures(
            BANDS,
            smallest
                .map(|panel| panel.figure("6-1", |role| matches!(role, Role::Near | Role::Gap(0)))),
        );

        report.heading("What was scaled down or changed");
        report.list(&self.departures());
        report.heading("What the searches found");
        report.table(self.budgets());
        report.table(self.programs());
        report.table(self.sketches());
        for panel in self.panels() {
            report.heading(&panel.title());
            report.table(panel.table());
        }
        report.data("Every method's result on every instance:", "per-instance", self.csv());
        report
    }

    /// Each puzzle and size, with a table of every method's results there.
    pub fn tables(&self) -> impl Iterator<Item = (String, Table)> {
        self.panels().map(|panel| (panel.title(), panel.table()))
    }

    fn panels(&self) -> impl Iterator<Item = &Panel> {
        self.domains.iter().flat_map(|(_, panels)| panels).chain([&self.networks])
    }

    fn departures(&self) -> Vec<String> {
        let (scale, settings) = (&self.scale, &self.scale.settings);
        let mut departures = scale.departures();
        departures.extend([
            format!(
                "NeuroSketcher's searches end at sketches of size {} and bodies of size {}, where \
                 the thesis's run for 1,550 CPU-hours. BUS searches for as long as NeuroSketcher took, \
                 where the thesis gives it 2,000.",
                settings.sketch_size, settings.body_size
            ),
            "Training states come evenly from every depth. In the thesis they come from the last \
             layer of a search, where every label is the same."
                .to_owned(),
            "Seeds set the networks' first weights and the states held out. They share the training \
             states and the instances, and those that pick one sketch share its filling."
                .to_owned(),
            "NEAR shares NeuroSketcher's first search, and keeps the sketch of least loss. The \
             thesis ranks NEAR's and the LSTM's best again by IDA* at size 14."
                .to_owned(),
        ]);
        let cuts = self.panels().filter_map(|panel| {
            let cut = |line: &Line| {
                let is_short = line.runs.iter().any(|run| run.len() < scale.instances);
                let cuts = [
                    is_short.then(|| format!("{} instances", line.instances())),
                    (line.limit < panel.limit).then(|| format!("limit {}", grouped(line.limit))),
                ];
                let cuts = cuts.iter().flatten().join(", ");
                (!cuts.is_empty()).then(|| format!("{} ({cuts})", line.name))
            };
            let cuts = panel.lines.iter().filter_map(cut).join("; ");
            (!cuts.is_empty()).then(|| format!("Cut short on {}: {cuts}.", panel.title()))
        });
        departures.push(format!(
            "Each method has {} CPU-seconds at each size. A slow one runs only the first \
             instances, and a slow network also gets a lower limit on expansions.",
            scale.allowance
        ));
        departures.extend(cuts);
        departures
    }

    fn budgets(&self) -> Table {
        let caption = "NeuroSketcher's time is for one seed, from finding the training states to \
                       the last ranking. BUS searched for that long by the clock, and then ranked.";
        let header = ["puzzle", "method", "CPU seconds", "programs scored"];
        let mut table = Table::new("budgets", caption, header);
        for (searches, _) in &self.domains {
            for (name, (run, time)) in ["NeuroSketcher", "BUS"].iter().zip(&searches.runs) {
                table.row([
                    Cell::text(searches.puzzle),
                    Cell::text(name),
                    Cell::measured(Some(time.as_secs_f64())),
                    Cell::measured(Some(run.candidates as f64)),
                ]);
            }
        }
        table
    }

    fn programs(&self) -> Table {
        let caption = "The programs found, with the first seed.";
        let mut table = Table::new("programs", caption, ["puzzle", "name", "program"]);
        for (searches, _) in &self.domains {
            let [(ours, _), (bus, _)] = &searches.runs;
            let ours = (1..).zip(&ours.heuristics).map(|(n, one)| (format!("NS{n}"), &one.program));
            for (name, program) in ours.chain([("BUS".to_owned(), bus.best())]) {
                table.row([Cell::text(searches.puzzle), Cell::text(name), Cell::code(program)]);
            }
        }
        table
    }

    fn sketches(&self) -> Table {
        let caption = "The sketch that each seed chose, with its mean squared error.";
        let header = ["puzzle", "seed", "NeuroSketcher", "its loss", "NEAR", "its loss"];
        let mut table = Table::new("sketches", caption, header);
        for (searches, _) in &self.domains {
            for (seed, pair) in (u128::from(self.scale.settings.seed)..).zip(&searches.sketches) {
                let pair = pair
                    .iter()
                    .flat_map(|one| [Cell::code(&one.program), Cell::measured(one.loss)]);
                table
                    .row([Cell::text(searches.puzzle), Cell::number(seed)].into_iter().chain(pair));
            }
        }
        table
    }

    fn csv(&self) -> String {
        let header = "puzzle size method run instance limit solved cost expanded seconds";
        let mut rows = vec![header.split(' ').map(String::from).collect_vec()];
        for panel in self.panels() {
            for line in &panel.lines {
                for (run, attempts) in (1..).zip(&line.runs) {
                    rows.extend((1..).zip(attempts).map(|(instance, attempt)| {
                        let counts = [run, instance, line.limit].map(|count| count.to_string());
                        let mut row = vec![panel.puzzle.clone(), panel.size.to_string()];
                        row.extend([line.name.clone()].into_iter().chain(counts).chain([
                            attempt.cost.is_ok().to_string(),
                            attempt.cost.iter().join(""),
                            attempt.expanded.iter().join(""),
                            attempt.time.as_secs_f64().to_string(),
                        ]));
                        row
                    }));
                }
            }
        }
        csv(rows)
    }
}

impl Panel {
    fn title(&self) -> String {
        format!("{} {}", self.puzzle, self.size)
    }

    fn figure(&self, number: &str, is_shown: impl Fn(Role) -> bool) -> Figure {
        let curves = self.lines.iter().filter(|line| is_shown(line.role)).map(|line| Curve {
            name: &line.name,
            look: line.role.look(),
            runs: line.runs.iter().map(Vec::as_slice).collect(),
            limit: Some(line.limit),
        });
        let title = format!("Figure {}: {}", number.replace('-', "."), self.title());
        solved_plot(title, &curves.collect_vec()).draw(&format!("figure-{number}-{}", self.title()))
    }

    fn table(&self) -> Table {
        let caption = format!(
            "{}, with at most {}. Means over instances have 95% confidence intervals, and an \
             unsolved one counts as its limit. SD is the standard deviation of the percentage \
             over the seeds.",
            self.title(),
            counted(self.limit, "expansion")
        );
        let header = [
            "method",
            "seeds",
            "instances",
            "limit",
            "% solved",
            "SD",
            "expanded",
            "length",
            "CPU ms",
        ];
        let mut table = Table::new(&self.title(), &caption, header);
        for line in &self.lines {
            let percent = |run: &Vec<Attempt>| {
                100.0 * run.iter().filter(|one| one.cost.is_ok()).count() as f64 / run.len() as f64
            };
            let solved = Mean::of(line.runs.iter().map(percent));
            let tenths = |value: Option<f64>| {
                value.map_or(Cell::Missing, |value| Cell::number(format!("{value:.1}")))
            };
            table.row([
                Cell::text(&line.name),
                Cell::number(line.runs.len()),
                Cell::number(line.instances()),
                Cell::number(line.limit),
                tenths(solved.map(|mean| mean.value)),
                tenths(solved.and_then(|mean| mean.deviation)),
                line.mean(|one| Some(one.expanded? as f64)),
                line.mean(|one| Some(one.cost.ok()? as f64)),
                line.mean(|one| Some(1e3 * one.time.as_secs_f64())),
            ]);
        }
        table
    }
}

impl Line {
    /// How many instances each seed ran.
    fn instances(&self) -> String {
        let (least, most) = self.runs.iter().map(Vec::len).minmax().into_option().unwrap_or((0, 0));
        [least, most].iter().dedup().join("–")
    }

    /// Seeds share their instances, so each instance is one observation: its mean over the seeds.
    fn mean(&self, measure: fn(&Attempt) -> Option<f64>) -> Cell {
        let instances = self.runs.iter().map(Vec::len).max().unwrap_or(0);
        Mean::cell(Mean::of((0..instances).filter_map(|at| {
            Some(Mean::of(self.runs.iter().filter_map(|run| measure(run.get(at)?)))?.value)
        })))
    }
}

impl Role {
    /// A family of lines shares a colour, in every figure.
    fn look(self) -> Look {
        let (colour, pattern) = match self {
            Self::Found(place) => (0, place),
            Self::Gap(place) => (1, place),
            Self::Bus => (2, 0),
            Self::Near => (3, 0),
            Self::Network(method, encoding) => {
                (if method == Method::Lstm { 6 } else { 5 }, (encoding == Encoding::OneHot).into())
            }
            Self::Published => (7, 0),
        };
        Look { colour, pattern }
    }
}
