//! A puzzle for every size.

use super::{Change, Goals, Move, Puzzle, check_size};
use crate::check::Environment;
use crate::error::{Result, refuse};
use crate::graph::{Graph, Scalar};

/// A puzzle whose size is still open.
#[derive(Clone, Debug)]
pub struct PuzzleFamily {
    name: String,
    window: usize,
}

impl PuzzleFamily {
    /// Takes a shipped name such as `pancake`.
    pub fn load(word: &str) -> Result<Self> {
        if !["pancake", "topspin"].contains(&word) {
            refuse!("there is no shipped puzzle named `{word}`");
        }
        Ok(Self { name: word.to_owned(), window: 4 })
    }

    /// The name that messages and reports give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets a parameter other than the size.
    pub fn with_parameter(self, name: &str, value: i64) -> Result<Self> {
        if (self.name.as_str(), name) != ("topspin", "window") || value < 2 {
            refuse!("{} has no parameter `{name}` that can be {value}", self.name);
        }
        Ok(Self { window: value as usize, ..self })
    }

    /// The inputs of a program for this puzzle, whatever the size: the usual ones, `goal` and the
    /// parameters.
    pub(crate) fn environment(&self, tokens: Scalar) -> Environment {
        let mut environment = Environment::new(tokens);
        environment.names.push(("goal".into(), environment.names[2].1));
        if self.name == "topspin" {
            environment.names.push(("window".into(), environment.graph.int(self.window as i64)));
        }
        environment
    }

    /// The puzzle with `size` tokens.
    pub fn at_size(&self, size: usize) -> Result<Puzzle> {
        check_size(size)?;
        let cyclic = self.name == "topspin";
        if cyclic && size <= self.window {
            refuse!("the size must exceed the window");
        }
        let reversal = |(number, label): (usize, usize)| {
            let (first, count) = if cyclic { (label - 1, self.window) } else { (0, label) };
            let at = |offset: usize| ((first + offset) % size) as u16;
            let change = |k| Change { to: at(k), from: at(count - 1 - k), negated: false };
            let mut changes: Vec<_> = (0..count).map(change).filter(|c| c.to != c.from).collect();
            changes.sort_by_key(|change| change.to);
            Move {
                label: label.to_string(),
                changes,
                cost: 1,
                condition: None,
                undone_by: Some(number),
            }
        };
        let moves = (if cyclic { 1 } else { 2 }..=size).enumerate().map(reversal).collect();
        let rotation = |by: usize| (0..size).map(|at| ((at + by) % size + 1) as i16).collect();
        let goals = Goals::new((0..if cyclic { size } else { 1 }).map(rotation).collect());
        Ok(Puzzle { family: self.clone(), size, moves, conditions: Graph::default(), goals })
    }
}
