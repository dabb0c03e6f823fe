//! What the fuzzer does with an input. Each target may refuse it, but must not panic or hang, and
//! holds whatever it accepts to a second opinion where there is one.

use std::sync::LazyLock;

use neurosketch::npi::{self, RunOptions, Style, Task};
use neurosketch::prove::{Question, Verdict};
use neurosketch::{
    Dataset, FastPath, Grammar, Instance, Language, LayerLimits, Model, Program, Puzzle,
    PuzzleFamily, Result, Solver,
};
use xxhash_rust::xxh3::xxh3_128;

use super::generate::Generator;

pub type Target = fn(&[u8]);

/// Each target, by the name of its folder in `inputs`.
pub const ALL: [(&str, Target); 13] = [
    ("heuristic", |bytes| on_text(bytes, heuristic)),
    ("jit", |bytes| show_refusal(jit(bytes))),
    ("search", |bytes| show_refusal(search(bytes))),
    ("grammar", |bytes| on_text(bytes, grammar)),
    ("puzzle", |bytes| on_text(bytes, puzzle)),
    ("gap", |bytes| on_text(bytes, puzzle)),
    ("cayleypy", |bytes| on_text(bytes, puzzle)),
    ("instances", |bytes| on_text(bytes, instances)),
    ("csv", |bytes| on_text(bytes, csv)),
    ("claim", |bytes| on_text(bytes, claim)),
    ("npi-input", |bytes| on_text(bytes, npi_input)),
    ("npi-model", |bytes| on_text(bytes, npi_model)),
    ("model", |bytes| on_text(bytes, model)),
];

static FAMILIES: LazyLock<[PuzzleFamily; 4]> = LazyLock::new(|| {
    ["pancake", "burnt-pancake", "topspin", "sliding-tile"]
        .map(|name| PuzzleFamily::load(name).unwrap())
});
static TASKS: LazyLock<Vec<Task>> = LazyLock::new(Task::shipped);

const NEAR_GOAL: LayerLimits = LayerLimits { distance: 8, states: 200, expansions: 50 };
const MAX_STEPS: u64 = 20_000;

fn on_text(bytes: &[u8], target: fn(&str) -> Result<()>) {
    show_refusal(target(&String::from_utf8_lossy(bytes)));
}

/// Quoting a fault's line is code too.
fn show_refusal(outcome: Result<()>) {
    if let Err(error) = outcome {
        assert!(!error.to_string().is_empty());
    }
}

fn heuristic(text: &str) -> Result<()> {
    let program = Program::parse(text)?;
    assert_eq!(Program::parse(&program.to_string()).unwrap(), program);
    compiles_as_interpreted(&program, 3)?;
    [Language::Rust, Language::C, Language::Python]
        .into_iter()
        .try_for_each(|language| program.emit(language).map(drop))
}

fn jit(bytes: &[u8]) -> Result<()> {
    let mut generator = Generator::new(bytes);
    let size = [1, 2, 3, 5][generator.below(4)];
    compiles_as_interpreted(&Program::parse(&generator.program()).unwrap(), size)
}

fn compiles_as_interpreted(program: &Program, size: usize) -> Result<()> {
    let compiled = program.compile(size)?;
    for tokens in
        [[1, 2, 3, 4, 5], [3, 1, 2, 5, 4], [-1, 0, -1, 2, 2], [i16::MIN, i16::MAX, -1, 0, 1]]
    {
        let state = &tokens[..size];
        if let (Ok(fast), Ok(plain)) = (compiled.call(state), program.evaluate(state)) {
            assert_eq!(fast, plain, "{program} on {state:?}");
        }
    }
    Ok(())
}

/// The kernels against the plain search, and the prover against exact distances.
fn search(bytes: &[u8]) -> Result<()> {
    let mut generator = Generator::new(bytes);
    let (family, size) = [(0, 5), (1, 3), (2, 6), (3, 4)][generator.below(4)];
    let (family, program) = (&FAMILIES[family], Program::parse(&generator.program()).unwrap());
    let puzzle = family.at_size(size)?;
    searches_alike(&puzzle, &program)?;
    let question = Question { size: Some(size), claim: None, search: false };
    let (proof, compiled) = (program.prove(family, &question)?, program.compile_for(&puzzle)?);
    let layers = puzzle.layers(NEAR_GOAL);
    let values = |layer: &neurosketch::Layer| {
        layer.states().map(|state| i128::from(compiled.call(&state).unwrap())).max().unwrap()
    };
    let at_goals = values(&layers.iter().next().unwrap());
    for layer in layers.iter() {
        let (value, distance) = (values(&layer), layer.distance());
        assert!(proof.admissible != Verdict::Proved || value <= distance.into(), "{program}");
        let bound = proof.factor.map_or(f64::INFINITY, |factor| factor * distance as f64);
        assert!((value - at_goals) as f64 <= bound * (1.0 + 1e-12), "{program}");
    }
    Ok(())
}

