//! The loss of a search for bounded heuristics: how high h is once scaled to a proved factor of 1.
//!
//! A proof takes a millisecond, so most candidates never get one. States near the goal show in a
//! microsecond that the factor is at least so much, and that is enough to rule nearly all of them out.

use super::expansions::Expansions;
use super::loss::{Loss, SketchLoss, TableLoss, TableScorer, Unsuited};
use crate::graph::{Layout, Value};
use crate::jit::CompiledSketch;
use crate::program::Program;
use crate::prove::{Ratio, quick_factor};
use crate::puzzle::LayerLimits;
use crate::sketch::Sketch;

/// How many states near the goals are listed, and how many at each distance are kept.
const LISTED_STATES: usize = 20_000;
const STATES_PER_DISTANCE: usize = 96;
const MAX_DISTANCES: usize = 12;

/// Minus the mean over some starts of (h - h(goal)) / factor. A candidate whose factor is not
/// proved, or whose goals differ in h, is unfit.
pub(super) struct Strength {
    /// Gives the puzzle, the starts, and the layouts of tables.
    instances: Expansions,
    /// States with their distances, nearest first.
    near: Vec<(Vec<i16>, u64)>,
}

impl Strength {
    pub fn new(instances: Expansions) -> Self {
        let limits =
            LayerLimits { states: LISTED_STATES, expansions: LISTED_STATES, ..Default::default() };
        let layers = instances.puzzle.layers(limits);
        let near = layers.iter().take(MAX_DISTANCES).flat_map(|layer| {
            let numbers = (0..layer.count()).step_by(layer.count().div_ceil(STATES_PER_DISTANCE));
            numbers.map(move |number| (layer.state(number), layer.distance()))
        });
        Self { near: near.collect(), instances }
    }

    /// The total of h - h(goal) over the starts, unless the loss is certain to exceed `cutoff`.
    fn screen(&self, mut h: impl FnMut(&[i16]) -> Option<i64>, cutoff: f64) -> Option<i128> {
        let at_goal = i128::from(h(self.instances.puzzle.goal())?);
        let mut excess = |state: &[i16]| Some(i128::from(h(state)?) - at_goal);
        let total =
            self.instances.starts.iter().map(|start| excess(start)).sum::<Option<i128>>()?;
        let mut is_hopeful = |(state, distance): &(Vec<i16>, u64)| match (excess(state), distance) {
            (Some(0), _) | (Some(..0), 1..) => true,
            (Some(excess), 1..) => self.loss(total, excess, (*distance).into()) <= cutoff,
            _ => false,
        };
        (total > 0 && self.near.iter().all(&mut is_hopeful)).then_some(total)
    }

    /// The loss if the factor is `rise / distance`. Equal fractions give equal floats.
    fn loss(&self, total: i128, rise: i128, distance: i128) -> f64 {
        -((total * distance) as f64) / (rise * self.instances.starts.len() as i128) as f64
    }
}

impl Loss for Strength {
    fn score(&self, program: &Program, cutoff: f64) -> Option<f64> {
        let puzzle = &self.instances.puzzle;
        let compiled = program.compile_for(puzzle).ok()?;
        let total = self.screen(|state| compiled.call(state).ok(), cutoff)?;
        let factor = quick_factor(program, &puzzle.family, Some(puzzle.size))?;
        (factor > Ratio::ZERO).then(|| self.loss(total, factor.numerator, factor.denominator))
    }
}

impl SketchLoss for Strength {
    fn typical_states(&self) -> &[Vec<Value>] {
        self.instances.typical_states()
    }

    fn tabulate(&self, sketch: &Sketch) -> Option<Box<dyn TableLoss + '_>> {
        let (puzzle, searching) = (&self.instances.puzzle, self.instances.tabulate(sketch)?);
        let typed = sketch.typed.clone().rounded().at_size(puzzle.size);
        let sketch =
            CompiledSketch::new(&typed, puzzle.size, puzzle.tokens(), searching.layouts().1)?;
        Some(Box::new(Screen { loss: self, sketch }))
    }

    fn ignores_constants(&self) -> bool {
        true
    }
}

/// Rules candidates out by their tables. The rest are scored as programs.
struct Screen<'a> {
    loss: &'a Strength,
    sketch: CompiledSketch,
}

impl TableLoss for Screen<'_> {
    fn layouts(&self) -> (usize, &[Layout]) {
        (self.loss.instances.puzzle.size, &self.sketch.layouts)
    }

    fn scorer(&self) -> TableScorer<'_> {
        let mut sketch = self.sketch.filled();
        Box::new(move |tables, cutoff| {
            let loses = sketch.fill(tables)
                && self.loss.screen(|state| sketch.call(state), cutoff).is_none();
            if loses { Ok(None) } else { Err(Unsuited) }
        })
    }
}
