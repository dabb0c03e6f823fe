//! A sketch as a native function that is safe to call, with its holes read from tables.

use super::{Job, StateRoutine};
use crate::check::Typed;
use crate::graph::{Domain, Interval, Layout, Node};

/// The values that a table may hold.
const ENTRIES: Interval = Interval::new(i16::MIN as i64, i16::MAX as i64);

pub(crate) struct CompiledSketch {
    routine: StateRoutine,
    pub layouts: Vec<Layout>,
    tokens: Interval,
}

/// A compiled sketch with one candidate's tables.
pub(crate) struct FilledSketch<'a> {
    sketch: &'a CompiledSketch,
    entries: Vec<i32>,
    scratch: Vec<i64>,
}

impl CompiledSketch {
    /// Compiles a rounded sketch for states of `size` `tokens`, unless it could overflow or a hole's
    /// arguments could leave its layout.
    pub fn new(typed: &Typed, size: usize, tokens: Interval, layouts: &[Layout]) -> Option<Self> {
        let mut domain = Domain::new(Interval::point(size as i64), tokens);
        domain.holes = vec![ENTRIES; layouts.len()];
        let ranges = typed.admit(&domain).ok()?;
        let fits = typed.graph.reachable(&[typed.root]).into_iter().all(|id| {
            let Node::Hole(number, _, arguments) = &typed.graph[id] else { return true };
            let mut pairs = arguments.iter().zip(&layouts[*number as usize].arguments);
            pairs.all(|(&argument, &room)| ranges.of(argument).within(room))
        });
        let job = Job { graph: &typed.graph, roots: &[typed.root], domain: &domain, layouts };
        let routine = StateRoutine::new(fits.then_some(job)?, None).ok()?;
        Some(Self { routine, layouts: layouts.to_vec(), tokens })
    }

    /// The sketch with tables of zeros.
    pub fn filled(&self) -> FilledSketch<'_> {
        let entries = self.layouts.iter().map(|layout| layout.span().end).max().unwrap_or(0);
        let scratch = vec![0; self.routine.scratch_words];
        FilledSketch { sketch: self, entries: vec![0; entries], scratch }
    }
}

impl FilledSketch<'_> {
    /// Replaces the tables, unless their values are too large.
    #[must_use]
    pub fn fill(&mut self, tables: &[&[i32]]) -> bool {
        let fits = tables.iter().copied().flatten().all(|&entry| ENTRIES.contains(entry.into()));
        for (layout, table) in self.sketch.layouts.iter().zip(tables).filter(|_| fits) {
            self.entries[layout.span()].copy_from_slice(table);
        }
        fits
    }

    /// The value on a state, unless it has other tokens than the sketch was compiled for.
    pub fn call(&mut self, state: &[i16]) -> Option<i64> {
        let mut value = [0];
        state.iter().all(|&token| self.sketch.tokens.contains(token.into())).then(|| {
            // SAFETY: the tokens were checked just now, and the tables by `fill`.
            unsafe { self.sketch.routine.run(state, &self.entries, &mut value, &mut self.scratch) };
            value[0]
        })
    }
}
