//! Runs the fuzzer's targets on their stored inputs: the seeds, and all that once failed.

#[path = "../fuzz/generate.rs"]
mod generate;
#[path = "../fuzz/targets.rs"]
mod targets;

use crate::support::case;

#[test]
fn every_stored_input_passes_its_target() {
    let inputs = case("../fuzz/inputs");
    assert_eq!(inputs.read_dir().unwrap().count(), targets::ALL.len());
    for (name, target) in targets::ALL {
        for entry in inputs.join(name).read_dir().unwrap() {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            target(&std::fs::read(path).unwrap());
        }
    }
}
