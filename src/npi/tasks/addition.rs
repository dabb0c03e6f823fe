//! Column addition.

use rand::RngExt;

use super::random_digits;
use crate::npi::environments::addition::{Action, Addition, BLANK};
use crate::npi::program::{Program, call, choose, when};
use crate::npi::{Definition, Random, Values};

pub(super) fn definition() -> Definition<Addition, 4> {
    let mut primitives = vec![
        ("PTR INP1 LEFT".into(), Action::FirstLeft),
        ("PTR INP2 LEFT".into(), Action::SecondLeft),
        ("PTR CARRY LEFT".into(), Action::CarryLeft),
        ("PTR CARRY RIGHT".into(), Action::CarryRight),
        ("PTR OUT LEFT".into(), Action::OutputLeft),
        ("WRITE CARRY 1".into(), Action::WriteCarry),
    ];
    primitives.extend((0..10).map(|digit| (write_output(digit), Action::WriteOutput(digit))));
    Definition {
        name: "addition",
        domain: "every sum of two whole numbers, of any length",
        features: [("first", 11), ("second", 11), ("carry", 2), ("output", 11)],
        hidden_features: 0,
        primitives,
        programs: programs(),
        start: [Values::of(0..10), Values::of(0..10), 0.into(), BLANK.into()],
        effect,
        is_consistent: |_| true,
        random_input,
        training_inputs: |random| {
            (0..200).map(|_| random_input(random.random_range(1..=3), random)).collect()
        },
        source: vec![include_str!("../environments/addition.rs")],
    }
}

fn programs() -> Vec<Program<4>> {
    let has_column =
        |[first, second, carry, _]: [u8; 4]| (first, second, carry) != (BLANK, BLANK, 0);
    let total = |[first, second, carry, _]: [u8; 4]| first % BLANK + second % BLANK + carry;
    vec![
        Program::repeat("ADD", has_column, [call("ADD1"), call("LSHIFT")]),
        Program::once(
            "ADD1",
            [
                choose(move |column| write_output(total(column) % 10)),
                when(move |column| total(column) >= 10, [call("CARRY")]),
            ],
        ),
        Program::once("CARRY", ["PTR CARRY LEFT", "WRITE CARRY 1", "PTR CARRY RIGHT"].map(call)),
        Program::once(
            "LSHIFT",
            ["PTR INP1 LEFT", "PTR INP2 LEFT", "PTR CARRY LEFT", "PTR OUT LEFT"].map(call),
        ),
    ]
}

fn write_output(digit: u8) -> String {
    format!("WRITE OUT {digit}")
}

fn effect(action: Action, before: [u8; 4]) -> [Values; 4] {
    let left_of = |cell| if cell == BLANK { BLANK.into() } else { Values::ANY };
    let [mut first, mut second, mut carry, mut output] = before.map(Values::from);
    match action {
        Action::FirstLeft => first = left_of(before[0]),
        Action::SecondLeft => second = left_of(before[1]),
        Action::CarryLeft | Action::CarryRight => carry = Values::ANY,
        // This pointer never moves right, so nothing was written where it goes.
        Action::OutputLeft => output = BLANK.into(),
        Action::WriteCarry => carry = 1.into(),
        Action::WriteOutput(digit) => output = digit.into(),
    }
    [first, second, carry, output]
}

/// One number has `digits` digits, and the other at most as many.
fn random_input(digits: usize, random: &mut Random) -> String {
    let long = random_digits(digits, "", random);
    let short = random_digits(random.random_range(1..=digits), "", random);
    if random.random() { format!("{long}+{short}") } else { format!("{short}+{long}") }
}
