//! The paper's Algorithm 1, for whatever decides the steps: a reference program, a network or a
//! finite controller.

use serde::{Deserialize, Serialize};

/// The features' values, as one number.
pub(super) type Observation = u16;

/// What a program does next. Returning is a step of its own, which calls nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Step {
    Call(u16),
    Act(u16),
    Return,
}

/// An environment, with its primitives and observations numbered.
pub(super) trait World {
    fn observe(&self) -> Observation;
    /// Returns the new observation.
    fn act(&mut self, primitive: u16) -> Observation;
    fn answer(&self) -> String;
}

/// Decides the steps.
pub(super) trait Policy {
    /// What one call remembers of its earlier steps.
    type State;

    /// The state at the start of a call, which owes nothing to the caller's.
    fn enter(&mut self, program: u16) -> Self::State;

    /// The next step, or `None` if the policy asks for one that the task lacks.
    fn decide(&mut self, state: &mut Self::State, observation: Observation) -> Option<Step>;
}

/// Why a run gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// The run used all its steps.
    #[error(
        "stopped at the step limit of {0}: the model is in a loop, or the input needs more steps"
    )]
    StepLimit(u64),
    /// At this step the network gave a program arguments that it does not take.
    #[error("stopped at step {0}, where the model made a call that its task does not have")]
    InvalidCall(u64),
}

/// Runs the main program, and returns the number of steps. `watch` sees each step, with the number
/// of calls that are open.
pub(super) fn interpret<P: Policy>(
    policy: &mut P,
    world: &mut dyn World,
    limit: u64,
    mut watch: impl FnMut(usize, Step),
) -> Result<u64, Halt> {
    // A recursive sum is as many calls deep as it has digits, which the machine's stack cannot be.
    let mut callers = Vec::new();
    let mut state = policy.enter(0);
    let mut observation = world.observe();
    for count in 1..=limit {
        let step = policy.decide(&mut state, observation).ok_or(Halt::InvalidCall(count))?;
        watch(callers.len() + 1, step);
        match step {
            Step::Act(primitive) => observation = world.act(primitive),
            Step::Call(program) => {
                callers.push(std::mem::replace(&mut state, policy.enter(program)))
            }
            Step::Return => match callers.pop() {
                Some(caller) => state = caller,
                None => return Ok(count),
            },
        }
    }
    Err(Halt::StepLimit(limit))
}

/// A step, and the state in which the same call goes on after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Transition {
    pub step: Step,
    pub next: u32,
}

/// A policy with finitely many states, as a transition for each state and observation.
pub(super) struct Table {
    entries: Vec<u32>,
    observations: usize,
    transitions: Vec<Transition>,
}

impl Table {
    /// `entries` holds each program's first state, and `transitions` a row for each state.
    pub fn new(entries: Vec<u32>, observations: usize, transitions: Vec<Transition>) -> Self {
        Self { entries, observations, transitions }
    }

    pub fn entry(&self, program: u16) -> u32 {
        self.entries[usize::from(program)]
    }

    pub fn transition(&self, state: u32, observation: Observation) -> Transition {
        self.transitions[state as usize * self.observations + usize::from(observation)]
    }
}

impl Policy for &Table {
    type State = u32;

    fn enter(&mut self, program: u16) -> u32 {
        self.entry(program)
    }

    fn decide(&mut self, state: &mut u32, observation: Observation) -> Option<Step> {
        let Transition { step, next } = self.transition(*state, observation);
        *state = next;
        Some(step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Observes how many primitives have run.
    struct Clock(Observation);

    impl World for Clock {
        fn observe(&self) -> Observation {
            self.0
        }

        fn act(&mut self, _: u16) -> Observation {
            self.0 += 1;
            self.0
        }

        fn answer(&self) -> String {
            self.0.to_string()
        }
    }

    /// Takes the given steps, and notes all that its call had seen at each.
    struct Script(std::vec::IntoIter<Step>, Vec<Vec<Observation>>);

    impl Policy for Script {
        type State = Vec<Observation>;

        fn enter(&mut self, _: u16) -> Self::State {
            Vec::new()
        }

        fn decide(&mut self, seen: &mut Self::State, observation: Observation) -> Option<Step> {
            seen.push(observation);
            self.1.push(seen.clone());
            self.0.next()
        }
    }

    #[test]
    fn a_call_starts_afresh_and_its_caller_resumes() {
        let steps = vec![Step::Act(0), Step::Call(0), Step::Act(0), Step::Return, Step::Return];
        let mut script = Script(steps.into_iter(), Vec::new());
        assert_eq!(interpret(&mut script, &mut Clock(0), 5, |_, _| ()), Ok(5));
        assert_eq!(script.1, [&[0][..], &[0, 1], &[1], &[1, 2], &[0, 1, 2]]);
    }
}
