//! The second search against scoring every candidate in full.

use itertools::Itertools;

use super::loss::{Loss, SketchLoss};
use super::{Expansions, Job, Leaders, Monitor, Rung};
use crate::enumerate::BaseSynthesizer;
use crate::graph::{Scalar, Value};
use crate::sketch::Sketch;
use crate::{Grammar, Program, PuzzleFamily};

const GRAMMAR: &str = r#"
    pub I: Int = { "sum" "(" "map" "(" F "," "state" ")" ")" };
    #[neural]
    F: Int = { "var1", "var2", "3", "700", F "-" F, F "*" F, F "/" F, "min" "(" F "," F ")", "abs" "(" F ")" };
"#;

/// Compiles each candidate, and never cuts one off.
struct InFull<'a>(&'a Expansions);

impl Loss for InFull<'_> {
    fn score(&self, program: &Program, _: f64) -> Option<f64> {
        self.0.score(program, f64::INFINITY)
    }
}

impl SketchLoss for InFull<'_> {
    fn typical_states(&self) -> &[Vec<Value>] {
        self.0.typical_states()
    }
}

/// The distinct losses among the best, each with the size of its smallest candidate.
fn leaders(
    family: &PuzzleFamily,
    sketch: &str,
    body_size: usize,
    loss: &dyn SketchLoss,
    capacity: usize,
) -> Vec<(f64, usize)> {
    let (grammar, environment) =
        (&Grammar::parse(GRAMMAR).unwrap(), &family.environment(Scalar::Int));
    let sketch = &Sketch::new(sketch.parse().unwrap(), grammar, environment).unwrap();
    let (enumerator, monitor) = (BaseSynthesizer::BottomUp, &Monitor::idle());
    let mut leaders = Leaders::new(capacity);
    Job { sketch, grammar, environment, enumerator, loss, monitor }
        .run(body_size, u64::MAX, &mut leaders)
        .unwrap();
    let best = leaders.entries.iter().map(|leader| (leader.candidate.loss, leader.candidate.size));
    best.dedup_by(|a, b| a.0 == b.0).collect()
}

#[test]
fn tables_races_and_cutoffs_give_the_leaders_of_scoring_in_full() {
    for (name, size, sketch, body_size) in [
        ("pancake", 7, "sum(map(?, state, neighbor(state, 1)))", 5),
        ("pancake", 6, "sum(map(?, state, shift(state, -1, len + 1)))", 4),
        ("pancake", 12, "sum(map(?, state, index))", 4),
        ("topspin", 6, "sum(map(?, state, neighbor(state, 1))) + sum(map(?, state, index))", 2),
        ("topspin", 6, "sum(map(?, inverse(state), neighbor(inverse(state), 1)))", 4),
        ("burnt-pancake", 4, "max(3, sum(map(?, state, neighbor(state, 1))) / 2)", 4),
        (
            "pancake",
            5,
            "sum(map(if ?(var1, var2) > 0 then ?(var1 - var2) else 0, state, neighbor(state, 1)))",
            2,
        ),
    ] {
        let family = PuzzleFamily::load(name).unwrap();
        let loss = Expansions::new(&family, Rung { size, instances: 7, limit: 300 }, 1, 0).unwrap();
        let fast = leaders(&family, sketch, body_size, &loss, 12);
        let plain = leaders(&family, sketch, body_size, &InFull(&loss), 10_000);
        assert!(plain.starts_with(&fast), "{sketch} on {name}: {fast:?} against {plain:?}");
    }
}

#[test]
fn every_way_to_score_a_table_agrees_with_compiling_its_program() {
    let (family, grammar) =
        (PuzzleFamily::load("pancake").unwrap(), Grammar::parse(GRAMMAR).unwrap());
    let sketch = "sum(map(?, state, neighbor(state, 1)))".parse().unwrap();
    let sketch = Sketch::new(sketch, &grammar, &family.environment(Scalar::Int)).unwrap();
    for (size, scale) in [5, 10, 15, 17].into_iter().cartesian_product([1, 3, 400, 70_000]) {
        let loss = Expansions::new(&family, Rung { size, instances: 8, limit: 500 }, 2, 0).unwrap();
        let pairs = (1..=size as i32).cartesian_product(1..=size as i32);
        let table =
            pairs.map(|(a, b)| scale * (2 * (a - b).abs()).min(5) + i32::from(a < b)).collect_vec();
        let body =
            format!("{scale} * min(5, 2 * abs(var1 - var2)) + (if var1 < var2 then 1 else 0)");
        let program = format!("sum(map({body}, state, neighbor(state, 1)))").parse().unwrap();
        let expected = loss.score(&program, f64::INFINITY).unwrap();
        let tabulated = loss.tabulate(&sketch).unwrap();
        let score = |cutoff| tabulated.scorer()(&[&table], cutoff).ok().unwrap();
        assert_eq!(
            [f64::INFINITY, expected, expected - 1.0].map(score),
            [Some(expected), Some(expected), None]
        );
    }
}

#[test]
fn an_unsolved_instance_is_worse_than_any_number_of_expansions() {
    let family = PuzzleFamily::load("pancake").unwrap();
    let loss = |limit| {
        let loss = Expansions::new(&family, Rung { size: 9, instances: 10, limit }, 3, 0).unwrap();
        loss.score(&Program::load("gap").unwrap(), f64::INFINITY).unwrap()
    };
    let enough = (1..).find(|&limit| loss(limit) <= limit as f64).unwrap();
    assert_eq!(loss(enough), loss(1_000_000));
    assert!(loss(enough - 1) > enough as f64);
}
