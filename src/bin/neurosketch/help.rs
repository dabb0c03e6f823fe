//! What `--help` says besides the options.

use clap::Command;
use itertools::Itertools;
use neurosketch::{Grammar, Program, PuzzleFamily};

/// Some commands, and typical arguments for each.
const EXAMPLES: &[(&str, &[&str])] = &[
    (
        "synth",
        &[
            "pancake --time 45",
            "topspin --protocol thesis --out thesis-run",
            r#"my.puzzle --sketch "sum(map(?, state, index))""#,
            "--settings thesis-run/settings.toml --seed 2",
            "pancake --protocol thesis --body-size 9 --slurm 16 --account lab --submit",
        ],
    ),
    ("merge", &["part-1 part-2 part-3 --out whole"]),
    ("fit", &["rows.csv", r#"rows.csv --sketch "sum(map(?, state, index))" --loss mae"#]),
    ("eval", &[r#"gap --state "5 2 4 1 3""#, r#""0.5 * sum(state)" --state "1 2" --raw"#]),
    (
        "solve",
        &[
            "pancake gap --size 30 --random 10",
            "topspin ordered-gap --instances states.txt --limit 1000000 --json",
            "pancake gap --size 500 --random 1 --search beam --width 100",
        ],
    ),
    ("compare", &[r#"pancake gap "2 * gap" abs-gap --size 20,30 --random 50"#]),
    ("grammar", &["thesis --max-size 6"]),
    ("explain", &["abs-gap --puzzle pancake --size 20"]),
    ("emit", &["abs-gap --lang c", "gap --solver pancake"]),
    ("compile", &["abs-gap -o libgap.so"]),
    ("prove", &["pancake gap", r#"pancake abs-gap --size 8 --claim "h <= 10 * optimal + 5""#]),
    ("layers", &["pancake --size 8", "topspin --size 12 --param window=3 --depth 4"]),
    (
        "npi",
        &[
            "reference addition 123+456 --trace",
            "train quicksort --out sort.json",
            r#"run sort.json "3 1 2""#,
        ],
    ),
];

/// Ends the first page with the names that commands take, and each command's page with examples.
pub fn complete(command: Command) -> Command {
    let overview = format!(
        "Shipped puzzles: {}\n\nShipped heuristics: {}\n\nShipped grammars: {}\n\n\
         `neurosketch help COMMAND` has examples. The exit status is 0 when done, 1 when a claim is \
         refuted or a verification fails, and 2 on bad input.",
        PuzzleFamily::shipped().format(", "),
        Program::shipped().format(", "),
        Grammar::shipped().format(", "),
    );
    EXAMPLES.iter().fold(command.after_help(overview), |command, (name, examples)| {
        let lines = examples.iter().map(|arguments| format!("\n  neurosketch {name} {arguments}"));
        command.mut_subcommand(name, |own| own.after_help(format!("Examples:{}", lines.format(""))))
    })
}
