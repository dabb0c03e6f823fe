//! `compare`, the report of `synth`, and the formats that they write.

use std::path::Path;
use std::time::Duration;

use neurosketch::experiments::{Attempt, Comparison, Entrant};
use neurosketch::report::{Cell, Report, Table};
use neurosketch::settings::Rung;
use neurosketch::{Instance, Outcome, PuzzleFamily, Settings, Solution, Unsolved};
use serde_json::Value as Json;
use tempfile::{TempDir, tempdir};

use crate::support::{case, output, refusal};

fn read(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

fn json_lines(text: &str) -> Vec<Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs a command with `--out`, and returns the folder and what it printed.
fn with_folder(arguments: &[&str]) -> (TempDir, String) {
    let folder = tempdir().unwrap();
    let printed = output(&[arguments, &["--out", folder.path().to_str().unwrap()]].concat());
    (folder, printed)
}

/// The page, once it is known to load nothing, to link only to files beside it, and to hold no
/// failed computation.
pub fn sound_page(folder: &TempDir) -> String {
    let page = read(folder, "report.html");
    for link in page.split("href=\"").skip(1) {
        assert!(folder.path().join(link.split('"').next().unwrap()).is_file());
    }
    for forbidden in ["<script", "<link", "src=", "NaN", "inf "] {
        assert!(!page.contains(forbidden), "the page holds {forbidden}");
    }
    page
}

#[test]
fn compare_counts_as_solve_does_and_plots_each_size() {
    let options = ["--size", "8,12", "--random", "20", "--seed", "3", "--limit", "40", "--json"];
    let heuristics = ["gap", "-len + sum(map(abs(var1 - var2), state, index))"];
    let (folder, printed) =
        with_folder(&[&["compare", "pancake"][..], &heuristics, &options].concat());
    let ours = json_lines(&printed);
    assert_eq!(ours.len(), 80);
    for (heuristic, ours) in heuristics.iter().zip(ours.chunks(40)) {
        let theirs =
            json_lines(&output(&[&["solve", "pancake", heuristic][..], &options].concat()));
        for (ours, theirs) in ours.iter().zip(theirs) {
            assert_eq!(ours["heuristic"], *heuristic);
            assert!(ours["seconds"].as_f64().unwrap() > 0.0);
            for key in ["state", "solved", "cost", "expanded", "generated", "reason"] {
                assert_eq!(ours[key], theirs[key]);
            }
        }
    }
    let page = sound_page(&folder);
    for name in ["solved-8.svg", "length-12.svg", "growth-expansions.svg", "table.tex"] {
        assert!(page.contains(name), "{name}");
    }
    assert_eq!(read(&folder, "per-instance.csv").lines().count(), 81);
}

#[test]
fn the_table_holds_the_textbook_intervals() {
    let family = PuzzleFamily::load("pancake").unwrap();
    let instances = vec![Instance { id: None, state: vec![2, 1] }; 11];
    let entrant = |name: &str, solved: u64| {
        let attempt = |number: u64| {
            let solution = match number {
                11 => Err(Unsolved::Unsolvable),
                _ if number > solved => Err(Unsolved::Limit),
                _ => Ok(Solution { cost: number, moves: Vec::new() }),
            };
            Attempt::new(&Outcome { solution, expanded: 10 * number, generated: 0 }, Duration::ZERO)
        };
        Entrant {
            name: name.into(),
            definition: "".into(),
            attempts: (1..=11).map(attempt).collect(),
        }
    };
    let entrants = vec![entrant("all", 10), entrant("some", 3), entrant("none", 0)];
    let comparison = Comparison::new(&family, &instances, Some(100), entrants);
    let table = comparison.table();
    let row = |at: usize| table.rows()[at][2..8].iter().map(Cell::to_string).collect::<Vec<_>>();
    // Student's t is 2.262 with 9 degrees of freedom, and 4.303 with 2.
    let expanded = "55.0 ± 21.7";
    assert_eq!(
        row(0),
        ["10 of 10", "100.0 (72.2–100.0)", expanded, "55.0", "5.50 ± 2.17", "2.00 ± 2.48"]
    );
    assert_eq!(
        row(1),
        ["3 of 10", "30.0 (10.8–60.3)", expanded, "55.0", "2.00 ± 2.48", "2.00 ± 2.48"]
    );
    assert_eq!(row(2), ["0 of 10", "0.0 (0.0–27.8)", expanded, "55.0", "–", "–"]);
    assert!(comparison.summary().ends_with("Left out as unsolvable: 1."));
    assert_eq!(Cell::Mean(256.31, Some(0.42)).to_string(), "256.3 ± 0.4");
}

#[test]
fn the_policy_has_a_length_and_no_expansions() {
    let file = case("pancake-14.txt");
    let arguments = ["compare", "pancake", "pancake-sort", "--instances", file.to_str().unwrap()];
    let (folder, printed) = with_folder(&[&arguments[..], &["--json"]].concat());
    sound_page(&folder);
    let records = json_lines(&printed);
    assert_eq!(records.len(), 100);
    for record in records {
        let state: Vec<i16> = serde_json::from_value(record["state"].clone()).unwrap();
        assert_eq!(record["cost"], neurosketch::npi::pancake_flips(&state).len());
        assert!(record["expanded"].is_null());
    }
}

#[test]
fn compare_refuses_before_it_searches() {
    let refused = |puzzle, last| {
        let message = refusal(&["compare", puzzle, "0", last, "--size", "30", "--random", "1"]);
        assert!(!message.contains("Solving"), "{message}");
        message
    };
    assert!(refused("pancake", "abs-gpa").contains("`abs-gap`"));
    assert!(refused("pancake", "sum(len)").contains("sum(len)"));
    assert!(refused("topspin", "pancake-sort").contains("which no move of topspin does"));
    assert!(refused("burnt-pancake", "pancake-sort").contains("burnt-pancake"));
}

#[test]
fn users_text_stays_text() {
    let folder = tempdir().unwrap();
    let text = "=1+2 <script>&\u{1} 5% $x_1^2$ \\input{a} #~";
    let mut table = Table::new("../up", text, [text, "figure"]);
    table.row([Cell::code(text), Cell::number(-3)]);
    table.row([Cell::text("[1] -- b"), Cell::number("-1+2")]);
    let mut report = Report::new(text);
    report.table(table);
    report.save(folder.path()).unwrap();
    let page = sound_page(&folder);
    assert!(page.contains("&lt;script&gt;&amp;") && !page.contains('\u{1}'));
    let latex = read(&folder, "---up.tex");
    assert!(latex.contains(r"5\% \$x\_1\textasciicircum{}2\$ \textbackslash{}input\{a\} \#"));
    assert!(latex.contains("\n{[}1] -{}- b &"));
    let csv = format!("'{text},figure\n'{text},-3\n[1] -- b,'-1+2\n");
    assert_eq!(read(&folder, "---up.csv"), csv);

    let heuristic = "if len < 2 then 0 else 1";
    let (folder, _) =
        with_folder(&["compare", "pancake", heuristic, "--size", "4", "--random", "1"]);
    sound_page(&folder);
    assert!(read(&folder, "solved-4.svg").contains("if len &lt; 2"));
}

#[test]
fn synth_maps_the_formula_in_a_hole() {
    let sketch = "sum(map(?, state, neighbor(state, 1)))";
    let (family, folder) = (PuzzleFamily::load("pancake").unwrap(), tempdir().unwrap());
    let mut settings = Settings::thesis();
    (settings.sketch, settings.seed) = (Some(sketch.parse().unwrap()), 77);
    (settings.body_size, settings.test_size) = (4, Some(5));
    settings.rungs = vec![Rung { size: 5, instances: 10, limit: 200 }];
    let mut found = neurosketch::synthesize(&family, &settings).unwrap();
    found.save(&family, folder.path()).unwrap();
    let page = sound_page(&folder);
    assert!(page.contains("with seed 77") && page.contains(sketch));
    let best = read(&folder, "best.heur");
    let body = &best["sum(map(".len()..best.rfind(", state, neighbor").unwrap()];
    let value = output(&[
        "eval",
        &body.replace("var1", "2").replace("var2", "7"),
        "--state",
        "1 2 3 4 5 6 7 8 9 10",
    ]);
    let map = read(&folder, "sketch-1-hole-1-formula.svg");
    assert!(map.contains(&format!("<title>2, 7: {}</title>", value.trim())), "{body}");
    assert!(!map.contains("<title>2, 2:"), "a token is never its own neighbour");

    found.heuristics[0].program = format!("let part = {best}; len + 2 * part").parse().unwrap();
    found.heuristics.truncate(1);
    assert!(found.report(&family).html().contains(map.trim()), "the sketch is one term of several");
}

#[test]
fn a_name_takes_a_weight() {
    let value = |heuristic| output(&["eval", heuristic, "--state", "5 2 4 1 3"]);
    assert_eq!(
        ["gap", "1.5 * gap", "2*abs-gap", "2 * len"].map(value),
        ["5\n", "8\n", "44\n", "10\n"]
    );
}
