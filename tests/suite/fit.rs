//! `fit`: programs from labelled vectors, and the CSV files that hold those.

use itertools::Itertools;
use neurosketch::settings::{HoleModel, Metric};
use neurosketch::{Dataset, FitSettings, Grammar, Program, Rounding, Value, fit, fit_with};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::support::{output, refusal};

#[derive(Clone, Copy)]
enum Elements {
    Integers,
    Reals,
}

fn labelled(text: &str, elements: Elements, lengths: &[usize], count: usize) -> Dataset {
    let (program, mut random) = (Program::parse(text).unwrap(), ChaCha8Rng::seed_from_u64(7));
    let row = |&len: &usize| {
        let element = |_| match elements {
            Elements::Integers => Value::Int(random.random_range(-9..=9)),
            Elements::Reals => Value::Real(random.random_range(-5.0..5.0)),
        };
        let vector = (0..len).map(element).collect_vec();
        let label = program.evaluate_on(&vector, None, Rounding::Raw).unwrap().as_real();
        (vector, label)
    };
    Dataset::new(lengths.iter().cycle().take(count).map(row)).unwrap()
}

fn small() -> FitSettings {
    let mut settings = FitSettings::default();
    settings.grammar = Grammar::parse(
        r#"pub I: Real = { R, R "+" "3" };
        R: Real = { "sum(" M ")", "max(" M ")" };
        M: Vec = { "map(" F ", state, neighbor(state," 1..=2 "))" };
        #[neural] F: Real = { "var1", "var2", "3", F "-" F, F "*" F, "min(" F "," F ")", "abs(" F ")" };"#,
    )
    .unwrap();
    (settings.hole_model, settings.body_size, settings.time) = (HoleModel::Tables, 6, None);
    settings
}

fn assert_recovers(text: &str, elements: Elements, settings: &FitSettings) {
    let found = fit(&labelled(text, elements, &[5, 6, 7, 8], 160), settings).unwrap();
    assert!(found.reached_target, "{text}: {:?}", found.programs.last().map(|one| one.loss));
    let long = labelled(text, elements, &[40], 10);
    let values = long.predictions(&found.best.program).unwrap();
    let is_right = long.rows().zip(values).all(|((_, label), value)| (label - value).abs() < 1e-9);
    assert!(is_right, "{} for {text}", found.best.program);
}

#[test]
fn programs_are_recovered_under_every_metric() {
    for (text, elements, metric) in [
        (
            "sum(map(min(3, abs(var1 - var2)), state, neighbor(state, 2)))",
            Elements::Integers,
            Metric::Mse,
        ),
        (
            "sum(map(abs(var1 - 3) * var2, state, neighbor(state, 1)))",
            Elements::Reals,
            Metric::ZeroOne,
        ),
        // Tables cannot train this sketch, and the next differs from a trained one by a constant.
        ("max(map(var1 - var2, state, neighbor(state, 2)))", Elements::Reals, Metric::WorstCase),
        ("sum(map(var1 * var2, state, neighbor(state, 1))) + 3", Elements::Integers, Metric::Mae),
    ] {
        let mut settings = small();
        settings.metric = metric;
        assert_recovers(text, elements, &settings);
    }
}

#[test]
fn sketches_with_several_holes_are_filled() {
    let mut settings = small();
    settings.sketch = Some("sum(map(?, state)) + max(map(?, state))".parse().unwrap());
    settings.body_size = 3;
    assert_recovers(
        "sum(map(var1 * var1, state)) + max(map(abs(var1), state))",
        Elements::Integers,
        &settings,
    );
}

