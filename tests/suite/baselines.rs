//! The thesis's baselines, and trained models as heuristics.

use neurosketch::settings::{BaseSynthesizer, HoleModel, Method, Rung, TrainingSize};
use neurosketch::{
    Heuristic, Model, Program, Puzzle, PuzzleFamily, Rounding, Settings, Solver, Value, synthesize,
    train,
};

use crate::support::{output, refusal};

const SMALL_GRAMMAR: &str = r#"
    pub I: Int = { "sum" "(" "map" "(" F "," "state" "," "neighbor" "(" "state" "," 1..=2 ")" ")" ")" };
    #[neural] F: Int = { F "-" F, "abs" "(" F ")", "var1", "var2" };
"#;

fn pancake() -> PuzzleFamily {
    PuzzleFamily::load("pancake").unwrap()
}

fn small(method: Method) -> Settings {
    let mut settings = Settings::thesis();
    settings.method = method;
    settings.grammar = SMALL_GRAMMAR.parse().unwrap();
    settings.training =
        [6, 7].map(|size| TrainingSize { size, states: 300, expansions: 5040 }).into();
    settings.rungs = vec![Rung { size: 6, instances: 6, limit: 1000 }];
    (settings.body_size, settings.heuristics, settings.test_size) = (4, 2, Some(6));
    settings.baseline.epochs = 25;
    settings.baseline.batch = 32;
    settings.baseline.learning_rate = 0.01;
    settings.baseline.recurrent_units = 6;
    settings.baseline.hidden_units = 12;
    settings
}

fn near(hole_model: HoleModel) -> Settings {
    let mut settings = small(Method::Near);
    settings.hole_model = hole_model;
    settings
}

/// The thesis's Algorithm 1 as it is written, with a call to the model for each node.
struct PlainSearch<'a> {
    puzzle: &'a Puzzle,
    heuristic: Heuristic,
    expansions_left: u64,
    next_bound: i64,
}

impl PlainSearch<'_> {
    fn h(&self, state: &[i16]) -> i64 {
        let state: Vec<Value> = state.iter().map(|&token| token.into()).collect();
        self.heuristic.evaluate_on(&state, None, Rounding::Up).unwrap().as_int()
    }

    /// Something once the search has ended: the cost, if it is solved.
    fn visit(&mut self, state: &[i16], g: i64, bound: i64, last: &str) -> Option<Option<u64>> {
        let f = g + self.h(state);
        if f > bound {
            self.next_bound = self.next_bound.min(f);
            return None;
        }
        if self.puzzle.is_goal(state) || self.expansions_left == 0 {
            return Some(self.puzzle.is_goal(state).then_some(g as u64));
        }
        self.expansions_left -= 1;
        let children = self.puzzle.successors(state).unwrap().into_iter();
        let mut children = children.filter(|(label, ..)| *label != last);
        children.find_map(|(label, _, child)| self.visit(&child, g + 1, bound, label))
    }
}

fn assert_searches_as_the_plain_algorithm(model: &Model, size: usize) {
    const LIMIT: u64 = 15;
    let puzzle = pancake().at_size(size).unwrap();
    let starts = puzzle.random_states(3, 1);
    let outcomes = Solver::new(&puzzle, model).unwrap().solve_all(&starts, Some(LIMIT)).unwrap();
    for (start, outcome) in starts.iter().zip(outcomes) {
        let heuristic = model.into();
        let mut plain =
            PlainSearch { puzzle: &puzzle, heuristic, expansions_left: LIMIT, next_bound: 0 };
        plain.next_bound = plain.h(start);
        let cost = loop {
            let bound = std::mem::replace(&mut plain.next_bound, i64::MAX);
            if let Some(cost) = plain.visit(start, 0, bound, "") {
                break cost;
            }
        };
        let found = (outcome.expanded, outcome.solution.ok().map(|solution| solution.cost));
        assert_eq!(found, (LIMIT - plain.expansions_left, cost), "{model} on {start:?}");
    }
}

/// The model after a trip through its file, which must change no value.
fn reloaded(model: &Model) -> Model {
    let file = tempfile::NamedTempFile::new().unwrap();
    model.save(file.path()).unwrap();
    let loaded = Model::load(file.path()).unwrap();
    let states = pancake().at_size(6).unwrap().random_states(20, 0);
    assert_close(
        &loaded.predict(&states, None).unwrap(),
        &model.predict(&states, None).unwrap(),
        1e-12,
    );
    loaded
}

fn assert_close(found: &[f64], wanted: &[f64], within: f64) {
    assert_eq!(found.len(), wanted.len());
    assert!(found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < within), "{found:?} {wanted:?}");
}

#[test]
fn bus_and_both_base_synthesizers_reach_the_same_loss() {
    let loss = |method, enumerator| {
        let mut settings = small(method);
        (settings.enumerator, settings.hole_model) = (enumerator, HoleModel::Tables);
        (settings.sketch_size, settings.sketches) = (7, 2);
        let found = synthesize(&pancake(), &settings).unwrap();
        assert_eq!(found.sketches.is_empty(), method == Method::Bus);
        found.heuristics[0].loss
    };
    let wanted = loss(Method::NeuroSketcher, BaseSynthesizer::BottomUp);
    assert!(wanted < 1000.0, "{wanted}");
    assert_eq!(loss(Method::NeuroSketcher, BaseSynthesizer::TopDown), wanted);
    assert_eq!(loss(Method::Bus, BaseSynthesizer::BottomUp), wanted);
    assert_eq!(loss(Method::Bus, BaseSynthesizer::TopDown), wanted);
}

