//! What guides a search: a program, or a trained model.

use std::fmt;

use crate::baselines::Model;
use crate::error::{Result, refuse};
use crate::graph::Value;
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;
use crate::search::round_estimate;

/// Anything that a [`Solver`](crate::Solver) can search with. A reference to a program or to a
/// model converts into one.
///
/// ```
/// use neurosketch::{Heuristic, Rounding, Value};
///
/// let heuristic = Heuristic::load_for("gap", None)?;
/// assert_eq!(heuristic.evaluate_on(&[2, 1].map(Value::Int), None, Rounding::Up)?, Value::Int(1));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub enum Heuristic {
    /// A formula, which is compiled.
    Program(Program),
    /// A network, or a program with networks in it.
    Model(Model),
}

impl Heuristic {
    /// Takes a shipped name, else the path of a program or a model, else a program's text.
    pub fn load_for(word: &str, puzzle: Option<&PuzzleFamily>) -> Result<Self> {
        match Model::is_named_by(word) {
            true => Model::load(word).map(Self::Model),
            false => Program::load_for(word, puzzle).map(Self::Program),
        }
    }

    /// The value on one state. A model takes only tokens: integers that fit 16 bits.
    pub fn evaluate_on(
        &self,
        state: &[Value],
        puzzle: Option<&PuzzleFamily>,
        rounding: Rounding,
    ) -> Result<Value> {
        let model = match self {
            Self::Program(program) => return program.evaluate_on(state, puzzle, rounding),
            Self::Model(model) => model,
        };
        let token = |&value: &Value| match value {
            Value::Int(token) if i16::try_from(token).is_ok() => Ok(token as i16),
            _ => refuse!("a model reads a puzzle's tokens, and {value} is not one"),
        };
        let state = state.iter().map(token).collect::<Result<Vec<_>>>()?;
        let value = model.predict(&[state], puzzle)?[0];
        Ok(match rounding {
            Rounding::Up => Value::Int(round_estimate(value)),
            Rounding::Raw => Value::Real(value),
        })
    }
}

impl From<Program> for Heuristic {
    fn from(program: Program) -> Self {
        Self::Program(program)
    }
}

impl From<Model> for Heuristic {
    fn from(model: Model) -> Self {
        Self::Model(model)
    }
}

impl<T: Clone + Into<Heuristic>> From<&T> for Heuristic {
    fn from(borrowed: &T) -> Self {
        borrowed.clone().into()
    }
}

/// A program's text, or a model's description.
impl fmt::Display for Heuristic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Program(program) => program.fmt(out),
            Self::Model(model) => model.fmt(out),
        }
    }
}
