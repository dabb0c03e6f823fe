//! The second search: fills a sketch's holes with every distinct body, smallest first.
//!
//! The leaders at the end are exactly those that scoring every candidate in full would give.

use std::num::NonZeroU64;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::hole::HoleProbes;
use super::leaders::{Candidate, Leaders};
use super::loss::{SketchLoss, TableLoss, TableScorer};
use super::monitor::Monitor;
use crate::check::Environment;
use crate::enumerate::{BaseSynthesizer, BottomUp, Enumerator, Handle, Outputs, Seen, TopDown};
use crate::error::Result;
use crate::grammar::Grammar;
use crate::program::Program;
use crate::sketch::Sketch;

/// How many table look-up candidates one compiled candidate is worth.
pub(crate) const COMPILING_COST: u64 = 200;
/// The cut-off is tightened after this much work at first, and then after ever more.
const ROUND_WORK: std::ops::Range<u64> = 256..32_768;

pub(crate) struct Job<'a> {
    pub sketch: &'a Sketch,
    pub grammar: &'a Grammar,
    pub environment: &'a Environment,
    pub enumerator: BaseSynthesizer,
    pub loss: &'a dyn SketchLoss,
    pub monitor: &'a Monitor<'a>,
}

struct Hole<E> {
    bodies: E,
    probes: HoleProbes,
    classes: Seen,
    /// With several holes, the bodies so far and their tables, to go with the other holes' next ones.
    kept: Vec<(Handle, Option<Vec<i32>>)>,
}

struct Search<'a, E> {
    job: &'a Job<'a>,
    tabulated: Option<Box<dyn TableLoss + 'a>>,
    holes: Vec<Hole<E>>,
    leaders: &'a mut Leaders,
    scored: u64,
    budget: u64,
}

impl Job<'_> {
    /// Offers candidates to `leaders`, until the bodies pass `max_size` or the budget is spent.
    /// Returns how many distinct ones were scored.
    pub fn run(&self, max_size: usize, budget: u64, leaders: &mut Leaders) -> Result<u64> {
        match self.enumerator {
            BaseSynthesizer::BottomUp => self.run_by::<BottomUp>(max_size, budget, leaders),
            BaseSynthesizer::TopDown => self.run_by::<TopDown>(max_size, budget, leaders),
        }
    }

    fn run_by<E: Enumerator>(
        &self,
        max_size: usize,
        budget: u64,
        leaders: &mut Leaders,
    ) -> Result<u64> {
        let Self { sketch, grammar, environment, loss, .. } = *self;
        if sketch.fillers.is_empty() {
            let (program, size) = (sketch.program.clone(), sketch.size);
            let loss = loss.score(&program, leaders.cutoff());
            loss.into_iter().for_each(|loss| {
                leaders.offer(Candidate { program: program.clone(), loss, size }, None)
            });
            return Ok(1);
        }
        let tabulated = loss.tabulate(sketch);
        let hole = |(number, &filler)| {
            let table = tabulated
                .as_ref()
                .map(|loss| loss.layouts())
                .map(|(len, layouts)| (len, &layouts[number]));
            let probes = HoleProbes::new(
                &sketch.typed,
                number,
                table,
                loss.typical_states(),
                loss.ignores_constants(),
            );
            let bodies = E::new(grammar, environment, filler, &probes.probes)?;
            Ok(Hole { bodies, probes, classes: Seen::new(), kept: Vec::new() })
        };
        let holes = sketch.fillers.iter().enumerate().map(hole).collect::<Result<_>>()?;
        // A class means nothing outside its own sketch.
        leaders.entries.iter_mut().for_each(|leader| leader.class = None);
        let budget = if tabulated.is_some() { budget } else { budget.div_ceil(COMPILING_COST) };
        let mut search = Search { job: self, tabulated, holes, leaders, scored: 0, budget };
        search.run(max_size);
        Ok(search.scored)
    }
}

