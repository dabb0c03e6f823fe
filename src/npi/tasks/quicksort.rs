//! Quicksort with Lomuto's partition.

use super::{INTEGER_LISTS, NUMBERS_SOURCE, random_array};
use crate::npi::environments::quicksort::{Action, Quicksort};
use crate::npi::program::{Program, again, call, either, when};
use crate::npi::{Definition, Values};

const SMALL: usize = 0;
const AT_HI: usize = 1;
const UNSORTED: usize = 2;
const EMPTY: usize = 3;

pub(super) fn definition() -> Definition<Quicksort, 4> {
    Definition {
        name: "quicksort",
        domain: INTEGER_LISTS,
        features: [("a_j_at_most_a_hi", 2), ("j_is_hi", 2), ("lo_below_hi", 2), ("stack_empty", 2)],
        hidden_features: 0,
        primitives: vec![
            ("WRITE LO PEEK".into(), Action::PeekLo),
            ("WRITE HI PEEK".into(), Action::PeekHi),
            ("SET PIVOT LO".into(), Action::PivotToLo),
            ("SET J LO".into(), Action::JToLo),
            ("MOVE PIVOT UP".into(), Action::PivotUp),
            ("MOVE J UP".into(), Action::JUp),
            ("SWAP PIVOT J".into(), Action::SwapPivotJ),
            ("SWAP PIVOT HI".into(), Action::SwapPivotHi),
            ("WRITE STACK LEFT".into(), Action::PushLeft),
            ("WRITE STACK RIGHT".into(), Action::PushRight),
            ("WRITE STACK POP".into(), Action::Pop),
        ],
        programs: programs(),
        start: [Values::ANY, Values::ANY, Values::ANY, 0.into()],
        effect,
        is_consistent: |seen| seen[AT_HI] <= seen[SMALL] && seen[UNSORTED] + seen[EMPTY] < 2,
        random_input: random_array,
        training_inputs: |random| (0..4).map(|_| random_array(5, random)).collect(),
        source: vec![NUMBERS_SOURCE, include_str!("../environments/quicksort.rs")],
    }
}

fn programs() -> Vec<Program<4>> {
    let split = [call("PARTITION"), call("STACK SPLIT"), again(), again()];
    vec![
        Program::divide(
            "QUICKSORT",
            |seen| seen[EMPTY] == 0,
            [either(|seen| seen[UNSORTED] == 1, split, [call("WRITE STACK POP")])],
        ),
        Program::once(
            "PARTITION",
            ["STACK PEEK", "SET PIVOT LO", "SET J LO", "COMPSWAP_LOOP", "SWAP PIVOT HI"].map(call),
        ),
        Program::repeat(
            "COMPSWAP_LOOP",
            |seen| seen[AT_HI] == 0,
            ["COMPSWAP", "MOVE J UP"].map(call),
        ),
        Program::once(
            "COMPSWAP",
            [when(|seen| seen[SMALL] == 1, ["SWAP PIVOT J", "MOVE PIVOT UP"].map(call))],
        ),
        Program::once("STACK PEEK", ["WRITE LO PEEK", "WRITE HI PEEK"].map(call)),
        Program::once(
            "STACK SPLIT",
            ["WRITE STACK POP", "WRITE STACK RIGHT", "WRITE STACK LEFT"].map(call),
        ),
    ]
}

fn effect(action: Action, mut seen: [u8; 4]) -> [Values; 4] {
    let changed: &[usize] = match action {
        Action::PeekLo | Action::PivotToLo | Action::PivotUp => &[],
        Action::PeekHi | Action::JToLo | Action::JUp => &[SMALL, AT_HI],
        Action::SwapPivotJ | Action::SwapPivotHi => &[SMALL],
        Action::Pop => &[UNSORTED, EMPTY],
        Action::PushLeft | Action::PushRight => {
            seen[EMPTY] = 0;
            &[UNSORTED]
        }
    };
    Values::forget(seen, changed)
}
