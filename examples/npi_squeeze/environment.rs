//! The environment. It has a file of its own because emitted programs include its text.

use neurosketch::npi::Environment;

/// The characters left to read, last first, and those that were kept.
pub struct Squeeze(Vec<char>, String);

/// The primitives.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Keep,
    Advance,
}

impl Environment<2> for Squeeze {
    type Action = Action;

    fn parse(input: &str) -> Result<Self, String> {
        Ok(Squeeze(input.trim().chars().rev().collect(), String::new()))
    }

    fn observe(&self) -> [u8; 2] {
        let Squeeze(unread, kept) = self;
        let repeated = unread.last().is_some_and(|&next| kept.ends_with(next));
        [unread.is_empty(), repeated].map(u8::from)
    }

    fn act(&mut self, action: Action) {
        let Squeeze(unread, kept) = self;
        match action {
            Action::Keep => kept.extend(unread.last()),
            Action::Advance => drop(unread.pop()),
        }
    }

    fn answer(&self) -> String {
        self.1.clone()
    }
}
