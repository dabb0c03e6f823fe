//! Beam search on stacks of 100: total flips, and CPU time beside the hand-written optimal solver.

use neurosketch::Beam;

use crate::measure::{self, baseline, in_project, neurosketch};

const TARGET_FLIPS: u64 = 2006;
const TARGET_YARDSTICKS: f64 = 0.4;

pub fn run() {
    let sixty = in_project("tests/cases/pancake-60.txt");
    let yardstick = measure::run(&mut baseline("gap_baseline"), Some(&sixty)).cpu_seconds;
    println!("the yardstick, gap_baseline on pancake-60.txt: {yardstick:.2} s");
    println!(
        "pancake-100.txt, to be done in {TARGET_FLIPS} flips and {TARGET_YARDSTICKS} yardsticks:"
    );
    let hundred = in_project("tests/cases/pancake-100.txt");
    for heuristic in ["pancake-beam", "gap"] {
        for width in [100, 1000, Beam::DEFAULT_WIDTH, 10_000] {
            let mut command = neurosketch(&["solve", "pancake", heuristic, "--search=beam"]);
            command.args(["--instances=-", "--threads=1", "--json", &format!("--width={width}")]);
            let usage = measure::run(&mut command, Some(&hundred));
            let total = |key: &str| -> u64 {
                let row = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
                usage.output.lines().map(|line| row(line)[key].as_u64().unwrap()).sum()
            };
            println!(
                "{heuristic}, width {width}: {} flips, {:.3} yardsticks, {:.0} ns an expansion, {:.0} MiB",
                total("cost"),
                usage.cpu_seconds / yardstick,
                1e9 * usage.cpu_seconds / total("expanded") as f64,
                usage.peak_mebibytes,
            );
        }
    }
}
