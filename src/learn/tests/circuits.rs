//! Circuits and linear forms against the interpreter, and the data that they run on.

use itertools::Itertools;

use super::*;
use crate::learn::circuit::Circuit;
use crate::learn::linear::LinearForm;
use crate::learn::model::Job;
use crate::puzzle::PuzzleFamily;

/// Each `?(a, b)` is filled with `a * b - len`.
const LINEAR: [&str; 7] = [
    "sum(map(?(var1, var2), state, neighbor(state, -2))) - 3 * sum(state)",
    "sum(map(var2 * ?(var1, var2), shift(state, 2, len + 1), index)) + ?(state[1], state[9])",
    "sum(map(if var1 < 4 or var2 == 2 then ?(var1, var2) else 7 / var2, state, inverse(state)))",
    "sum(map(|a| sum(map(|b, i| ?(a % 3, b) * i, state, index)), state)) / 2.0",
    "let v = map(?(var1, lis(state)), state); sum(v - shift(v, 1, 5)) + v[2] + v[state[1]]",
    "fn f(a) = ?(a, 2); sum(map(f(var1), state)) - f(max(state))",
    "sum(map(|a| lis(map(|b| (a + b) % 5, state)) + ?(a, sum(neighbor(index, a) + state)), state))",
];

const NONLINEAR: [&str; 3] = [
    "max(map(?(var1, var2), state, index)) * ?(state[1], 2)",
    "sum(map(?(var1, var2), map(?(var1, 2), state), neighbor(state, 1)))",
    "count(abs(?(var1, 1)) < 2 and not var1 == 5, state)",
];

fn filled(text: &str, count: usize) -> Dataset {
    let program = format!("fn body(a, b) = a * b - len; {}", text.replace('?', "body"));
    labelled(&program, Scalar::Int, count)
}

#[test]
fn a_circuit_gives_what_the_interpreter_does() {
    for text in LINEAR.into_iter().chain(NONLINEAR) {
        let data = filled(text, 40);
        let circuit = Circuit::unroll(&sketch(text, Scalar::Int).typed, &data.examples).unwrap();
        let values = circuit.evaluate(|call, of| {
            (0..call.outputs()).map(|at| of[0][at] * of[1][at] - call.lengths[at] as f64).collect()
        });
        assert_eq!(values, data.rows().map(|(_, label)| label).collect_vec(), "{text}");
        assert_eq!(circuit.is_linear(), LINEAR.contains(&text), "{text}");
    }
}

#[test]
fn the_true_holes_solve_the_normal_equations() {
    // Few examples make the Gram matrix too dear, and many make it pay.
    for (text, count) in LINEAR.into_iter().cartesian_product([10, 1500]) {
        let (data, sketch) = (filled(text, count), sketch(text, Scalar::Int).typed);
        let examples = &data.examples.iter().collect_vec();
        let job = Job { sketch: &sketch, examples, steps: 0, seed: 0, deadline: None };
        let form = LinearForm::new(&job).unwrap();
        let inputs = form.inputs.iter().flat_map(|inputs| inputs.iter());
        let truth = inputs.map(|input| input[0] * input[1] - input[2]).collect_vec();
        let moments = form.transposed_times(&form.targets);
        assert!(moments.iter().any(|&moment| moment != 0.0), "{text}");
        assert_eq!(form.gram_times(&truth), moments, "{text}");
    }
}

#[test]
fn a_trained_sketch_predicts_what_its_holes_values_add_up_to() {
    // The last sketch compares a hole's value, which networks relax.
    let texts = LINEAR.iter().chain(&NONLINEAR[..2]);
    for (text, &model) in texts.cartesian_product(MODELS) {
        let (data, sketch) = (filled(text, 12), sketch(text, Scalar::Int).typed);
        let examples = &data.examples.iter().collect_vec();
        let job = Job { sketch: &sketch, examples, steps: 3, seed: 0, deadline: None };
        let Ok(holes) = model.trainer().unwrap()(&job) else {
            assert!(model == HoleModel::Tables && !LINEAR.contains(text), "{text}");
            continue;
        };
        let trained = TrainedSketch::new(&sketch, holes);
        let plain = Circuit::unroll(&sketch, examples).unwrap().evaluate(|call, of| {
            let runs = (0..call.outputs()).chunk_by(|&at| call.lengths[at]);
            let values = runs.into_iter().flat_map(|(len, run)| {
                let inputs = run.map(|at| [of[0][at], of[1][at]]).collect_vec();
                trained.hole_values(call.number, len, &inputs).unwrap()
            });
            values.collect()
        });
        for (fast, plain) in trained.predict(examples).unwrap().into_iter().zip_eq(plain) {
            assert!((fast - plain).abs() < 0.01 + 1e-4 * plain.abs(), "{text}: {fast}, {plain}");
        }
    }
}

#[test]
fn states_are_drawn_evenly_from_the_layers_and_never_twice() {
    let pancake = PuzzleFamily::load("pancake").unwrap();
    let sizes = [TrainingSize { size: 6, states: 148, expansions: 1000 }];
    let draw = |sampling, seed| Dataset::from_distances(&pancake, &sizes, sampling, seed).unwrap();
    let counts = |data: &Dataset| data.rows().map(|(_, label)| label as u8).counts();
    let even = draw(Sampling::EvenDepths, 1);
    // The layers hold 1, 5, 20, 79, 199, 281, 133 and 2 states.
    assert_eq!(counts(&even), (0..).zip([1, 5, 20, 30, 30, 30, 30, 2]).collect());
    assert!(even.rows().map(|(state, _)| format!("{state:?}")).all_unique());
    assert_eq!(even, draw(Sampling::EvenDepths, 1));
    assert_ne!(even, draw(Sampling::EvenDepths, 2));
    assert_eq!(counts(&draw(Sampling::LastLayer, 1)), [(7, 2)].into());
}

#[test]
fn bad_examples_are_named() {
    let refusal = |state: Vec<Value>, label| {
        Dataset::new([(vec![Value::Int(1)], 1.0), (state, label)]).unwrap_err().to_string()
    };
    assert!(refusal(Vec::new(), 1.0).contains("example 2: a state needs at least one token"));
    assert!(
        refusal(vec![Value::Int(1)], f64::NAN).contains("example 2 holds a number that is not")
    );
}
