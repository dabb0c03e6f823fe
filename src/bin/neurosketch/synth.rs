//! `neurosketch synth`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use neurosketch::{
    BaseSynthesizer, Encoding, Grammar, HoleModel, Method, Program, PuzzleFamily, Result, Rung,
    Sampling, Score, Settings, Stop, Synthesis,
};

use crate::Outcome;
use crate::options::{Parameters, Threads, make_folder};
use crate::progress::StageBar;
use crate::table::table;

/// Finds heuristics for a puzzle.
#[derive(Args)]
pub struct Synth {
    /// A shipped name or a file.
    puzzle: String,
    #[command(flatten)]
    parameters: Parameters,
    /// The folder for best.heur, best.rs, result.json and report.html.
    #[arg(long, value_name = "DIR", default_value = "neurosketch-out")]
    out: PathBuf,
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
    threads: Threads,
    #[command(flatten)]
    tuning: Tuning,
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
        make_folder(&self.out)?;
        if settings.method.gives_model() {
            return crate::train::run(&family, &settings, &pool, &self.out, out);
        }
        if settings.sketch.is_none()
            && settings.method == Method::NeuroSketcher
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
        let saved = found.save(&family, &self.out);
        print(&found, out)?;
        saved?;
        Ok(writeln!(out, "\nSaved in {}", self.out.display())?)
    }

    fn settings(&self, family: &PuzzleFamily) -> Result<Settings> {
        fn set<T>(setting: &mut T, given: Option<T>) {
            given.into_iter().for_each(|value| *setting = value);
        }
        let mut settings = match self.protocol {
            Some(Protocol::Thesis) => Settings::thesis(),
            None => Settings::for_puzzle(family)?,
        };
        let grammar = self.grammar.as_ref().map(|word| Grammar::load_for(word, Some(family)));
        set(&mut settings.grammar, grammar.transpose()?);
        let sketch = self.sketch.as_ref().map(|word| Program::load_for(word, Some(family)));
        set(&mut settings.sketch, sketch.transpose()?.map(Some));
        set(&mut settings.seed, self.seed);
        set(&mut settings.time, self.time.map(Some));
        set(&mut settings.max_factor, self.max_factor.or(self.admissible.then_some(1.0)).map(Some));
        let tuning = &self.tuning;
        set(&mut settings.hole_model, tuning.hole_model);
        set(&mut settings.method, self.method);
        set(&mut settings.enumerator, tuning.enumerator);
        set(&mut settings.baseline.encoding, tuning.encoding);
        set(&mut settings.baseline.epochs, tuning.epochs);
        set(&mut settings.baseline.relaxations, tuning.relaxations);
        set(&mut settings.candidates, tuning.candidates);
        set(&mut settings.sampling, tuning.sampling);
        set(&mut settings.sketch_size, tuning.sketch_size);
        set(&mut settings.tolerance, tuning.tolerance);
        set(&mut settings.sketches, tuning.sketches);
        set(&mut settings.body_size, tuning.body_size);
        set(&mut settings.heuristics, tuning.heuristics);
        set(&mut settings.test_size, tuning.test_size.map(Some));
        Ok(settings)
    }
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
    writeln!(
        out,
        "The best of {} candidates, on {instances} new instances of size {size}, with at most {limit} expansions each:\n",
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
    for guarantee in &found.heuristics[0].guarantees {
        writeln!(out, "\nThe best one: {guarantee}")?;
    }
    if found.stopped == Stop::Time {
        writeln!(out, "\nThe time limit cut the search short.")?;
    }
    Ok(())
}
