//! The holes that only networks can stand in for.

use super::*;

/// Checks that `text` learns `program`.
fn learnt(text: &str, program: &str) -> TrainedSketch {
    let data = labelled(program, Scalar::Int, 3000);
    let ranking = rank(&[text], &data, HoleModel::Networks);
    let unexplained = unexplained(&ranking, &data);
    assert!(unexplained < 0.05, "{text} leaves {unexplained} of the variance");
    ranking.ranked[0].trained.clone().unwrap()
}

#[test]
fn a_hole_learns_through_a_greatest_element() {
    let pairs = "state, neighbor(state, 1)";
    learnt(
        &format!("max(map(?, {pairs}))"),
        &format!("max(map(1000 * abs(var1 - var2), {pairs}))"),
    );
}

#[test]
fn several_and_nested_holes_learn_together() {
    learnt("sum(map(?, state)) - ?(state[1])", "sum(map(abs(var1 - 4), state)) - state[1] * 3");
    learnt("?(sum(map(?, state)))", "abs(sum(map(min(var1, 5), state)) - 20)");
    learnt(
        "sum(map(?, map(?, state) - neighbor(state, 1)))",
        "sum(map(abs(var1), map(9 - var1, state) - neighbor(state, 1)))",
    );
}

#[test]
fn a_condition_learns_a_probability() {
    let trained = learnt(
        "if ?(state[1], state[2]) then sum(state) else 0",
        "if state[1] < state[2] then sum(state) else 0",
    );
    let chances = trained.hole_values(0, 6, &[[2.0, 7.0], [7.0, 2.0]]).unwrap();
    assert!(chances[0] > 0.95 && chances[1] < 0.05, "{chances:?}");
}

#[test]
fn a_recurrent_hole_learns_a_number_from_a_vector() {
    let trained = learnt("?(state)", "state[1] + 2 * state[len]");
    let elements = [1.0, 5.0, 5.0, 5.0, 8.0, 8.0, 5.0, 5.0, 5.0, 1.0].map(|element| [element]);
    let values = trained.hole_values(0, 5, &elements).unwrap();
    assert!((values[0] - 17.0).abs() + (values[1] - 10.0).abs() < 3.0, "{values:?}");
}

#[test]
fn a_sequence_hole_sees_elements_on_both_sides() {
    let trained = learnt("?(state)[3]", "state[2] - state[4]");
    let values = trained.hole_values(0, 5, &[[4.0], [8.0], [4.0], [1.0], [4.0]]).unwrap();
    assert_eq!(values.len(), 5);
    assert!((values[2] - 7.0).abs() < 1.5, "{values:?}");
}
