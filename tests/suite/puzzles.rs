//! Puzzle files, imports and layers.

use std::collections::HashMap;

use itertools::Itertools;
use neurosketch::{LayerLimits, LayersEnd, Program, Puzzle, PuzzleFamily, Rounding, Value};

use crate::support::{output, refusal};

fn puzzle(text: &str, size: usize) -> Puzzle {
    PuzzleFamily::parse(text).unwrap().at_size(size).unwrap()
}

fn children(puzzle: &Puzzle, state: &[i16]) -> Vec<(String, Vec<i16>)> {
    let successors = puzzle.successors(state).unwrap().into_iter();
    successors.map(|(label, _, child)| (label.to_owned(), child)).collect()
}

fn counts(puzzle: &Puzzle) -> Vec<usize> {
    puzzle.layers(LayerLimits::default()).iter().map(|layer| layer.count()).collect()
}

fn fault(text: &str, size: usize) -> String {
    PuzzleFamily::parse(text).and_then(|family| family.at_size(size)).unwrap_err().to_string()
}

/// The expected counts are CayleyPy's.
#[test]
fn layers_match_published_counts() {
    for (name, size, distance, states) in [
        ("pancake", "8", 9, 455),
        ("burnt-pancake", "5", 6, 1214),
        ("lrx", "7", 14, 746),
        ("reversals", "7", 4, 2539),
    ] {
        let counts: Vec<usize> =
            serde_json::from_str(&output(&["layers", name, "--size", size, "--json"])).unwrap();
        assert_eq!(counts[distance], states, "{name}");
    }
    let two_by_three = ["layers", "sliding-tile", "--size", "6", "--param", "width=3"];
    assert!(output(&two_by_three).ends_with(" 360\n"));
    assert_eq!(output(&["layers", "pancake", "--size=90", "--depth=1", "--json"]), "[1, 89]\n");
    assert!(refusal(&["layers", "pancake"]).contains("--size"));
    assert!(refusal(&["layers", "pancak", "--size=4"]).contains("`pancake`"));
}

/// Relaxes distances over forward moves until nothing changes.
#[test]
fn distances_lead_to_the_goal_with_costs_conditions_and_no_inverses() {
    let text = "goal index; goal neighbor(index, 2);
                move L cost 3: rotate(1, len, -1);
                move for i in 1..len if state[i] > state[i + 1] cost i: swap(i, i + 1);
                move C if state[1] == 2 and state[2] != 3 cost 2: cycle(1, 3, 4);";
    let puzzle = puzzle(text, 5);
    let states = (1..=5).permutations(5).collect_vec();
    let goals = states.iter().filter(|state| puzzle.is_goal(state));
    let mut distances: HashMap<Vec<i16>, u64> = goals.map(|goal| (goal.clone(), 0)).collect();
    for state in states.iter().cycle().take(40 * states.len()) {
        let moves = puzzle.successors(state).unwrap().into_iter();
        let ways = moves.filter_map(|(_, cost, to)| Some(distances.get(&to)? + u64::from(cost)));
        if let Some(least) = ways.chain(distances.get(state).copied()).min() {
            distances.insert(state.clone(), least);
        }
    }
    let layers = puzzle.layers(LayerLimits::default());
    assert_eq!((layers.end(), layers.count()), (LayersEnd::Exhausted, 120));
    for state in &states {
        assert_eq!(layers.distance(state), distances.get(state).copied(), "{state:?}");
    }
}

#[test]
fn layers_stop_at_each_limit() {
    let pancake = PuzzleFamily::load("pancake").unwrap().at_size(30).unwrap();
    let stop = |limits| {
        let layers = pancake.layers(limits);
        (layers.end(), layers.count())
    };
    let all = LayerLimits::default();
    assert_eq!(stop(LayerLimits { distance: 2, ..all }), (LayersEnd::Distance, 30 + 29 * 28));
    assert_eq!(stop(LayerLimits { states: 100, ..all }), (LayersEnd::Cut, 100));
    assert_eq!(stop(LayerLimits { expansions: 3, ..all }), (LayersEnd::Cut, 30 + 2 * 28));
}

