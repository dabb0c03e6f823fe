//! Chains of 1,000 and of 10,000 `let`s, through each command that takes a program.

use itertools::Itertools;

use crate::process::cost;

/// A name, the first value, each later one with its number as `#`, and the result.
const CHAINS: [[&str; 4]; 4] = [
    ["scalar", "state[1]", "(3 * a + state[# % 12 + 1]) % 1000", "a"],
    ["sums", "0", "a + sum(map(abs(var1 - #), state))", "a"],
    ["maps", "state", "map((3 * var1 + var2) % 11, a, state)", "sum(a)"],
    ["neighbours", "state", "map(max(var1, var2), a, neighbor(a, 1))", "sum(a)"],
];

const COMMANDS: [&str; 7] = [
    "eval h --state 12,11,10,9,8,7,6,5,4,3,2,1",
    "solve pancake h --size 12 --random 1 --limit 2",
    "emit h",
    "compile h -o h.o",
    "explain h --puzzle pancake --size 12",
    "prove pancake h --size 12",
    "prove pancake h",
];

pub fn run() {
    println!(
        "| chain | `let`s | eval | solve | emit | compile | explain | prove one size | prove all |"
    );
    println!("|{}", "---|".repeat(2 + COMMANDS.len()));
    for ([name, first, link, result], length) in
        CHAINS.into_iter().cartesian_product([1000, 10_000])
    {
        let links =
            (0..length).map(|at| format!("let a = {};\n", link.replace('#', &at.to_string())));
        std::fs::write("h", format!("let a = {first};\n{}{result}", links.format(""))).unwrap();
        println!("| {name} | {length} | {} |", COMMANDS.map(cost).join(" | "));
    }
}
