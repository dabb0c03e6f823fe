//! The options of `synth` that decide its result.

use clap::{Args, ValueEnum};
use neurosketch::settings::{
    BaseSynthesizer, Encoding, HoleModel, Method, Objective, Sampling, SketchChoice,
};
use neurosketch::{Beam, Error, Grammar, Program, PuzzleFamily, Result, Settings, SettingsFile};

use crate::options::Algorithm;

/// BUS never runs out of programs, so a time limit or else this budget ends it.
const BUS_CANDIDATES: u64 = 10_000_000;
/// The largest whole number that every reader of TOML takes.
const UNLIMITED: u64 = i64::MAX as u64;

#[derive(Args)]
pub struct Options {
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
    /// Keeps resident memory below this, such as 512M or 4G, and stops with the best so far.
    #[arg(long, value_name = "SIZE", value_parser = mebibytes)]
    memory: Option<u64>,
    /// Returns only heuristics that are proved admissible.
    #[arg(long, conflicts_with = "max_factor")]
    admissible: bool,
    /// Returns only heuristics whose solutions are proved to cost at most F times the optimum.
    #[arg(long, value_name = "F")]
    max_factor: Option<f64>,
    #[command(flatten)]
    algorithm: Algorithm,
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
    /// The work spent on local search, where 1 is a few CPU-minutes. Local search leaves the
    /// grammar. [default: 1, but 0 with --grammar or --sketch and no --from]
    #[arg(long, value_name = "E")]
    effort: Option<f64>,
    /// What is minimised. [default: balanced]
    #[arg(long)]
    loss: Option<Objective>,
    /// Minimises under a cap on the mean length of solutions, such as "1.5 * len".
    #[arg(long, value_name = "FORMULA")]
    max_length: Option<String>,
    /// The size to train up to. [default: 40, for as long as each size is mastered]
    #[arg(long, value_name = "N")]
    largest_size: Option<usize>,
    /// The most terms in a heuristic. [default: 10]
    #[arg(long, value_name = "COUNT")]
    terms: Option<usize>,
    /// The share of the work that goes to tuning weights, and not to mutation. [default: 0.75]
    #[arg(long, value_name = "SHARE")]
    tuning: Option<f64>,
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

impl Options {
    /// The options, over the file, over the defaults that suit them both.
    pub fn settings(&self, family: &PuzzleFamily, file: &SettingsFile) -> Result<Settings> {
        let load = |word: &String| Program::load_for(word, Some(family));
        let LocalSearch { from, effort, loss, max_length, largest_size, terms, tuning } =
            &self.local;
        let mut wished = self.over(file.apply(&Settings::thesis(), Some(family))?)?;
        let grammar = self.grammar.as_ref().map(|word| Grammar::load_for(word, Some(family)));
        set(&mut wished.grammar, grammar.transpose()?);
        set(&mut wished.sketch, self.sketch.as_ref().map(load).transpose()?.map(Some));
        let mut refinement = wished.refinement.take().unwrap_or_default();
        if !from.is_empty() {
            refinement.from = from.iter().map(load).collect::<Result<_>>()?;
        }
        set(&mut refinement.max_length, max_length.as_ref().map(load).transpose()?.map(Some));
        set(&mut refinement.objective, *loss);
        set(&mut refinement.largest_size, largest_size.map(Some));
        set(&mut refinement.terms, *terms);
        set(&mut refinement.tuning, *tuning);
        let has_grammar = self.grammar.is_some() || file.gives("grammar");
        let is_confined = (has_grammar || wished.sketch.is_some()) && refinement.from.is_empty();
        let confined = (is_confined && !file.gives("refinement.effort")).then_some(0.0);
        set(&mut refinement.effort, effort.or(confined));

        let is_thesis = self.protocol.is_some() || file.follows_thesis();
        let is_local = !from.is_empty()
            || file.gives("refinement")
            || effort.is_some()
            || loss.is_some()
            || max_length.is_some()
            || largest_size.is_some()
            || terms.is_some()
            || tuning.is_some();
        if is_thesis && is_local {
            let message = "the thesis's protocol has no local search, so it takes no `refinement`, \
                           and no option of the default search";
            return Err(Error::Invalid(message.to_owned()));
        }
        wished.refinement = (!is_thesis).then_some(refinement);
        let defaults = defaults(&wished, has_grammar, family)?;
        let mut settings = self.over(file.apply(&defaults, Some(family))?)?;
        set(&mut settings.grammar, has_grammar.then_some(wished.grammar));
        (settings.sketch, settings.refinement) = (wished.sketch, wished.refinement);
        Ok(settings)
    }

    /// Applies the options that name no file.
    fn over(&self, mut settings: Settings) -> Result<Settings> {
        set(&mut settings.seed, self.seed);
        set(&mut settings.time, self.time.map(Some));
        set(&mut settings.memory, self.memory.map(Some));
        set(&mut settings.max_factor, self.max_factor.or(self.admissible.then_some(1.0)).map(Some));
        set(&mut settings.beam, self.algorithm.beam(Beam::SYNTHESIS_WIDTH)?.map(Some));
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
        set(&mut settings.sketch_choice, tuning.sketch_choice);
        set(&mut settings.body_size, tuning.body_size);
        set(&mut settings.heuristics, tuning.heuristics);
        set(&mut settings.test_size, tuning.test_size.map(Some));
        Ok(settings)
    }
}

/// The defaults that depend on other settings. `wished` has all that the user gave.
fn defaults(wished: &Settings, has_grammar: bool, family: &PuzzleFamily) -> Result<Settings> {
    let thesis = Settings::thesis();
    let mut settings = thesis.clone();
    if let Some(refinement) = &wished.refinement {
        settings = Settings::refining(family, refinement.clone())?;
        if refinement.effort == 0.0 || wished.max_factor.is_some() {
            settings = settings.without_local_search();
        }
        if has_grammar {
            settings.sketch_size = thesis.sketch_size;
        } else if !refinement.from.is_empty() {
            settings.sketch_choice = SketchChoice::None;
        }
    }
    // Whoever asks for larger bodies than the thesis's means them to be reached.
    let excess = wished.body_size.saturating_sub(thesis.body_size).min(10);
    settings.candidates = match wished.method {
        Method::Bus if wished.time.is_some() => UNLIMITED,
        Method::Bus => BUS_CANDIDATES,
        _ => settings.candidates * 10_u64.pow(excess as u32),
    };
    Ok(settings)
}

/// Reads a size such as `512M` or `4G`, in MiB.
fn mebibytes(text: &str) -> std::result::Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let scale = match unit.trim().to_lowercase().as_str() {
        "" | "m" | "mb" | "mib" => Some(1.0),
        "g" | "gb" | "gib" => Some(1024.0),
        "t" | "tb" | "tib" => Some(1024.0 * 1024.0),
        _ => None,
    };
    let size = number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale);
    let size = size.filter(|size| (1.0..1e9).contains(size));
    size.map(|size| size as u64).ok_or("write a size such as 512M or 4G".to_owned())
}

fn set<T>(setting: &mut T, given: Option<T>) {
    given.into_iter().for_each(|value| *setting = value);
}
