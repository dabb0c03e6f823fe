//! The finite controller that a verified network is.
//!
//! The network's decisions on the verification set form a forest, which is already a finite machine.
//! Since no other sequence occurs, its nodes can be merged wherever they do not contradict each
//! other, and each state need only read the features that its decision depends on.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::interpreter::{Observation, Step, Table, Transition};
use super::sequences::{NodeId, Sequences};
use super::vocabulary::Vocabulary;

const RETURN: Transition = Transition { step: Step::Return, next: 0 };

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Controller {
    /// Each program's first state, unless nothing calls it.
    pub entries: Vec<Option<u32>>,
    pub states: Vec<State>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct State {
    pub program: u16,
    /// The features that the decision depends on.
    pub reads: Vec<usize>,
    /// Transitions by the values of those features, in ascending order.
    pub cases: Vec<(Vec<u8>, Transition)>,
    pub otherwise: Transition,
}

/// The transitions that are known from one point in a call.
type Choices = BTreeMap<Observation, Transition>;

impl Controller {
    /// `decisions` holds the network's step for each node of the set.
    pub fn read(set: &Sequences, decisions: &[Step], vocabulary: &Vocabulary) -> Self {
        let programs = 0..vocabulary.names.programs.len() as u16;
        let mut children = vec![Vec::new(); set.len()];
        let mut roots = vec![Vec::new(); programs.len()];
        for id in set.ids() {
            match set[id].parent {
                Some(parent) => children[parent as usize].push(id),
                None => roots[usize::from(set[id].program)].push(id),
            }
        }
        let mut reader = Reader { set, decisions, vocabulary, children, states: Vec::new() };
        let entries = programs.zip(&roots).map(|(program, roots)| {
            (!roots.is_empty()).then(|| reader.states_for(program, std::slice::from_ref(roots))[0])
        });
        Self { entries: entries.collect(), states: reader.states }
    }

    /// Whether every number in the controller names something that exists.
    pub fn fits(&self, vocabulary: &Vocabulary) -> bool {
        let names = &vocabulary.names;
        let is_state = |state: u32| (state as usize) < self.states.len();
        let is_entered =
            |program: u16| matches!(self.entries.get(usize::from(program)), Some(Some(_)));
        let is_valid = |&Transition { step, next }: &Transition| match step {
            Step::Call(program) => is_entered(program) && is_state(next),
            Step::Act(index) => usize::from(index) < names.primitives.len() && is_state(next),
            Step::Return => true,
        };
        self.entries.len() == names.programs.len()
            && is_entered(0)
            && self.entries.iter().flatten().all(|&entry| is_state(entry))
            && self.states.iter().all(|state| {
                is_entered(state.program)
                    && is_valid(&state.otherwise)
                    && state.reads.iter().all(|&feature| feature < names.features.len())
                    && state.cases.iter().all(|(values, transition)| {
                        values.len() == state.reads.len() && is_valid(transition)
                    })
            })
    }

    /// The controller in the form that runs fastest.
    pub fn table(&self, vocabulary: &Vocabulary) -> Table {
        let transition = |(state, observation): (&State, Observation)| {
            let values = project(observation, &state.reads, vocabulary);
            let case = state.cases.binary_search_by(|(case, _)| case.cmp(&values));
            case.map_or(state.otherwise, |index| state.cases[index].1)
        };
        let cells =
            self.states.iter().flat_map(|state| vocabulary.observations().map(move |o| (state, o)));
        Table::new(
            self.entries.iter().map(|entry| entry.unwrap_or(0)).collect(),
            vocabulary.observation_count(),
            cells.map(transition).collect(),
        )
    }
}

struct Reader<'a> {
    set: &'a Sequences,
    decisions: &'a [Step],
    vocabulary: &'a Vocabulary,
    children: Vec<Vec<NodeId>>,
    states: Vec<State>,
}

impl Reader<'_> {
    /// A state for each family of sibling nodes. The families all follow the same decisions, so
    /// most can share one.
    fn states_for(&mut self, program: u16, families: &[Vec<NodeId>]) -> Vec<u32> {
        let mut by_step: BTreeMap<Step, Vec<NodeId>> = BTreeMap::new();
        for &id in families.iter().flatten() {
            by_step.entry(self.decisions[id as usize]).or_default().push(id);
        }
        by_step.remove(&Step::Return);
        let mut transitions = FxHashMap::default();
        for (step, ids) in by_step {
            let next = ids.iter().map(|&id| std::mem::take(&mut self.children[id as usize]));
            let next = next.collect_vec();
            let states = self.states_for(program, &next).into_iter();
            transitions.extend(ids.into_iter().zip(states.map(|next| Transition { step, next })));
        }

        let mut merged: Vec<Choices> = Vec::new();
        let place = |family: &Vec<NodeId>| {
            let choices = family.iter().map(|id| {
                (self.set[*id].observation, transitions.get(id).copied().unwrap_or(RETURN))
            });
            let admits = |known: &Choices| {
                choices.clone().all(|(seen, new)| known.get(&seen).is_none_or(|&old| old == new))
            };
            let index = merged.iter().position(admits).unwrap_or(merged.len());
            merged.resize_with(merged.len().max(index + 1), Choices::new);
            merged[index].extend(choices);
            index
        };
        let places = families.iter().map(place).collect_vec();
        let states = merged.iter().map(|choices| self.intern(program, choices)).collect_vec();
        places.into_iter().map(|index| states[index]).collect()
    }

    fn intern(&mut self, program: u16, choices: &Choices) -> u32 {
        let state = simplest_state(program, choices, self.vocabulary);
        self.states.iter().position(|known| *known == state).unwrap_or_else(|| {
            self.states.push(state);
            self.states.len() - 1
        }) as u32
    }
}

/// A state that makes these choices from as few features as it can.
fn simplest_state(program: u16, choices: &Choices, vocabulary: &Vocabulary) -> State {
    let cases_from = |reads: Vec<usize>| {
        let mut cases = BTreeMap::new();
        let suffice = choices.iter().all(|(&observation, &transition)| {
            *cases.entry(project(observation, &reads, vocabulary)).or_insert(transition)
                == transition
        });
        suffice.then_some((reads, cases))
    };
    let mut subsets = (0..vocabulary.names.features.len()).powerset();
    let (reads, cases) = subsets.find_map(cases_from).expect("all the features suffice");
    let counts = cases.values().copied().counts().into_iter();
    let commonest = counts.map(|(transition, count)| (count, transition)).max();
    let otherwise = commonest.map_or(RETURN, |(_, transition)| transition);
    let cases = cases.into_iter().filter(|&(_, transition)| transition != otherwise).collect();
    State { program, reads, cases, otherwise }
}

fn project(observation: Observation, reads: &[usize], vocabulary: &Vocabulary) -> Vec<u8> {
    let features = vocabulary.features(observation).enumerate();
    features.filter(|(index, _)| reads.contains(index)).map(|(_, value)| value).collect()
}
