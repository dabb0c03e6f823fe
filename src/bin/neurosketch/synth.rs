//! `neurosketch synth`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use neurosketch::{
    BaseSynthesizer, Beam, Encoding, Grammar, HoleModel, Method, Objective, Program, PuzzleFamily,
    Refinement, Result, Rung, Sampling, Score, Settings, SketchChoice, Stop, Synthesis,
};

use crate::Outcome;
use crate::options::{Algorithm, Parameters, Threads, make_folder};
use crate::progress::StageBar;
use crate::table::table;

/// Finds heuristics for a puzzle.
#[derive(Args)]
pub struct Synth {
    /// A shipped name or a file.
    puzzle: String,
    #[command(flatten)]
    parameters: Parameters,
    /// The folder for the results. [default: neurosketch-out, with a number if that holds another run]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Follows a published protocol instead of the default search.
    #[arg(long)]
    protocol: Option<Protocol>,
    /// How heuristics are found. [default: neurosketcher]
    #[arg(long)]
    method: Option<Method>,
    /// The grammar to search in: a shipped name or a file.
    #[arg(long, value_name = "FILE")]
    grammar: Option<String>,
    /// Fills this sketch, a file or a text, and skips the first search.
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    sketch: Option<String>,
    /// Sets the training states, the instances and the networks' first weights.
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Stops after this long, with the best so far.
    #[arg(long, value_name = "SECONDS")]
    time: Option<f64>,
    /// Returns only heuristics that are proved admissible.
    #[arg(long, conflicts_with = "max_factor")]
    admissible: bool,
    /// Returns only heuristics whose solutions are proved to cost at most F times the optimum.
    #[arg(long, value_name = "F")]
    max_factor: Option<f64>,
    #[command(flatten)]
    algorithm: Algorithm,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    local: LocalSearch,
    #[command(flatten)]
    tuning: Tuning,
}

#[derive(Args)]
#[command(next_help_heading = "The default search")]
#[group(conflicts_with_all = ["protocol", "admissible", "max_factor"])]
struct LocalSearch {
    /// Improves this heuristic, and searches for no sketch. It may be given more than once.
    #[arg(long, value_name = "HEURISTIC", allow_hyphen_values = true)]
    from: Vec<String>,
    /// The work spent on local search, where 1 is about two CPU-minutes. Local search leaves the
    /// grammar. [default: 1, but 0 with --grammar or --sketch and no --from]
    #[arg(long, value_name = "E")]
    effort: Option<f64>,
    /// What is minimised. [default: balanced]
    #[arg(long)]
    loss: Option<Objective>,
    /// Minimises under a cap on the mean length of solutions, such as "1.5 * len".
    #[arg(long, value_name = "FORMULA")]
    max_length: Option<String>,
    /// The largest size to train on. [default: 40]
    #[arg(long, value_name = "N")]
    largest_size: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    /// The grammar, sizes, counts and limits of the NeuroSketcher thesis.
    Thesis,
}

#[derive(Args)]
#[command(next_help_heading = "Tuning")]
struct Tuning {
    /// What stands in for a hole while sketches are ranked. [default: networks, with torch]
    #[arg(long, value_name = "MODEL")]
    hole_model: Option<HoleModel>,
    /// The base synthesizer of both searches. [default: bottom-up]
    #[arg(long)]
    enumerator: Option<BaseSynthesizer>,
    /// The inputs of an LSTM or a feed-forward network. [default: integer]
    #[arg(long)]
    encoding: Option<Encoding>,
    /// How often such a network sees each training state. [default: 20]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// How many partial programs near-astar trains. [default: 400]
    #[arg(long, value_name = "N")]
    relaxations: Option<usize>,
    /// The most candidates for a sketch, or for bus. One that must be compiled counts as 200.
    #[arg(long, value_name = "N")]
    candidates: Option<u64>,
    /// Which states holes are trained on.
    #[arg(long)]
    sampling: Option<Sampling>,
    /// The largest sketch.
    #[arg(long, value_name = "SIZE")]
    sketch_size: Option<usize>,
    /// A smaller sketch wins if its loss is within this share of the least.
    #[arg(long, value_name = "SHARE")]
    tolerance: Option<f64>,
    /// How many sketches to fill.
    #[arg(long, value_name = "K")]
    sketches: Option<usize>,
    /// How the sketches to fill are chosen.
    #[arg(long, value_name = "HOW", conflicts_with = "sketch")]
    sketch_choice: Option<SketchChoice>,
    /// The largest body for a hole.
    #[arg(long, value_name = "SIZE")]
    body_size: Option<usize>,
    /// How many heuristics to return.
    #[arg(long, value_name = "N")]
    heuristics: Option<usize>,
    /// The size that the heuristics found are tried on.
    #[arg(long, value_name = "N")]
    test_size: Option<usize>,
}

