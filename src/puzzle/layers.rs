//! The states at each distance from the goals, by a search that runs the moves backwards.

use std::ops::Range;

use itertools::Itertools;

use super::state_set::{Packing, StateSet};
use super::{Puzzle, Referee};

/// The search stores no more states than fit in about this many bytes.
const MAX_BYTES: usize = 3 << 30;

/// Predecessors are looked up in batches of about this many words.
const BATCH_WORDS: usize = 256;

/// Where [`Puzzle::layers`] stops. By default only memory stops it, at about 3 GiB.
#[derive(Clone, Copy, Debug)]
pub struct LayerLimits {
    /// The greatest distance to explore.
    pub distance: u64,
    /// The most states to store.
    pub states: usize,
    /// The most states to expand. A state counts once for each different cost that moves have.
    pub expansions: usize,
}

impl Default for LayerLimits {
    fn default() -> Self {
        Self { distance: u64::MAX, states: usize::MAX, expansions: usize::MAX }
    }
}

/// Why [`Puzzle::layers`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayersEnd {
    /// Every solvable state is in a layer.
    Exhausted,
    /// Every state within the limit on distance is in a layer.
    Distance,
    /// Another limit was reached, so the last layer may lack some of its states.
    Cut,
}

/// States near the goals, each with the exact cost of its cheapest solution.
///
/// ```
/// use neurosketch::{LayerLimits, LayersEnd, PuzzleFamily};
///
/// let layers = PuzzleFamily::load("pancake")?.at_size(4)?.layers(LayerLimits::default());
/// assert!(layers.iter().map(|layer| layer.count()).eq([1, 3, 6, 11, 3]));
/// assert_eq!((layers.distance(&[2, 1, 3, 4]), layers.end()), (Some(1), LayersEnd::Exhausted));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Debug)]
pub struct Layers {
    packing: Packing,
    states: StateSet,
    /// Each layer's distance, and the numbers of its states.
    layers: Vec<(u64, Range<usize>)>,
    end: LayersEnd,
}

/// The states at one distance from the nearest goal.
#[derive(Clone, Debug)]
pub struct Layer<'a> {
    all: &'a Layers,
    distance: u64,
    numbers: Range<usize>,
}

impl Layers {
    /// The layers that have states, nearest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Layer<'_>> + ExactSizeIterator {
        let layers = self.layers.iter().cloned();
        layers.map(|(distance, numbers)| Layer { all: self, distance, numbers })
    }

    /// The number of states in all layers.
    pub fn count(&self) -> usize {
        self.states.len()
    }

    /// Why the search stopped.
    pub fn end(&self) -> LayersEnd {
        self.end
    }

    /// The distance of one of the puzzle's states, if the search reached it.
    pub fn distance(&self, state: &[i16]) -> Option<u64> {
        let number = self.states.number_of(&self.packing.pack(state))?;
        Some(self.layers[self.layers.partition_point(|(_, numbers)| numbers.end <= number)].0)
    }

    /// The state of a number below [`count`](Self::count). Nearer states have smaller numbers.
    pub fn state(&self, number: usize) -> Vec<i16> {
        self.packing.unpack(self.states.get(number)).collect()
    }

    /// Makes a layer of the states that are in none yet.
    fn close_layer(&mut self, distance: u64) {
        let numbers = self.layers.last().map_or(0, |(_, numbers)| numbers.end)..self.count();
        if !numbers.is_empty() {
            self.layers.push((distance, numbers));
        }
    }
}

impl Layer<'_> {
    /// The cost of the cheapest solution of each of its states.
    pub fn distance(&self) -> u64 {
        self.distance
    }

    /// The number of its states.
    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// One of its states, by a number below [`count`](Self::count).
    pub fn state(&self, number: usize) -> Vec<i16> {
        assert!(number < self.count(), "the layer has no state {number}");
        self.all.state(self.numbers.start + number)
    }

    /// Its states, in the order that they were found.
    pub fn states(&self) -> impl ExactSizeIterator<Item = Vec<i16>> {
        self.numbers.clone().map(|number| self.all.state(number))
    }
}

