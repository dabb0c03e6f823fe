//! The reference program, and what the verifier may assume about the environment.

use neurosketch::npi::program::{Program, call, when};
use neurosketch::npi::{Definition, Values};
use rand::RngExt;

use super::environment::{Action, Squeeze};

pub fn definition() -> Definition<Squeeze, 2> {
    Definition {
        name: "squeeze",
        domain: "every text",
        features: [("at_end", 2), ("repeated", 2)],
        hidden_features: 0,
        primitives: vec![("KEEP".into(), Action::Keep), ("MOVE RIGHT".into(), Action::Advance)],
        programs: vec![Program::repeat(
            "SQUEEZE",
            |[at_end, _]| at_end == 0,
            [when(|[_, repeated]| repeated == 0, [call("KEEP")]), call("MOVE RIGHT")],
        )],
        start: [Values::ANY, 0.into()],
        effect: |action, before| match action {
            Action::Keep => Values::forget(before, &[1]),
            Action::Advance => [Values::ANY; 2],
        },
        is_consistent: |observation| observation != [1, 1],
        random_input: |size, random| (0..size).map(|_| random.random_range('a'..='c')).collect(),
        training_inputs: |_| vec!["aab".into()],
        source: vec![include_str!("environment.rs")],
    }
}
