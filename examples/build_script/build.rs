//! Writes the heuristic as Rust, for `lib.rs` to include.

use std::{env, error::Error, fs, path::Path};

use neurosketch::{Language, Program};

const HEURISTIC: &str = "weighted-gap.heur";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={HEURISTIC}");
    match Program::load(HEURISTIC).and_then(|program| program.emit(Language::Rust)) {
        Ok(source) => fs::write(Path::new(&env::var("OUT_DIR")?).join("heuristic.rs"), source)?,
        Err(error) => error.to_string().lines().for_each(|line| println!("cargo::error={line}")),
    }
    Ok(())
}
