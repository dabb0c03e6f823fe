//! Beam search against a plain one, with every fast path, and at its limits.

use std::collections::HashSet;

use neurosketch::FastPath::Increments;
use neurosketch::settings::Rung;
use neurosketch::{
    Beam, Outcome, Program, Puzzle, PuzzleFamily, Settings, Solver, Synthesis, Unsolved, synthesize,
};

use crate::random::Random;
use crate::search::{CONFIGURATIONS, puzzle};
use crate::support::{output, refusal};

#[derive(Clone)]
struct Node<'a> {
    state: Vec<i16>,
    cost: u64,
    labels: Vec<&'a str>,
}

/// Makes and evaluates every child, then sorts them. Returns the end and the expansions.
fn plain_search<'a>(
    puzzle: &'a Puzzle,
    heuristic: &dyn Fn(&[i16]) -> i64,
    start: &[i16],
    width: usize,
    limit: u64,
) -> (Result<(u64, Vec<&'a str>), Unsolved>, u64) {
    let mut layer = vec![Node { state: start.to_vec(), cost: 0, labels: Vec::new() }];
    let mut seen = HashSet::from([start.to_vec()]);
    let (mut expanded, mut was_full) = (0, false);
    while !layer.is_empty() {
        if let Some(goal) = layer.iter().find(|node| puzzle.is_goal(&node.state)) {
            return (Ok((goal.cost, goal.labels.clone())), expanded);
        }
        expanded += layer.len() as u64;
        if expanded > limit {
            return (Err(Unsolved::Limit), limit);
        }
        let mut children = Vec::new();
        for node in &layer {
            for (label, cost, state) in puzzle.successors(&node.state).unwrap() {
                let labels = [&node.labels[..], &[label]].concat();
                children.push(Node { state, cost: node.cost + u64::from(cost), labels });
            }
        }
        children.sort_by_cached_key(|node| node.cost as i64 + heuristic(&node.state));
        let new = children.into_iter().filter(|node| seen.insert(node.state.clone()));
        layer = new.take(width).collect();
        was_full |= layer.len() == width;
    }
    (Err(if was_full { Unsolved::DeadEnd } else { Unsolved::Unsolvable }), expanded)
}

/// Returns the outcomes, or none if the heuristic is refused.
fn assert_plain(puzzle: &Puzzle, text: &str, width: usize, limit: u64) -> Vec<Outcome> {
    let (program, starts) = (Program::load_for(text, None).unwrap(), puzzle.random_states(2, 1));
    let solve = |without| {
        let solver = Solver::without(puzzle, &program, without).ok()?;
        // One thread, so that the second search inherits the first one's memory.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let solver = solver.with_beam(Beam::new(width)).unwrap();
        Some(pool.install(|| solver.solve_all(&starts, Some(limit)).unwrap()))
    };
    let Some(outcomes) = solve(&[Increments]) else { return Vec::new() };
    let compiled = program.compile_for(puzzle).unwrap();
    let heuristic = |state: &[i16]| compiled.call(state).unwrap();
    for (start, outcome) in starts.iter().zip(&outcomes) {
        let end = outcome.solution.clone();
        let end = end.map(|found| (found.cost, puzzle.labels(&found.moves).collect()));
        let expected = plain_search(puzzle, &heuristic, start, width, limit);
        assert_eq!((end, outcome.expanded), expected, "{text} at width {width} on {start:?}");
    }
    for without in CONFIGURATIONS {
        assert_eq!(solve(without).unwrap(), outcomes, "{text} without {without:?}");
    }
    outcomes
}

const COSTLY: &str = "move for k in 2..=len cost k: reverse(1, k);";
const CONDITIONAL: &str = "move for i in 1..len if state[i] > state[i + 1] or i % 2 == 0 \
                           cost 1 + i % 3: swap(i, i + 1); move: rotate(1, 3, 1);";
/// Each child comes six times, so a layer takes several rounds to fill.
const REPETITIVE: &str = "move for k in 2..=len, copy in 1..=6: reverse(1, k);";

fn custom(text: &str, size: usize) -> Puzzle {
    PuzzleFamily::parse(text).unwrap().at_size(size).unwrap()
}

fn solve(puzzle: &Puzzle, text: &str, beam: Beam, start: &[i16]) -> Outcome {
    let solver = Solver::new(puzzle, Program::load(text).unwrap()).unwrap();
    solver.with_beam(beam).unwrap().solve(start, None).unwrap()
}

#[test]
fn every_kind_of_puzzle_gives_what_a_plain_search_gives() {
    let displacement = "sum(map(abs(var1 - var2), state, index))";
    let scattered = "sum(map(var1 * var1 * var2 * var2 * var2 % 1009, state, index))";
    for (puzzle, text, widths) in [
        (puzzle("pancake", 20), "gap", [1, 7, 60]),
        (puzzle("pancake", 40), "gap", [1, 2, 9]),
        (puzzle("pancake", 70), "gap", [1, 2, 3]),
        (puzzle("pancake", 5), "0", [1, 3, 200]),
        (puzzle("burnt-pancake", 9), "burnt-gap", [1, 5, 40]),
        (puzzle("topspin", 8), "topspin-gap", [1, 9, 150]),
        (puzzle("sliding-tile", 9), "manhattan", [1, 6, 80]),
        (puzzle("sliding-tile", 25), "manhattan", [1, 4, 20]),
        (puzzle("reversals", 20), scattered, [1, 5, 100]),
        (custom(COSTLY, 9), "gap", [1, 4, 30]),
        (custom(CONDITIONAL, 7), displacement, [1, 4, 30]),
        (custom(REPETITIVE, 9), "gap", [1, 10, 200]),
    ] {
        let outcomes = widths.map(|width| assert_plain(&puzzle, text, width, 1500));
        assert!(outcomes.iter().all(|outcomes| outcomes.len() == 2), "{text}");
    }
}

#[test]
fn random_programs_give_what_a_plain_search_gives() {
    let mut random = Random::new(6);
    let compared = (0..60).filter(|_| {
        let puzzle = puzzle(random.pick(&["pancake", "topspin"]), [6, 8, 12][random.below(3)]);
        !assert_plain(&puzzle, &random.program(), 1 + random.below(12), 100).is_empty()
    });
    assert!(compared.count() > 50);
}

#[test]
fn a_search_counts_its_work_and_says_why_it_ended() {
    let pancake = puzzle("pancake", 4);
    let counts = |outcome: Outcome| (outcome.expanded, outcome.generated);
    assert_eq!(counts(solve(&pancake, "0", Beam::new(9), &[1, 2, 3, 4])), (0, 0));
    // The root has three children, and each of those has two that do not undo its move.
    assert_eq!(counts(solve(&pancake, "0", Beam::new(9), &[3, 1, 2, 4])), (4, 9));

    // Nothing moves once the last token is in front, as it is in the first child.
    let trap = custom("move for i in 1..len if state[1] != len: swap(i, i + 1);", 5);
    let end = |width, start| solve(&trap, "0", Beam::new(width), start).solution.map(|it| it.cost);
    assert_eq!(end(1, &[2, 5, 1, 3, 4]), Err(Unsolved::DeadEnd));
    assert_eq!(end(120, &[2, 5, 1, 3, 4]), Ok(4));
    assert_eq!(end(120, &[5, 2, 1, 3, 4]), Err(Unsolved::Unsolvable));
}

#[test]
fn a_short_history_serves_only_while_the_search_gets_closer() {
    let pancake = puzzle("pancake", 60);
    let mut state = pancake.random_states(1, 2).remove(0);
    let mut beam = Beam::new(30);
    beam.history = 500;
    let lost = solve(&pancake, "0", beam, &state);
    assert_eq!(lost.solution, Err(Unsolved::Memory));
    assert!(lost.expanded <= 500);

    let outcome = solve(&pancake, "gap", beam, &state);
    assert!(outcome.expanded > 1500);
    outcome.solution.unwrap().moves.iter().for_each(|step| state[..step + 2].reverse());
    assert!(state.is_sorted());
}

#[test]
fn the_command_line_takes_a_width_and_refuses_a_bad_one() {
    let command = |options: &[&'static str]| {
        [&["solve", "pancake", "gap", "--size=150", "--random=3", "--json"], options].concat()
    };
    let one = output(&command(&["--search=beam", "--width=8", "--threads=1"]));
    assert_eq!(one.matches(r#""solved":true"#).count(), 3);
    assert_eq!(one, output(&command(&["--search=beam", "--width=8", "--threads=3"])));
    let cut_short = output(&command(&["--search=beam", "--limit=20"]));
    assert!(cut_short.contains(r#""expanded":20,"#) && cut_short.contains(r#""reason":"limit""#));

    assert!(refusal(&command(&["--width=8"])).contains("needs --search beam"));
    for width in ["--width=0", "--width=18446744073709551615"] {
        assert!(refusal(&command(&["--search=beam", width])).contains("width must be from 1 to"));
    }
}

/// The mean cost of a beam's solutions, on instances that no synthesis draws.
fn mean_cost(puzzle: &Puzzle, program: &Program, beam: Beam) -> f64 {
    let solver = Solver::new(puzzle, program).unwrap().with_beam(beam).unwrap();
    let outcomes = solver.solve_all(&puzzle.random_states(40, 5), Some(100_000)).unwrap();
    outcomes.into_iter().map(|outcome| outcome.solution.unwrap().cost as f64).sum::<f64>() / 40.0
}

#[test]
fn filling_a_sketch_for_a_beam_minimises_cost() {
    let (family, beam) = (PuzzleFamily::load("pancake").unwrap(), Beam::new(3));
    let mut settings = Settings::thesis();
    let sketch = "sum(map(min(abs(var1 - var2), ?), state, shift(state, -1, len + 1)))";
    (settings.sketch, settings.beam) = (Some(Program::parse(sketch).unwrap()), Some(beam));
    (settings.body_size, settings.survivors, settings.test_size) = (3, 6, Some(12));
    settings.rungs = [8, 12].map(|size| Rung { size, instances: 30, limit: 1 }).into();
    let best = synthesize(&family, &settings).unwrap().heuristics.remove(0);
    let cost = mean_cost(&puzzle("pancake", 12), &best.program, beam);
    // A beam of 3 expands about three times as many states, so this loss is no count of those.
    assert!(cost < 15.0 && (best.loss - cost).abs() < 2.0, "{} and {cost}", best.loss);
}

#[test]
fn local_search_ranks_by_the_beams_solutions() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let command = ["synth", "pancake", "--search=beam", "--width=4", "--out", out];
    assert!(refusal(&[&command[..], &["--admissible"]].concat()).contains("beam search cannot"));
    // IDA* is fastest with the first, but to a beam a weight is nothing, and the slope does harm.
    let gap = "count(abs(var1 - var2) > 1, state, shift(state, -1, len + 1))";
    let sloping = format!("3 * {gap} + count(var1 > var2, state, index)");
    let options = ["--from", &sloping, "--from", gap, "--effort=0", "--largest-size=14"];
    let printed = output(&[&command[..], &options, &["--test-size=14"]].concat());
    assert!(printed.contains("a beam of width 4"));
    assert_eq!(Synthesis::load(folder.path()).unwrap().best().to_string(), gap);
}

#[test]
fn the_shipped_heuristic_beats_gap_at_the_same_width() {
    let cost =
        |name| mean_cost(&puzzle("pancake", 40), &Program::load(name).unwrap(), Beam::new(20));
    assert!(cost("pancake-beam") + 0.3 < cost("gap"));
}
