//! How time and memory grow with the job: each command and library entry point on a small and a
//! large input, and long programs through each command. It prints the tables of docs/limits.md.
//!
//! `cargo bench --bench scale -- [commands|chains|library]`

mod chains;
mod commands;
mod library;
mod process;

fn main() {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    // The library comes last, because a child's peak memory starts from its parent's.
    let parts: [(&str, fn()); 3] =
        [("commands", commands::run), ("chains", chains::run), ("library", library::run)];
    for (name, part) in parts {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            part();
            println!();
        }
    }
}
