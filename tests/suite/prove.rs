//! The `prove` command on the heuristics and claims whose answers are known.

use itertools::Itertools;
use neurosketch::{Program, PuzzleFamily};
use serde_json::{Value, json};

use crate::support::{output, refusal, run};

fn prove(puzzle: &str, heuristic: &str, options: &[&str]) -> Value {
    let run = run(&[&["prove", puzzle, heuristic, "--json"], options].concat());
    let proof: Value =
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    assert_eq!(run.status, i32::from(proof["claim"] == "refuted"));
    proof
}

fn gap_times(weight: &str) -> String {
    format!("{weight} * count(abs(var1 - var2) > 1, state, shift(state, -1, len + 1))")
}

#[test]
fn shipped_heuristics_are_admissible_and_consistent() {
    let cases: [(_, _, &[&str]); 7] = [
        ("pancake", "gap", &[]),
        ("topspin", "topspin-gap", &[]),
        ("topspin", "topspin-gap", &["--param", "window=7"]),
        ("burnt-pancake", "burnt-gap", &[]),
        ("reversals", "breakpoints", &[]),
        ("sliding-tile", "manhattan", &["--size", "25"]),
        ("pancake", "gap", &["--size", "2000"]),
    ];
    for (puzzle, heuristic, options) in cases {
        let proof = prove(puzzle, heuristic, options);
        let found = ["factor", "spread", "admissible", "consistent", "counterexample"]
            .map(|key| &proof[key]);
        assert_eq!(json!(found), json!([1.0, 0, "proved", "proved", null]), "{proof}");
    }
}

#[test]
fn the_thesis_heuristics_have_small_factors() {
    assert_eq!(prove("pancake", "abs-gap", &[])["factor"], 3.0);
    assert_eq!(prove("topspin", "ordered-gap", &[])["factor"], 25.0);
    for (puzzle, heuristic, size, factor, drop) in
        [("pancake", "abs-gap", "90", 3.0, 6.0), ("topspin", "ordered-gap", "14", 19.0, 19.0)]
    {
        let proof = prove(puzzle, heuristic, &["--size", size]);
        let found =
            ["factor", "largest_drop", "largest_drop_exact", "admissible"].map(|key| &proof[key]);
        assert_eq!(json!(found), json!([factor, drop, true, "refuted"]), "{proof}");
    }
}

#[test]
fn property_1_is_proved_and_property_2_refuted() {
    let first = prove("pancake", "abs-gap", &["--claim", "h < 5 * (optimal + len + 1)"]);
    assert_eq!((&first["claim"], &first["counterexample"]), (&json!("proved"), &Value::Null));

    let second = prove("topspin", "ordered-gap", &["--claim", "h <= 10 * optimal + 5"]);
    assert_eq!(
        (&second["claim"], &second["counterexample_optimal"]),
        (&json!("refuted"), &json!(1))
    );
    let state: Vec<i16> = serde_json::from_value(second["counterexample"].clone()).unwrap();
    let puzzle = PuzzleFamily::load("topspin").unwrap().at_size(state.len()).unwrap();
    assert!(puzzle.successors(&state).unwrap().iter().any(|(.., child)| puzzle.is_goal(child)));
    assert!(Program::load("ordered-gap").unwrap().evaluate(&state).unwrap() > 15);
}

#[test]
fn rounding_is_counted() {
    let weighted = gap_times("1.5");
    let claim = |claim| prove("pancake", &weighted, &["--claim", claim]);
    let proof = claim("h <= 1.5 * optimal + 0.5");
    assert_eq!((&proof["factor"], &proof["claim"]), (&json!(2.0), &json!("proved")));
    assert_eq!(claim("h <= 1.5 * optimal")["claim"], "refuted");
}

#[test]
fn what_holds_only_at_small_sizes_is_never_proved() {
    let proof = prove("pancake", &gap_times("(if len == 3001 then 2 else 1)"), &[]);
    let found = ["admissible", "checked_up_to", "counterexample"].map(|key| &proof[key]);
    assert_eq!(json!(found), json!(["unknown", 9, null]));
    assert!(proof["argument"].to_string().contains("checked exhaustively up to size 9"));
    assert_eq!(prove("pancake", &gap_times("(1 + len / 100)"), &[])["admissible"], "refuted");
    assert_eq!(
        prove("pancake", "sum(map(abs(var1 - var2), state, index))", &[])["factor"],
        Value::Null
    );
}

#[test]
fn one_small_size_is_settled_by_listing_it() {
    let claim = |claim| prove("pancake", "gap", &["--size", "6", "--claim", claim]);
    assert_eq!(claim("optimal <= h + 2")["claim"], "proved");
    let refuted = claim("optimal <= h");
    assert_eq!(
        (&refuted["counterexample_h"], &refuted["counterexample_optimal"]),
        (&json!(2), &json!(3))
    );
}

#[test]
fn emitted_source_carries_the_guarantee() {
    let source = output(&["emit", "abs-gap", "--puzzle", "pancake"]);
    let words = source.split_whitespace().filter(|word| !word.starts_with("//")).join(" ");
    assert!(words.contains("every size up to 4,096: h - Hmax <= 3 * optimal"), "{source}");
}

#[test]
fn guarantees_fall_back_on_the_sizes_asked() {
    let (family, program) =
        (PuzzleFamily::load("sliding-tile").unwrap(), Program::load("manhattan").unwrap());
    let [only] = &program.guarantees(&family, &[16, 9]).unwrap()[..] else { panic!("one bound") };
    assert_eq!((only.sizes.clone(), only.factor, only.admissible), (Some(vec![9, 16]), 1.0, true));
}

#[test]
fn bad_claims_are_refused() {
    for (claim, cause) in [
        ("h + optimal", "expected a condition"),
        ("h <= optimum", "optimal"),
        ("h <= sum(state)", "state"),
        ("h <= ?", "hole"),
        ("", "ends too soon"),
    ] {
        let message = refusal(&["prove", "pancake", "gap", "--claim", claim]);
        assert!(message.contains(cause), "{claim}: {message}");
    }
}
