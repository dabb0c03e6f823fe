//! What `--help` says besides the options.

use itertools::Itertools;
use neurosketch::{Grammar, Program, PuzzleFamily};

/// The end of the first page: the names that commands take, and how they exit.
pub fn overview() -> String {
    format!(
        "Shipped puzzles: {}\n\nShipped heuristics: {}\n\nShipped grammars: {}\n\n\
         Start with `neurosketch synth pancake`, or `neurosketch help COMMAND`. The exit status is 0 \
         when done, 1 when a claim is refuted or a verification fails, and 2 on bad input.",
        PuzzleFamily::shipped().format(", "),
        Program::shipped().format(", "),
        Grammar::shipped().format(", "),
    )
}
