//! How deeply the tokens read so far nest.
//!
//! The parser checks nesting exactly, but only once an expression is whole. To recover from a fault
//! it searches its stack for every token that it skips, so that stack must be bounded beforehand.

use super::{MAX_NESTING, Token};

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Bracket,
    /// An `if` that has not reached its `else`.
    If,
    Else,
    /// A `not`, or a `-` that follows an operator.
    Prefix,
}

#[derive(Default)]
pub(super) struct Nesting {
    open: Vec<Open>,
    brackets: usize,
    follows_value: bool,
}

impl Nesting {
    /// Takes the next token, and says whether the text is now past the limit.
    pub fn is_too_deep_after(&mut self, token: Token) -> bool {
        let fixed = if let Token::Fixed(text) = token { text } else { "" };
        match fixed {
            "(" | "[" => {
                self.open.push(Open::Bracket);
                self.brackets += 1;
            }
            ")" | "]" => {
                self.close(|open| open != Open::Bracket);
                self.brackets -= usize::from(self.open.pop().is_some());
            }
            "," | ";" | ":" => self.close(|open| open != Open::Bracket),
            "if" => self.open.push(Open::If),
            "then" | "else" => {
                self.close(|open| matches!(open, Open::Else | Open::Prefix));
                if let (Some(open @ Open::If), "else") = (self.open.last_mut(), fixed) {
                    *open = Open::Else;
                }
            }
            "not" => self.open.push(Open::Prefix),
            "-" if !self.follows_value => self.open.push(Open::Prefix),
            _ if self.follows_value => self.close(|open| open == Open::Prefix),
            _ => {}
        }
        self.follows_value = matches!(fixed, "" | ")" | "]" | "?");
        // Brackets may stand around what nests anyway, and a negative literal is one leaf.
        self.brackets > MAX_NESTING || self.open.len() - self.brackets > MAX_NESTING + 1
    }

    fn close(&mut self, ends: impl Fn(Open) -> bool) {
        while self.open.pop_if(|open| ends(*open)).is_some() {}
    }
}
