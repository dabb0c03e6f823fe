//! `explain`.

use neurosketch::Program;

use crate::random::Random;
use crate::search::puzzle;
use crate::support::output;

#[test]
fn the_simplified_program_has_the_same_values_within_the_stated_range() {
    let (mut random, puzzle) = (Random::new(5), puzzle("pancake", 7));
    for _ in 0..150 {
        let program = Program::parse(&random.program()).unwrap();
        let Ok(explanation) = program.explain(&puzzle) else { continue };
        let state = random.permutation(7);
        let value = program.evaluate(&state).unwrap();
        assert_eq!(
            explanation.simplified.evaluate(&state).unwrap(),
            value,
            "{program} as {}",
            explanation.simplified
        );
        assert!(explanation.ranges.last().unwrap().1.contains(&value), "{program}");
    }
}

#[test]
fn it_says_what_was_made_incremental() {
    let explain =
        |heuristic| output(&["explain", heuristic, "--puzzle", "pancake", "--size", "20", "--ir"]);
    let gap = explain("gap");
    for words in [
        "19 × a term of 2 tokens, from a table, symmetric",
        "the parent's, with 2 terms",
        "0 to 20",
        "function",
    ] {
        assert!(gap.contains(words), "{gap}");
    }
    assert!(explain("ordered-gap").contains("the previous child's"));
    assert!(explain("lis(state)").contains("nothing"));
}
