//! What every environment offers.

/// The scratch memory that a program works on, seen through `N` small integers.
pub trait Environment<const N: usize>: Sized {
    /// The primitives.
    type Action: Copy + std::fmt::Debug;

    /// Lays out an input, or says why it is outside the task's domain.
    fn parse(input: &str) -> Result<Self, String>;

    /// The value of each feature.
    fn observe(&self) -> [u8; N];

    /// Carries out a primitive. A faulty model may ask for any at any time, so none may panic.
    fn act(&mut self, action: Self::Action);

    /// The result as it stands.
    fn answer(&self) -> String;
}

/// The start of a piece of input, short enough for a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(24) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
