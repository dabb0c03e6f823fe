//! What a row of the table and a series of a figure are made from.

use crate::experiments::Attempt;
use crate::experiments::statistics::Mean;
use crate::report::{Look, Point, Series, Shape};

/// One entrant on the instances of one size.
pub(super) struct Sample {
    pub label: String,
    pub look: Look,
    pub attempts: Vec<Attempt>,
}

/// A size, and each entrant's sample there.
pub(super) type Group = (usize, Vec<Sample>);

impl Sample {
    pub fn solved(&self) -> usize {
        self.attempts.iter().filter(|attempt| attempt.cost.is_ok()).count()
    }

    pub fn expansions(&self) -> impl Iterator<Item = f64> {
        self.attempts.iter().filter_map(|attempt| Some(attempt.expanded? as f64))
    }

    /// The mean cost of its solutions to the instances at some places.
    pub fn length_on(&self, places: impl Iterator<Item = usize>) -> Option<Mean> {
        Mean::of(places.filter_map(|at| Some(self.attempts[at].cost.ok()? as f64)))
    }

    pub fn length(&self) -> Option<Mean> {
        self.length_on(0..self.attempts.len())
    }

    pub fn point(&self, x: [f64; 3], y: [f64; 3]) -> Point {
        Point { x, y, is_hollow: self.solved() < self.attempts.len() }
    }

    pub fn series(&self, shape: Shape, points: impl IntoIterator<Item = Point>) -> Series {
        let points = points.into_iter().collect();
        Series { name: self.label.clone(), look: self.look, shape, points }
    }
}
