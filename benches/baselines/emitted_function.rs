// Calls `heuristic`, which is appended to this file, or a hand-written GAP, many times on each
// state of standard input. Prints the sum of the values.

use std::hint::black_box;

fn by_hand(state: &[i16]) -> i64 {
    let gaps = state.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) > 1).count();
    (gaps + usize::from(state[state.len() - 1] != state.len() as i16)) as i64
}

fn main() {
    let is_emitted = std::env::args().any(|word| word == "emitted");
    let function: fn(&[i16]) -> i64 = black_box(if is_emitted { heuristic } else { by_hand });
    let mut total = 0;
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let state: Vec<i16> = line.split_whitespace().map(|word| word.parse().unwrap()).collect();
        total += (0..300_000).map(|_| function(black_box(&state))).sum::<i64>();
    }
    println!("{total}");
}
