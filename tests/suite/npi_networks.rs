//! Training and verification.

use neurosketch::npi::program::{Program, call, when};
use neurosketch::npi::{
    Experiment, Halt, Model, Random, RunOptions, Size, Style, Task, Trained, Training, Verdict,
};
use rand::SeedableRng;

use crate::npi_models::assert_emits_a_clean_program;
use crate::npi_tasks::{assert_solves, task};
use crate::support::{case, output, run};

fn train(task: &str, training: Training) -> Trained {
    Task::named(task).unwrap().train(&training, |_| ()).unwrap()
}

fn assert_refuted_truly(model: &mut Model) {
    let Verdict::Refuted { input, expected, actual, .. } = model.verify().unwrap() else {
        panic!("the model was not refuted");
    };
    assert_ne!(actual, expected);
    assert_eq!(model.run(&input, RunOptions::default()).unwrap(), actual);
    assert_eq!(model.controller_states(), None);
}

#[test]
fn every_task_trains_verifies_and_emits() {
    let random = &mut Random::seed_from_u64(5);
    for task in Task::shipped().into_iter().chain([Task::new(task::definition()).unwrap()]) {
        // This seed is quick on addition. The benchmark trains with five others.
        let training = Training { seed: 9, ..Default::default() };
        let Trained { model, verdict, .. } = task.train(&training, |_| ()).unwrap();
        assert!(verdict.is_verified(), "{}: {verdict}", task.name());
        for size in 1..=8 {
            let input = task.random_input(size, random);
            let expected = task.run(Style::Recursive, &input, RunOptions::default()).unwrap();
            for network in [false, true] {
                let options = RunOptions { network, ..Default::default() };
                assert_eq!(model.run(&input, options).unwrap(), expected);
            }
        }
        let input = task.random_input(1000, random);
        assert_solves(
            &task,
            &input,
            &model.run(&input, RunOptions::default()).unwrap().unwrap().answer,
        );
        assert_emits_a_clean_program(&model);
    }
}

#[test]
fn an_undertrained_model_is_refuted() {
    let mut trained = train("pancake-sort", Training { max_steps: 10, ..Default::default() });
    assert_eq!(trained.progress.steps, 10);
    assert_refuted_truly(&mut trained.model);
}

#[test]
fn one_damaged_weight_is_refuted() {
    let mut model = Model::load(case("npi-quicksort.json")).unwrap();
    assert!(model.verify().unwrap().is_verified());
    for (name, value) in [("end/bias", 50.0), ("key/weight", 1e3), ("core/0/recurrent", f32::NAN)] {
        let mut weights = model.weights().clone();
        weights.get_mut(name).unwrap().values[0] = value;
        assert_refuted_truly(&mut model.with_weights(weights));
    }
}

#[test]
fn a_failure_that_no_input_causes_is_unknown_until_it_is_fed_back() {
    let mut definition = task::definition();
    definition.is_consistent = |_| true;
    definition.programs = vec![
        Program::once("MAIN", [call("MOVE RIGHT"), when(|seen| seen == [1, 1], [call("NEVER")])]),
        Program::once("NEVER", []),
    ];
    let task = Task::new(definition).unwrap();
    let training = Training { inputs: vec!["a".into(), "ab".into()], ..Default::default() };
    let alone = task.train(&Training { feedback: false, ..training.clone() }, |_| ()).unwrap();
    let Verdict::Unknown(mismatch) = alone.verdict else { panic!("{}", alone.verdict) };
    assert_eq!(mismatch.sequence.last().unwrap().0, "at_end=1 repeated=1");
    assert!(task.train(&training, |_| ()).unwrap().verdict.is_verified());
}

#[test]
fn a_model_that_calls_itself_for_ever_stops() {
    let model = Model::load(case("npi-quicksort.json")).unwrap();
    let mut weights = model.weights().clone();
    weights.values_mut().for_each(|array| array.values.fill(0.0));
    for (name, value) in [("end/bias", -1.0), ("key/bias", 1.0), ("program_keys", 1.0)] {
        weights.get_mut(name).unwrap().values[0] = value;
    }
    let arguments = &mut weights.get_mut("arguments/bias").unwrap().values;
    let width = arguments.len() / 3;
    arguments.iter_mut().step_by(width).for_each(|no_argument| *no_argument = 1.0);
    let ending = model.with_weights(weights).run("2 1", RunOptions::default()).unwrap();
    assert!(matches!(ending, Err(Halt::StepLimit(_))), "{ending:?}");
}

#[test]
fn the_seed_sets_the_model() {
    let size = Size { layers: 2, units: 8 };
    let weights = |seed| {
        let training = Training { seed, size, max_steps: 5, ..Default::default() };
        train("quicksort", training).model.weights().clone()
    };
    assert!(weights(1) == weights(1) && weights(1) != weights(2));
}

#[test]
fn an_accuracy_table_shows_that_loops_do_not_generalise_from_two_elements() {
    let mut experiment =
        Experiment::all().into_iter().find(|each| each.task == "bubble-sort").unwrap();
    experiment.sizes = vec![2, 8];
    experiment.styles.truncate(1);
    let table = experiment.run(1, Size::SMALL).unwrap();
    let seed = &table.columns[0].seeds[0];
    assert!(seed.fits && !seed.verified);
    assert!(seed.percent[0] == 100.0 && seed.percent[1] < 50.0, "{seed:?}");
}

#[test]
fn the_command_line_tells_the_verdict_by_its_status() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    let model = path.to_str().unwrap();

    assert_eq!(run(&["npi", "train", "bubble-sort", "--steps", "3", "--out", model]).status, 1);
    let verify = run(&["npi", "verify", model]);
    assert!(verify.status == 1 && verify.stdout.starts_with("refuted by the input"));
    let emit = run(&["npi", "emit", model]);
    assert!(emit.status == 1 && emit.stdout.is_empty());

    output(&["npi", "train", "bubble-sort", "--out", model]);
    assert!(output(&["npi", "verify", model]).starts_with("verified"));

    output(&["npi", "train", "bubble-sort", "--style=partial", "--example=3 1 1", "--out", model]);
    assert_eq!(output(&["npi", "run", model, "3 1 1"]), "1 1 3\n");
    let verify = run(&["npi", "verify", model]);
    assert!(verify.status == 1 && verify.stdout.contains("infinite, because BSTEP has a loop"));
}
