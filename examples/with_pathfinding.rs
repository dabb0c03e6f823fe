//! Sorts a stack of pancakes with the `pathfinding` crate's IDA*, guided by a heuristic that is
//! built in Rust and compiled to native code.

use neurosketch::builder::{len, state};
use pathfinding::prelude::idastar;

fn main() -> neurosketch::Result<()> {
    let start: Vec<i16> = vec![7, 12, 3, 15, 1, 9, 14, 5, 11, 2, 16, 8, 4, 13, 6, 10];

    let below = state().shift(-1, len() + 1);
    let gaps = state().map2(&below, |a, b| (a - b).abs().greater_than(1).choose(1, 0)).sum();
    let program = gaps.build()?;
    let heuristic = program.compile(start.len())?;

    let flips = |stack: &Vec<i16>| {
        let stack = stack.clone();
        (2..=stack.len()).map(move |count| {
            let mut flipped = stack.clone();
            flipped[..count].reverse();
            (flipped, 1)
        })
    };
    let estimate = |stack: &Vec<i16>| heuristic.call(stack).expect("flips keep the size");
    let (path, cost) = idastar(&start, flips, estimate, |stack| stack.is_sorted())
        .expect("every stack can be sorted");

    println!("{program}");
    for stack in &path {
        println!("h = {:2}  {stack:?}", estimate(stack));
    }
    println!("{cost} flips");
    Ok(())
}
