//! A checked task, with its environment's types hidden from the rest of the module.

use std::any::type_name;
use std::sync::Arc;

use super::definition::{Definition, Random};
use super::environments::interface::Environment;
use super::interpreter::{Observation, Table, World};
use super::program::{Style, first_loop, tabulate};
use super::vocabulary::{Names, Vocabulary};
use crate::error::{Error, Result};

/// Something to learn: an environment and its reference program. Clones are cheap.
#[derive(Clone)]
pub struct Task(Arc<Parts>);

struct Parts {
    name: &'static str,
    domain: &'static str,
    vocabulary: Vocabulary,
    /// In the order of [`Style::ALL`].
    references: Vec<Table>,
    rules: Box<dyn Rules>,
}

impl Task {
    /// Checks a definition's names and limits, and derives the styles of its reference program.
    pub fn new<E, const N: usize>(definition: Definition<E, N>) -> Result<Task>
    where
        E: Environment<N, Action: Send + Sync> + 'static,
    {
        let vocabulary = Vocabulary::new(Names {
            features: definition.features.map(|(name, size)| (name.to_owned(), size)).into(),
            hidden_features: definition.hidden_features,
            programs: definition.programs.iter().map(|each| each.signature.clone()).collect(),
            primitives: definition.primitives.iter().map(|(text, _)| text.clone()).collect(),
        })?;
        let references = Style::ALL.map(|style| tabulate(&definition.programs, style, &vocabulary));
        Ok(Task(Arc::new(Parts {
            name: definition.name,
            domain: definition.domain,
            references: references.into_iter().collect::<Result<_>>()?,
            vocabulary,
            rules: Box::new(definition),
        })))
    }

    /// The name, such as `addition`.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// The inputs that the task accepts, and that verification covers, in words.
    pub fn domain(&self) -> &'static str {
        self.0.domain
    }

    /// A random input with `size` digits, elements or vertices, and at least one.
    pub fn random_input(&self, size: usize, random: &mut Random) -> String {
        self.rules().random_input(size.max(1), random)
    }

    pub(super) fn vocabulary(&self) -> &Vocabulary {
        &self.0.vocabulary
    }

    pub(super) fn reference(&self, style: Style) -> &Table {
        &self.0.references[style as usize]
    }

    pub(super) fn rules(&self) -> &dyn Rules {
        &*self.0.rules
    }

    /// The observations that a primitive declares it can lead to.
    pub(super) fn after(&self, primitive: u16, before: Observation) -> Vec<Observation> {
        self.rules().after(primitive, before, self.vocabulary())
    }
}

/// The pieces of an emitted program that come from the task.
pub(super) struct Source<'a> {
    pub files: &'a [&'static str],
    pub environment_type: &'static str,
    pub action_type: &'static str,
    /// A Rust expression for each primitive.
    pub actions: Vec<String>,
}

/// A [`Definition`] of any types.
pub(super) trait Rules: Send + Sync {
    fn parse(&self, input: &str) -> Result<Box<dyn World + '_>>;
    fn start(&self) -> Vec<Observation>;
    fn after(&self, primitive: u16, before: Observation, words: &Vocabulary) -> Vec<Observation>;
    fn first_loop(&self, style: Style) -> Option<&str>;
    fn random_input(&self, size: usize, random: &mut Random) -> String;
    fn training_inputs(&self, random: &mut Random) -> Vec<String>;
    fn source(&self) -> Source<'_>;
}

impl<E: Environment<N, Action: Send + Sync>, const N: usize> Rules for Definition<E, N> {
    fn parse(&self, input: &str) -> Result<Box<dyn World + '_>> {
        let refusal = |cause| Error::Invalid(format!("bad input for {}: {cause}", self.name));
        Ok(Box::new(self.world(E::parse(input).map_err(refusal)?)))
    }

    fn start(&self) -> Vec<Observation> {
        self.observations(self.start)
    }

    fn after(&self, primitive: u16, before: Observation, words: &Vocabulary) -> Vec<Observation> {
        let (_, action) = self.primitives[usize::from(primitive)];
        self.observations((self.effect)(action, words.array(before)))
    }

    fn first_loop(&self, style: Style) -> Option<&str> {
        first_loop(&self.programs, style).map(|index| self.programs[index].signature.as_str())
    }

    fn random_input(&self, size: usize, random: &mut Random) -> String {
        (self.random_input)(size, random)
    }

    fn training_inputs(&self, random: &mut Random) -> Vec<String> {
        (self.training_inputs)(random)
    }

    fn source(&self) -> Source<'_> {
        let unqualified = |path: &'static str| path.rsplit("::").next().unwrap_or(path);
        let action_type = unqualified(type_name::<E::Action>());
        let expression = |(_, action): &(_, E::Action)| format!("{action_type}::{action:?}");
        Source {
            files: &self.source,
            environment_type: unqualified(type_name::<E>()),
            action_type,
            actions: self.primitives.iter().map(expression).collect(),
        }
    }
}
