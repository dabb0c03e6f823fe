//! Programs built with Rust's types and operators.

use neurosketch::Program;
use neurosketch::builder::{Operand, Real, goal, index, len, parameter, state};

#[test]
fn a_built_program_is_the_one_that_its_text_spells() {
    let ordered = state().map2(&state().neighbor(1), |a, b| (a % (-1 - b)).abs().min(5)).sum();
    let mixed: Real = state().shift(len() - 3, 0.5).max() / 2 + -(index() - goal()).min();
    let three = state().map3(&index(), &state().inverse(), |a, b, c| {
        (!a.equals(b) & (b.at_most(c) | c.differs_from(2.5))).choose(a * b, -c)
    });
    for (built, text) in [
        (
            ordered.build(),
            "sum(map(|x1, y1| min(abs(x1 % (-1 - y1)), 5), state, neighbor(state, 1)))",
        ),
        (mixed.build(), "max(shift(state, len - 3, 0.5)) / 2 + -min(index - goal)"),
        (
            three.at(parameter("window").isqrt()).max(state().lis()).build(),
            "max(map(|x1, y1, z1| if not x1 == y1 and (y1 <= z1 or z1 != 2.5) then x1 * y1 else -z1, \
             state, index, inverse(state))[isqrt(window)], lis(state))",
        ),
    ] {
        assert_eq!(built.unwrap(), Program::parse(text).unwrap());
    }
}

#[test]
fn an_inner_closure_reads_the_outer_one_s_elements() {
    let ranks = state().map(|a| state().count(|b| b.less_than(a)) * a);
    assert_eq!(ranks.sum().build().unwrap().evaluate(&[30, 10, 20]).unwrap(), 2 * 30 + 20);
}

#[test]
fn what_no_text_could_spell_is_refused() {
    assert_eq!(i64::MIN.into_number().build().unwrap().evaluate(&[1]).unwrap(), i64::MIN);
    assert!((len() * f64::NAN).build().unwrap_err().to_string().contains("finite"));
    assert!(parameter("1 + 1").build().unwrap_err().to_string().contains("names"));
    let doubled = (0..80).fold(len(), |sum, _| &sum + &sum);
    assert!(doubled.build().unwrap_err().to_string().contains("1 MiB"));
}
