//! Synthesis under a bound, held against exact distances.

use neurosketch::settings::Rung;
use neurosketch::{LayerLimits, Program, PuzzleFamily, Settings, Synthesis, synthesize};

use crate::support::refusal;

fn search(family: &PuzzleFamily, sketch: &str, max_factor: f64, sizes: [usize; 2]) -> Synthesis {
    let mut settings = Settings::thesis();
    settings.sketch = Some(sketch.parse().unwrap());
    settings.rungs = sizes.map(|size| Rung { size, instances: 10, limit: 2000 }).into();
    (settings.body_size, settings.survivors, settings.heuristics) = (5, 12, 3);
    (settings.max_factor, settings.test_size) = (Some(max_factor), Some(sizes[1]));
    synthesize(family, &settings).unwrap()
}

#[test]
fn what_is_returned_meets_the_bound_and_is_zero_at_the_goals() {
    let ring = "sum(map(?, state, neighbor(state, 1)))";
    for (name, max_factor) in
        [("pancake", 1.0), ("pancake", 1.5), ("topspin", 1.0), ("topspin", 4.0)]
    {
        let family = PuzzleFamily::load(name).unwrap();
        let puzzle = family.at_size(8).unwrap();
        let layers = puzzle.layers(LayerLimits::default());
        for found in search(&family, ring, max_factor, [7, 8]).heuristics {
            let (compiled, program) = (found.program.compile_for(&puzzle).unwrap(), &found.program);
            assert!(found.guarantees.iter().any(|proved| proved.factor <= max_factor), "{program}");
            for layer in layers.iter() {
                let mut values = layer.states().map(|state| compiled.call(&state).unwrap() as f64);
                let most = max_factor * layer.distance() as f64;
                assert!(
                    values.all(|h| h <= most && (most > 0.0 || h == 0.0)),
                    "{program} on {name}"
                );
            }
        }
    }
}

#[test]
fn gap_is_rediscovered_with_tables_and_without() {
    let (family, gap) = (PuzzleFamily::load("pancake").unwrap(), Program::load("gap").unwrap());
    let states = family.at_size(40).unwrap().random_states(50, 0);
    // The second hole has the same argument, but its range seems too wide for a table.
    for hole in ["?(abs(var1 - var2))", "?(abs(var1 - var2) + 999 * (var1 - var1))"] {
        let sketch = format!("sum(map({hole}, state, shift(state, -1, len + 1)))");
        let found = search(&family, &sketch, 1.0, [8, 12]);
        let (best, proved) = (found.best(), &found.heuristics[0].guarantees[0]);
        assert!(proved.admissible && proved.sizes.is_none(), "{best}: {proved}");
        for state in &states {
            assert_eq!(best.evaluate(state).unwrap(), gap.evaluate(state).unwrap(), "{best}");
        }
    }
}

#[test]
fn a_bound_below_one_is_refused() {
    assert!(refusal(&["synth", "pancake", "--max-factor", "0.5"]).contains("between 1"));
}
