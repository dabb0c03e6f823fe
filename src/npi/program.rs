//! Reference programs. Each is written once, and the three [`Style`]s are derived from it.
//!
//! Programs and primitives are called by a signature such as `PTR CARRY LEFT`: a name, and up to
//! three words that the network sees as its integer arguments.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::interpreter::{Step, Table, Transition};
use super::vocabulary::Vocabulary;
use crate::error::{Result, refuse};

/// How programs repeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// Every program that repeats loops within one call.
    Iterative,
    /// The main program calls itself, and the others loop.
    Partial,
    /// Every program that repeats calls itself.
    #[default]
    Recursive,
}

impl Style {
    /// From the least recursive to the most.
    pub const ALL: [Style; 3] = [Style::Iterative, Style::Partial, Style::Recursive];

    fn is_recursive(self, program: usize) -> bool {
        self == Style::Recursive || (self == Style::Partial && program == 0)
    }
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

type Reading<T, const N: usize> = Box<dyn Fn([u8; N]) -> T + Send + Sync>;

/// A part of a program that sees `N` features.
pub struct Statement<const N: usize>(Kind<N>);

enum Kind<const N: usize> {
    Call(String),
    Choose(Reading<String, N>),
    Either(Reading<bool, N>, Vec<Statement<N>>, Vec<Statement<N>>),
    Again,
}

/// Calls the program or primitive with this signature.
pub fn call<const N: usize>(signature: &str) -> Statement<N> {
    Statement(Kind::Call(signature.to_owned()))
}

/// Calls the program or primitive whose signature is computed from the observation.
pub fn choose<const N: usize>(
    signature: impl Fn([u8; N]) -> String + Send + Sync + 'static,
) -> Statement<N> {
    Statement(Kind::Choose(Box::new(signature)))
}

/// Runs `then` if the condition holds, and else `otherwise`.
pub fn either<const N: usize>(
    condition: impl Fn([u8; N]) -> bool + Send + Sync + 'static,
    then: impl Into<Vec<Statement<N>>>,
    otherwise: impl Into<Vec<Statement<N>>>,
) -> Statement<N> {
    Statement(Kind::Either(Box::new(condition), then.into(), otherwise.into()))
}

/// Runs `then` if the condition holds.
pub fn when<const N: usize>(
    condition: impl Fn([u8; N]) -> bool + Send + Sync + 'static,
    then: impl Into<Vec<Statement<N>>>,
) -> Statement<N> {
    either(condition, then, [])
}

/// In [`Program::divide`], one piece of work left for later: a call of the program itself where
/// that is recursive, and nothing where its loop will come to the work anyway.
pub fn again<const N: usize>() -> Statement<N> {
    Statement(Kind::Again)
}

/// One program of a task.
pub struct Program<const N: usize> {
    pub(super) signature: String,
    repeats_while: Option<Reading<bool, N>>,
    body: Vec<Statement<N>>,
}

impl<const N: usize> Program<N> {
    /// Runs its body and returns.
    pub fn once(signature: &str, body: impl Into<Vec<Statement<N>>>) -> Self {
        Self { signature: signature.to_owned(), repeats_while: None, body: body.into() }
    }

    /// Runs its body while the condition holds, by a loop or by a tail call.
    pub fn repeat(
        signature: &str,
        condition: impl Fn([u8; N]) -> bool + Send + Sync + 'static,
        body: impl Into<Vec<Statement<N>>>,
    ) -> Self {
        let mut program = Self::divide(signature, condition, body);
        program.body.push(again());
        program
    }

