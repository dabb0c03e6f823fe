//! Options that several commands share.

use std::path::Path;

use clap::{Args, ValueEnum};
use itertools::Itertools;
use neurosketch::{Beam, PuzzleFamily, Result, Rounding};

#[derive(Args)]
pub struct Parameters {
    /// Sets one of the puzzle's parameters, such as window=4.
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, i64)>,
}

impl Parameters {
    /// The puzzle that `word` names, with these parameters.
    pub fn load(&self, word: &str) -> Result<PuzzleFamily> {
        self.set_on(PuzzleFamily::load(word)?)
    }

    pub fn set_on(&self, family: PuzzleFamily) -> Result<PuzzleFamily> {
        let set = |family: PuzzleFamily, (name, value): &(String, i64)| {
            family.with_parameter(name, *value)
        };
        self.assignments.iter().try_fold(family, set)
    }
}

fn assignment(text: &str) -> std::result::Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE, such as window=4")?;
    let value = value.trim().parse().map_err(|_| format!("`{value}` is not an integer"))?;
    Ok((name.trim().to_owned(), value))
}

/// A large whole number, as people type one: `1000000`, `1_000_000` or `1e6`.
pub fn count(text: &str) -> std::result::Result<u64, String> {
    let digits = text.replace('_', "");
    let is_whole = |real: &f64| real.fract() == 0.0 && (0.0..u64::MAX as f64).contains(real);
    let scientific = || Some(digits.parse().ok().filter(is_whole)? as u64);
    digits
        .parse()
        .ok()
        .or_else(scientific)
        .ok_or("write a whole number, such as 50000 or 1e6".into())
}

/// For commands that need a puzzle only if the program reads its goal or parameters.
#[derive(Args)]
pub struct OptionalPuzzle {
    /// The puzzle whose goal and parameters the program reads: a shipped name or a file.
    #[arg(long)]
    puzzle: Option<String>,
    #[command(flatten)]
    pub parameters: Parameters,
}

impl OptionalPuzzle {
    pub fn load(&self) -> Result<Option<PuzzleFamily>> {
        if self.puzzle.is_none() && !self.parameters.assignments.is_empty() {
            return Err(neurosketch::Error::Invalid("--param needs a puzzle".to_owned()));
        }
        self.puzzle.as_deref().map(|word| self.parameters.load(word)).transpose()
    }
}

#[derive(Args)]
pub struct Raw {
    /// Leaves a real result unrounded.
    #[arg(long)]
    raw: bool,
}

impl Raw {
    pub fn rounding(&self) -> Rounding {
        if self.raw { Rounding::Raw } else { Rounding::Up }
    }
}

#[derive(Args)]
pub struct Algorithm {
    /// The search that the heuristic guides. [default: ida]
    #[arg(long)]
    search: Option<Search>,
    /// The most states in each layer of a beam. A wider one is slower and finds shorter solutions.
    /// [default: 5000 to solve, 30 to synthesize]
    #[arg(long, value_name = "W")]
    width: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Search {
    /// IDA*, which finds a cheapest solution if the heuristic is admissible.
    Ida,
    /// Beam search, for puzzles that are too large for that.
    Beam,
}

impl Algorithm {
    /// The beam to search with, if any.
    pub fn beam(&self, default_width: usize) -> Result<Option<Beam>> {
        match (self.search, self.width) {
            (Some(Search::Beam), width) => Ok(Some(Beam::new(width.unwrap_or(default_width)))),
            (_, None) => Ok(None),
            _ => Err(neurosketch::Error::Invalid("--width needs --search beam".to_owned())),
        }
    }
}

#[derive(Args)]
pub struct Threads {
    /// How many threads to work on. [default: one for each core]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
}

impl Threads {
    pub fn pool(&self) -> Result<rayon::ThreadPool> {
        // To rayon, 0 is one thread for each core.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build();
        pool.map_err(|cause| neurosketch::Error::Invalid(format!("cannot start threads: {cause}")))
    }
}

/// Makes the folder of `--out` ahead of time, so that one which cannot be made costs no whole run.
pub fn make_folder(path: &Path) -> Result<()> {
    if neurosketch::Run::is_in(path) {
        let message = format!("{} holds a run of synth: give another --out", path.display());
        return Err(neurosketch::Error::Invalid(message));
    }
    std::fs::create_dir_all(path)
        .map_err(|cause| neurosketch::Error::File { path: path.to_owned(), cause })
}

/// This run's command, as it would be typed into a shell.
pub fn command_line() -> String {
    let quoted = std::env::args_os().skip(1).map(|argument| {
        let word = argument.to_string_lossy();
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_./,=:+".contains(letter);
        if !word.is_empty() && word.chars().all(is_plain) {
            word.into_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    });
    format!("neurosketch {}", quoted.format(" "))
}

/// The forms of output that take the place of a table.
#[derive(Args)]
pub struct Format {
    /// Prints a line of JSON for each search, in place of the table.
    #[arg(long, conflicts_with = "csv")]
    pub json: bool,
    /// Prints a row of CSV for each search, in place of the table.
    #[arg(long)]
    pub csv: bool,
}
