//! Environments, reference programs and verification sets, none of which needs libtorch.

#[path = "../../examples/npi_squeeze/environment.rs"]
mod environment;
#[path = "../../examples/npi_squeeze/task.rs"]
pub mod task;

use itertools::Itertools;
use neurosketch::npi::program::{Program, again, call, when};
use neurosketch::npi::{Random, RunOptions, SetSize, Style, Task, Values, pancake_flips};
use rand::{RngExt, SeedableRng};

fn numbers(text: &str) -> Vec<usize> {
    text.split([' ', '>']).map(|word| word.parse().unwrap()).collect()
}

/// Judges an answer without the reference program.
pub fn assert_solves(task: &Task, input: &str, answer: &str) {
    let is_right = match task.name() {
        "addition" => {
            // Sums of any length are compared modulo a large prime.
            const PRIME: u128 = (1 << 89) - 1;
            let residue = |number: &str| {
                number.bytes().fold(0, |sum, digit| (10 * sum + u128::from(digit - b'0')) % PRIME)
            };
            input.split('+').map(residue).sum::<u128>() % PRIME == residue(answer)
                && (answer == "0" || !answer.starts_with('0'))
        }
        "topological-sort" => {
            let order = numbers(answer);
            let place = |vertex| order.iter().position(|&other| other == vertex);
            let points_forward = |edge| numbers(edge).into_iter().map(place).is_sorted();
            itertools::equal(numbers(input).iter().sorted().dedup(), order.iter().sorted())
                && input.split(' ').all(points_forward)
        }
        "squeeze" => answer == input.chars().dedup().collect::<String>(),
        _ => numbers(answer) == numbers(input).into_iter().sorted().collect_vec(),
    };
    assert!(is_right, "{} on {input}: {answer}", task.name());
}

fn answer(task: &str, input: &str) -> Result<String, String> {
    let ending = Task::named(task).unwrap().run(Style::Recursive, input, RunOptions::default());
    ending.map(|ending| ending.unwrap().answer).map_err(|error| error.to_string())
}

#[test]
fn every_style_of_every_reference_program_solves_its_task() {
    let random = &mut Random::seed_from_u64(1);
    for task in Task::shipped() {
        for (style, size) in Style::ALL.into_iter().cartesian_product((1..=12).cycle().take(120)) {
            let input = task.random_input(size, random);
            let finished = task.run(style, &input, RunOptions::default()).unwrap().unwrap();
            assert_solves(&task, &input, &finished.answer);
        }
    }
}

#[test]
fn a_million_calls_deep_is_no_trouble() {
    let input = format!("{}+1", "9".repeat(1_000_000));
    assert!(answer("addition", &input) == Ok(format!("1{}", "0".repeat(1_000_000))));
}

#[test]
fn styles_differ_in_which_programs_call_themselves() {
    let task = Task::named("bubble-sort").unwrap();
    let calling_themselves = |style| {
        let (mut open, mut found) = (Vec::<String>::new(), Vec::new());
        let mut trace = |depth: usize, signature: &str| {
            open.truncate(depth);
            found.extend(open.last().filter(|&caller| caller == signature).cloned());
            open.push(signature.to_owned());
        };
        let options = RunOptions { trace: Some(&mut trace), ..Default::default() };
        task.run(style, "3 1 2", options).unwrap().unwrap();
        found.into_iter().sorted().dedup().join(" ")
    };
    assert_eq!(Style::ALL.map(calling_themselves), ["", "BUBBLESORT", "BSTEP BUBBLESORT LSHIFT"]);
}

#[test]
fn inputs_are_read_as_people_type_them() {
    for (task, input, expected) in [
        ("addition", " 007 + 95\r\n", "102"),
        ("addition", "0+0", "0"),
        ("quicksort", "[3, -1, 20, 3]", "-1 3 3 20"),
        ("bubble-sort", "3\r\n1\t1\n", "1 1 3"),
        ("pancake-sort", "5", "5"),
        ("topological-sort", "2>1 1>3", "2 1 3"),
        ("topological-sort", "30 -> 2 > 1, 30>1\n30>1", "30 2 1"),
        ("topological-sort", "0", "0"),
    ] {
        assert_eq!(answer(task, input).as_deref(), Ok(expected), "{input}");
    }
}