impl Synth {
    pub fn run(self, out: &mut dyn Write) -> Outcome {
        let family = self.parameters.load(&self.puzzle)?;
        let settings = self.settings(&family)?;
        let pool = self.threads.pool()?;
        let folder = self.folder(&family, &settings)?;
        make_folder(&folder)?;
        if settings.method.gives_model() {
            return crate::train::run(&family, &settings, &pool, &folder, out);
        }
        if settings.sketch.is_none()
            && settings.method == Method::NeuroSketcher
            && settings.sketch_choice == SketchChoice::Learnt
            && !cfg!(feature = "torch")
            && settings.hole_model == HoleModel::Tables
        {
            eprintln!(
                "This build has no libtorch: holes are fitted as least-squares tables, in the sketches that are linear in them."
            );
        }
        let bar = StageBar::default();
        let found = pool.install(|| {
            neurosketch::synthesize_watched(&family, &settings, &|status| bar.show(status))
        })?;
        drop(bar);
        let saved = found.save(&family, &folder);
        print(&found, out)?;
        saved?;
        Ok(writeln!(out, "\nSaved in {}", folder.display())?)
    }

    /// A folder that holds no other run's result.
    fn folder(&self, family: &PuzzleFamily, settings: &Settings) -> Result<PathBuf> {
        let is_free = |folder: &PathBuf| !Synthesis::is_taken(folder, family, settings);
        let numbered = (2..).map(|number| format!("neurosketch-out-{number}"));
        let mut defaults =
            ["neurosketch-out".to_owned()].into_iter().chain(numbered).map(PathBuf::from);
        let folder = self.out.clone().or_else(|| defaults.find(is_free)).unwrap_or_default();
        if !is_free(&folder) {
            let message = format!(
                "{} holds the result of another run: give another --out, or remove it",
                folder.display()
            );
            return Err(neurosketch::Error::Invalid(message));
        }
        Ok(folder)
    }

    fn settings(&self, family: &PuzzleFamily) -> Result<Settings> {
        let mut settings = match self.protocol {
            Some(Protocol::Thesis) => Settings::thesis(),
            None => self.default_search(family)?,
        };
        let grammar = self.grammar.as_ref().map(|word| Grammar::load_for(word, Some(family)));
        set(&mut settings.grammar, grammar.transpose()?);
        let sketch = self.sketch.as_ref().map(|word| Program::load_for(word, Some(family)));
        set(&mut settings.sketch, sketch.transpose()?.map(Some));
        set(&mut settings.seed, self.seed);
        set(&mut settings.time, self.time.map(Some));
        set(&mut settings.max_factor, self.max_factor.or(self.admissible.then_some(1.0)).map(Some));
        settings.beam = self.algorithm.beam(Beam::SYNTHESIS_WIDTH)?;
        let tuning = &self.tuning;
        set(&mut settings.hole_model, tuning.hole_model);
        set(&mut settings.method, self.method);
        set(&mut settings.enumerator, tuning.enumerator);
        set(&mut settings.baseline.encoding, tuning.encoding);
        set(&mut settings.baseline.epochs, tuning.epochs);
        set(&mut settings.baseline.relaxations, tuning.relaxations);
        // BUS never runs out of programs, so a time limit or else a budget of its own ends it.
        let for_bus = if self.time.is_some() { u64::MAX } else { 10_000_000 };
        let for_bus = (settings.method == Method::Bus).then_some(for_bus);
        set(&mut settings.candidates, tuning.candidates.or(for_bus));
        set(&mut settings.sampling, tuning.sampling);
        set(&mut settings.sketch_size, tuning.sketch_size);
        set(&mut settings.tolerance, tuning.tolerance);
        set(&mut settings.sketches, tuning.sketches);
        set(&mut settings.sketch_choice, tuning.sketch_choice);
        set(&mut settings.body_size, tuning.body_size);
        set(&mut settings.heuristics, tuning.heuristics);
        set(&mut settings.test_size, tuning.test_size.map(Some));
        Ok(settings)
    }

