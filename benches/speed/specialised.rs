//! Whole `solve` processes against solvers specialised by hand. Both must give the same counts.

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use itertools::Itertools;
use neurosketch::FastPath;

use crate::measure::{TIERS, baseline, in_project, in_scratch, neurosketch, puzzle, run};

const SPELLINGS: [&str; 4] = [
    "len - count(|a, b| (a - b) * (a - b) == 1, shift(state, -1, len + 1), state)",
    "sum(map(min(1, abs(var1) - 1), shift(state, -1, len + 1) - state))",
    "sum(map(|i| if abs(state[i] - (if i == len then len + 1 else state[i + 1])) != 1 then 1.0 else 0.0, index))",
    "count(var3 > 1 and var1 - var2 > 1, state, neighbor(state, 1), index) \
     + count(var3 > 1 and var2 - var1 > 1, state, neighbor(state, 1), index) + min(1, len - state[len])",
];

pub fn gap() {
    let mut solver = baseline("gap_baseline");
    println!(
        "size: baseline seconds, then our speed-up with all, without AVX-512, Cranelift alone"
    );
    let case = |size: usize| in_project(&format!("tests/cases/pancake-{size}.txt"));
    for (size, file) in
        [(30, random_file("pancake", 30, 1000)), (40, case(40)), (50, case(50)), (60, case(60))]
    {
        println!(
            "{size}: {}",
            race(&mut solver, "pancake", &file, TIERS.map(|tier| ("gap", tier)))
        );
    }
    let spellings = SPELLINGS.map(|text| (text, TIERS[0]));
    println!("50, in four other spellings: {}", race(&mut solver, "pancake", &case(50), spellings));
}

/// `TILES` may name a file of 15-puzzle instances, such as Korf's.
pub fn tiles() {
    let file =
        std::env::var_os("TILES").map_or_else(|| random_file("sliding-tile", 16, 8), PathBuf::from);
    let result =
        race(&mut baseline("tiles_baseline"), "sliding-tile", &file, [("manhattan", TIERS[0])]);
    println!("baseline seconds, then our speed-up: {result}");
}

fn random_file(name: &str, size: usize, count: usize) -> PathBuf {
    let path = in_scratch(&format!("{name}-{size}.txt"));
    let states = puzzle(name, size).random_states(count, 1);
    std::fs::write(&path, states.iter().map(|state| state.iter().join(" ")).join("\n")).unwrap();
    path
}

fn race<const N: usize>(
    solver: &mut Command,
    name: &str,
    file: &Path,
    entrants: [(&str, &[FastPath]); N],
) -> String {
    let theirs = run(solver, Some(file));
    let ratios = entrants.map(|(heuristic, without)| {
        let mut command =
            neurosketch(&["solve", name, heuristic, "--instances=-", "--threads=1", "--json"]);
        let names = without.iter().filter_map(FastPath::to_possible_value);
        let ours = run(
            command.args(names.map(|name| format!("--without={}", name.get_name()))),
            Some(file),
        );
        let counts = ours.output.lines().map(|line| {
            let row: serde_json::Value = serde_json::from_str(line).unwrap();
            format!("{} {}", row["cost"], row["expanded"])
        });
        assert_eq!(counts.collect_vec(), theirs.output.lines().collect_vec());
        format!("{:.2}x", theirs.cpu_seconds / ours.cpu_seconds)
    });
    format!("{:.2} s, {}", theirs.cpu_seconds, ratios.join(", "))
}
