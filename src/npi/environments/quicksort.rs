//! An array with the pointers of Lomuto's partition, and a stack of the ranges left to sort.

use super::interface::Environment;
use super::numbers::{format_numbers, parse_numbers};

/// Positions count from 1, so that the range left of the first is (1, 0).
pub struct Quicksort {
    array: Vec<i64>,
    lo: usize,
    hi: usize,
    pivot: usize,
    j: usize,
    ranges: Vec<(usize, usize)>,
}

/// The primitives of quicksort.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    PeekLo,
    PeekHi,
    PivotToLo,
    JToLo,
    PivotUp,
    JUp,
    SwapPivotJ,
    SwapPivotHi,
    PushLeft,
    PushRight,
    Pop,
}

impl Quicksort {
    fn clamp(&self, position: usize) -> usize {
        position.clamp(1, self.array.len())
    }

    fn top(&self) -> (usize, usize) {
        self.ranges.last().copied().unwrap_or((1, 0))
    }
}

impl Environment<4> for Quicksort {
    type Action = Action;

    fn parse(input: &str) -> Result<Self, String> {
        let array = parse_numbers(input)?;
        Ok(Quicksort {
            lo: 1,
            hi: array.len(),
            pivot: 1,
            j: 1,
            ranges: vec![(1, array.len())],
            array,
        })
    }

    fn observe(&self) -> [u8; 4] {
        let small = self.array[self.j - 1] <= self.array[self.hi - 1];
        let (lo, hi) = self.top();
        [small, self.j == self.hi, lo < hi, self.ranges.is_empty()].map(u8::from)
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::PeekLo => self.lo = self.clamp(self.top().0),
            Action::PeekHi => self.hi = self.clamp(self.top().1),
            Action::PivotToLo => self.pivot = self.lo,
            Action::JToLo => self.j = self.lo,
            Action::PivotUp => self.pivot = self.clamp(self.pivot + 1),
            Action::JUp => self.j = self.clamp(self.j + 1),
            Action::SwapPivotJ => self.array.swap(self.pivot - 1, self.j - 1),
            Action::SwapPivotHi => self.array.swap(self.pivot - 1, self.hi - 1),
            Action::PushLeft => self.ranges.push((self.lo, self.pivot - 1)),
            Action::PushRight => self.ranges.push((self.pivot + 1, self.hi)),
            Action::Pop => drop(self.ranges.pop()),
        }
    }

    fn answer(&self) -> String {
        format_numbers(&self.array)
    }
}