    fn default_search(&self, family: &PuzzleFamily) -> Result<Settings> {
        let LocalSearch { from, effort, loss, max_length, largest_size } = &self.local;
        let load = |word: &String| Program::load_for(word, Some(family));
        let mut refinement = Refinement::default();
        refinement.from = from.iter().map(load).collect::<Result<_>>()?;
        refinement.max_length = max_length.as_ref().map(load).transpose()?;
        let is_confined = (self.grammar.is_some() || self.sketch.is_some()) && from.is_empty();
        set(&mut refinement.effort, effort.or(is_confined.then_some(0.0)));
        set(&mut refinement.objective, *loss);
        set(&mut refinement.largest_size, *largest_size);
        let mut settings = Settings::for_puzzle_up_to(family, refinement.largest_size)?;
        if refinement.effort == 0.0 || self.admissible || self.max_factor.is_some() {
            settings = settings.without_local_search();
        }
        if self.grammar.is_some() {
            settings.sketch_size = Settings::thesis().sketch_size;
        }
        if !from.is_empty() && self.grammar.is_none() {
            settings.sketch_choice = SketchChoice::None;
        }
        settings.refinement = Some(refinement);
        Ok(settings)
    }
}

fn set<T>(setting: &mut T, given: Option<T>) {
    given.into_iter().for_each(|value| *setting = value);
}

fn print(found: &Synthesis, out: &mut dyn Write) -> std::io::Result<()> {
    let one_line = |program: &Program| program.to_string().replace('\n', " ");
    let sketches = found.sketches.iter().take(5).map(|sketch| {
        let loss = sketch.loss.map_or("-".to_owned(), |loss| format!("{loss:.3}"));
        [loss, sketch.size.to_string(), one_line(&sketch.program)]
    });
    if !found.sketches.is_empty() {
        writeln!(out, "{}\n", table(["MSE", "size", "sketch"], sketches))?;
    }

    let Rung { size, instances, limit } = found.test;
    let beam = found.settings.beam.map(|beam| format!("a beam of width {} and ", beam.width));
    let beam = beam.unwrap_or_default();
    writeln!(
        out,
        "The best of {} candidates, on {instances} new instances of size {size}, with {beam}at most {limit} expansions each:\n",
        found.candidates
    )?;
    let row = |test: Option<Score>, name: String| {
        let cell = |of: fn(Score) -> Option<String>| test.and_then(of).unwrap_or("-".to_owned());
        [
            cell(|score| Some(score.solved.to_string())),
            cell(|score| Some(format!("{:.0}", score.expanded))),
            cell(|score| Some(format!("{:.1}", score.cost?))),
            name,
        ]
    };
    let ours = found.heuristics.iter().map(|one| row(one.test, one_line(&one.program)));
    let known = found.known.iter().map(|one| row(one.test, format!("{} (known)", one.name)));
    writeln!(out, "{}", table(["solved", "expanded", "length", "heuristic"], ours.chain(known)))?;
    if !found.front.is_empty() {
        let point = |(one, number): (&neurosketch::FrontPoint, usize)| {
            row(one.test, format!("front-{number}.heur, of size {}", one.size))
        };
        let points = found.front.iter().zip(1..).map(point);
        writeln!(out, "\n{}", table(["solved", "expanded", "length", "trade-off"], points))?;
    }
    for guarantee in &found.heuristics[0].guarantees {
        writeln!(out, "\nThe best one: {guarantee}")?;
    }
    if found.stopped == Stop::Time {
        writeln!(out, "\nThe time limit cut the search short.")?;
    }
    Ok(())
}