fn searches_alike(puzzle: &Puzzle, program: &Program) -> Result<()> {
    let (fast, plain) =
        (Solver::new(puzzle, program)?, Solver::without(puzzle, program, &[FastPath::Increments])?);
    for start in puzzle.random_states(2, 0) {
        let [fast, plain] = [&fast, &plain].map(|solver| solver.solve(&start, Some(50)).unwrap());
        assert_eq!(fast, plain, "{program} from {start:?}");
    }
    Ok(())
}

fn grammar(text: &str) -> Result<()> {
    let grammar = Grammar::parse(text)?;
    for grammar in [grammar.abstraction(), grammar] {
        assert!(!grammar.to_string().is_empty());
        for program in grammar.census(None, 5)?.samples(5, 2, 0) {
            show_refusal(program.evaluate(&[2, 3, 1]).map(drop));
        }
    }
    Ok(())
}

fn puzzle(text: &str) -> Result<()> {
    let family = PuzzleFamily::parse(text)?;
    let misplaced = Program::parse("count(var1 != var2, state, goal)")?;
    let size = family.sizes().take_while(|&size| size <= 30).take(4).last();
    let puzzle = family.at_size(size.unwrap_or(4))?;
    for state in
        puzzle.layers(NEAR_GOAL).iter().flat_map(|layer| layer.states().take(3).collect::<Vec<_>>())
    {
        assert!(!puzzle.is_known_unsolvable(&state), "{state:?} is near a goal");
    }
    searches_alike(&puzzle, &misplaced)?;
    misplaced.guarantees(&family, &[puzzle.size()])?;
    misplaced.emit_solver(&family, size.filter(|_| text.len().is_multiple_of(2))).map(drop)
}

fn instances(text: &str) -> Result<()> {
    for family in FAMILIES.iter() {
        let checked = Instance::parse_all(text, family, None).map(|instances| {
            for Instance { state, .. } in instances {
                family.at_size(state.len()).unwrap().check_state(&state).unwrap();
            }
        });
        show_refusal(checked);
    }
    Instance::parse_all(text, &FAMILIES[0], Some(3)).map(drop)
}

fn csv(text: &str) -> Result<()> {
    let data = Dataset::parse_csv(text)?;
    assert!(data.rows().all(|(vector, label)| !vector.is_empty() && label.is_finite()));
    data.predictions(&Program::parse("sum(state)")?).map(drop)
}

/// A claim that an argument proves is never refuted by listing states.
fn claim(text: &str) -> Result<()> {
    let (gap, claim) = (Program::load("gap")?, Some(text));
    let verdict = |size, search| {
        Ok::<_, neurosketch::Error>(
            gap.prove(&FAMILIES[0], &Question { size, claim, search })?.claim,
        )
    };
    if verdict(Some(4), false)? == Some(Verdict::Proved) {
        let puzzle = FAMILIES[0].at_size(4)?;
        for layer in puzzle.layers(NEAR_GOAL).iter() {
            for h in gap.evaluate_all(&layer.states().collect::<Vec<_>>())? {
                // A claim may start with definitions, and end in a comment.
                let (definitions, test) = text
                    .rsplit_once(';')
                    .map_or(("", text), |(before, last)| (&text[..=before.len()], last));
                let optimal = layer.distance();
                let check = format!(
                    "let h = {h}; let optimal = {optimal}; {definitions} if ({test}\n) then 1 else 0"
                );
                assert_eq!(Program::parse(&check)?.evaluate(puzzle.goal())?, 1, "{check}");
            }
        }
    }
    verdict(Some(4), true).map(drop)
}

fn npi_input(text: &str) -> Result<()> {
    for task in TASKS.iter() {
        let answer = |style| {
            task.run(style, text, limited())
                .map(|ending| ending.ok().map(|finished| finished.answer))
        };
        if let [Ok(Some(recursive)), Ok(Some(iterative))] =
            [Style::Recursive, Style::Iterative].map(answer)
        {
            assert_eq!(recursive, iterative);
        }
    }
    Ok(())
}

fn limited() -> RunOptions<'static> {
    RunOptions { max_steps: Some(MAX_STEPS), ..RunOptions::default() }
}

/// The input is a model's contents. It gets a true checksum here, to reach what lies behind that.
fn npi_model(text: &str) -> Result<()> {
    let (contents, checksum) =
        (text.trim_end().replacen('{', "", 1), xxh3_128(text.trim_end().as_bytes()));
    let header = format!(r#""format":"neurosketch-npi","version":1,"checksum":"{checksum:032x}""#);
    let model = npi::Model::load_for(&TASKS, saved(&format!("{{{header},{contents}")))?;
    show_refusal(model.run("3 1 2", limited()).map(drop));
    model.emit().map(drop)
}

/// Likewise.
fn model(text: &str) -> Result<()> {
    let checksum = xxh3_128(text.split_ascii_whitespace().collect::<String>().as_bytes());
    let header =
        format!(r#"{{"format":"neurosketch-model","version":1,"checksum":"{checksum:032x}"}}"#);
    let model = Model::load(saved(&format!("{header}\n{text}")))?;
    show_refusal(model.predict(&[[2, 1]], None).map(drop));
    Solver::new(&FAMILIES[0].at_size(3)?, &model)?.solve(&[3, 1, 2], Some(5)).map(drop)
}

fn saved(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}
