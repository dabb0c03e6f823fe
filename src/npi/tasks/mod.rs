//! The shipped tasks: for each environment, its reference program and the effects of its primitives.

mod addition;
mod bubble_sort;
mod pancake_sort;
mod quicksort;
mod topological_sort;

use itertools::Itertools;
use rand::RngExt;

pub use pancake_sort::pancake_flips;
pub(super) use topological_sort::PAPER_GRAPH;

use super::{Random, Task};
use crate::error::{Result, closest, refuse};

const NUMBERS_SOURCE: &str = include_str!("../environments/numbers.rs");
const INTEGER_LISTS: &str = "every list of one or more 64-bit integers";

impl Task {
    /// The tasks that come with the crate.
    pub fn shipped() -> Vec<Task> {
        let tasks = [
            Task::new(addition::definition()),
            Task::new(bubble_sort::definition()),
            Task::new(bubble_sort::digits_definition()),
            Task::new(topological_sort::definition()),
            Task::new(quicksort::definition()),
            Task::new(pancake_sort::definition()),
        ];
        tasks.into_iter().collect::<Result<_>>().expect("the shipped tasks are well formed")
    }

    /// The shipped task of this name.
    pub fn named(name: &str) -> Result<Task> {
        Task::find(name, &Task::shipped())
    }

    pub(super) fn find(name: &str, tasks: &[Task]) -> Result<Task> {
        if let Some(task) = tasks.iter().find(|task| task.name().eq_ignore_ascii_case(name)) {
            return Ok(task.clone());
        }
        let mut names = tasks.iter().map(Task::name);
        match closest(name, names.clone()) {
            Some(close) => refuse!("there is no task {name:?}; did you mean `{close}`?"),
            None => refuse!("there is no task {name:?}; the tasks are {}", names.join(", ")),
        }
    }
}

/// `count` random digits, which may repeat.
fn random_digits(count: usize, separator: &str, random: &mut Random) -> String {
    (0..count).map(|_| random.random_range(0..10)).join(separator)
}

fn random_array(length: usize, random: &mut Random) -> String {
    random_digits(length, " ", random)
}
