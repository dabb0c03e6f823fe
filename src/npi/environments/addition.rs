//! Four rows of cells for column addition.

use super::interface::{excerpt, Environment};

/// What a pointer sees in a cell without a digit.
pub const BLANK: u8 = 10;

/// Two inputs, the carries and the output.
pub struct Addition {
    first: Row,
    second: Row,
    carry: Row,
    output: Row,
}

/// Digits, units first, and a pointer that starts at the units.
#[derive(Default)]
struct Row {
    cells: Vec<u8>,
    pointer: usize,
}

/// The primitives of addition.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    FirstLeft,
    SecondLeft,
    CarryLeft,
    CarryRight,
    OutputLeft,
    WriteCarry,
    WriteOutput(u8),
}

impl Row {
    fn parse(number: &str) -> Result<Row, String> {
        let number = number.trim();
        if number.is_empty() || !number.bytes().all(|byte| byte.is_ascii_digit()) {
            let number = excerpt(number);
            return Err(format!("{number} is not a number made of digits alone"));
        }
        let cells = number.bytes().rev().map(|byte| byte - b'0').collect();
        Ok(Row { cells, pointer: 0 })
    }

    fn read(&self) -> u8 {
        self.cells.get(self.pointer).copied().unwrap_or(BLANK)
    }

    fn write(&mut self, digit: u8) {
        if self.cells.len() <= self.pointer {
            self.cells.resize(self.pointer + 1, BLANK);
        }
        self.cells[self.pointer] = digit;
    }
}

impl Environment<4> for Addition {
    type Action = Action;

    fn parse(input: &str) -> Result<Self, String> {
        let terms: Vec<&str> = input.split('+').collect();
        if terms.len() != 2 {
            return Err("expected a sum of two numbers, such as `123+456`".to_owned());
        }
        Ok(Addition {
            first: Row::parse(terms[0])?,
            second: Row::parse(terms[1])?,
            carry: Row::default(),
            output: Row::default(),
        })
    }

    fn observe(&self) -> [u8; 4] {
        let carry = u8::from(self.carry.read() != BLANK);
        let output = self.output.read();
        [self.first.read(), self.second.read(), carry, output]
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::FirstLeft => self.first.pointer += 1,
            Action::SecondLeft => self.second.pointer += 1,
            Action::CarryLeft => self.carry.pointer += 1,
            Action::CarryRight => self.carry.pointer = self.carry.pointer.saturating_sub(1),
            Action::OutputLeft => self.output.pointer += 1,
            Action::WriteCarry => self.carry.write(1),
            Action::WriteOutput(digit) => self.output.write(digit),
        }
    }

    fn answer(&self) -> String {
        let symbol = |&cell: &u8| char::from_digit(cell.into(), 10).unwrap_or('_');
        let digits: String = self.output.cells.iter().rev().map(symbol).collect();
        let zeros = digits.len() - digits.trim_start_matches('0').len();
        digits[zeros.min(digits.len().saturating_sub(1))..].to_owned()
    }
}
