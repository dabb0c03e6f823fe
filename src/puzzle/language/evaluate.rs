//! Evaluates a puzzle's expressions at one size, within a limit on the work.

use std::cell::Cell;

use super::Rules;
use crate::check::MAX_OPERATIONS;
use crate::error::{Error, Result, refuse};
use crate::graph::{Id, Interpreter, Schedule, Value};
use crate::source::{Fault, Span};
use crate::syntax::descend;

/// What adding a node to a graph costs, in operations of the interpreter. Scheduling one costs a quarter.
pub(super) const OPERATIONS_PER_NODE: f64 = 200.0;

/// What one more value of a variable costs, besides the expressions that read it.
const OPERATIONS_PER_VALUE: f64 = 20.0;

pub(super) struct Evaluator<'a> {
    pub rules: &'a Rules,
    /// Only its length is read.
    state: Vec<Value>,
    operations: Cell<f64>,
}

/// Expressions that are evaluated together, for many values of the variables.
pub(super) struct Formulas<'a> {
    evaluator: &'a Evaluator<'a>,
    interpreter: Interpreter<'a>,
    operations: f64,
}

type Visit<'a> = dyn FnMut(&[i64]) -> Result<()> + 'a;

impl<'a> Evaluator<'a> {
    pub fn new(rules: &'a Rules, size: usize) -> Self {
        Self { rules, state: vec![Value::Int(0); size], operations: Cell::new(0.0) }
    }

    pub fn size(&self) -> usize {
        self.state.len()
    }

    pub fn formulas(&'a self, roots: impl IntoIterator<Item = Id>) -> Result<Formulas<'a>> {
        let graph = &self.rules.graph;
        let roots: Vec<Id> = roots.into_iter().filter(|&id| graph.constant(id).is_none()).collect();
        // An interpreter has room for every node up to its last root.
        self.spend(roots.iter().map(|root| root.index()).max().unwrap_or(0) as f64)?;
        self.spend(OPERATIONS_PER_NODE / 4.0 * graph.reachable(&roots).len() as f64)?;
        let operations = Schedule::new(graph, &roots).operations(graph, self.size());
        Ok(Formulas { evaluator: self, interpreter: Interpreter::new(graph, &roots), operations })
    }

    /// Visits each combination of the variables' values. The last variable runs fastest.
    pub fn for_each(&'a self, bounds: &[[Id; 2]], visit: &mut Visit) -> Result<()> {
        let ranges = bounds.iter().map(|&ends| Ok((ends, self.formulas(ends)?)));
        self.extend(&mut ranges.collect::<Result<Vec<_>>>()?, &mut Vec::new(), visit)
    }

    fn extend(
        &self,
        ranges: &mut [([Id; 2], Formulas)],
        values: &mut Vec<i64>,
        visit: &mut Visit,
    ) -> Result<()> {
        let [(ends, formulas), inner @ ..] = ranges else { return visit(values) };
        formulas.run(values)?;
        let [first, last] = ends.map(|end| formulas.integer(end));
        self.spend(OPERATIONS_PER_VALUE * (last as f64 - first as f64 + 1.0).max(0.0))?;
        for value in first..=last {
            values.push(value);
            descend(|| self.extend(inner, values, visit))?;
            values.pop();
        }
        Ok(())
    }

    pub fn spend(&self, operations: f64) -> Result<()> {
        self.operations.set(self.operations.get() + operations);
        if self.operations.get() > MAX_OPERATIONS {
            refuse!(
                "listing the moves and goals of {} at size {} passes the limit of 10^9 \
                 operations; a puzzle may have at most 100,000 moves",
                self.rules.source.name,
                self.size()
            );
        }
        Ok(())
    }

    pub fn error(&self, span: Span, cause: impl std::fmt::Display) -> Error {
        self.rules.source.error(vec![Fault::new(span, format!("at size {}, {cause}", self.size()))])
    }

    pub fn overflow(&self, id: Id) -> Error {
        self.error(self.rules.graph.span_of(id), "this value could leave 64 bits")
    }
}

impl Formulas<'_> {
    pub fn run(&mut self, values: &[i64]) -> Result<()> {
        let evaluator = self.evaluator;
        evaluator.spend(self.operations)?;
        self.interpreter.run(&evaluator.state, values).map_err(|id| evaluator.overflow(id))
    }

    /// A scalar's value in the last run. True is 1.
    pub fn integer(&self, id: Id) -> i64 {
        let constant = self.evaluator.rules.graph.constant(id);
        constant.unwrap_or_else(|| self.interpreter.value(id)).as_int()
    }

    /// A vector's elements in the last run.
    pub fn vector(&self, id: Id) -> impl Iterator<Item = i64> {
        self.interpreter.vector(id).iter().map(|value| value.as_int())
    }
}
