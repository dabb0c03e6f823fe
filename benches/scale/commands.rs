//! Each command on a usual input, and on one at least ten times as large.

use std::fs::File;
use std::io::{BufWriter, Write};

use itertools::Itertools;
use neurosketch::PuzzleFamily;

use crate::process::cost;

/// A command, and the two values of its `N`.
const COMMANDS: [(&str, [usize; 2]); 21] = [
    ("solve pancake abs-gap --instances N.txt --json", [10_000, 100_000]),
    ("solve pancake abs-gap --size 20 --random N --csv", [10_000, 100_000]),
    ("solve pancake gap --size N --random 1 --limit 1000", [90, 900]),
    ("solve topspin ordered-gap --size N --random 1 --limit 1000", [20, 200]),
    ("solve sliding-tile manhattan --size N --random 1 --limit 1000", [16, 169]),
    ("solve reversals breakpoints --size N --random 1 --limit 1000", [20, 200]),
    ("solve pancake gap --size N --random 1 --search beam --width 10", [200, 2000]),
    ("compare pancake abs-gap pancake-sort --instances N.txt", [10_000, 100_000]),
    ("explain gap --puzzle pancake --size N", [90, 900]),
    ("emit gap --solver pancake --size N", [90, 900]),
    ("prove pancake abs-gap --size N", [90, 900]),
    ("prove topspin ordered-gap --size N", [20, 200]),
    ("layers pancake --size N", [9, 10]),
    ("grammar thesis --max-size N", [5, 50]),
    ("fit N.csv --sketch sum(map(?,state,neighbor(state,1)))", [10_000, 100_000]),
    ("fit N.csv", [10_000, 100_000]),
    (
        "synth pancake --sketch sum(map(?,state,neighbor(state,1))) --body-size 5 --test-size N --out N",
        [20, 200],
    ),
    ("npi reference addition N.sum", [100_000, 1_000_000]),
    ("npi reference quicksort N.list", [10_000, 100_000]),
    ("npi run model N.list", [10_000, 100_000]),
    ("npi reference topological-sort N.edges", [100_000, 1_000_000]),
];

/// Commands whose inputs have no size, besides that of the program.
const FIXED: [&str; 6] = [
    "eval gap --state 3,1,2",
    "emit gap",
    "compile gap -o gap.o",
    "prove pancake gap",
    "npi emit model",
    "npi tasks",
];

/// `count` stacks of 20 pancakes, or as many labelled rows.
pub fn rows(count: usize, is_labelled: bool) -> impl Iterator<Item = String> {
    let puzzle = PuzzleFamily::load("pancake").unwrap().at_size(20).unwrap();
    (0..count as u64).map(move |seed| {
        let state = puzzle.random_states(1, seed).remove(0);
        let label: i16 = state.iter().circular_tuple_windows().map(|(a, b)| (a - b).abs()).sum();
        state.iter().chain(is_labelled.then_some(&label)).join(",") + "\n"
    })
}

fn write(name: String, pieces: impl Iterator<Item = String>) {
    let mut file = BufWriter::new(File::create(name).unwrap());
    pieces.for_each(|piece| file.write_all(piece.as_bytes()).unwrap());
}

pub fn run() {
    std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/npi-quicksort.json"), "model")
        .unwrap();
    for count in [10_000, 100_000] {
        write(format!("{count}.txt"), rows(count, false));
        write(format!("{count}.csv"), rows(count, true));
        write(format!("{count}.list"), (0..count).map(|at| format!("{} ", at * at % 1_000_003)));
    }
    for count in [100_000, 1_000_000] {
        write(
            format!("{count}.sum"),
            ["7".repeat(count), "+".into(), "8".repeat(count)].into_iter(),
        );
        write(format!("{count}.edges"), (0..count).map(|at| format!("{}>{at} ", at + 1)));
    }
    println!("| command | N | small | large |\n|---|---|---|---|");
    for (command, sizes) in COMMANDS {
        let costs = sizes.map(|size| cost(&command.replace('N', &size.to_string())));
        println!("| `{command}` | {} | {} |", sizes.iter().join(", "), costs.join(" | "));
    }
    for command in FIXED {
        println!("| `{command}` | | {} | |", cost(command));
    }
}
