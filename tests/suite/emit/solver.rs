//! Emitted solvers, against our own search and the reference totals.

use std::fs;

use itertools::Itertools;
use neurosketch::{Program, PuzzleFamily, Solver};
use serde_json::{Value, json};

use super::Workshop;
use crate::random::Random;
use crate::support::{case, output, refusal};

/// Every action, a cost, a parameter, a filter, two goals, and a label that needs escaping.
const ODD_PUZZLE: &str = r#"
    param reach = 2;
    require len >= 4;
    goal index;
    goal map(len + 1 - var1, index);
    move "{i}\{j}" for i in 1..len, j in i + 1..=len if j - i == reach cost j - i: swap(i, j);
    move turn for by in -1..=1 cost 3: rotate(1, len, by), flip(1);
    move: cycle(1, 2, 4);
    move: cycle(4, 2, 1);
    move again: cycle(4, 2, 1);
    move: permute(2, -1), reverse(3, len);
    move mirror cost 2: permute(map(len + 1 - var1, index));"#;

/// Unoptimised, so that an overflow would panic.
fn built(source: &str) -> Workshop {
    let workshop = Workshop::new();
    workshop.write("solver.rs", source);
    workshop.run("rustc -D warnings solver.rs", "");
    workshop
}

fn results(workshop: &Workshop, instances: &str, limit: u64) -> Vec<Value> {
    let output = workshop.run(&format!("./solver --limit {limit}"), instances);
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn compare(family: PuzzleFamily, heuristic: &str, sizes: &[usize], kind: &str) {
    const LIMIT: u64 = 300;
    let program = Program::load_for(heuristic, Some(&family)).unwrap();
    let source = program.emit_solver(&family, sizes.iter().copied().exactly_one().ok()).unwrap();
    assert!(source.contains(&format!("type Fastest = {kind};")), "{heuristic}");
    let workshop = built(&source);
    for &size in sizes {
        let puzzle = family.at_size(size).unwrap();
        let mut starts = puzzle.random_states(12, 5);
        starts.push(puzzle.goal().to_vec());
        let lines = starts.iter().map(|start| start.iter().join(" ")).join("\n");
        let outcomes = Solver::new(&puzzle, &program).unwrap().solve_all(&starts, Some(LIMIT));
        for (found, ours) in results(&workshop, &lines, LIMIT).iter().zip_eq(outcomes.unwrap()) {
            let label = |label: &Value| label.as_str().map_or(label.to_string(), str::to_owned);
            let labels = found["moves"].as_array().map(|all| all.iter().map(label).collect_vec());
            let solution = ours.solution.as_ref().ok();
            let moves = solution.map(|it| puzzle.labels(&it.moves).collect_vec());
            assert_eq!(
                json!([found["expanded"], found["generated"], found["cost"], labels]),
                json!([ours.expanded, ours.generated, solution.map(|it| it.cost), moves]),
                "{heuristic} at size {size}"
            );
        }
    }
}

#[test]
fn solvers_count_as_our_search_does() {
    let shipped = |name| PuzzleFamily::load(name).unwrap();
    let two_sums = "0.3 * sum(map(abs(var1 - 2 * var2) % 3 + abs(var3 - sum(index)) / 4, state, \
                    neighbor(state, 1), shift(state, -2, 0))) + count(var1 != var2, state, inverse(goal))";
    compare(shipped("burnt-pancake"), "burnt-gap", &[1, 5, 9], "Incremental");
    compare(
        shipped("sliding-tile"),
        "3 * sum(map(abs(var1 - var2), state, goal)) / 4",
        &[4],
        "Incremental",
    );
    compare(shipped("sliding-tile"), "manhattan", &[9], "Incremental");
    compare(
        shipped("lrx"),
        "sum(map(var1 * sum(state) % 3, state)) - lis(state)",
        &[2, 5],
        "Plain",
    );
    compare(PuzzleFamily::parse(ODD_PUZZLE).unwrap(), two_sums, &[4, 5], "Incremental");
}

#[test]
fn solvers_give_the_reference_totals() {
    let table = fs::read_to_string(case("search.tsv")).unwrap();
    let rows = table.lines().map(|row| row.split('\t').collect_vec());
    let rows = rows.filter(|row| ["200", "4000"].contains(&row[2])).collect_vec();
    assert_eq!(rows.len(), 2);
    for row in rows {
        let workshop = built(&output(&["emit", row[7], "--solver", row[0]]));
        let instances = fs::read_to_string(case(row[1])).unwrap();
        let found = results(&workshop, &instances, row[2].parse().unwrap());
        let total = |field| found.iter().filter_map(|one| one[field].as_u64()).sum::<u64>();
        let totals = ["cost", "expanded", "generated"].map(|field| total(field).to_string());
        assert_eq!(totals, row[4..7]);
    }
}

#[test]
fn a_solver_knows_which_sliding_tiles_cannot_be_solved() {
    let family = PuzzleFamily::load("sliding-tile").unwrap();
    let source =
        Program::load_for("manhattan", Some(&family)).unwrap().emit_solver(&family, Some(9));
    let (puzzle, mut random) = (family.at_size(9).unwrap(), Random::new(1));
    let tiles = |_| random.permutation(9).into_iter().map(|token| token - 1).collect_vec();
    let starts = (0..40).map(tiles).collect_vec();
    let lines = starts.iter().map(|start| start.iter().join(" ")).join("\n");
    let found = results(&built(&source.unwrap()), &lines, 5);
    let refused = found.iter().map(|one| one["reason"] == "unsolvable").collect_vec();
    assert_eq!(refused, starts.iter().map(|start| puzzle.is_known_unsolvable(start)).collect_vec());
    assert!(refused.contains(&true) && refused.contains(&false));
}

#[test]
fn a_solver_reads_untidy_input_and_refuses_bad_input() {
    let workshop = built(&output(&["emit", "topspin-gap", "--solver", "topspin"]));
    let found = results(&workshop, "\u{feff}# Two starts.\r\n[4, 3, 2, 1, 5]\r\n\r\n2 1 3 4 5", 9);
    assert_eq!(found[0]["moves"], json!([1]));
    assert_eq!(json!([found[1]["reason"], found[1]["expanded"]]), json!(["unsolvable", 0]));
    for (line, input, cause) in [
        ("./solver", "1 2 3 4 5\n1 2 3 4", "line 2: this solver does not take 4 tokens"),
        ("./solver", "1 2 3 4 4", "arrangement"),
        ("./solver", "1 2 3 4 five", "\"five\""),
        ("./solver", "\n", "no instances"),
        ("./solver --limit -1", "", "usage"),
    ] {
        let outcome = workshop.attempt(line, input);
        assert_eq!(outcome.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&outcome.stderr).contains(cause), "{cause}");
    }
    assert!(refusal(&["emit", "manhattan", "--solver", "sliding-tile"]).contains("--size"));
    assert!(refusal(&["emit", "gap", "--solver", "pancake", "--lang", "c"]).contains("Rust"));
}
