//! Every speed figure in docs/performance.md, each beside its baseline in the same run.
//!
//! `cargo bench --bench speed` runs all sections, and `… -- gap latency` only those.

mod beam;
mod generic;
mod latency;
mod measure;
mod runs;
mod scaling;
mod specialised;
mod synthesis;

const SECTIONS: &[(&str, fn())] = &[
    ("gap", specialised::gap),
    ("tiles", specialised::tiles),
    ("beam", beam::run),
    ("pathfinding", generic::run),
    ("scaling", scaling::run),
    ("latency", latency::run),
    ("fill", synthesis::fill),
    ("thesis", synthesis::thesis),
    ("size-9", synthesis::larger_bodies),
    ("shards", runs::shards),
    ("caps", runs::caps),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in SECTIONS.iter().copied() {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n== {name}");
            run();
        }
    }
}