#[test]
fn each_action_does_what_the_manual_says() {
    for (actions, expected) in [
        ("reverse(2, 4)", [1, 4, 3, 2, 5]),
        ("reverse(4, 6)", [4, 2, 3, 1, 5]),
        ("reverse(5, 1)", [5, 2, 3, 4, 1]),
        ("rotate(1, 4, 1)", [4, 1, 2, 3, 5]),
        ("rotate(1, len, -1)", [2, 3, 4, 5, 1]),
        ("swap(0, 1)", [5, 2, 3, 4, 1]),
        ("cycle(1, 2, 5)", [5, 1, 3, 4, 2]),
        ("flip(2), flip(2, 3)", [1, 2, -3, 4, 5]),
        ("permute([2, -3, 1])", [2, -3, 1, 4, 5]),
        ("permute(map(len + 1 - var1, index))", [5, 4, 3, 2, 1]),
        ("swap(1, 2), swap(2, 3)", [2, 3, 1, 4, 5]),
    ] {
        let puzzle = puzzle(&format!("circular; move: {actions};"), 5);
        assert_eq!(children(&puzzle, puzzle.goal())[0].1, expected, "{actions}");
    }
}

#[test]
fn moves_keep_their_order_and_labels() {
    let text = r#"fn far(a, b) = b - a > 1;
                  move: swap(1, 2);
                  move s for i in 1..len, j in i..=len if far(i, j): swap(i, j);
                  move "r{k}'" for k in 1..=2: reverse(1, k);"#;
    let puzzle = puzzle(text, 4);
    let labels = children(&puzzle, puzzle.goal()).into_iter().map(|(label, _)| label).join(" ");
    assert_eq!(labels, "1 s-1-3 s-1-4 s-2-4 r2'");
    let tiles = PuzzleFamily::load("sliding-tile").unwrap().at_size(9).unwrap();
    let moves = children(&tiles, &[4, 1, 2, 3, 0, 5, 6, 7, 8]);
    assert_eq!(moves.iter().map(|(label, _)| label).join(" "), "up left right down");
    assert_eq!(moves[0].1, [4, 0, 2, 3, 1, 5, 6, 7, 8]);
}

#[test]
fn a_family_knows_its_sizes() {
    let first = |family: &PuzzleFamily| family.sizes().take(3).collect_vec();
    let tiles = PuzzleFamily::load("sliding-tile").unwrap();
    assert_eq!((first(&tiles), tiles.fixed_size()), (vec![1, 4, 9], None));
    assert!(tiles.at_size(12).unwrap_err().to_string().contains("--param width"));
    assert_eq!(first(&tiles.with_parameter("width", 3).unwrap()), [3, 6, 9]);
    let topspin = PuzzleFamily::load("topspin").unwrap();
    assert_eq!(first(&topspin), [5, 6, 7]);
    assert!(topspin.with_parameter("widow", 3).unwrap_err().to_string().contains("`window`"));
    let listed = PuzzleFamily::parse("goal [0, 0, 1]; move: rotate(1, 3, 1);").unwrap();
    assert_eq!(listed.fixed_size(), Some(3));
}

#[test]
fn heuristics_read_the_goal_and_parameters_at_any_size() {
    let eval =
        |program, puzzle, state| output(&["eval", program, "--puzzle", puzzle, "--state", state]);
    assert_eq!(eval("10 * width + goal[len]", "sliding-tile", "3 2 1 0"), "23\n");
    assert_eq!(eval("10 * width + goal[len]", "sliding-tile", "0 1 2 3 4 5 6 7 8"), "38\n");
    assert_eq!(eval("10 * window + goal[2]", "topspin", "3 2 1 5 4"), "42\n");
    assert_eq!(eval("manhattan", "sliding-tile", "0 2 1 6 4 5 3 7 8"), "4\n");
    assert_eq!(eval("linear-conflict", "sliding-tile", "0 2 1 6 4 5 3 7 8"), "8\n");
    assert_eq!(eval("breakpoints", "reversals", "3 1 2 4"), "2\n");
    assert_eq!(eval("burnt-gap", "burnt-pancake", "-3 -2 1 4"), "2\n");
}

#[test]
fn the_shipped_formulas_are_admissible() {
    let load = |name| PuzzleFamily::load(name).unwrap();
    let tiles = |width| load("sliding-tile").with_parameter("width", width).unwrap();
    for (family, size, name) in [
        (tiles(2), 6, "linear-conflict"),
        (tiles(3), 6, "linear-conflict"),
        (tiles(3), 6, "manhattan"),
        (load("reversals"), 6, "breakpoints"),
        (load("burnt-pancake"), 4, "burnt-gap"),
    ] {
        let heuristic = Program::load(name).unwrap();
        for layer in family.at_size(size).unwrap().layers(LayerLimits::default()).iter() {
            for state in layer.states() {
                let values = state.iter().map(|&token| Value::from(token)).collect_vec();
                let h = heuristic.evaluate_on(&values, Some(&family), Rounding::Up).unwrap();
                let distance = layer.distance() as i64;
                assert!((distance.min(1)..=distance).contains(&h.as_int()), "{name} {state:?}");
            }
        }
    }
}

