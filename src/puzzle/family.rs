//! A puzzle for every size.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::language::{Rules, Statement};
use super::{Puzzle, import};
use crate::check::Environment;
use crate::error::{Result, closest, refuse};
use crate::graph::Scalar;
use crate::shipped::PUZZLES;
use crate::source::{Source, Span};
use crate::syntax::Name;

/// A puzzle whose size is still open. Cloning is cheap.
///
/// ```
/// let family = neurosketch::PuzzleFamily::parse("move for i in 1..len: swap(i, i + 1);")?;
/// assert!(family.at_size(3)?.is_goal(&[1, 2, 3]));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PuzzleFamily {
    name: Arc<str>,
    statements: Arc<[Statement]>,
    /// The parameters that do not have their defaults.
    settings: Vec<(Name, i64)>,
    pub(crate) rules: Arc<Rules>,
}

impl PuzzleFamily {
    /// Takes a shipped name such as `pancake`, else the path of a `.puzzle` file, of CayleyPy's
    /// JSON or of a GAP cycle file.
    pub fn load(word: &str) -> Result<Self> {
        let stem = Path::new(word).file_stem().and_then(|stem| stem.to_str());
        Self::from_source(stem.unwrap_or(word), &PUZZLES.load(word)?)
    }

    /// Parses the text of a file that [`load`](Self::load) could read.
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_source("the puzzle", &Source::new("<puzzle>", text)?)
    }

    /// The names of the puzzles built into the crate.
    pub fn shipped() -> impl Iterator<Item = &'static str> {
        PUZZLES.names()
    }

    pub(crate) fn from_source(name: &str, source: &Source) -> Result<Self> {
        let statements = import::read(source)?;
        let rules = Rules::new(source, &statements, &[])?.into();
        Ok(Self { name: name.into(), statements: statements.into(), settings: Vec::new(), rules })
    }

    /// The name that messages and reports give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its name with the parameters that were set, such as `topspin (window = 3)`.
    pub(crate) fn title(&self) -> String {
        let settings = self.settings().map(|(name, value)| format!(" ({name} = {value})"));
        format!("{}{}", self.name, settings.format(""))
    }

    /// The text that defines it.
    #[doc(hidden)]
    pub fn text(&self) -> &str {
        &self.rules.source.text
    }

    /// The parameters that [`with_parameter`](Self::with_parameter) has set.
    pub fn settings(&self) -> impl Iterator<Item = (&str, i64)> {
        self.settings.iter().map(|(name, value)| (&**name, *value))
    }

    /// Sets a parameter other than the size.
    pub fn with_parameter(mut self, name: &str, value: i64) -> Result<Self> {
        let names = self.rules.parameters.iter().map(|(name, _)| &**name).collect_vec();
        if !names.contains(&name) {
            let help = match closest(name, names.iter().copied()) {
                Some(suggestion) => format!("Did you mean `{suggestion}`?"),
                None if matches!(name, "len" | "size" | "n" | "N") => "Use --size.".to_owned(),
                None if names.is_empty() => "It has none.".to_owned(),
                None => format!("It has {}.", names.join(", ")),
            };
            refuse!("{} has no parameter `{name}`. {help}", self.name);
        }
        self.settings.retain(|(set, _)| **set != *name);
        self.settings.push((name.into(), value));
        self.rules = Rules::new(&self.rules.source, &self.statements, &self.settings)?.into();
        Ok(self)
    }

    /// The inputs of a program for this puzzle, whatever the size: the usual ones, `goal` and the
    /// parameters.
    pub(crate) fn environment(&self, tokens: Scalar) -> Environment {
        let mut environment = Environment::new(tokens);
        let goal = ("goal".into(), self.rules.first_goal);
        for (name, id) in [&goal].into_iter().chain(&self.rules.parameters) {
            let copy = environment.graph.import(&self.rules.graph, *id, |graph, _, node| {
                // A program's messages quote its own text, not the puzzle's.
                graph.span = Span::default();
                graph.add(node)
            });
            environment.names.push((name.clone(), copy));
        }
        environment
    }

    /// The sizes that meet the puzzle's requirements, in rising order. [`at_size`](Self::at_size)
    /// may still refuse one, as when it has too many moves.
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.rules.sizes()
    }

    /// The size, if the puzzle has just one, as an imported puzzle does.
    pub fn fixed_size(&self) -> Option<usize> {
        self.rules.fixed_size.or_else(|| self.sizes().exactly_one().ok())
    }

    /// The puzzle with `size` tokens.
    pub fn at_size(&self, size: usize) -> Result<Puzzle> {
        self.rules.instantiate(self.clone(), size)
    }

    /// [`at_size`](Self::at_size), where a puzzle of one size needs none.
    #[doc(hidden)]
    pub fn at_optional_size(&self, size: Option<usize>) -> Result<Puzzle> {
        match size.or_else(|| self.fixed_size()) {
            Some(size) => self.at_size(size),
            None => refuse!("{} needs a number of tokens: give one with --size", self.name),
        }
    }
}
