//! What the readers of instances and of labelled rows share: lines, comments, names and numbers.

use crate::error::{Result, refuse};

/// Each line with its number from 1, whichever line ends the text has. Splitting a line into
/// fields takes many times its length, so one of more than `mebibytes` is refused.
pub(crate) fn lines(text: &str, mebibytes: usize) -> Result<impl Iterator<Item = (usize, &str)>> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    if let Some((number, _)) = lines.clone().find(|(_, line)| line.len() > mebibytes << 20) {
        refuse!(
            "line {number} is longer than {mebibytes} MiB, the limit for a line. \
             A state has at most 4,096 tokens"
        );
    }
    Ok(lines)
}

/// A field as a message quotes it: on one line, and cut short.
pub(crate) fn excerpt(field: &str) -> String {
    field.escape_debug().take(40).collect()
}

/// A comment starts a line or follows white space.
pub(crate) fn without_comment<'a>(text: &'a str, mark: &str) -> &'a str {
    let starts = |&at: &usize| text[..at].chars().next_back().is_none_or(char::is_whitespace);
    text.match_indices(mark).map(|(at, _)| at).find(starts).map_or(text, |at| &text[..at])
}

pub(crate) fn is_id_name(word: &str) -> bool {
    matches!(word, "id" | "index") || word.ends_with("_id")
}

/// Also takes a typeset minus sign.
pub(crate) fn real(word: &str) -> Option<f64> {
    word.replace(['−', '–'], "-").parse().ok()
}

/// Also takes `3.0`, as numerical tools write it.
pub(crate) fn integer(word: &str) -> Option<i64> {
    word.parse().ok().or_else(|| {
        let real = real(word)?;
        (real.fract() == 0.0).then_some(real as i64)
    })
}
