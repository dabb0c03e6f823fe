//! What each name means at a point in a program.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::builtins::BUILTINS;
use crate::error::closest;
use crate::graph::{Fold, Graph, Id, Node, Scalar};
use crate::source::{Fault, MAX_FAULTS, Span};
use crate::syntax::{Definition, MAP_VARIABLES, Name};

/// The inputs that a program may read: `state`, `len`, `index`, and those that a puzzle adds.
#[derive(Clone, Debug)]
pub(crate) struct Environment {
    pub graph: Graph,
    pub names: Vec<(Name, Id)>,
}

impl Environment {
    /// The inputs without a puzzle, for a state of `tokens`.
    pub fn new(tokens: Scalar) -> Self {
        let mut graph = Graph::default();
        let position = graph.add(Node::Position(0));
        let inputs = [
            ("state", Node::State(tokens)),
            ("len", Node::Len),
            ("index", Node::Loop(Fold::Collect, 0, position)),
        ];
        let names = inputs.map(|(name, node)| (name.into(), graph.add(node))).into();
        Self { graph, names }
    }
}

/// A value is missing if its definition had a fault.
#[derive(Clone, Copy)]
pub(super) enum Binding<'a> {
    Value(Option<Id>),
    /// A function, and how many definitions its body sees.
    Function(&'a Definition, usize),
}

/// The part of a scope that a function's body does not share with its caller.
#[derive(Default)]
pub(super) struct Frame {
    /// How many definitions are in sight.
    visible: usize,
    locals: Vec<(Name, Option<Id>)>,
    /// Where each enclosing map's variables start in `locals`.
    maps: Vec<usize>,
}

pub(super) struct Scope<'a> {
    /// Each name's definitions, with their numbers.
    definitions: FxHashMap<Name, Vec<(usize, Binding<'a>)>>,
    frame: Frame,
    suggestions_made: Cell<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(environment: &Environment) -> Self {
        let (definitions, frame, suggestions_made) = Default::default();
        let mut scope = Self { definitions, frame, suggestions_made };
        for (name, id) in &environment.names {
            scope.define(name.clone(), Binding::Value(Some(*id)));
        }
        scope
    }

    pub fn visible(&self) -> usize {
        self.frame.visible
    }

    pub fn define(&mut self, name: Name, binding: Binding<'a>) {
        self.definitions.entry(name).or_default().push((self.frame.visible, binding));
        self.frame.visible += 1;
    }

    pub fn get(&self, name: &str) -> Option<Binding<'a>> {
        if let Some((_, id)) = self.frame.locals.iter().rfind(|(local, _)| &**local == name) {
            return Some(Binding::Value(*id));
        }
        let all = self.definitions.get(name)?;
        let in_sight = all.partition_point(|&(number, _)| number < self.frame.visible);
        all[..in_sight].last().map(|&(_, binding)| binding)
    }

    pub fn enter_function(&mut self, visible: usize, parameters: &[Name], values: &[Id]) -> Frame {
        let locals = parameters.iter().cloned().zip(values.iter().copied().map(Some)).collect();
        std::mem::replace(&mut self.frame, Frame { visible, locals, maps: Vec::new() })
    }

    pub fn leave_function(&mut self, caller: Frame) {
        self.frame = caller;
    }

    pub fn enter_map(&mut self, variables: impl Iterator<Item = (Name, Option<Id>)>) {
        self.frame.maps.push(self.frame.locals.len());
        self.frame.locals.extend(variables);
    }

    pub fn leave_map(&mut self) {
        self.frame.locals.truncate(self.frame.maps.pop().unwrap_or(0));
    }

    /// The variables of the innermost map.
    pub fn map_variables(&self) -> &[(Name, Option<Id>)] {
        self.frame.maps.last().map_or(&[], |&start| &self.frame.locals[start..])
    }

    pub fn unknown_name(&self, name: &str, span: Span) -> Fault {
        let help = if let Some(at) = MAP_VARIABLES.iter().position(|&variable| variable == name) {
            format!("`{name}` is the element of vector {} in the body of a `map`", at + 1)
        } else if BUILTINS.iter().any(|&(builtin, _)| builtin == name) {
            format!("`{name}` is a function: give it arguments")
        } else if matches!(name, "N" | "n" | "size") {
            "the number of tokens is `len`".to_owned()
        } else if let Some(suggestion) = self.suggest(name, false) {
            format!("did you mean `{suggestion}`?")
        } else {
            "define it with `let`; a puzzle's `goal` and parameters need `--puzzle`".to_owned()
        };
        Fault::new(span, format!("`{name}` is not defined here")).help(help)
    }

    pub fn unknown_function(&self, name: &str, span: Span) -> Fault {
        let help = if matches!(self.get(name), Some(Binding::Value(_))) {
            format!("`{name}` is a value; a vector's element is `{name}[i]`")
        } else if self.definitions.contains_key(name) {
            "a function can call only those defined before it".to_owned()
        } else if let Some(suggestion) = self.suggest(name, true) {
            format!("did you mean `{suggestion}`?")
        } else {
            format!("define it first: `fn {name}(x) = …;`")
        };
        Fault::new(span, format!("there is no function `{name}` here")).help(help)
    }

    fn suggest(&self, name: &str, function: bool) -> Option<&str> {
        // Comparing thousands of unknown names with thousands of known ones would take minutes.
        if self.suggestions_made.replace(self.suggestions_made.get() + 1) > MAX_FAULTS {
            return None;
        }
        let defined = self.definitions.keys().chain(self.frame.locals.iter().map(|(name, _)| name));
        let defined = defined.map(|name| &**name).filter(|name| {
            self.get(name).is_some_and(|found| matches!(found, Binding::Function(..)) == function)
        });
        let builtins = BUILTINS.iter().map(|&(name, _)| name).filter(|_| function);
        closest(name, defined.chain(builtins))
    }
}
