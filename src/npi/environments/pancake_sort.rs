//! A stack of pancakes, top first, with a pointer that scans its unsorted part for the largest.

use super::interface::Environment;
use super::numbers::{format_numbers, parse_numbers};

/// Positions count from 0, at the top.
pub struct PancakeSort {
    stack: Vec<i64>,
    scan: usize,
    largest: usize,
    /// The lowest pancake that is not known to be in its place.
    bottom: usize,
    /// How many pancakes each flip so far has turned over.
    pub flips: Vec<usize>,
}

/// The primitives of pancake sort.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    ScanToTop,
    ScanDown,
    MarkLargest,
    FlipLargest,
    FlipBottom,
    BottomUp,
}

impl PancakeSort {
    /// The stack must not be empty.
    pub fn new(stack: Vec<i64>) -> Self {
        PancakeSort {
            scan: 0,
            largest: 0,
            bottom: stack.len() - 1,
            flips: Vec::new(),
            stack,
        }
    }

    fn flip(&mut self, lowest: usize) {
        self.stack[..=lowest].reverse();
        self.flips.push(lowest + 1);
    }
}

impl Environment<5> for PancakeSort {
    type Action = Action;

    fn parse(input: &str) -> Result<Self, String> {
        parse_numbers(input).map(PancakeSort::new)
    }

    fn observe(&self) -> [u8; 5] {
        // Of equal pancakes the lowest counts as the largest, since it may be home already.
        let larger = self.stack[self.scan] >= self.stack[self.largest];
        let scanned = self.scan >= self.bottom;
        let (on_top, home) = (self.largest == 0, self.largest == self.bottom);
        [larger, scanned, on_top, home, self.bottom == 0].map(u8::from)
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::ScanToTop => self.scan = 0,
            Action::ScanDown => self.scan = (self.scan + 1).min(self.stack.len() - 1),
            Action::MarkLargest => self.largest = self.scan,
            Action::FlipLargest => self.flip(self.largest),
            Action::FlipBottom => self.flip(self.bottom),
            Action::BottomUp => self.bottom = self.bottom.saturating_sub(1),
        }
    }

    fn answer(&self) -> String {
        format_numbers(&self.stack)
    }
}
