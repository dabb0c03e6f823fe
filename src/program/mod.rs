//! Heuristic programs, as the library's users hold them.

mod load;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::check::{Environment, Typed, check};
use crate::error::{Error, Result};
use crate::graph::{Scalar, Value};
use crate::puzzle::PuzzleFamily;

use crate::source::{Fault, Source};
use crate::syntax::{Expr, Infix, Tree, parse_program};

/// A parsed heuristic, or a sketch if it has holes. Its types are checked where it is used, because
/// a puzzle adds names.
///
/// ```
/// let program = neurosketch::Program::parse("sum(map(abs(var1 - var2), state, index))")?;
/// assert_eq!(program.evaluate(&[3, 1, 2])?, 4);
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) tree: Tree,
    pub(crate) source: Source,
}

impl Program {
    /// Parses a program's text.
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_source(Source::new("<program>", text)?)
    }

    pub(crate) fn from_source(source: Source) -> Result<Self> {
        Ok(Self { tree: parse_program(&source)?, source })
    }

    /// A program that was built, not parsed. Its printed text gives messages something to quote.
    pub(crate) fn from_tree(tree: &Tree) -> Result<Self> {
        Self::parse(&tree.to_string())
    }

    /// The program with its result multiplied by `weight`.
    pub(crate) fn times(&self, weight: Expr) -> Result<Self> {
        let result = Expr::infix(Infix::Multiply, weight, self.tree.result.clone());
        Self::from_tree(&Tree { result, ..self.tree.clone() })
    }

    /// The number of operators and leaves. A function's body counts once.
    pub fn size(&self) -> usize {
        self.tree.expressions().map(|expression| expression.size()).sum()
    }

    /// The heuristic's value on `state`, by the interpreter.
    pub fn evaluate(&self, state: &[i16]) -> Result<i64> {
        Ok(self.evaluate_all(&[state])?[0])
    }

    /// [`evaluate`](Self::evaluate) on many states, for which the program is checked only once.
    pub fn evaluate_all(&self, states: &[impl AsRef<[i16]>]) -> Result<Vec<i64>> {
        let typed = self.typed(None, Scalar::Int, Rounding::Up)?;
        let mut values = Vec::with_capacity(states.len());
        for alike in states.chunk_by(|a, b| a.as_ref().len() == b.as_ref().len()) {
            let convert = |state: &[i16]| state.iter().map(|&token| token.into()).collect();
            let alike: Vec<Vec<Value>> =
                alike.iter().map(|state| convert(state.as_ref())).collect();
            values.extend(typed.interpret(&alike)?.into_iter().map(Value::as_int));
        }
        Ok(values)
    }

    /// The value on any vector of numbers, with the goal and parameters of `puzzle`.
    ///
    /// ```
    /// use neurosketch::{Program, Rounding, Value};
    ///
    /// let (total, state) = (Program::parse("sum(state)")?, [Value::Real(0.5), Value::Int(2)]);
    /// assert_eq!(total.evaluate_on(&state, None, Rounding::Raw)?, Value::Real(2.5));
    /// assert_eq!(total.evaluate_on(&state, None, Rounding::Up)?, Value::Int(3));
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn evaluate_on(
        &self,
        state: &[Value],
        puzzle: Option<&PuzzleFamily>,
        rounding: Rounding,
    ) -> Result<Value> {
        let is_real = state.iter().any(|token| token.scalar() == Scalar::Real);
        let tokens = if is_real { Scalar::Real } else { Scalar::Int };
        let state: Vec<Value> = state.iter().map(|token| token.cast(tokens)).collect();
        Ok(self.typed(puzzle, tokens, rounding)?.interpret(&[state])?[0])
    }

    /// Checks the program's types. It may have holes.
    pub(crate) fn check(&self, environment: &Environment) -> Result<Typed> {
        check(&self.tree, &self.source, environment)
    }

    /// Checks a program that is to be run, for any size, on a state of `tokens`.
    pub(crate) fn typed(
        &self,
        puzzle: Option<&PuzzleFamily>,
        tokens: Scalar,
        rounding: Rounding,
    ) -> Result<Typed> {
        if let Some(hole) = self.tree.holes().next() {
            let fault = Fault::new(hole.span, "a program with a hole is a sketch, and cannot run")
                .help("fill it with `synth --sketch`");
            return Err(self.source.error(vec![fault]));
        }
        let typed = self.check(&environment(puzzle, tokens))?;
        Ok(if rounding == Rounding::Up { typed.rounded() } else { typed })
    }
}

pub(crate) fn environment(puzzle: Option<&PuzzleFamily>, tokens: Scalar) -> Environment {
    puzzle.map_or_else(|| Environment::new(tokens), |puzzle| puzzle.environment(tokens))
}

/// What becomes of a `Real` result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// x becomes ceil(x - 10^-9), as in a search.
    #[default]
    Up,
    /// It stays as it is.
    Raw,
}

impl FromStr for Program {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

/// Prints text that parses back to an equal program.
impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.tree.fmt(formatter)
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.tree == other.tree
    }
}

/// A program is stored as its text.
impl Serialize for Program {
    fn serialize<S: Serializer>(&self, output: S) -> std::result::Result<S::Ok, S::Error> {
        output.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Program {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(de::Error::custom)
    }
}
