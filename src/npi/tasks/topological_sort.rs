//! Topological sort by depth-first search.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::npi::environments::topological_sort::{
    Action, BLACK, GREY, INVALID, TopologicalSort, WHITE,
};
use crate::npi::program::{Program, call, either};
use crate::npi::{Definition, Random, Values};

/// The one graph behind the paper's accuracy table.
pub(in crate::npi) const PAPER_GRAPH: &str = "1>2 1>5 2>4 2>5 3>5";

pub(super) fn definition() -> Definition<TopologicalSort, 3> {
    Definition {
        name: "topological-sort",
        domain: "every directed acyclic graph with a vertex",
        features: [("start", 4), ("child", 4), ("stack_empty", 2)],
        hidden_features: 0,
        primitives: vec![
            ("WRITE COLOUR START".into(), Action::GreyStart),
            ("WRITE COLOUR CHILD".into(), Action::GreyChild),
            ("WRITE COLOUR ACTIVE".into(), Action::BlackenActive),
            ("WRITE ACTIVE START".into(), Action::ActivateStart),
            ("WRITE ACTIVE SAVED".into(), Action::ActivateSaved),
            ("WRITE SAVED CHILD".into(), Action::SaveChild),
            ("WRITE STACK PUSH".into(), Action::Push),
            ("WRITE STACK POP".into(), Action::Pop),
            ("WRITE RESULT".into(), Action::WriteResult),
            ("MOVE START".into(), Action::NextStart),
            ("MOVE CHILD".into(), Action::NextChild),
        ],
        programs: programs(),
        start: [WHITE.into(), Values::of([WHITE, INVALID]), 1.into()],
        effect,
        is_consistent: |_| true,
        random_input,
        training_inputs: |random| [5, 5, 6, 6, 7, 7].map(|size| random_input(size, random)).into(),
        source: vec![include_str!("../environments/topological_sort.rs")],
    }
}

fn programs() -> Vec<Program<3>> {
    let visited = |colour| colour == GREY || colour == BLACK;
    let descend = [
        "WRITE SAVED CHILD",
        "WRITE COLOUR CHILD",
        "MOVE CHILD",
        "WRITE STACK PUSH",
        "WRITE ACTIVE SAVED",
    ];
    let finish = ["WRITE COLOUR ACTIVE", "WRITE RESULT", "WRITE STACK POP"];
    vec![
        Program::repeat(
            "TOPOSORT",
            |[start, _, _]| start != INVALID,
            ["WRITE COLOUR START", "WRITE ACTIVE START", "TRAVERSE", "NEXT_START"].map(call),
        ),
        // The root is pushed so that it too has something to pop when it finishes.
        Program::once("TRAVERSE", ["WRITE STACK PUSH", "CHECK_CHILD", "EXPLORE"].map(call)),
        Program::repeat("CHECK_CHILD", move |[_, child, _]| visited(child), [call("MOVE CHILD")]),
        Program::repeat(
            "EXPLORE",
            |[_, _, stack_empty]| stack_empty == 0,
            [
                either(|[_, child, _]| child == WHITE, descend.map(call), finish.map(call)),
                call("CHECK_CHILD"),
            ],
        ),
        Program::repeat("NEXT_START", move |[start, _, _]| visited(start), [call("MOVE START")]),
    ]
}

fn effect(action: Action, before: [u8; 3]) -> [Values; 3] {
    // The start may be the same vertex as the child or the active one, and change colour with it.
    let perhaps = |old: u8, new| if old == INVALID { old.into() } else { Values::of([old, new]) };
    let [old_start, old_child, _] = before;
    let [mut start, mut child, mut stack_empty] = before.map(Values::from);
    match action {
        Action::GreyStart | Action::NextStart | Action::ActivateStart if old_start == INVALID => {}
        Action::GreyChild | Action::NextChild if old_child == INVALID => {}
        Action::GreyStart => (start, child) = (GREY.into(), perhaps(old_child, GREY)),
        Action::GreyChild => (start, child) = (perhaps(old_start, GREY), GREY.into()),
        Action::BlackenActive => start = perhaps(old_start, BLACK),
        Action::ActivateStart | Action::ActivateSaved | Action::NextChild => child = Values::ANY,
        Action::NextStart => start = Values::ANY,
        Action::Push => stack_empty = 0.into(),
        Action::Pop => (child, stack_empty) = (Values::ANY, Values::ANY),
        Action::SaveChild | Action::WriteResult => {}
    }
    [start, child, stack_empty]
}

/// The vertices stand in a random order, and each has up to three children among the later ones.
fn random_input(vertices: usize, random: &mut Random) -> String {
    let mut order = (1..=vertices).collect_vec();
    order.shuffle(random);
    let mut words = Vec::new();
    for (position, parent) in order.iter().enumerate() {
        let count = random.random_range(0..=3);
        let children = order[position + 1..].sample(random, count);
        let edges = children.map(|child| format!("{parent}>{child}")).collect_vec();
        words.push(if edges.is_empty() { parent.to_string() } else { edges.join(" ") });
    }
    words.join(" ")
}
