//! An array with two pointers and a counter of passes.

use super::interface::Environment;
use super::numbers::{format_numbers, parse_numbers};

/// What a pointer outside an array of digits sees.
pub const OUTSIDE: u8 = 10;

/// Any integers, seen only through a comparison.
pub struct BubbleSort {
    array: Vec<i64>,
    pointers: [isize; 2],
    passes: usize,
}

/// Digits, seen as they are.
pub struct DigitBubbleSort(BubbleSort);

/// The primitives of bubble sort. The pointers are 0 and 1.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Left(usize),
    Right(usize),
    CountPass,
    Swap,
}

/// How far the second pointer is ahead of the first, as a feature: behind, 0, 1, 2, or more.
pub fn lead(distance: isize) -> u8 {
    (distance.clamp(-1, 3) + 1) as u8
}

impl BubbleSort {
    fn cell(&self, pointer: usize) -> Option<i64> {
        // A negative position wraps to one beyond any array.
        self.array.get(self.pointers[pointer] as usize).copied()
    }

    fn is_done(&self) -> bool {
        self.passes == self.array.len()
    }
}

impl Environment<4> for BubbleSort {
    type Action = Action;

    fn parse(input: &str) -> Result<Self, String> {
        Ok(BubbleSort {
            array: parse_numbers(input)?,
            pointers: [0, 0],
            passes: 0,
        })
    }

    fn observe(&self) -> [u8; 4] {
        let (left, right) = (self.cell(0), self.cell(1));
        let ordered = right.is_none() || left <= right;
        [ordered, left.is_some(), right.is_some(), self.is_done()].map(u8::from)
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Left(which) => self.pointers[which] -= 1,
            Action::Right(which) => self.pointers[which] += 1,
            Action::CountPass => self.passes += 1,
            Action::Swap => {
                if self.cell(0).is_some() && self.cell(1).is_some() {
                    let [left, right] = self.pointers;
                    self.array.swap(left as usize, right as usize);
                }
            }
        }
    }

    fn answer(&self) -> String {
        format_numbers(&self.array)
    }
}

impl Environment<4> for DigitBubbleSort {
    type Action = Action;

    fn parse(input: &str) -> Result<Self, String> {
        let sort = BubbleSort::parse(input)?;
        match sort.array.iter().find(|number| !(0..=9).contains(*number)) {
            Some(number) => Err(format!("{number} is not a digit from 0 to 9")),
            None => Ok(DigitBubbleSort(sort)),
        }
    }

    fn observe(&self) -> [u8; 4] {
        let digit = |pointer| self.0.cell(pointer).map_or(OUTSIDE, |digit| digit as u8);
        let lead = lead(self.0.pointers[1] - self.0.pointers[0]);
        [digit(0), digit(1), u8::from(self.0.is_done()), lead]
    }

    fn act(&mut self, action: Action) {
        self.0.act(action);
    }

    fn answer(&self) -> String {
        self.0.answer()
    }
}