#[test]
fn bus_keeps_to_its_budget() {
    // With no budget, this grammar and these sizes would take years.
    let [less, more] = [1_000, 10_000].map(|candidates| {
        let mut settings = small(Method::Bus);
        (settings.candidates, settings.body_size, settings.survivors) = (candidates, 60, 2);
        synthesize(&pancake(), &settings).unwrap().candidates
    });
    assert!(0 < less && less < more && more <= 10_000 / 200 + 64, "{less} {more}");
}

#[test]
fn nears_model_is_its_trained_sketch() {
    for hole_model in [HoleModel::Tables, HoleModel::default()] {
        let trained = train(&pancake(), &near(hole_model)).unwrap();
        assert!(trained.model.to_string().contains("neighbor(state, 1)"), "{}", trained.model);
        let model = reloaded(&trained.model);
        let states = pancake().at_size(70).unwrap().random_states(2, 0);
        let plain = trained.sketches[0].trained.as_ref().unwrap().predict(&states).unwrap();
        assert_close(&model.predict(&states, None).unwrap(), &plain, 1e-2);
        assert_searches_as_the_plain_algorithm(&model, 5);
    }
}

#[test]
fn commands_take_a_model_or_say_why_not() {
    let folder = tempfile::tempdir().unwrap();
    let trained = train(&pancake(), &near(HoleModel::Tables)).unwrap();
    trained.save(folder.path()).unwrap();
    let path = folder.path().join("best.model");
    let file = path.to_str().unwrap();
    let raw: f64 =
        output(&["eval", file, "--state", "3 1 2 6 4 5", "--raw"]).trim().parse().unwrap();
    assert_close(&[raw], &trained.model.predict(&[[3, 1, 2, 6, 4, 5]], None).unwrap(), 1e-9);
    assert!(output(&["solve", "pancake", file, "--size", "6", "--random", "4"]).contains("4 of 4"));
    assert!(refusal(&["eval", file, "--state", "1.5 2"]).contains("1.5 is not one"));
    assert!(refusal(&["emit", file]).contains("is a trained model"));
    assert!(refusal(&["prove", "pancake", file]).contains("is a trained model"));

    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert!(matches!(Heuristic::load_for(file, None), Ok(Heuristic::Model(_))));
    for (changed, message) in [
        (text[..text.len() / 2].to_owned(), "cut short"),
        (text.replacen("\"version\":1", "\"version\":2", 1), "format version 2"),
    ] {
        std::fs::write(&path, changed).unwrap();
        assert!(refusal(&["eval", file, "--state", "1 2"]).contains(message));
    }
}

#[test]
fn options_that_a_method_would_ignore_are_refused() {
    let mut settings = small(Method::Bus);
    settings.sketch = Some(Program::parse("sum(map(?, state))").unwrap());
    assert!(synthesize(&pancake(), &settings).unwrap_err().to_string().contains("takes no sketch"));
    assert!(train(&pancake(), &small(Method::Bus)).unwrap_err().to_string().contains("no model"));
}

#[cfg(not(feature = "torch"))]
#[test]
fn networks_say_how_to_get_torch() {
    let error = train(&pancake(), &small(Method::Lstm)).unwrap_err();
    assert!(error.to_string().contains("scripts/cargo-torch"));
}

#[cfg(feature = "torch")]
#[test]
fn networks_learn_and_run_as_libtorch_runs_them() {
    use neurosketch::Dataset;
    use neurosketch::settings::Encoding;
    for (method, encoding, wide) in [
        (Method::Lstm, Encoding::Integer, true),
        (Method::Lstm, Encoding::OneHot, false),
        (Method::FeedForward, Encoding::Integer, false),
        (Method::FeedForward, Encoding::OneHot, true),
    ] {
        let mut settings = small(method);
        settings.baseline.encoding = encoding;
        settings.training.truncate(1);
        if wide {
            (settings.baseline.recurrent_units, settings.baseline.hidden_units) = (33, 130);
        }
        let data =
            Dataset::from_distances(&pancake(), &settings.training, settings.sampling, 0).unwrap();
        let model = reloaded(&Model::train_on(&pancake(), &data, &settings).unwrap());
        assert!(model.loss() < 0.95 * data.label_variance(), "{model}: {}", model.loss());

        let tokens = |(state, _): (&[f64], f64)| state.iter().map(|&token| token as i16).collect();
        let values =
            model.predict(&data.rows().map(tokens).collect::<Vec<Vec<i16>>>(), None).unwrap();
        let errors =
            values.iter().zip(data.rows()).map(|(value, (_, label))| (value - label).powi(2));
        assert_close(&[errors.sum::<f64>() / values.len() as f64], &[model.loss()], 1e-4);
        assert_searches_as_the_plain_algorithm(&model, 6);

        let larger = pancake().at_size(9).unwrap();
        match Solver::new(&larger, &model) {
            Ok(_) => assert_eq!((method, encoding), (Method::Lstm, Encoding::Integer)),
            Err(error) => assert!(error.to_string().contains("states of 6 tokens, not 9")),
        }
    }
}

#[cfg(feature = "torch")]
#[test]
fn a_star_ends_with_a_program_on_any_budget() {
    for relaxations in [1, 30] {
        let mut settings = small(Method::NearAstar);
        (settings.baseline.relaxations, settings.baseline.relaxation_steps) = (relaxations, 20);
        let found = synthesize(&pancake(), &settings).unwrap();
        assert!(found.best().evaluate(&[3, 1, 2]).is_ok());
        assert!(found.sketches.is_empty() && found.candidates >= relaxations.min(6) as u64);
    }
}
