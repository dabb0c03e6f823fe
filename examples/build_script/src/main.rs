//! Calls the function that `build.rs` wrote.

include!(concat!(env!("OUT_DIR"), "/heuristic.rs"));

fn main() {
    let state = [5, 2, 4, 1, 3];
    println!("h({state:?}) = {}", heuristic(&state));
}
