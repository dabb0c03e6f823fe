//! What can go wrong, as data. The command line prints it and exits with status 2.

use std::path::PathBuf;

use crate::source::Diagnostics;

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an input was refused.
///
/// ```
/// use neurosketch::{Error, Program};
///
/// let text = "sum(stat)";
/// let Err(Error::Source(diagnostics)) = Program::parse(text)?.evaluate(&[2, 1]) else { panic!() };
/// let fault = &diagnostics.faults()[0];
/// assert_eq!(&text[fault.span.start..fault.span.end], "stat");
/// assert_eq!(fault.help.as_deref(), Some("did you mean `state`?"));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A heuristic, grammar or puzzle has faults in its text.
    #[error("{0}")]
    Source(Diagnostics),
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: std::io::Error,
    },
    /// An input or a setting makes no sense, or is past a limit. The message names the cause.
    #[error("{0}")]
    Invalid(String),
    /// The job needs libtorch, which this build lacks.
    #[error(
        "{0} needs the `torch` feature, which this build lacks. \
         In a checkout, `scripts/cargo-torch install --path .` builds with it"
    )]
    NeedsTorch(&'static str),
}

/// Returns early with [`Error::Invalid`], formatted like `format!`.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Invalid(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// Puts the name of a file, or of a place in one, before an error's message.
pub(crate) fn about(subject: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |cause| Error::Invalid(format!("{subject}: {cause}"))
}

/// Comparing two words takes the product of their lengths, and nobody mistypes one this long.
const MAX_SUGGESTED_BYTES: usize = 255;

/// The candidate that `word` is most likely a slip for, if any is close.
pub(crate) fn closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().max(word.len()) <= MAX_SUGGESTED_BYTES)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= word.chars().count().div_ceil(3))
        .min()
        .map(|(_, candidate)| candidate)
}
