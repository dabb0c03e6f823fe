//! BUS: whole programs of the full grammar, smallest first, each scored by the loss.

use std::num::NonZeroU64;

use itertools::Itertools;
use rayon::prelude::*;

use crate::enumerate::{Enumerator, Handle, Outputs, Probes, Seen, key};
use crate::error::Result;
use crate::graph::{Scalar, Value};
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::synth::{COMPILING_COST, Candidate, Leaders, Monitor, Settings, SketchLoss};

/// The cut-off is tightened after this many programs.
const ROUND: usize = 64;
/// What it costs to run a program on the typical states, in the units of `Settings::candidates`.
const INTERPRETING_COST: u64 = 10;

/// Most of the work is in finding that a program is not new. That counts against the budget too.
pub(super) fn search<Base: Enumerator>(
    family: &PuzzleFamily,
    settings: &Settings,
    loss: &dyn SketchLoss,
    leaders: &mut Leaders,
    monitor: &Monitor,
) -> Result<u64> {
    let (grammar, states) = (&settings.grammar, loss.typical_states());
    let environment = family.environment(Scalar::Int);
    let mut programs = Base::new(grammar, &environment, grammar.start, &Probes::states(states))?;
    // Every attempt and every shard lists all programs, and counts them against the budget.
    let (budget, mut listed) = (settings.candidates, 0);
    let (mut resumed, mut scored) = (0, 0);
    if let Some(saved) = monitor.load("progress")? {
        (resumed, scored, *leaders) = saved;
    }
    // Nothing stops before there is a program to return.
    let must_stop = |programs: &mut Base, listed: u64, label: &str| {
        let work = listed * COMPILING_COST + programs.interpreted() * INTERPRETING_COST;
        monitor.report(label, work.min(budget), budget);
        if listed > 0 {
            let left = budget.saturating_sub(listed * COMPILING_COST);
            programs.limit(monitor.alarm().clone(), left.div_ceil(INTERPRETING_COST));
        }
        listed > 0 && (work >= budget || monitor.is_late())
    };
    let mut classes = Seen::new();
    while let Some(stage) = programs.next_size(settings.program_size()) {
        let label = format!("scoring programs of size {}", stage.size);
        while let Some(batch) = programs.next_batch() {
            let classify = |found: &mut Vec<_>, handle, outputs: Outputs| {
                found.push((handle, Some(class(&outputs.to_values(), loss))))
            };
            let (handles, keys): (Vec<Handle>, Vec<_>) =
                programs.fold(&batch, Vec::new, classify).into_iter().flatten().unzip();
            let new =
                classes.extend(&keys).into_iter().map(|at| handles[at as usize]).collect_vec();
            for round in new.chunks(ROUND) {
                let cutoff = leaders.cutoff();
                let score = |&handle: &Handle| {
                    (listed == 0 || !monitor.is_late()).then_some(())?;
                    let program = Program::from_tree(&programs.expression(handle).into()).ok()?;
                    let loss = loss.score(&program, cutoff)?;
                    Some(Candidate { program, loss, size: handle.size() })
                };
                let numbered = round.iter().zip(listed..);
                let own = numbered.filter(|&(_, number)| monitor.shard().owns(number));
                let own = own.map(|(&handle, _)| handle).collect_vec();
                if listed >= resumed {
                    let found: Vec<Candidate> = own.par_iter().filter_map(score).collect();
                    found.into_iter().for_each(|candidate| leaders.offer(candidate, None));
                    scored += own.len() as u64;
                    monitor.save("progress", || (listed + 1, scored, &*leaders));
                }
                listed += round.len() as u64;
                if must_stop(&mut programs, listed, &label) {
                    return Ok(scored);
                }
            }
            if must_stop(&mut programs, listed, &label) {
                return Ok(scored);
            }
        }
    }
    Ok(scored)
}

/// IDA* cannot tell apart heuristics that differ by a whole constant at each size. NeuroSketcher's
/// second search scores only one of them, and so does this one.
fn class(values: &[Value], loss: &dyn SketchLoss) -> NonZeroU64 {
    let states = loss.typical_states();
    let centred = values.iter().zip(states).map(|(value, state)| {
        let first = states.iter().position(|other| other.len() == state.len());
        let origin = first.filter(|_| loss.ignores_constants()).map(|first| values[first]);
        value.as_real() - origin.map_or(0.0, |origin| origin.as_real().floor()) + 0.0
    });
    key(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&centred.collect_vec())))
}
