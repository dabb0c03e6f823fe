//! A program as a native function on vectors of any length, whose result is left as it is.

use super::{Job, StateRoutine};
use crate::check::Typed;
use crate::graph::{Domain, Interval, Type};

pub(crate) struct Unrounded {
    routine: StateRoutine,
    is_real: bool,
    scratch: Vec<i64>,
}

impl Unrounded {
    /// Compiles a program on integers for lengths up to `longest`, unless some tokens could make
    /// it overflow.
    pub fn new(typed: &Typed, longest: usize) -> Option<Self> {
        let domain = &Domain::new(Interval::new(1, longest as i64), Interval::ANY_TOKEN);
        typed.admit(domain).ok()?;
        let job = Job { graph: &typed.graph, roots: &[typed.root], domain, layouts: &[] };
        let routine = StateRoutine::new(job, None).ok()?;
        let is_real = typed.graph.type_of(typed.root) == Type::REAL;
        Some(Self { scratch: vec![0; routine.scratch_words], routine, is_real })
    }

    pub fn call(&mut self, state: &[i16]) -> f64 {
        let mut word = [0];
        // SAFETY: the code takes any tokens, and there are no holes.
        unsafe { self.routine.run(state, &[], &mut word, &mut self.scratch) };
        if self.is_real { f64::from_bits(word[0].cast_unsigned()) } else { word[0] as f64 }
    }
}