#[cfg(feature = "torch")]
#[test]
fn recurrent_holes_are_trained_and_filled() {
    let text = "sum(map(if var1 > 0 then var1 else var1 + var1, state))";
    for (sketch, marked) in [("?(state)", "pub I:"), ("sum(?(state))", "V:")] {
        let grammar = r#"pub I: Real = { "sum(" V ")" };
            V: Vec = { "map(" F ", state)" };
            F: Real = { "var1", F "+" F, "if var1 > 0 then" F "else" F };"#;
        let mut settings = small();
        settings.grammar = grammar.replace(marked, &format!("#[neural] {marked}")).parse().unwrap();
        (settings.hole_model, settings.body_size) = (HoleModel::Networks, 11);
        let data = labelled(text, Elements::Integers, &[3, 4], 200);
        let found = fit(&data, &settings).unwrap();
        assert_eq!(found.sketches[0].program.to_string(), sketch);
        assert!(found.sketches[0].loss.unwrap() < 0.1 * data.label_variance());
        assert!(found.reached_target, "{}", found.best.program);
    }
}

#[test]
fn a_rare_case_is_not_lost_to_a_smaller_body_that_agrees_at_a_glance() {
    let text = "sum(map(min(var1, 3), state, neighbor(state, 1)))";
    let program = Program::parse(text).unwrap();
    let vector = |row: i64| {
        [row % 3, row % 7 - 4, if row == 77 { 9 } else { -row % 5 }].map(Value::Int).to_vec()
    };
    let label =
        |vector: &[Value]| program.evaluate_on(vector, None, Rounding::Raw).unwrap().as_real();
    let data = Dataset::new((0..400).map(|row| (vector(row), label(&vector(row))))).unwrap();
    let mut settings = small();
    settings.sketch = Some("sum(map(?, state))".parse().unwrap());
    assert!(fit(&data, &settings).unwrap().reached_target);
}

#[test]
fn noise_does_not_buy_a_larger_program_on_any_number_of_threads() {
    let clean = labelled(
        "sum(map(var1 * var2, state, neighbor(state, 2)))",
        Elements::Integers,
        &[5, 6],
        200,
    );
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let noisy = clean.rows().map(|(vector, label)| {
        (
            vector.iter().map(|&x| Value::Int(x as i64)).collect(),
            label + random.random_range(-9.0..9.0),
        )
    });
    let (data, mut settings) = (Dataset::new(noisy).unwrap(), small());
    settings.body_size = 4;
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&data, &settings).unwrap())
    });
    assert!(!one.reached_target);
    assert_eq!(
        clean.predictions(&one.best.program).unwrap(),
        clean.rows().map(|row| row.1).collect_vec()
    );
    assert_eq!(serde_json::json!(one), serde_json::json!(three));
}

#[test]
fn a_users_loss_decides() {
    // The labels are the negation of what this loss wants.
    let data = labelled(
        "-sum(map(abs(var1 - var2), state, neighbor(state, 1)))",
        Elements::Integers,
        &[5, 6],
        60,
    );
    let loss = |program: &Program| {
        let values = data.predictions(program).ok()?;
        Some(data.rows().zip(values).map(|((_, label), value)| (label + value).abs()).sum())
    };
    let mut settings = small();
    settings.body_size = 4;
    let found = fit_with(&data, &settings, &loss).unwrap();
    assert_eq!(loss(&found.best.program), Some(0.0), "{}", found.best.program);
}

#[test]
fn files_are_read_as_people_save_them() {
    let clean = Dataset::parse_csv("1,2.5,-3,10\n4,5,9\n6,7.25\n1,2,3\n").unwrap();
    assert_eq!(
        clean.rows().map(|(vector, label)| (vector.len(), label)).collect_vec(),
        [(3, 10.0), (2, 9.0), (1, 7.25), (2, 3.0)]
    );
    for text in [
        "\u{feff}a,b,c,label\r\n1,2.5,-3,10\r\n4,5,9,\r\n6,7.25,,\r\n,,,\r\n1,2,3,",
        "My data\n\nx1;x2;x3;y\n1;2,5;−3;10\n4;5;;9\n6;;;7,25\n1;2;;3\n",
        ",0,1,2,3\n0,1.0,2.5,-3.0,10.0\n1,4.0,5.0,9.0,\n2,6.0,7.25,,\n3,1.0,2.0,3.0,\n",
        "# made by hand\n1 2.5 -3  10\n4 5 9\n6 7.25\n1 2 3",
        "1\t2.5\t-3\t10\n4\t5\t9\n6\t7.25\n1\t2\t3\n",
        "1, 2.5, -3, 10,\n4, 5, 9,\n6, 7.25,\n1, 2, 3,\n",
        "vector,label\n\"[1, 2.5, -3]\",10\n\"[4, 5]\",9\n[6],7.25\n1 2,3\n",
        "\"1\",\"2,5\",\"-3\",\"10\"\n4,5,9\n6,\"7,25\"\n1,2,3",
    ] {
        assert_eq!(Dataset::parse_csv(text).unwrap(), clean, "{text}");
    }
}