#[test]
fn faults_name_their_cause() {
    for (text, expected) in [
        ("", "has no moves"),
        ("move for k in 2..=len reverse(1, k);", "`:`"),
        ("move: swap(1, 2)\nmove: swap(2, 3);", "`;`"),
        ("move: revrse(1, 2);", "did you mean `reverse`"),
        ("move: swap(1);", "swap(a, b)"),
        ("move for i in 1..=len: swap(i, i + 1);", "with i = 5, position 6 is outside 1..5"),
        ("move: reverse(3, 1);", "runs backwards"),
        ("circular; move: reverse(1, 6);", "longer than the ring"),
        ("move: cycle(1, 2, 1);", "position 1 comes twice"),
        ("move: permute(1, 1);", "position 1 comes twice"),
        ("move: permute(0, 1);", "position 0 is outside"),
        ("move: swap(1, state[1]);", "cannot depend on `state`"),
        ("move cost 0: swap(1, 2);", "the cost is 0"),
        ("move \"{j}\" for i in 1..3: flip(i);", "must hold a variable"),
        ("param len = 3; move: flip(1);", "already defined"),
        ("require len > 7; move: flip(1);", "requires `len > 7`"),
        ("goal [1, 2]; move: flip(1);", "has 2 tokens, not 5"),
        ("goal map(var1 + k, index) for k in 0..2; move: swap(1, 2);", "no arrangement"),
        ("goal index for k in 0..0; move: flip(1);", "gives no goal"),
        ("goal map(var1 * 10000, index); move: flip(1);", "32,767"),
        ("move if state[1] * 4611686018427387904 > 0: flip(1);", "64 bits"),
        ("move for i in 0..=100000: flip(1);", "100,000 moves"),
        ("move for i in 0..1000000000000 if i < 0: flip(1);", "10^9"),
    ] {
        let message = fault(text, 5);
        assert!(message.contains(expected), "{text}: {message}");
    }
    let several = fault("move: swap(1, );;\nmove: flip(1 +);\nmove flip(1);", 5);
    assert_eq!(several.matches("-->").count(), 3, "{several}");
    assert!(refusal(&["layers", "reversals", "--size", "4096"]).contains("limit"));
    assert!(refusal(&["layers", "pancake", "--size", "4097"]).contains("4,096"));
}

#[test]
fn cayleypy_json_keeps_its_tokens_names_and_order() {
    let named =
        r#"{"central_state": [0, 1, 1, 2], "generators": {"z": [1, 2, 0, 3], "a": [3, 1, 2, 0]}}"#;
    let listed =
        r#"{"generators": [[1, 2, 0, 3], [3, 1, 2, 0]], "central_state": "0112", "name": "x"}"#;
    for (text, labels) in [(named, ["z", "a"]), (listed, ["0", "1"])] {
        let puzzle = puzzle(text, 4);
        let expected =
            labels.map(String::from).into_iter().zip([vec![1, 1, 0, 2], vec![2, 1, 1, 0]]);
        assert_eq!(children(&puzzle, puzzle.goal()), expected.collect_vec());
        assert_eq!(counts(&puzzle).iter().sum::<usize>(), 12);
    }
    assert!(fault(r#"{"generators": [[1, 2, 3]]}"#, 3).contains("no permutation of 0..2"));
    assert!(fault(r#"{"generators": [[1, 0], [0]]}"#, 2).contains("has 1 entries"));
    assert!(fault(r#"{"central_state": [0]}"#, 1).contains("`generators`"));
}

#[test]
fn gap_files_imply_inverses_and_identical_pieces() {
    let text = "# two generators\r\nA:=(1,2,3);\r\nB := (3, 4);\r\nUnused:=(1,2);\r\n\
                Gen:=[\r\nA,B\r\n];\r\nip:=[[1],[2,4]];\r\n";
    let puzzle = puzzle(text, 4);
    assert_eq!(puzzle.goal(), [0, 1, 2, 1]);
    let expected = [("A", [2, 0, 1, 1]), ("A_inv", [1, 2, 0, 1]), ("B", [0, 1, 1, 2])];
    let expected = expected.map(|(label, state)| (label.to_owned(), state.to_vec()));
    assert_eq!(children(&puzzle, puzzle.goal()), expected);
    for (text, cause) in [
        ("A:=(0,1);", "start at 1"),
        ("A:=(1,2)(2,3);", "comes twice"),
        ("A:=(1,2); Gen:=[B];", "`B` is not defined"),
        ("A:=(1,5000);", "4,096"),
        ("A:=(1,2", "expected `,` or `)`"),
    ] {
        assert!(fault(text, 2).contains(cause), "{text}");
    }
}