impl<E: Enumerator> Search<'_, E> {
    /// The holes take turns to grow. Each new body meets every choice of the others' bodies so far.
    fn run(&mut self, max_size: usize) -> Option<()> {
        let mut growing = (0..self.holes.len()).collect_vec();
        while !growing.is_empty() {
            for hole in std::mem::take(&mut growing) {
                let Some(stage) = self.holes[hole].bodies.next_size(max_size) else { continue };
                let label = format!(
                    "filling {} with bodies of size {}",
                    self.job.sketch.program, stage.size
                );
                while let Some(batch) = self.holes[hole].bodies.next_batch() {
                    self.try_batch(hole, &batch)?;
                    self.job.monitor.report(&label, self.scored, 0);
                }
                growing.push(hole);
            }
        }
        Some(())
    }

    /// Gives nothing if the search must stop.
    fn try_batch(&mut self, hole: usize, batch: &[Handle]) -> Option<()> {
        let Hole { bodies, probes, classes, .. } = &mut self.holes[hole];
        let classify = |found: &mut Vec<_>, handle, outputs: Outputs| {
            found.push((handle, probes.class(outputs)))
        };
        let (handles, keys): (Vec<Handle>, Vec<_>) =
            bodies.fold(batch, Vec::new, classify).into_iter().flatten().unzip();
        let mut is_new = keys.iter().map(Option::is_none).collect_vec();
        classes.extend(&keys).into_iter().for_each(|at| is_new[at as usize] = true);
        let new = handles
            .iter()
            .zip(&is_new)
            .filter(|(_, is_new)| **is_new)
            .map(|(&handle, _)| handle)
            .collect_vec();

        let others = self.holes.iter().enumerate().filter(|&(other, _)| other != hole);
        let choices = others
            .fold(1_u64, |choices, (_, other)| choices.saturating_mul(other.kept.len() as u64));
        let cost = if self.tabulated.is_some() { 1 } else { COMPILING_COST / 8 };
        let mut rest = &new[..];
        while !rest.is_empty() {
            let round = (self.scored.clamp(ROUND_WORK.start, ROUND_WORK.end) / cost) as usize;
            let bodies =
                rest.split_off(..rest.len().min(round.div_ceil(choices.max(1) as usize)))?;
            for first in (0..choices).step_by(round) {
                let must_stop = || self.scored >= self.budget || self.job.monitor.is_late();
                if !self.leaders.entries.is_empty() && must_stop() || self.scored > 2 * self.budget
                {
                    return None;
                }
                self.score(hole, bodies, first..choices.min(first + round as u64));
            }
        }

        if self.holes.len() > 1 {
            let Hole { bodies, probes, kept, .. } = &mut self.holes[hole];
            let keep = |kept: &mut Vec<_>, handle, outputs: Outputs| {
                kept.push((handle, probes.table(outputs).map(<[i32]>::to_vec)))
            };
            kept.extend(bodies.fold(&new, Vec::new, keep).into_iter().flatten());
        } else {
            self.keep_variants(
                itertools::izip!(handles, keys, is_new)
                    .filter_map(|(handle, class, is_new)| Some((handle, class?, is_new))),
            );
        }
        Some(())
    }

    /// Scores each of `bodies` in `hole`, with these numbered choices of bodies for the other holes.
    fn score(&mut self, hole: usize, bodies: &[Handle], choices: std::ops::Range<u64>) {
        let (own, cutoff) = (&self.holes[hole], self.leaders.cutoff());
        let start = || (self.tabulated.as_ref().map(|loss| loss.scorer()), Vec::new());
        let step = |(scorer, found): &mut (Option<TableScorer>, Vec<_>),
                    handle,
                    outputs: Outputs| {
            for choice in choices.clone() {
                let parts = self.parts(hole, (handle, own.probes.table(outputs)), choice);
                let tables: Option<Vec<&[i32]>> = parts.clone().map(|(_, table)| table).collect();
                let looked_up = scorer
                    .as_mut()
                    .zip(tables)
                    .and_then(|(scorer, tables)| scorer(&tables, cutoff).ok());
                let handles = || parts.clone().map(|(handle, _)| handle).collect_vec();
                let loss = looked_up.unwrap_or_else(|| {
                    self.job.loss.score(&self.candidate(&handles(), 0.0)?.program, cutoff)
                });
                found.extend(loss.map(|loss| (loss, handles(), own.probes.class(outputs))));
            }
        };
        let runs =
            own.bodies.fold(bodies, start, step).into_iter().map(|(_, found)| found).collect_vec();
        self.scored += bodies.len() as u64 * (choices.end - choices.start);
        for (loss, handles, class) in runs.into_iter().flatten() {
            if self.leaders.could_admit(loss, self.size(&handles))
                && let Some(candidate) = self.candidate(&handles, loss)
            {
                self.leaders.offer(candidate, class);
            }
        }
    }

    /// Each hole's body and table: `own` for `hole`, and for the others the digits of `choice`.
    fn parts<'p>(
        &'p self,
        hole: usize,
        own: (Handle, Option<&'p [i32]>),
        mut choice: u64,
    ) -> impl Iterator<Item = (Handle, Option<&'p [i32]>)> + Clone {
        self.holes.iter().enumerate().map(move |(number, Hole { kept, .. })| {
            if number == hole {
                return own;
            }
            let (handle, table) = &kept[(choice % kept.len() as u64) as usize];
            choice /= kept.len() as u64;
            (*handle, table.as_deref())
        })
    }

    fn size(&self, bodies: &[Handle]) -> usize {
        self.job.sketch.size + bodies.iter().map(|body| body.size() - 1).sum::<usize>()
    }

    fn candidate(&self, bodies: &[Handle], loss: f64) -> Option<Candidate> {
        let expressions =
            self.holes.iter().zip(bodies).map(|(hole, &body)| hole.bodies.expression(body));
        let program = Program::from_tree(&self.job.sketch.fill(&expressions.collect_vec())).ok()?;
        Some(Candidate { program, loss, size: self.size(bodies) })
    }

    /// A body that ties with a leader here may beat it on larger sizes, so a few go along with it.
    fn keep_variants(&mut self, classified: impl Iterator<Item = (Handle, NonZeroU64, bool)>) {
        let open = self.leaders.entries.iter().enumerate().filter(|(_, leader)| leader.has_room());
        let open: FxHashMap<NonZeroU64, usize> =
            open.filter_map(|(at, leader)| Some((leader.class?, at))).collect();
        let tied = classified.filter(|(_, class, _)| open.contains_key(class)).collect_vec();
        let Hole { bodies, probes, .. } = &self.holes[0];
        let sign = |found: &mut Vec<_>, _, outputs: Outputs| found.push(probes.signature(outputs));
        let signatures = bodies.fold(&tied.iter().map(|tie| tie.0).collect_vec(), Vec::new, sign);
        for ((handle, class, is_first), signature) in
            tied.into_iter().zip(signatures.into_iter().flatten().flatten())
        {
            let leader = &self.leaders.entries[open[&class]];
            let is_news = leader.has_room() && !leader.signatures.contains(&signature);
            let variant = (is_news && !is_first)
                .then(|| self.candidate(&[handle], leader.candidate.loss))
                .flatten();
            let leader = &mut self.leaders.entries[open[&class]];
            leader.signatures.extend(is_news.then_some(signature));
            leader.variants.extend(variant);
        }
    }
}