    /// Runs its body while the environment holds more work, by a loop or by a call at each
    /// [`again`].
    pub fn divide(
        signature: &str,
        has_work: impl Fn([u8; N]) -> bool + Send + Sync + 'static,
        body: impl Into<Vec<Statement<N>>>,
    ) -> Self {
        Self { repeats_while: Some(Box::new(has_work)), ..Self::once(signature, body) }
    }
}

/// The first program that has a loop in this style.
pub(super) fn first_loop<const N: usize>(programs: &[Program<N>], style: Style) -> Option<usize> {
    (0..programs.len())
        .find(|&index| programs[index].repeats_while.is_some() && !style.is_recursive(index))
}

/// A point in the programs' control flow.
enum Point<'a, const N: usize> {
    Take(Step, usize),
    Choose(&'a Reading<String, N>, usize),
    Branch(&'a Reading<bool, N>, usize, usize),
}

struct Flow<'a, const N: usize> {
    vocabulary: &'a Vocabulary,
    points: Vec<Point<'a, N>>,
}

/// The programs in one style, as the step that each point takes on each observation.
pub(super) fn tabulate<const N: usize>(
    programs: &[Program<N>],
    style: Style,
    vocabulary: &Vocabulary,
) -> Result<Table> {
    let mut flow = Flow { vocabulary, points: Vec::new() };
    let end = flow.add(Point::Take(Step::Return, 0));
    let mut entries = Vec::new();
    for (index, program) in programs.iter().enumerate() {
        // The entry is added first, so that a loop can lead back to it.
        let entry = flow.add(Point::Take(Step::Return, 0));
        let loops = program.repeats_while.is_some() && !style.is_recursive(index);
        let itself = (!loops).then_some(Step::Call(index as u16));
        if program.repeats_while.is_none() && program.body.iter().any(Statement::has_again) {
            refuse!("`{}` uses `again`, so it must be a `Program::divide`", program.signature);
        }
        let body = flow.lower(&program.body, itself, if loops { entry } else { end })?;
        entries.push(match &program.repeats_while {
            Some(condition) => {
                flow.points[entry] = Point::Branch(condition, body, end);
                entry as u32
            }
            None => body as u32,
        });
    }
    // A program sees what the network sees, or no network could learn it.
    let visible = |observation| vocabulary.array(vocabulary.visible(observation));
    let observations: Vec<[u8; N]> = vocabulary.observations().map(visible).collect();
    let transitions = itertools::iproduct!(0..flow.points.len(), &observations)
        .map(|(point, &observation)| flow.follow(point, observation));
    Ok(Table::new(entries, observations.len(), transitions.collect::<Result<_>>()?))
}

impl<const N: usize> Statement<N> {
    fn has_again(&self) -> bool {
        match &self.0 {
            Kind::Either(_, then, otherwise) => then.iter().chain(otherwise).any(Self::has_again),
            kind => matches!(kind, Kind::Again),
        }
    }
}

impl<'a, const N: usize> Flow<'a, N> {
    fn add(&mut self, point: Point<'a, N>) -> usize {
        self.points.push(point);
        self.points.len() - 1
    }

    /// Adds statements that lead on to `next`, and returns where they start.
    fn lower(
        &mut self,
        statements: &'a [Statement<N>],
        again: Option<Step>,
        mut next: usize,
    ) -> Result<usize> {
        for statement in statements.iter().rev() {
            let point = match (&statement.0, again) {
                (Kind::Call(signature), _) => Point::Take(self.vocabulary.step(signature)?, next),
                (Kind::Choose(signature), _) => Point::Choose(signature, next),
                (Kind::Either(condition, then, otherwise), _) => Point::Branch(
                    condition,
                    self.lower(then, again, next)?,
                    self.lower(otherwise, again, next)?,
                ),
                (Kind::Again, Some(itself)) => Point::Take(itself, next),
                (Kind::Again, None) => continue,
            };
            next = self.add(point);
        }
        Ok(next)
    }

    /// Follows branches as far as the next step.
    fn follow(&self, mut point: usize, observation: [u8; N]) -> Result<Transition> {
        for _ in 0..self.points.len() {
            let (step, next) = match self.points[point] {
                Point::Take(step, next) => (step, next),
                Point::Choose(signature, next) => {
                    (self.vocabulary.step(&signature(observation))?, next)
                }
                Point::Branch(condition, then, otherwise) => {
                    point = if condition(observation) { then } else { otherwise };
                    continue;
                }
            };
            return Ok(Transition { step, next: next as u32 });
        }
        refuse!("a loop calls nothing when it observes {observation:?}, so it never ends")
    }
}