#[test]
fn faults_are_named_by_line() {
    for (text, message) in [
        ("a,b,y\n1,2,3\n4,,6\n7,8,9", "line 3: cell 2 is missing"),
        ("1,2,3\n,5,6\n7,8,9", "line 2: cell 1 is missing"),
        ("1,2,3\n\n4,5,\n7,8,9", "line 3: the label is missing"),
        ("1,2,3,4\n4,5,\n7,8,9", "line 2: the label is missing"),
        ("1,2,x\n4,5,6", "line 1: the label `x` is not a number"),
        ("1,2,3\n4,5,nan", "line 2: the label `nan` is not a number"),
        ("1,2,3\n4,five,6", "line 2: `five` in cell 2 is not a number"),
        ("1,2,3\n4\n5,6", "line 2: a row needs at least one element"),
        ("label,a,b\n1,2,3", "line 1: the label must come last"),
        ("1;2,5;3\n1;2.5;3", "line 1 has `2,5` and line 2 has `2.5`"),
        ("1,2,\"1,234\"", "could mark decimals or thousands"),
        ("1;1.200;3", "could mark decimals or thousands"),
        ("a,b,y\n1,2,\n3,4,", "line 1: the last column, `y`, holds no labels"),
        ("1,9007199254740993,3", "past 2^53"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
    ] {
        let error = Dataset::parse_csv(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn the_command_takes_rounded_labels_and_saves_a_program_that_runs() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let data = labelled("sum(map(var1 * var1, state))", Elements::Reals, &[5, 8], 60);
    let line =
        |(vector, label): (&[f64], f64)| format!("{:.6},{label:.6}\n", vector.iter().format(","));
    std::fs::write(path("data.csv"), data.rows().map(line).collect::<String>()).unwrap();
    let arguments =
        ["fit", &path("data.csv"), "--out", &path("out"), "--sketch", "sum(map(?, state))"];
    assert!(output(&arguments).contains("Exact: sum(map(var1 * var1, state))"));
    assert_eq!(output(&["eval", &path("out/best.heur"), "--state", "0.5 2", "--raw"]), "4.25\n");
    std::fs::write(path("data.csv"), "1,2,3\n4,5,six\n").unwrap();
    assert!(refusal(&arguments).contains("data.csv: line 2: the label `six`"));
}

/// After some hundreds of rows, those whose elements are small integers run in native code.
#[test]
fn predictions_on_many_rows_agree_with_the_interpreter() {
    let mut random = crate::random::Random::new(5);
    let row = |number: usize| {
        let scale = if number.is_multiple_of(50) { 40_000 } else { 1 };
        random
            .vector(1 + number % 9)
            .into_iter()
            .map(|element| Value::Int(scale * i64::from(element)))
            .collect()
    };
    let rows: Vec<Vec<Value>> = (0..520).map(row).collect();
    let data = Dataset::new(rows.iter().map(|row| (row.clone(), 0.0))).unwrap();
    let mut compared = 0;
    for _ in 0..40 {
        let program = Program::parse(&random.program()).unwrap();
        let Ok(values) = data.predictions(&program) else { continue };
        for (row, value) in rows.iter().zip(values).skip(490) {
            if let Ok(plain) = program.evaluate_on(row, None, Rounding::Raw) {
                assert_eq!(value, plain.as_real(), "{program} on {row:?}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1000, "{compared}");
}
