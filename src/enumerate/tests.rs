use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::lanes::Instructions;
use super::*;
use crate::grammar::Rules;
use crate::graph::{Scalar, Type};
use crate::program::{Program, Rounding};
use crate::sketch::Sketch;

fn environment() -> Environment {
    Environment::new(Scalar::Int)
}

/// The whole table of two tokens at size 10, then 50 pairs from larger sizes.
fn pairs() -> Probes {
    let small = (1..=10).cartesian_product(1..=10).map(|(a, b)| (10, a, b));
    let large = (0..50).map(|at| {
        let len = [14, 20, 41, 70, 90][at as usize % 5];
        (len as usize, at * 37 % len + 1, (at * at * 11 + 3) % len + 1)
    });
    let (lens, first, second): (Vec<_>, Vec<_>, Vec<_>) = small.chain(large).multiunzip();
    Probes::table(&lens, &[first, second])
}

fn states() -> Vec<Vec<Value>> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let state = |len: i64| {
        let mut state = (1..=len).map(Value::Int).collect_vec();
        state.shuffle(&mut random);
        state
    };
    [7, 10, 13].into_iter().cycle().take(18).map(state).collect()
}

fn bottom_up(grammar: &Grammar, start: &str, probes: &Probes) -> BottomUp {
    BottomUp::new(grammar, &environment(), grammar.symbol(start).unwrap(), probes).unwrap()
}

/// Each program's size, text and outputs.
fn listing(mut enumerator: impl Enumerator, max_size: usize) -> Vec<(usize, String, Vec<Value>)> {
    let mut all = Vec::new();
    while let Some(stage) = enumerator.next_size(max_size) {
        let mut handles = Vec::new();
        while let Some(batch) = enumerator.next_batch() {
            let runs = enumerator.fold(&batch, Vec::new, |run, handle, outputs| {
                run.push((
                    handle.size(),
                    enumerator.expression(handle).to_string(),
                    outputs.to_values(),
                ));
            });
            all.extend(runs.concat());
            handles.extend(batch);
        }
        assert!(handles.is_sorted() && handles.len() as u64 <= stage.combinations);
    }
    all
}

fn texts(listing: &[(usize, String, Vec<Value>)]) -> Vec<&str> {
    listing.iter().map(|(_, text, _)| &**text).collect()
}

#[test]
fn kernels_agree_with_the_interpreter_at_the_edges_of_the_lanes() {
    let grammar = Grammar::parse(
        r#"pub F: Int = {
            "var1", "var2", F "+" F, F "-" F, F "*" F, F "/" F, F "%" F, "-" F, "abs(" F ")",
            "isqrt(" F ")", "min(" F "," F ")", "max(" F "," F ")", "if" B "then" F "else" F,
            "wrap" <a:F> => (a * a + 1) % len, "size" <a:F> => a * 4000000000,
        };
        B: Bool = { F "<" F, "at most" <a:F> <b:F> => not (a > b) and a != 0 or a == b + 1 };"#,
    )
    .unwrap();
    let edge = (1 << 30) - 1;
    for values in
        [[-7, -1, 0, 1, 3], [-edge, -1, 0, edge - 1, edge], [-65536, 2, 32767, 32768, 65536]]
    {
        let (first, second) = values.into_iter().cartesian_product(values).unzip();
        let probes = Probes::table(&[9; 25], &[first, second]);
        assert_kernels_agree(&grammar, &probes);
    }
}

fn assert_kernels_agree(grammar: &Grammar, probes: &Probes) {
    let mut plain = bottom_up(grammar, "F", probes);
    plain.bank.semantics.kernels.fill_with(|| None);
    let expected = listing(plain, 6);
    for instructions in Instructions::available() {
        let mut fast = bottom_up(grammar, "F", probes);
        fast.bank.semantics.instructions = instructions;
        assert!(listing(fast, 6) == expected, "{instructions:?} on {probes:?}");
    }
}

#[test]
fn kernels_on_real_numbers_agree_with_the_interpreter() {
    let grammar = Grammar::parse(
        r#"pub F: Real = {
            "var1", "var2", "3", F "+" F, F "-" F, F "*" F, F "/" F, F "%" F, "-" F, "abs(" F ")",
            "min(" F "," F ")", "max(" F "," F ")", "if" B "then" F "else" F,
            "wrap" <a:F> => (a * a + 0.5) % len,
        };
        B: Bool = { F "<" F, "at most" <a:F> <b:F> => not (a > b) and a != 0 or a == b + 1 };"#,
    )
    .unwrap();
    // The low half of the last list's first number is the mark of a column that does not fit.
    let marked = f64::from_bits(1.0_f64.to_bits() | 1 << 31);
    for values in [
        [-7.3, -0.1, 0.0, 0.3, 1.0],
        [-1e200, -1e-200, 0.1, 2.5, 1e17],
        [marked, 0.0, 1.0, -2.0, 0.7],
    ] {
        let pairs = values.into_iter().cartesian_product(values);
        let rows = pairs.map(|(a, b)| (9, vec![vec![Value::Real(a)], vec![Value::Real(b)]]));
        assert_kernels_agree(&grammar, &Probes::hole(&[Type::REAL; 2], rows));
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let grammar = Grammar::load("thesis").unwrap();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| listing(bottom_up(&grammar, "F", &pairs()), 5))
    });
    assert!(one == three);
    assert!(one.iter().map(|(_, _, outputs)| outputs).all_unique());
    assert!(texts(&one).contains(&"abs(var1 - var2)"));
    assert!(texts(&one).contains(&"var1 % (-1 - var2)"));
    assert!(texts(&one).iter().all(|text| !text.contains("var3")));
}