impl Puzzle {
    /// Searches backwards from the goals, in order of distance, until one of the limits.
    pub fn layers(&self, limits: LayerLimits) -> Layers {
        self.layers_until(limits, &|_| false)
    }

    /// [`layers`](Self::layers), which often asks whether to stop with the states that it has.
    pub(crate) fn layers_until(&self, limits: LayerLimits, stop: &dyn Fn(usize) -> bool) -> Layers {
        let packing = Packing::new(self.size, self.tokens());
        let limits = LayerLimits {
            states: limits.states.min(MAX_BYTES / (8 * packing.words + 24)),
            ..limits
        };
        let states = StateSet::new(packing.words);
        let found = Layers { packing, states, layers: Vec::new(), end: LayersEnd::Cut };
        let mut search = Search { puzzle: self, referee: Referee::new(self), limits, stop, found };
        search.found.end = search.run();
        search.found
    }
}

struct Search<'a> {
    puzzle: &'a Puzzle,
    referee: Referee<'a>,
    /// `expansions` counts down.
    limits: LayerLimits,
    stop: &'a dyn Fn(usize) -> bool,
    found: Layers,
}

/// The moves of one cost, and the first layer that they have not been undone from.
struct CostClass {
    cost: u64,
    moves: Vec<usize>,
    next_layer: usize,
}

impl Search<'_> {
    /// Layer d comes from undoing the moves of each cost c from layer d - c. So a state is first
    /// met at its true distance, and no queue is needed.
    fn run(&mut self) -> LayersEnd {
        let Layers { packing, states, .. } = &mut self.found;
        let mut goals = self.puzzle.goals.iter();
        let whole = goals.all(|goal| states.extend(&packing.pack(goal), self.limits.states));
        self.found.close_layer(0);
        if !whole {
            return LayersEnd::Cut;
        }
        let costs = self.puzzle.moves.iter().map(|step| u64::from(step.cost));
        let by_cost = costs.zip(0..).into_group_map().into_iter().sorted();
        let mut classes =
            by_cost.map(|(cost, moves)| CostClass { cost, moves, next_layer: 0 }).collect_vec();
        loop {
            let reach = |class: &CostClass| {
                self.found.layers.get(class.next_layer).map(|(distance, _)| distance + class.cost)
            };
            let Some(distance) = classes.iter().filter_map(reach).min() else {
                return LayersEnd::Exhausted;
            };
            if distance > self.limits.distance {
                return LayersEnd::Distance;
            }
            let due = classes.iter_mut().filter(|class| reach(class) == Some(distance));
            let whole = due.collect_vec().into_iter().all(|class| self.expand_next_layer(class));
            self.found.close_layer(distance);
            if !whole {
                return LayersEnd::Cut;
            }
        }
    }

    /// Returns false if a limit cut it short.
    fn expand_next_layer(&mut self, class: &mut CostClass) -> bool {
        let Layers { packing, states, layers, .. } = &mut self.found;
        let numbers = layers[class.next_layer].1.clone();
        class.next_layer += 1;
        let allowed = numbers.len().min(self.limits.expansions);
        self.limits.expansions -= allowed;
        let (mut packed, mut state, mut batch) = (Vec::new(), Vec::new(), Vec::new());
        for number in numbers.clone().take(allowed) {
            states.get(number).clone_into(&mut packed);
            state.clear();
            state.extend(packing.unpack(&packed));
            for &step in &class.moves {
                if !self.referee.allows_arrival(step, &state) {
                    continue;
                }
                let start = batch.len();
                packed.iter().for_each(|&word| batch.push(word));
                let predecessor = &mut batch[start..];
                for change in &self.puzzle.moves[step].changes {
                    let token = change.carry(state[usize::from(change.to)]);
                    packing.set(predecessor, change.from.into(), token);
                }
                if batch.len() >= BATCH_WORDS {
                    if !states.extend(&batch, self.limits.states) || (self.stop)(states.len()) {
                        return false;
                    }
                    batch.clear();
                }
            }
        }
        states.extend(&batch, self.limits.states) && allowed == numbers.len()
    }
}
