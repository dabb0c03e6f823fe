//! The default search.

use neurosketch::settings::{Refinement, SketchChoice};
use neurosketch::{Program, PuzzleFamily, Settings, Solver, Synthesis, synthesize};

use crate::support::{output, refusal};

const WEAK: &str = "count(abs(var1 - var2) > 1, state, neighbor(state, 1))";

/// A run of one generation a round, on small sizes, from the given heuristic.
fn brief(family: &PuzzleFamily, from: &str) -> Settings {
    let mut refinement = Refinement::default();
    (refinement.effort, refinement.from) = (1e-6, vec![Program::load(from).unwrap()]);
    refinement.largest_size = Some(8);
    let mut settings = Settings::refining(family, refinement).unwrap();
    (settings.sketch_choice, settings.test_size) = (SketchChoice::None, Some(9));
    settings
}

fn expansions(family: &PuzzleFamily, size: usize, program: &Program) -> u64 {
    let puzzle = family.at_size(size).unwrap();
    let solver = Solver::new(&puzzle, program).unwrap();
    let outcomes = solver.solve_all(&puzzle.random_states(100, 7), Some(10_000)).unwrap();
    outcomes.iter().map(|outcome| outcome.expanded).sum()
}

#[test]
fn local_search_improves_its_start_alike_on_any_number_of_threads() {
    let family = PuzzleFamily::load("pancake").unwrap();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| synthesize(&family, &brief(&family, WEAK))).unwrap()
    });
    assert_eq!(serde_json::to_string(&one).unwrap(), serde_json::to_string(&three).unwrap());
    let start = expansions(&family, 9, &Program::parse(WEAK).unwrap());
    assert!(3 * expansions(&family, 9, one.best()) < 2 * start, "{}", one.best());

    assert!(one.front.is_sorted_by_key(|point| point.cost));
    for (a, b) in itertools::iproduct!(&one.front, &one.front) {
        assert!(!(a.expanded < b.expanded && a.cost < b.cost && a.size < b.size));
    }
}

#[test]
fn sizes_follow_the_number_of_states() {
    let base = |text: &str| {
        let family = PuzzleFamily::load(text).or_else(|_| PuzzleFamily::parse(text)).unwrap();
        Settings::for_puzzle(&family).unwrap().rungs[0].size
    };
    assert_eq!(base("move for k in 2..=len: reverse(1, k);"), 10);
    assert_eq!(base("move for k in 1..=len: reverse(1, k), flip(1, k);"), 8);
    assert_eq!(base("sliding-tile"), 9);
    assert_eq!(base("require len >= 13; move for i in 1..len: swap(i, i + 1);"), 14);
}

#[test]
fn results_stay_inside_a_given_sketch_and_the_front_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let stale = (1..=40).map(|number| folder.path().join(format!("front-{number}.heur")));
    stale.for_each(|path| std::fs::write(path, "0").unwrap());
    let sketch = "2 * sum(map(?(abs(var1 - var2)), state, neighbor(state, 1)))";
    let sizes = ["--body-size", "3", "--largest-size", "8", "--test-size", "9"];
    let out = folder.path().to_str().unwrap();
    output(&[&["synth", "pancake", "--sketch", sketch, "--out", out], &sizes[..]].concat());

    let result = Synthesis::load(folder.path()).unwrap();
    assert_eq!(result.trained_sizes, [8]);
    let best = result.heuristics.iter().map(|found| &found.program);
    for program in best.chain(result.front.iter().map(|point| &point.program)) {
        let text = program.to_string();
        assert!(
            text.starts_with("2 * sum(map(") && text.ends_with(", state, neighbor(state, 1)))")
        );
    }
    let saved = |number: usize| folder.path().join(format!("front-{number}.heur"));
    assert_eq!(Program::load(saved(1).to_str().unwrap()).unwrap(), result.front[0].program);
    assert!(!saved(result.front.len() + 1).exists() && !saved(40).exists());
}

#[test]
fn a_cap_on_length_changes_the_winner() {
    let family = PuzzleFamily::load("pancake").unwrap();
    let [light, heavy] =
        [1, 3].map(|weight| Program::parse(&format!("{weight} * {WEAK}")).unwrap());
    let winner = |cap: Option<&str>| {
        let mut settings = brief(&family, WEAK);
        let refinement = settings.refinement.as_mut().unwrap();
        (refinement.effort, refinement.from) = (0.0, vec![light.clone(), heavy.clone()]);
        refinement.objective = neurosketch::settings::Objective::Expansions;
        refinement.max_length = cap.map(|cap| Program::parse(cap).unwrap());
        synthesize(&family, &settings).unwrap().best().clone()
    };
    assert_eq!(winner(None), heavy);
    assert_eq!(winner(Some("len")), light);
}

#[test]
fn bad_settings_are_refused_at_once() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, cause) in [
        (&["--effort=-1"][..], "effort"),
        (&["--effort", "NaN"], "effort"),
        (&["--terms", "0"], "terms"),
        (&["--tuning", "1"], "tuning"),
        (&["--largest-size", "0"], "largest_size"),
        (&["--from", "sum(map(?, state))"], "hole"),
        (&["--from", "gap", "--max-length", "0"], "max_length"),
        (&["--from", "gap", "--protocol", "thesis"], "cannot be used with"),
        (&["--sketch-choice", "none", "--effort", "0"], "without sketches"),
    ] {
        let command = ["synth", "pancake", "--out", folder.path().to_str().unwrap()];
        let message = refusal(&[&command, arguments].concat());
        assert!(message.contains(cause), "{arguments:?}: {message}");
    }
}