#[test]
fn bad_inputs_name_their_cause() {
    for (task, input, cause) in [
        ("addition", "12", "a sum of two numbers"),
        ("addition", "1+2+3", "a sum of two numbers"),
        ("addition", "-1+2", "\"-1\" is not a number"),
        ("addition", "1+", "\"\" is not a number"),
        ("quicksort", "", "expected integers"),
        ("quicksort", "1 2.5", "\"2.5\" is not"),
        ("quicksort", "1,000 2", "\"000 2\" is not"),
        ("pancake-sort", "99999999999999999999", "64-bit"),
        ("bubble-sort-digits", "1 10", "10 is not a digit"),
        ("topological-sort", "1>2 2>3 3>2 3>4", "cycle through vertex"),
        ("topological-sort", "7>7", "cycle through vertex 7"),
        ("topological-sort", "1>", "\"1>\" is not an edge"),
    ] {
        let message = answer(task, input).unwrap_err();
        assert!(message.contains(cause), "{input}: {message}");
    }
    assert!(Task::named("quiksort").err().unwrap().to_string().contains("`quicksort`"));
}

#[test]
fn declared_effects_hold_under_random_primitives() {
    for task in Task::shipped() {
        task.check_effects(10_000, 1).unwrap();
    }
}

#[test]
fn a_false_declaration_stops_verification() {
    let (mut false_effect, mut false_start) = (task::definition(), task::definition());
    false_effect.effect = |_, before| before.map(Values::from);
    false_start.start = [1.into(), 0.into()];
    for (definition, cause) in [(false_effect, "does not allow"), (false_start, "not declared")] {
        let error = Task::new(definition).unwrap().verification_set_size(Style::Recursive);
        assert!(error.unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn the_verification_set_is_finite_only_without_loops() {
    // A call returns at once (1), or it starts on a repeat (1), or it keeps and then sees one of two
    // observations (2). The last three move to one of three observations, and end at the end.
    let squeeze = Task::new(task::definition()).unwrap();
    let size = squeeze.verification_set_size(Style::Recursive).unwrap();
    assert_eq!(size, Some(SetSize { sequences: 1 + 3 * 3, decisions: 3 + 2 + 9 + 9 }));
    for (task, style) in [("bubble-sort", Style::Partial), ("addition", Style::Iterative)] {
        assert_eq!(Task::named(task).unwrap().verification_set_size(style).unwrap(), None);
    }
}

#[test]
fn faulty_programs_are_refused() {
    for (program, cause) in [
        (Program::once("MAIN", [call("KEPE")]), "`KEPE` is neither"),
        (Program::once("KEEP", []), "defined twice"),
        (Program::once("main()", []), "in capitals"),
        (Program::once("MAIN", [again()]), "Program::divide"),
        (Program::repeat("MAIN", |_| true, [when(|_| false, [call("KEEP")])]), "never ends"),
    ] {
        let mut definition = task::definition();
        definition.programs = vec![program];
        let message = Task::new(definition).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn pancake_flips_sort_a_stack_in_at_most_2n_minus_3() {
    let random = &mut Random::seed_from_u64(2);
    for size in 0..60usize {
        let mut stack: Vec<i16> = (0..size).map(|_| random.random_range(-20..20)).collect();
        let flips = pancake_flips(&stack);
        assert!(flips.len() <= (2 * size).saturating_sub(3) && flips.iter().all(|&flip| flip >= 2));
        flips.iter().for_each(|&flip| stack[..flip].reverse());
        assert!(stack.is_sorted());
        assert!(pancake_flips(&stack).is_empty());
    }
}
