//! What the author of a task writes.

use itertools::Itertools;

use super::environments::interface::Environment;
use super::interpreter::{Observation, World};
use super::program::Program;
use super::vocabulary::number;

/// The generator behind random inputs. A seed gives the same inputs on every machine.
pub type Random = rand_chacha::ChaCha8Rng;

/// An environment with `N` features, its reference program, and what the verifier may assume.
///
/// `start`, `effect` and `is_consistent` may allow observations that never occur, at the price of a
/// larger verification set. They must allow every one that does, whatever primitives came before.
///
/// ```
/// use neurosketch::npi::program::{Program, call};
/// use neurosketch::npi::{Definition, Environment, RunOptions, Style, Task, Values};
///
/// /// Letters that are left, and how many have been taken.
/// struct Tally(usize, usize);
///
/// impl Environment<1> for Tally {
///     type Action = ();
///     fn parse(input: &str) -> Result<Self, String> { Ok(Tally(input.len(), 0)) }
///     fn observe(&self) -> [u8; 1] { [u8::from(self.0 > 0)] }
///     fn act(&mut self, (): ()) { *self = Tally(self.0.saturating_sub(1), self.1 + 1) }
///     fn answer(&self) -> String { self.1.to_string() }
/// }
///
/// let task = Task::new(Definition::<Tally, 1> {
///     name: "tally",
///     domain: "every text",
///     features: [("any left", 2)],
///     hidden_features: 0,
///     primitives: vec![("TAKE".to_owned(), ())],
///     programs: vec![Program::repeat("COUNT", |[left]| left == 1, [call("TAKE")])],
///     start: [Values::ANY],
///     effect: |(), _| [Values::ANY],
///     is_consistent: |_| true,
///     random_input: |size, _| "x".repeat(size),
///     training_inputs: |_| vec!["xx".to_owned()],
///     source: Vec::new(),
/// })?;
/// let ending = task.run(Style::Recursive, "abc", RunOptions::default())?;
/// assert_eq!(ending.unwrap().answer, "3");
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub struct Definition<E: Environment<N>, const N: usize> {
    /// The name that model files carry.
    pub name: &'static str,
    /// The inputs that the environment accepts, in words.
    pub domain: &'static str,
    /// Each feature's name and number of values.
    pub features: [(&'static str, u8); N],
    /// How many of the features, counted from the last, neither the network nor the programs see.
    /// They only let effects be declared more narrowly.
    pub hidden_features: usize,
    /// Each primitive's signature and action.
    pub primitives: Vec<(String, E::Action)>,
    /// The reference program, with its main program first.
    pub programs: Vec<Program<N>>,
    /// What each feature can be before the first step.
    pub start: [Values; N],
    /// What each feature can be after a primitive, given the observation before it.
    pub effect: fn(E::Action, [u8; N]) -> [Values; N],
    /// False for values that cannot occur together.
    pub is_consistent: fn([u8; N]) -> bool,
    /// A random input of the given size, which is at least 1.
    pub random_input: fn(usize, &mut Random) -> String,
    /// The inputs whose traces training starts from.
    pub training_inputs: fn(&mut Random) -> Vec<String>,
    /// The text of the environment's files, for emitted programs. They may use only `std`, and
    /// one-line imports from `super` or `neurosketch`, which are left out.
    pub source: Vec<&'static str>,
}

/// A set of values of one feature. A single value converts into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Values(u64);

impl Values {
    /// Every value that the feature has.
    pub const ANY: Values = Values(u64::MAX);

    /// Any of these values.
    pub fn of(values: impl IntoIterator<Item = u8>) -> Self {
        let bit = |value: u8| 1u64.checked_shl(value.into()).unwrap_or(0);
        Self(values.into_iter().fold(0, |set, value| set | bit(value)))
    }

    /// The observation as it is, except that the features at these indexes can be anything.
    pub fn forget<const N: usize>(observation: [u8; N], features: &[usize]) -> [Values; N] {
        std::array::from_fn(|index| match features.contains(&index) {
            true => Values::ANY,
            false => observation[index].into(),
        })
    }
}

impl From<u8> for Values {
    fn from(value: u8) -> Self {
        Self::of([value])
    }
}

impl<E: Environment<N>, const N: usize> Definition<E, N> {
    fn number(&self, values: [u8; N]) -> Observation {
        number(values, self.features.map(|(_, size)| size))
    }

    /// The consistent observations whose features lie in the given sets.
    pub(super) fn observations(&self, sets: [Values; N]) -> Vec<Observation> {
        let choices = sets
            .into_iter()
            .zip(self.features)
            .map(|(Values(set), (_, size))| (0..size).filter(move |value| set >> value & 1 == 1));
        choices
            .multi_cartesian_product()
            .map(|values| values.try_into().expect("there is a value for each feature"))
            .filter(|&values| (self.is_consistent)(values))
            .map(|values| self.number(values))
            .collect()
    }

    pub(super) fn world(&self, environment: E) -> Numbered<'_, E, N> {
        Numbered { definition: self, environment }
    }
}

/// An environment as the interpreter sees it.
pub(super) struct Numbered<'a, E: Environment<N>, const N: usize> {
    definition: &'a Definition<E, N>,
    pub environment: E,
}

impl<E: Environment<N>, const N: usize> World for Numbered<'_, E, N> {
    fn observe(&self) -> Observation {
        self.definition.number(self.environment.observe())
    }

    fn act(&mut self, primitive: u16) -> Observation {
        self.environment.act(self.definition.primitives[usize::from(primitive)].1);
        self.observe()
    }

    fn answer(&self) -> String {
        self.environment.answer()
    }
}
