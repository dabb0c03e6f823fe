//! What a word on the command line means: a shipped heuristic, a file or a program's text.

use super::{Program, environment};
use crate::baselines::Model;
use crate::error::{Result, refuse};
use crate::graph::Scalar;
use crate::puzzle::PuzzleFamily;
use crate::shipped::HEURISTICS;
use crate::syntax::{Expr, Kind};

impl Program {
    /// Takes a shipped name such as `gap`, else a file's path, else a program's text. A name or a
    /// path may have a weight, as in `1.5 * gap`.
    ///
    /// ```
    /// let weighted = neurosketch::Program::load("2 * gap")?;
    /// assert_eq!(weighted.evaluate_all(&[[1, 2, 3], [2, 1, 3]])?, [0, 2]);
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn load(word: &str) -> Result<Self> {
        Self::load_for(word, None)
    }

    /// [`load`](Self::load), where the text may be as short as the name of a puzzle's parameter.
    pub fn load_for(word: &str, puzzle: Option<&PuzzleFamily>) -> Result<Self> {
        if Model::is_named_by(word) {
            refuse!(
                "{word} is a trained model, and this needs a program: weights have no formula to \
                 translate, to fill or to reason about. `solve`, `eval` and `compare` take models"
            );
        }
        let inputs = environment(puzzle, Scalar::Int);
        if let Some(source) = HEURISTICS.find(word) {
            return Self::from_source(source?);
        }
        if let Some((weight, name)) = word.split_once('*')
            && let Ok(weight) = Self::parse(weight).map(|weight| weight.tree.result)
            && matches!(weight.kind, Kind::Int(_) | Kind::Real(_))
            && !inputs.names.iter().any(|(input, _)| **input == *name.trim())
            && let Some(source) = HEURISTICS.find(name.trim())
        {
            return Self::from_source(source?)?.times(weight);
        }
        let parsed = Self::parse(word);
        // `abs-gpa` and `my/best.huer` are meant as names, though `len-1` and `len/2` are not.
        let in_name = |letter: char| letter.is_alphanumeric() || "-_./\\~".contains(letter);
        let spelt_as_name = word.chars().all(in_name) && word.contains(char::is_alphabetic);
        let is_unknown = |part: &Expr| match &part.kind {
            Kind::Name(name) => !inputs.names.iter().any(|(input, _)| input == name),
            _ => false,
        };
        let is_name = match &parsed {
            Ok(program) => spelt_as_name && program.tree.result.walk().any(is_unknown),
            Err(_) => spelt_as_name || (word.ends_with(".heur") && !word.contains('\n')),
        };
        if is_name { Err(HEURISTICS.not_found(word)) } else { parsed }
    }

    /// The names of the heuristics built into the crate.
    pub fn shipped() -> impl Iterator<Item = &'static str> {
        HEURISTICS.names()
    }

    /// The puzzle's heuristics from the literature, with their names: the shipped ones whose first
    /// line is `// Puzzle: NAME`.
    #[doc(hidden)]
    pub fn shipped_for(puzzle: &PuzzleFamily) -> impl Iterator<Item = (&'static str, Self)> {
        let heading = format!("// Puzzle: {}", puzzle.name());
        Self::shipped().filter_map(move |name| {
            let source = HEURISTICS
                .get(name)
                .filter(|source| source.text.lines().next() == Some(&heading))?;
            Some((name, Self::from_source(source).ok()?))
        })
    }
}
