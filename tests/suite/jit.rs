//! The JIT against the known values and the interpreter.

use neurosketch::Program;

use crate::language::known_values;
use crate::random::Random;

#[test]
fn compiled_code_gives_the_known_values() {
    for (text, state, value) in known_values() {
        let compiled = Program::parse(&text).unwrap().compile(state.len()).unwrap();
        assert_eq!(compiled.call(&state).unwrap(), value, "{text}");
    }
}

#[test]
fn compiled_code_agrees_with_the_interpreter_on_random_programs() {
    let mut random = Random::new(1);
    let mut refused = 0;
    for _ in 0..1500 {
        let text = random.program();
        let program = Program::parse(&text).unwrap();
        assert_eq!(Program::parse(&program.to_string()).unwrap(), program, "{text}");
        let size = [1, 2, 3, 7, 12, 33][random.below(6)];
        let Ok(compiled) = program.compile(size) else {
            refused += 1;
            continue;
        };
        for state in [random.permutation(size), random.vector(size), random.vector(size)] {
            let value = program.evaluate(&state).unwrap();
            assert_eq!(compiled.call(&state).unwrap(), value, "{text} on {state:?}");
        }
    }
    assert!(refused < 15, "{refused} programs were refused");
}

#[test]
fn a_compiled_heuristic_refuses_what_it_was_not_made_for() {
    let fifth_powers = Program::parse("sum(map(var1 * var1 * var1 * var1 * var1, state))").unwrap();
    let compiled = fifth_powers.compile(2).unwrap();
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(|| compiled.call(&[2, -1])).join())
            .unwrap()
            .unwrap(),
        31
    );
    assert!(compiled.call(&[1, 2, 3]).unwrap_err().to_string().contains("2 tokens"));
    assert!(compiled.call(&[30_000, 1]).unwrap_err().to_string().contains("overflow"));
    assert!(fifth_powers.compile(4096).is_err());
}
