//! The distinct sketches of a grammar's neural abstraction.

use itertools::Itertools;

use super::{BaseSynthesizer, BottomUp, Enumerator, Probes, TopDown};
use crate::check::Environment;
use crate::error::Result;
use crate::grammar::Grammar;
use crate::graph::Value;
use crate::run::Alarm;
use crate::sketch::Sketch;
use crate::syntax::{Expr, Kind};

/// The sketches up to `max_size`, smallest first. Some may have no holes.
///
/// `states` should be a few dozen typical ones, of several lengths. A sketch that cannot tell any
/// two of one length apart, however it is filled, is left out.
#[cfg(test)]
pub(crate) fn sketches(
    grammar: &Grammar,
    environment: &Environment,
    states: &[Vec<Value>],
    max_size: usize,
) -> Result<Vec<Sketch>> {
    sketches_by::<BottomUp>(grammar, environment, states, max_size, &Alarm::default())
}

impl BaseSynthesizer {
    /// [`sketches`] by this base synthesizer.
    pub(crate) fn sketches(
        self,
        grammar: &Grammar,
        environment: &Environment,
        states: &[Vec<Value>],
        max_size: usize,
        alarm: &Alarm,
    ) -> Result<Vec<Sketch>> {
        match self {
            Self::BottomUp => {
                sketches_by::<BottomUp>(grammar, environment, states, max_size, alarm)
            }
            Self::TopDown => sketches_by::<TopDown>(grammar, environment, states, max_size, alarm),
        }
    }
}

/// [`sketches`] by any base synthesizer. The alarm ends the list once it has a sketch.
pub(crate) fn sketches_by<Base: Enumerator>(
    grammar: &Grammar,
    environment: &Environment,
    states: &[Vec<Value>],
    max_size: usize,
    alarm: &Alarm,
) -> Result<Vec<Sketch>> {
    let probes = Probes::states(states);
    let mut enumerator = Base::new(&grammar.abstraction(), environment, grammar.start, &probes)?;
    let by_length = (0..states.len()).into_group_map_by(|&at| states[at].len());
    let rivals = by_length.values().flat_map(|group| group.iter().copied().tuple_windows());
    let rivals: Vec<(usize, usize)> = rivals.filter(|&(a, b)| states[a] != states[b]).collect();
    let mut found = Vec::new();
    while enumerator.next_size(max_size).is_some() {
        while let Some(batch) = enumerator.next_batch() {
            if !found.is_empty() {
                if alarm.is_late() {
                    return Ok(found);
                }
                enumerator.limit(alarm.clone(), u64::MAX);
            }
            let runs = enumerator.fold(&batch, Vec::new, |kept, handle, outputs| {
                let values = outputs.to_values();
                if !rivals.is_empty() && rivals.iter().all(|&(a, b)| values[a] == values[b]) {
                    return;
                }
                let expression = enumerator.expression(handle);
                if !expression.walk().any(is_hole_of_hole) {
                    kept.extend(Sketch::derived(&expression, handle.size(), grammar, environment));
                }
            });
            found.extend(runs.into_iter().flatten());
        }
    }
    Ok(found)
}

/// `?(?(x))` can be nothing that `?(x)` cannot.
fn is_hole_of_hole(part: &Expr) -> bool {
    part.kind == Kind::Hole && matches!(part.operands(), [only] if only.kind == Kind::Hole)
}