#[test]
fn top_down_finds_the_same_outputs_at_the_same_sizes() {
    let thesis = Grammar::load("thesis").unwrap();
    let squares = Grammar::load("squares").unwrap();
    for (grammar, start, probes, max_size) in [
        (&thesis, "F", pairs(), 6),
        (&thesis, "I", Probes::states(&states()), 7),
        // At size 8 bottom-up drops a 16th power, which overflows at a sampled value of `var1`.
        (&squares, "I", Probes::states(&states()), 7),
    ] {
        let symbol = grammar.symbol(start).unwrap();
        let top_down = TopDown::new(grammar, &environment(), symbol, &probes).unwrap();
        let listings =
            [listing(top_down, max_size), listing(bottom_up(grammar, start, &probes), max_size)];
        let [down, up] = listings.map(|all| {
            all.into_iter().map(|(size, _, outputs)| (size, outputs)).collect::<HashSet<_>>()
        });
        assert!(down.len() > 5 && down == up, "{start}: {:?}", down.symmetric_difference(&up));
    }
    let down =
        sketches_by::<TopDown>(&thesis, &environment(), &states(), 8, &Default::default()).unwrap();
    assert_eq!(down.len(), sketches(&thesis, &environment(), &states(), 8).unwrap().len());
}

#[test]
fn top_down_ends_on_a_grammar_with_no_recursion() {
    let grammar = Grammar::parse(r#"I: Int = { C, C "*" C "*" C }; C: Int = { 2..=3 };"#).unwrap();
    let top_down = TopDown::new(&grammar, &environment(), grammar.start, &pairs()).unwrap();
    let found = listing(top_down, usize::MAX);
    assert_eq!(texts(&found), ["2", "3", "2 * 2 * 2", "2 * 2 * 3", "2 * 3 * 3", "3 * 3 * 3"]);
}

#[test]
fn a_partial_program_relaxes_to_a_sketch() {
    let grammar = Grammar::load("thesis").unwrap();
    let rules = Rules::of_programs(&grammar, &environment()).unwrap();
    let mut frontier = rules.starts().collect_vec();
    for expected in [
        "?(state)",
        "sum(?(state))",
        "sum(map(?, ?(state), ?(state)))",
        "sum(map(?(var1, var2) % ?(var1, var2), ?(state), ?(state)))",
    ] {
        let is_expected = |partial: &_| {
            let sketch =
                Sketch::derived(&rules.relaxation(partial, &grammar), 0, &grammar, &environment());
            sketch.unwrap().program.to_string() == expected
        };
        let partial = frontier.into_iter().find(is_expected).expect(expected);
        frontier = rules.expansions(&partial, 9).flatten().collect();
    }
}

#[test]
fn a_finite_grammar_ends_but_not_at_a_gap() {
    let run =
        |text: &str| listing(bottom_up(&Grammar::parse(text).unwrap(), "I", &pairs()), usize::MAX);
    let residues = run(r#"I: Int = { "1", "(" I "+" I "+" I "+" I "+" I ")" "%" "7" };"#);
    let values: BTreeSet<i64> =
        residues.iter().map(|(_, _, outputs)| outputs[0].as_int()).collect();
    assert_eq!(values, (0..7).collect());
    assert_eq!(residues.iter().map(|found| found.0).collect_vec(), [1, 11, 21, 31, 41, 51, 61]);
    let cycle = run(r#"I: Int = { P, "min(" I "," I ")" }; P: Int = { I, "var1", "var2" };"#);
    assert_eq!(texts(&cycle), ["var1", "var2", "min(var1, var2)"]);
}

#[test]
fn whole_programs_have_the_outputs_that_they_evaluate_to() {
    let grammar = Grammar::parse(
        r#"pub R: Real = { "sum(" V ")", R "/" R, "2", "0.5", "var1", "x", "state[" I "]" };
        I: Int = { "len", "var1" };
        V: Vec = { "state", "map(" R "," V ")", "map(|x|" R ", index)", "neighbor(" V "," I ")" };"#,
    )
    .unwrap();
    let states = states();
    let found = listing(bottom_up(&grammar, "R", &Probes::states(&states)), 9);
    for (size, text, outputs) in &found {
        let program = Program::parse(text).unwrap();
        assert_eq!(program.size(), *size, "{text}");
        let value = program.evaluate_on(&states[0], None, Rounding::Raw).unwrap();
        assert_eq!(value.as_real(), outputs[0].as_real(), "{text}");
    }
    let is_nested = |text: &str| text.contains("|x| x / var1") || text.contains("|x| var1 / x");
    assert!(texts(&found).into_iter().any(is_nested));
}

#[test]
fn a_vector_argument_takes_the_place_of_the_state() {
    let rows = states().into_iter().map(|state| (state.len(), vec![state]));
    let probes = Probes::hole(&[Type::Vector(Scalar::Int)], rows);
    let found = listing(bottom_up(&Grammar::load("squares").unwrap(), "I", &probes), 5);
    assert_eq!(texts(&found)[0], "sum(var1)");
    assert!(texts(&found).contains(&"sum(map(var1 * var1, var1))"));
}

#[test]
fn the_thesis_has_one_sketch_for_each_offset() {
    let grammar = Grammar::load("thesis").unwrap();
    let found = sketches(&grammar, &environment(), &states(), 8).unwrap();
    let texts = found.iter().map(|sketch| sketch.program.to_string()).collect_vec();
    assert_eq!(texts[0], "sum(map(?, state, neighbor(state, 1)))");
    assert_eq!((found[0].size, &found[0].fillers[..]), (7, &[grammar.symbol("F").unwrap()][..]));
    assert!(found.is_sorted_by_key(|sketch| sketch.size));
    let texts: HashSet<&str> = texts.iter().map(String::as_str).collect();
    assert!(texts.contains("sum(map(?, state, neighbor(state, 2)))"));
    for needless in [
        "sum(map(?, state, neighbor(state, -1)))",
        "sum(map(?, neighbor(state, 1), state))",
        "sum(map(?, state, state, neighbor(state, 1)))",
    ] {
        assert!(!texts.contains(needless), "{needless}");
    }
}

#[test]
fn a_derived_abstraction_has_all_three_kinds_of_hole() {
    let grammar = Grammar::load("squares").unwrap();
    let found = sketches(&grammar, &environment(), &states(), 4).unwrap();
    let fillers = |text: &str| {
        let sketch = found.iter().find(|sketch| sketch.program.to_string() == text).unwrap();
        sketch.fillers.iter().map(|&symbol| &*grammar[symbol].name).join(" ")
    };
    assert_eq!(fillers("?(state)"), "I");
    assert_eq!(fillers("?(state) * ?(state)"), "I I");
    assert_eq!(fillers("sum(?(state))"), "V");
}

fn sketch(text: &str) -> Sketch {
    let grammar = Grammar::load("thesis").unwrap();
    Sketch::new(Program::parse(text).unwrap(), &grammar, &environment()).unwrap()
}

#[test]
fn filling_minds_every_name() {
    for (text, bodies, filled) in [
        ("sum(map(?, state, index))", &["var1 - var2"][..], "sum(map(var1 - var2, state, index))"),
        (
            "sum(map(|a, b| 2 * ?, state, index))",
            &["var2 - len"],
            "sum(map(|a, b| 2 * (b - len), state, index))",
        ),
        (
            "sum(map(?(var2, var1), state, index))",
            &["var1 / var2"],
            "sum(map(var2 / var1, state, index))",
        ),
        ("?(1, 2, 3, ?(len)) - ?(5)", &["var4 * var1", "var1 + 7", "-var1"], "(len + 7) * 1 - -5"),
        ("?(index)", &["sum(map(var1 * 2, var1))"], "sum(map(var1 * 2, index))"),
        (
            "sum(map(?(1, var1), state))",
            &["sum(map(var1 * var2, index))"],
            "fn body1(var1, var2) = sum(map(var1 * var2, index));\nsum(map(body1(1, var1), state))",
        ),
        (
            "let body1 = 2; let len = 3; ?(len)",
            &["var1 + len"],
            "fn body2(var1) = var1 + len;\nlet body1 = 2;\nlet len = 3;\nbody2(len)",
        ),
    ] {
        let bodies = bodies.iter().map(|body| Program::parse(body).unwrap().tree.result);
        assert_eq!(sketch(text).fill(&bodies.collect_vec()).to_string(), filled);
    }
}

#[test]
fn a_users_hole_gets_a_nonterminal_that_can_read_its_arguments() {
    let grammar = Grammar::load("thesis").unwrap();
    let filler = |text| grammar[sketch(text).fillers[0]].name.to_string();
    assert_eq!(filler("sum(map(?, state))"), "F");
    assert_eq!(filler("? * state[1]"), "F");
    assert_eq!(filler("if ?(state[1]) then 1 else 0"), "B");
    assert_eq!(filler("?(state)"), "I");
    assert_eq!(filler("sum(?(state))"), "L");
}
