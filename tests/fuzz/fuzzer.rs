//! The fuzzer: libFuzzer on the target that `FUZZ_TARGET` names. `scripts/fuzz` builds and runs it.

#![no_main]

mod generate;
mod targets;

use std::sync::LazyLock;

static TARGET: LazyLock<targets::Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let found = targets::ALL.iter().find(|(known, _)| *known == name);
    found.expect("FUZZ_TARGET names a folder of tests/fuzz/inputs").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
