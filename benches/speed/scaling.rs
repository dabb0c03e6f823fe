//! How the time of an expansion grows with the size, for sums over neighbouring tokens.

use neurosketch::{Program, Solver};

use crate::measure::{cpu_seconds, puzzle};

/// From size 254 its values need lanes of 32 bits.
const UNBOUNDED: &str = "sum(map(abs(var1 - var2), state, neighbor(state, 1)))";

pub fn run() {
    println!("size: ns for each move in an expansion (ms to compile)");
    for (name, heuristic) in [
        ("pancake", "abs-gap"),
        ("pancake", "ordered-gap"),
        ("topspin", "ordered-gap"),
        ("pancake", UNBOUNDED),
    ] {
        let program = Program::load(heuristic).unwrap();
        let figures = [8, 90, 254, 256, 1000, 4096].map(|size| {
            let puzzle = puzzle(name, size);
            let (solver, compiling) = cpu_seconds(|| Solver::new(&puzzle, &program).unwrap());
            let (mut expanded, mut seconds) = (0, 0.0);
            for start in puzzle.random_states(200_000 / size, 1) {
                let (outcome, taken) = cpu_seconds(|| solver.solve(&start, Some(10_000)).unwrap());
                (expanded, seconds) = (expanded + outcome.expanded, seconds + taken);
                if seconds > 0.3 {
                    break;
                }
            }
            format!(
                "{size}: {:.1} ({:.0})",
                1e9 * seconds / (expanded as f64 * size as f64),
                1e3 * compiling
            )
        });
        println!("{heuristic} on {name}: {}", figures.join(", "));
    }
}
