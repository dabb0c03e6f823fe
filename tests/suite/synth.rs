//! `synth` from end to end, on budgets that take a moment.

use neurosketch::results::Stop;
use neurosketch::settings::{HoleModel, Rung, TrainingSize};
use neurosketch::{Grammar, Program, PuzzleFamily, Settings, Synthesis, synthesize};

use crate::support::{output, refusal};

fn small() -> Settings {
    let mut settings = Settings::thesis();
    settings.training =
        [6, 7].map(|size| TrainingSize { size, states: 600, expansions: 5000 }).into();
    settings.rungs = vec![
        Rung { size: 7, instances: 10, limit: 500 },
        Rung { size: 9, instances: 30, limit: 1000 },
    ];
    (settings.sketch_size, settings.body_size, settings.test_size) = (7, 6, Some(10));
    settings.hole_model = HoleModel::Tables;
    settings
}

#[test]
fn it_finds_the_neighbour_sketch_and_the_same_heuristics_on_any_number_of_threads() {
    let pancake = PuzzleFamily::load("pancake").unwrap();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| synthesize(&pancake, &small())).unwrap()
    };
    let found = on(1);
    assert_eq!(serde_json::to_value(&found).unwrap(), serde_json::to_value(on(3)).unwrap());
    assert_eq!(found.sketches[0].program.to_string(), "sum(map(?, state, neighbor(state, 1)))");
    assert_eq!((found.stopped, found.heuristics.len()), (Stop::Finished, 5));
    assert!(found.heuristics.is_sorted_by_key(|heuristic| heuristic.loss));
    assert_eq!(found.heuristics[0].test.unwrap().solved, found.test.instances);
    assert!(found.known.iter().any(|known| known.name == "abs-gap"));
}

#[test]
fn a_finite_grammar_ends_and_its_own_operators_stand_alone() {
    let mut settings = small();
    settings.grammar = Grammar::parse(
        r#"pub I: Int = { "sum" "(" "map" "(" F "," "state" "," "shift" "(" "state" "," "-1" "," "len" "+" "1" ")" ")" ")" };
           #[neural] F: Int = { V, "far" "(" <a:V> "," <b:V> ")" => if abs(a - b) > 1 then 2 else 0 };
           V: Int = { "var1", "var2" };"#,
    )
    .unwrap();
    (settings.sketch_size, settings.body_size) = (20, 1000);
    let found = synthesize(&PuzzleFamily::load("pancake").unwrap(), &settings).unwrap();
    let stored = Program::parse(&found.best().to_string()).unwrap();
    assert_eq!(stored.evaluate(&[5, 2, 4, 1, 3]).unwrap(), 10);
}

#[test]
fn the_command_saves_a_result_that_loads() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("new/run");
    let sketch = "sum(map(?, state, neighbor(state, 1)))";
    let table = output(&[
        "synth",
        "pancake",
        "--protocol",
        "thesis",
        "--sketch",
        sketch,
        "--body-size",
        "3",
        "--heuristics",
        "2",
        "--test-size",
        "8",
        "--out",
        out.to_str().unwrap(),
    ]);
    let other_run =
        refusal(&["synth", "topspin", "--protocol", "thesis", "--out", out.to_str().unwrap()]);
    assert!(other_run.contains("another run"), "{other_run}");
    let result = Synthesis::load(&out).unwrap();
    assert_eq!(result.sketches[0].program.to_string(), sketch);
    assert_eq!(&Program::load(out.join("best.heur").to_str().unwrap()).unwrap(), result.best());
    assert!(std::fs::read_to_string(out.join("best.rs")).unwrap().contains("pub fn heuristic"));
    assert!(
        table.contains(&result.best().to_string()) && table.contains("abs-gap (known)"),
        "{table}"
    );
}

#[test]
fn bad_settings_are_refused_before_the_search() {
    let folder = tempfile::tempdir().unwrap();
    let refused = |arguments: &[&str]| {
        refusal(&[&["synth", "--out", folder.path().to_str().unwrap()], arguments].concat())
    };
    assert!(refused(&["pancake", "--protocol", "thesis", "--time", "0"]).contains("positive"));
    assert!(
        refused(&["pancake", "--protocol", "thesis", "--sketch", "sum(map(?, stat))"])
            .contains("`state`")
    );
    assert!(
        refused(&["topspin", "--protocol", "thesis", "--param", "window=12"]).contains("window")
    );
    assert!(refused(&["pancak"]).contains("`pancake`"));
}
