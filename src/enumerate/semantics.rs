//! What the programs of some rules give at the probe points.
//!
//! Outputs come from the children's through the rule's kernel where there is one and the values fit
//! the lanes, and otherwise from the interpreter.

use std::num::NonZeroU64;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lanes::{self, Instructions, Kernel, WIDE};
use super::probes::digest;
use super::{Handle, Outputs, Probes, seen};
use crate::check::Environment;
use crate::error::{Result, refuse};
use crate::grammar::{Grammar, Rules, Scope, Symbol};
use crate::graph::{Type, Value};
use crate::syntax::Expr;

/// How many programs a thread takes at a time in `fold`.
const RUN: usize = 64;

pub(super) struct Semantics {
    pub rules: Rules,
    /// By rule.
    pub kernels: Vec<Option<Kernel>>,
    pub instructions: Instructions,
    /// By class.
    places: Vec<Arc<Place>>,
}

/// What the classes of one scope share.
struct Place {
    probes: Probes,
    environment: Environment,
    /// One for each lane of the widest column.
    keys: Vec<u64>,
}

/// One program's outputs, in space that a thread uses again and again.
#[derive(Default)]
pub(super) struct Scratch {
    /// The program, if its outputs may be asked for again.
    pub holds: Option<Handle>,
    pub column: Vec<i32>,
    /// The outputs if the column starts with `WIDE`, and none if the program is at fault.
    wide: Option<Vec<Value>>,
    pub registers: Vec<i32>,
    pub children: Vec<Scratch>,
}

impl Scratch {
    /// Makes room for a column of `width` lanes, and for the columns of so many children.
    #[inline]
    pub fn prepare(&mut self, width: usize, children: usize) {
        self.holds = None;
        self.column.resize(width, 0);
        if self.children.len() < children {
            self.children.resize_with(children, Self::default);
        }
    }
}

impl Semantics {
    pub fn new(
        grammar: &Grammar,
        environment: &Environment,
        start: Symbol,
        probes: &Probes,
    ) -> Result<Self> {
        if probes.count() == 0 {
            refuse!("programs cannot be told apart without a single state or point to try them on");
        }
        let rules = Rules::new(grammar, environment, start, &probes.scope)?;
        let mut by_scope: FxHashMap<&Scope, Arc<Place>> = FxHashMap::default();
        let mut places = Vec::new();
        let mut kernels: Vec<_> = rules.rules.iter().map(|_| None).collect();
        for class in &rules.classes {
            let place = by_scope.entry(&class.scope).or_insert_with(|| {
                let probes = probes.within(&class.scope);
                let keys = lanes::keys(lanes::width_of(Type::REAL, probes.count()));
                let environment = class.scope.environment(environment, &[]);
                Arc::new(Place { probes, environment, keys })
            });
            for &number in &class.rules {
                let rule = &rules.rules[number];
                if rule.children.iter().all(|&child| rules.classes[child].scope == class.scope) {
                    let (graph, root) = rules.graph(class, rule);
                    kernels[number] = Kernel::new(&graph, root, &place.probes);
                }
            }
            places.push(Arc::clone(place));
        }
        let widest = Instructions::available().next().expect("the portable set is always there");
        Ok(Self { rules, kernels, instructions: widest, places })
    }

    pub fn probes(&self, class: usize) -> &Probes {
        &self.places[class].probes
    }

    /// The number of lanes in a column of `class`.
    pub fn width(&self, class: usize) -> usize {
        lanes::width_of(self.rules.classes[class].ty, self.places[class].probes.count())
    }

    /// The plain path, which takes any program of the class.
    #[cold]
    pub fn interpret(&self, class: usize, program: &Expr, scratch: &mut Scratch) {
        let width = self.width(class);
        let (place, class) = (&self.places[class], &self.rules.classes[class]);
        let compiled = program.compile(&place.environment, class.sort.want()).ok();
        scratch.wide = compiled.and_then(|(graph, root)| place.probes.evaluate(&graph, root));
        let column = scratch.wide.as_deref().and_then(|values| lanes::column(class.ty, values));
        scratch.column = column.unwrap_or_else(|| vec![WIDE; width]);
    }

    #[inline]
    fn outputs<'a>(&self, class: usize, scratch: &'a Scratch) -> Option<Outputs<'a>> {
        let points = self.places[class].probes.count();
        match scratch.column[0] {
            WIDE => scratch.wide.as_deref().map(Outputs::Wide),
            _ if self.rules.classes[class].ty == Type::REAL => {
                Some(Outputs::Real(&scratch.column[..2 * points]))
            }
            _ => Some(Outputs::Narrow(&scratch.column[..points])),
        }
    }

    /// What equivalent programs of a class share. A program that is at fault has none.
    #[inline]
    pub fn hash(&self, class: usize, scratch: &Scratch) -> Option<NonZeroU64> {
        let bits = |&value: &Value| match value {
            // Adding zero turns -0.0 into 0.0, which the language does not tell apart.
            Value::Real(real) => (real + 0.0).to_bits(),
            whole => whole.as_int().cast_unsigned(),
        };
        Some(seen::key(match self.outputs(class, scratch)? {
            Outputs::Narrow(_) | Outputs::Real(_) => {
                self.instructions.hash(&scratch.column, &self.places[class].keys)
            }
            Outputs::Wide(values) => digest(Vec::from_iter(values.iter().map(bits))),
        }))
    }

    /// [`Enumerator::fold`](super::Enumerator::fold), where `load` computes a program's outputs.
    pub fn fold<State: Send>(
        &self,
        handles: &[Handle],
        load: impl Fn(Handle, &mut Scratch) + Sync,
        start: impl Fn() -> State + Sync,
        step: impl Fn(&mut State, Handle, Outputs) + Sync,
    ) -> Vec<State> {
        let runs = evenly(handles.par_chunks(RUN)).map_init(Scratch::default, |scratch, run| {
            let mut state = start();
            for &handle in run {
                load(handle, scratch);
                if let Some(outputs) = self.outputs(handle.class(), scratch) {
                    step(&mut state, handle, outputs);
                }
            }
            state
        });
        runs.collect()
    }
}

/// Cuts work into many pieces. Rayon makes only a few, so one thread would wait long for the last.
pub(super) fn evenly<Work: IndexedParallelIterator>(work: Work) -> rayon::iter::MaxLen<Work> {
    const PIECES_PER_THREAD: usize = 32;
    let longest = work.len().div_ceil(PIECES_PER_THREAD * rayon::current_num_threads());
    work.with_max_len(longest.max(1))
}
