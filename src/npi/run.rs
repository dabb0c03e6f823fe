//! Runs a reference program, a controller or a network on an input.

use std::cell::RefCell;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::interpreter::{Halt, Observation, Policy, Step, interpret};
use super::vocabulary::Vocabulary;
use super::{Model, Style, Task};
use crate::error::Result;

use crate::neural::npi::{Memory, Network};

/// The default step limit for a program that is known to end: a minute or two of work.
pub(super) const MAX_STEPS: u64 = 10_000_000_000;

/// How many steps into a call the network's decisions are remembered. Recursive programs are
/// shorter than this, and the longer sequences of loops seldom come again.
const REMEMBERED_STEPS: usize = 12;

/// Is shown each call's depth and signature.
pub type Tracer<'a> = &'a mut dyn FnMut(usize, &str);

/// How to run.
#[derive(Default)]
pub struct RunOptions<'a> {
    /// The step limit. By default a network gets twice the reference program's steps and 1,000
    /// more, and anything else 10^10.
    pub max_steps: Option<u64>,
    /// Call the network at every step, even if the model has a controller.
    pub network: bool,
    /// Receives the call trace.
    pub trace: Option<Tracer<'a>>,
}

/// A run that reached its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    /// The environment's result.
    pub answer: String,
    /// The calls and returns that it took.
    pub steps: u64,
}

/// How a run on a valid input ended.
pub type Ending = std::result::Result<Finished, Halt>;

impl Task {
    /// Runs the reference program.
    pub fn run(&self, style: Style, input: &str, options: RunOptions) -> Result<Ending> {
        run(self, &mut self.reference(style), input, options)
    }
}

impl Model {
    /// Runs the controller if the model is verified, and else the network, which needs libtorch.
    pub fn run(&self, input: &str, options: RunOptions) -> Result<Ending> {
        let task = self.task();
        match self.table() {
            Some(mut table) if !options.network => run(task, &mut table, input, options),
            _ => run_network(task, self.style(), &self.network()?, input, options),
        }
    }
}

pub(super) fn run_network(
    task: &Task,
    style: Style,
    network: &Network,
    input: &str,
    mut options: RunOptions,
) -> Result<Ending> {
    if options.max_steps.is_none() {
        let reference = task.run(style, input, RunOptions::default())?;
        options.max_steps = reference.ok().map(|finished| 2 * finished.steps + 1000);
    }
    let mut policy = NetworkPolicy {
        network,
        vocabulary: task.vocabulary(),
        remembered_steps: if options.network { 0 } else { REMEMBERED_STEPS },
        entries: FxHashMap::default(),
    };
    run(task, &mut policy, input, options)
}

fn run(task: &Task, policy: &mut impl Policy, input: &str, options: RunOptions) -> Result<Ending> {
    let world = &mut *task.rules().parse(input)?;
    let limit = options.max_steps.unwrap_or(MAX_STEPS);
    let steps = match options.trace {
        None => interpret(policy, world, limit, |_, _| ()),
        Some(trace) => {
            trace(0, task.vocabulary().signature(Step::Call(0)));
            interpret(policy, world, limit, |depth, step| {
                if step != Step::Return {
                    trace(depth, task.vocabulary().signature(step));
                }
            })
        }
    };
    Ok(steps.map(|steps| Finished { answer: world.answer(), steps }))
}

/// A network, and its decisions on the short sequences that it has met.
struct NetworkPolicy<'a> {
    network: &'a Network,
    vocabulary: &'a Vocabulary,
    remembered_steps: usize,
    entries: FxHashMap<u16, Rc<Moment>>,
}

/// A call after some sequence of observations.
struct Moment {
    program: u16,
    steps: usize,
    /// `None` is the zero state.
    memory: Option<Memory>,
    known: RefCell<FxHashMap<Observation, (Step, Rc<Moment>)>>,
}

impl Moment {
    fn new(program: u16, steps: usize, memory: Option<Memory>) -> Rc<Self> {
        Rc::new(Self { program, steps, memory, known: RefCell::default() })
    }
}

impl Policy for NetworkPolicy<'_> {
    type State = Rc<Moment>;

    fn enter(&mut self, program: u16) -> Rc<Moment> {
        self.entries.entry(program).or_insert_with(|| Moment::new(program, 0, None)).clone()
    }

    fn decide(&mut self, state: &mut Rc<Moment>, observation: Observation) -> Option<Step> {
        let known = state.known.borrow().get(&observation).cloned();
        let (step, next) = match known {
            Some(known) => known,
            None => {
                let input = self.vocabulary.input(state.program, observation);
                let (decision, memory) = self.network.step(input, state.memory.as_ref());
                let step = self.vocabulary.decode(decision.call)?;
                let next = Moment::new(state.program, state.steps + 1, Some(memory));
                if state.steps < self.remembered_steps {
                    state.known.borrow_mut().insert(observation, (step, next.clone()));
                }
                (step, next)
            }
        };
        *state = next;
        Some(step)
    }
}
