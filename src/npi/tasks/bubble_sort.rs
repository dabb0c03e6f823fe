//! Bubble sort, with either of the paper's two observations.

use rand::RngExt;

use super::{INTEGER_LISTS, NUMBERS_SOURCE, random_array};
use crate::npi::environments::bubble_sort::{Action, BubbleSort, DigitBubbleSort, OUTSIDE, lead};
use crate::npi::program::{Program, call, when};
use crate::npi::{Definition, Values};

const SOURCE: [&str; 2] = [NUMBERS_SOURCE, include_str!("../environments/bubble_sort.rs")];

pub(super) fn definition() -> Definition<BubbleSort, 4> {
    Definition {
        name: "bubble-sort",
        domain: INTEGER_LISTS,
        features: [("ordered", 2), ("left_inside", 2), ("right_inside", 2), ("done", 2)],
        hidden_features: 0,
        primitives: primitives(),
        programs: programs(|observation| observation.map(|bit| bit == 1)),
        start: [1, 1, 1, 0].map(Values::from),
        effect: |action, before| match action {
            Action::Left(pointer) | Action::Right(pointer) => {
                Values::forget(before, &[0, 1 + pointer])
            }
            Action::CountPass => Values::forget(before, &[3]),
            Action::Swap if before[0] == 0 => [1, 1, 1, before[3]].map(Values::from),
            Action::Swap => Values::forget(before, &[0]),
        },
        is_consistent: |[ordered, left, right, _]| ordered == 1 || (left, right) == (1, 1),
        random_input: random_array,
        training_inputs: |random| [7, 7, 6].map(|length| random_array(length, random)).into(),
        source: SOURCE.into(),
    }
}

pub(super) fn digits_definition() -> Definition<DigitBubbleSort, 4> {
    Definition {
        name: "bubble-sort-digits",
        domain: "every list of one or more digits",
        features: [("left", 11), ("right", 11), ("done", 2), ("lead", 5)],
        // Without it, the two digits would seem unrelated, and the set would be too large.
        hidden_features: 1,
        primitives: primitives(),
        programs: programs(|[left, right, done, _]| {
            [left <= right || left == OUTSIDE, left != OUTSIDE, right != OUTSIDE, done == 1]
        }),
        start: [Values::of(0..10), Values::of(0..10), 0.into(), lead(0).into()],
        effect: digits_effect,
        is_consistent: |[left, right, _, apart]| apart != lead(0) || left == right,
        random_input: random_array,
        training_inputs: |random| {
            (0..100).map(|_| random_array(random.random_range(1..=2), random)).collect()
        },
        source: SOURCE.into(),
    }
}

fn digits_effect(action: Action, before: [u8; 4]) -> [Values; 4] {
    let [left, right, done, apart] = before;
    let (pointer, direction) = match action {
        Action::Left(pointer) => (pointer, -1),
        Action::Right(pointer) => (pointer, 1),
        Action::CountPass => return Values::forget(before, &[2]),
        Action::Swap if left == OUTSIDE || right == OUTSIDE => return before.map(Values::from),
        Action::Swap => return [right, left, done, apart].map(Values::from),
    };
    let change = if pointer == 1 { direction } else { -direction };
    // Distances beyond these behave as the outermost do.
    let distances = (-2..=4).filter(|&distance| lead(distance) == apart);
    let mut after = Values::forget(before, &[pointer]);
    after[3] = Values::of(distances.map(|distance| lead(distance + change)));
    after
}

fn primitives() -> Vec<(String, Action)> {
    vec![
        ("PTR 1 LEFT".into(), Action::Left(0)),
        ("PTR 1 RIGHT".into(), Action::Right(0)),
        ("PTR 2 LEFT".into(), Action::Left(1)),
        ("PTR 2 RIGHT".into(), Action::Right(1)),
        ("PTR 3 RIGHT".into(), Action::CountPass),
        ("SWAP 1 2".into(), Action::Swap),
    ]
}

/// `facts` reads from an observation whether the cells are in order, whether each pointer is inside
/// the array, and whether the last pass is done.
fn programs<const N: usize>(facts: fn([u8; N]) -> [bool; 4]) -> Vec<Program<N>> {
    let [out_of_order, left_inside, right_inside, unfinished] =
        [(0, false), (1, true), (2, true), (3, false)]
            .map(|(fact, value)| move |observation| facts(observation)[fact] == value);
    vec![
        Program::repeat("BUBBLESORT", unfinished, ["BUBBLE", "RESET"].map(call)),
        Program::once("BUBBLE", ["PTR 2 RIGHT", "BSTEP"].map(call)),
        Program::repeat("BSTEP", right_inside, ["COMPSWAP", "RSHIFT"].map(call)),
        Program::once("COMPSWAP", [when(out_of_order, [call("SWAP 1 2")])]),
        Program::once("RSHIFT", ["PTR 1 RIGHT", "PTR 2 RIGHT"].map(call)),
        // LSHIFT leaves the first pointer just outside, so it has to step back in.
        Program::once("RESET", ["LSHIFT", "PTR 1 RIGHT", "PTR 3 RIGHT"].map(call)),
        Program::repeat("LSHIFT", left_inside, ["PTR 1 LEFT", "PTR 2 LEFT"].map(call)),
    ]
}
