//! Time per expansion against the `pathfinding` crate's IDA*, with each heuristic written in Rust.

use std::cell::Cell;

use neurosketch::{Program, Solver};

use crate::measure::{TIERS, cpu_seconds, puzzle};

/// The most expansions that one instance gets.
const LIMIT: u64 = 5_000;

/// Each token with the one before it, cyclically.
fn pairs(state: &[i16]) -> impl Iterator<Item = (i32, i32)> {
    let inner = state.windows(2).map(|pair| (pair[1].into(), pair[0].into()));
    std::iter::once((state[0].into(), state[state.len() - 1].into())).chain(inner)
}

fn pair_sum(state: &[i16], term: impl Fn(i32, i32) -> i32) -> i32 {
    pairs(state).map(|(a, b)| term(a, b)).sum()
}

fn triple_sum(state: &[i16], term: impl Fn(i16, i16, i16) -> i16) -> i32 {
    let (last, before) = (state[state.len() - 1], state[state.len() - 2]);
    let inner: i16 = state.windows(3).map(|three| term(three[2], three[1], three[0])).sum();
    (inner + term(state[0], last, before) + term(state[1], state[0], last)).into()
}

fn inverse(state: &[i16]) -> [i16; 96] {
    let mut places = [0; 96];
    state.iter().zip(1..).for_each(|(&token, place)| places[token as usize - 1] = place);
    places
}

pub fn run() {
    println!("pathfinding's ns, then our speed-up with all, without AVX-512, Cranelift alone");
    race("h^AG", "pancake", 90, "abs-gap", |state| {
        pair_sum(state, |a, b| 5.min(2 * (a - b).abs()))
    });
    race("h^OG", "topspin", 20, "ordered-gap", |state| {
        pair_sum(state, |a, b| 5.min((b + 1 - a % (b + 1)) % (b + 1)))
    });
    race(
        "asymmetric",
        "pancake",
        40,
        "sum(map(if var1 - var2 == 1 then 0 else if var2 - var1 == 1 then 1 else 3, state, neighbor(state, 1)))",
        |state| {
            pair_sum(state, |a, b| {
                if a - b == 1 {
                    0
                } else if b - a == 1 {
                    1
                } else {
                    3
                }
            })
        },
    );
    for (name, size) in [("topspin", 20), ("pancake", 40), ("pancake", 90)] {
        race(
            "three vectors",
            name,
            size,
            "sum(map(min(3, abs(var1 - var2)) + min(2, abs(var2 - var3)) + min(1, abs(var1 + var3 - 2 * var2)), \
         state, neighbor(state, 1), neighbor(state, 2)))",
            |state| {
                triple_sum(state, |a, b, c| {
                    3.min((a - b).abs()) + 2.min((b - c).abs()) + 1.min((a + c - 2 * b).abs())
                })
            },
        );
        race(
            "three vectors in one product",
            name,
            size,
            "sum(map(min(5, abs(var1 - var2) * abs(var2 - var3 - 1)), state, neighbor(state, 1), neighbor(state, 2)))",
            |state| triple_sum(state, |a, b, c| 5.min((a - b).abs() * (b - c - 1).abs())),
        );
    }
    let places = "sum(map(min(5, abs(var1 - var2)), inverse(state), neighbor(inverse(state), 1)))";
    for (name, size) in [("topspin", 20), ("pancake", 40), ("pancake", 90)] {
        race("inverse", name, size, places, |state| {
            pair_sum(&inverse(state)[..size], |a, b| 5.min((a - b).abs()))
        });
    }
    race(
        "two sums",
        "pancake",
        40,
        "1.5 * sum(map(if abs(var1 - var2) > 1 then 1 else 0, state, shift(state, -1, len + 1))) \
         + 0.25 * sum(map(min(3, abs(var1 - var2)), state, neighbor(state, 1)))",
        |state| {
            let inner = state.windows(2).filter(|pair| (pair[0] - pair[1]).abs() > 1).count();
            let gaps = inner + usize::from(state[state.len() - 1] as usize != state.len());
            let near = pair_sum(state, |a, b| 3.min((a - b).abs()));
            (1.5 * gaps as f64 + 0.25 * f64::from(near) - 1e-9).ceil() as i32
        },
    );
}

fn race(label: &str, name: &str, size: usize, text: &str, by_hand: impl Fn(&[i16]) -> i32) {
    let (puzzle, program) = (puzzle(name, size), Program::load(text).unwrap());
    let starts = puzzle.random_states(400, 1);
    assert!(
        starts[..20]
            .iter()
            .all(|start| program.evaluate(start).unwrap() == i64::from(by_hand(start)))
    );

    let expanded = Cell::new(0);
    let children = |state: &Vec<i16>| {
        expanded.set(expanded.get() + 1);
        let child = |at: usize| {
            let mut child = state.clone();
            if name == "pancake" {
                child[..=at].reverse();
            } else {
                let cell = |offset: usize| {
                    if at + offset < size { at + offset } else { at + offset - size }
                };
                child.swap(at, cell(3));
                child.swap(cell(1), cell(2));
            }
            (child, 1)
        };
        (usize::from(name == "pancake")..size).map(child).collect::<Vec<_>>()
    };
    let ((), seconds) = cpu_seconds(|| {
        for start in starts.iter().take_while(|_| expanded.get() < 10 * LIMIT) {
            let stop = expanded.get() + LIMIT;
            let is_done = |state: &Vec<i16>| expanded.get() >= stop || puzzle.is_goal(state);
            std::hint::black_box(pathfinding::prelude::idastar(
                start,
                children,
                |state| by_hand(state),
                is_done,
            ));
        }
    });
    let theirs = seconds / expanded.get() as f64;

    // Our time includes compiling, and all that is done once for each instance.
    let ratios = TIERS.map(|without| {
        let (expanded, seconds) = cpu_seconds(|| {
            let (solver, mut expanded) = (Solver::without(&puzzle, &program, without).unwrap(), 0);
            while expanded < 500 * LIMIT {
                let outcomes = solver.solve_all(&starts, Some(LIMIT)).unwrap();
                expanded += outcomes.iter().map(|outcome| outcome.expanded).sum::<u64>();
            }
            expanded
        });
        format!("{:.0}x", theirs * expanded as f64 / seconds)
    });
    println!("{label} on {name} {size}: {:.0} ns, {}", theirs * 1e9, ratios.join(", "));
}
