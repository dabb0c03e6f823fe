//! Pancake sort: bring the largest unsorted pancake to the top, then flip it home.

use std::sync::LazyLock;

use super::{INTEGER_LISTS, NUMBERS_SOURCE, random_array};
use crate::npi::environments::pancake_sort::{Action, PancakeSort};
use crate::npi::interpreter::interpret;
use crate::npi::program::{Program, call, when};
use crate::npi::{Definition, Style, Task, Values};

const LARGER: usize = 0;
const SCANNED: usize = 1;
const ON_TOP: usize = 2;
const HOME: usize = 3;
const SORTED: usize = 4;

/// The flips with which the pancake-sort policy sorts a stack, top first. Flip `k` reverses the first
/// `k` pancakes, as the pancake puzzle's move `k` does.
///
/// This runs the reference program, whose steps every verified model takes too.
///
/// ```
/// assert_eq!(neurosketch::npi::pancake_flips(&[1, 3, 2]), [2, 3, 2]);
/// ```
pub fn pancake_flips<T: Copy + Into<i64>>(stack: &[T]) -> Vec<usize> {
    if stack.is_empty() {
        return Vec::new();
    }
    static TASK: LazyLock<(Task, Definition<PancakeSort, 5>)> = LazyLock::new(|| {
        (Task::new(definition()).expect("the shipped tasks are well formed"), definition())
    });
    let (task, definition) = &*TASK;
    let mut world =
        definition.world(PancakeSort::new(stack.iter().map(|&size| size.into()).collect()));
    interpret(&mut task.reference(Style::Iterative), &mut world, u64::MAX, |_, _| ())
        .expect("the reference program ends");
    world.environment.flips
}

pub(super) fn definition() -> Definition<PancakeSort, 5> {
    Definition {
        name: "pancake-sort",
        domain: INTEGER_LISTS,
        features: [("larger", 2), ("scanned", 2), ("on_top", 2), ("home", 2), ("sorted", 2)],
        hidden_features: 0,
        primitives: vec![
            ("SET SCAN TOP".into(), Action::ScanToTop),
            ("SET LARGEST SCAN".into(), Action::MarkLargest),
            ("MOVE SCAN DOWN".into(), Action::ScanDown),
            ("MOVE BOTTOM UP".into(), Action::BottomUp),
            ("FLIP LARGEST".into(), Action::FlipLargest),
            ("FLIP BOTTOM".into(), Action::FlipBottom),
        ],
        programs: programs(),
        start: [1.into(), Values::ANY, 1.into(), Values::ANY, Values::ANY],
        effect,
        is_consistent: |seen| match seen[SORTED] {
            1 => seen[SCANNED] == 1 && seen[ON_TOP] == seen[HOME],
            _ => seen[ON_TOP] + seen[HOME] < 2,
        },
        random_input: random_array,
        // The paper has no such task, so this is its training set for quicksort.
        training_inputs: |random| (0..4).map(|_| random_array(5, random)).collect(),
        source: vec![NUMBERS_SOURCE, include_str!("../environments/pancake_sort.rs")],
    }
}

fn programs() -> Vec<Program<5>> {
    let flip_home = [when(|seen| seen[ON_TOP] == 0, [call("FLIP LARGEST")]), call("FLIP BOTTOM")];
    vec![
        Program::repeat(
            "PANCAKESORT",
            |seen| seen[SORTED] == 0,
            ["FIND_LARGEST", "PLACE", "MOVE BOTTOM UP"].map(call),
        ),
        Program::once("FIND_LARGEST", ["SET SCAN TOP", "SET LARGEST SCAN", "SCAN"].map(call)),
        Program::repeat("SCAN", |seen| seen[SCANNED] == 0, ["MOVE SCAN DOWN", "COMPARE"].map(call)),
        Program::once("COMPARE", [when(|seen| seen[LARGER] == 1, [call("SET LARGEST SCAN")])]),
        Program::once("PLACE", [when(|seen| seen[HOME] == 0, flip_home)]),
    ]
}

fn effect(action: Action, mut seen: [u8; 5]) -> [Values; 5] {
    let changed: &[usize] = match action {
        Action::ScanToTop => {
            seen[SCANNED] = seen[SORTED];
            &[LARGER]
        }
        Action::MarkLargest => {
            seen[LARGER] = 1;
            &[ON_TOP, HOME]
        }
        Action::ScanDown => &[LARGER, SCANNED],
        Action::FlipLargest | Action::FlipBottom => &[LARGER],
        Action::BottomUp => &[SCANNED, HOME, SORTED],
    };
    Values::forget(seen, changed)
}
