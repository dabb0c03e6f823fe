//! The second search on data: passes that try many bodies in a few sketches, or a few in many.

use itertools::Itertools;
use rayon::prelude::*;

use super::metric::Rows;
use super::result::Front;
use super::screen::{Screen, Shortlist};
use super::{FitSettings, FittedProgram};
use crate::check::Environment;
use crate::enumerate::{BaseSynthesizer, BottomUp, TopDown};
use crate::error::Result;
use crate::graph::Value;
use crate::learn::{Dataset, Example};
use crate::program::Program;
use crate::sketch::Sketch;
use crate::syntax::Expr;
use crate::synth::{Candidate, Job, Leaders, Loss, Monitor, SketchLoss};

/// Each pass's number of sketches, and the part of the budget that each of them gets.
/// The last two are for data on which the ranking is of little use.
const PASSES: [(usize, u64); 5] = [(40, 300), (4, 20), (1, 1), (50, 50), (4, 5)];
/// A program that misses few rows may hide the right one, which agreed with it at a glance. Its
/// sketch is filled again up to this often, with so many of those rows in the glance.
const REPAIRS: usize = 2;
const MISSES_IN_GLANCE: usize = 5;
const FEW_MISSES: f64 = 0.3;
/// Candidates are compared on this many rows, before the best are scored on all.
const SAMPLE_ROWS: usize = 128;
const FINALISTS: usize = 3;
const MAX_VARIANTS: usize = 400;
/// A user's loss cannot be tried on a sample, so a candidate costs this much more.
const OWN_LOSS_COST: u64 = 10;

/// A sketch, and those that differ from it only by what its trained holes can absorb.
pub(super) struct Family {
    pub sketch: Sketch,
    pub variants: Vec<Sketch>,
}

pub(super) struct Search<'a> {
    settings: &'a FitSettings,
    environment: &'a Environment,
    rows: &'a Rows<'a>,
    typical: Vec<Vec<Value>>,
    own_loss: Option<&'a dyn Loss>,
    monitor: &'a Monitor<'a>,
    pub front: Front,
    pub candidates: u64,
    /// The family in hand, and the one that the best program came from.
    current: usize,
    leading: Option<usize>,
}

impl<'a> Search<'a> {
    pub fn new(
        data: &Dataset,
        rows: &'a Rows,
        environment: &'a Environment,
        settings: &'a FitSettings,
        own_loss: Option<&'a dyn Loss>,
        monitor: &'a Monitor,
    ) -> Self {
        let (typical, front) = (data.typical_states(), Front::default());
        let (candidates, current, leading) = (0, 0, None);
        Self {
            settings,
            environment,
            rows,
            typical,
            own_loss,
            monitor,
            front,
            candidates,
            current,
            leading,
        }
    }

    pub fn is_done(&self) -> bool {
        self.front.programs.last().is_some_and(|best| best.loss <= self.settings.target)
    }

    fn must_stop(&self) -> bool {
        self.is_done() || (self.leading.is_some() && self.monitor.is_late())
    }

    pub fn run(&mut self, families: &[Family]) -> Result<()> {
        let mut least_parts = vec![u64::MAX; families.len()];
        for (count, part) in PASSES {
            // The ranking can be wrong where holes are hard to learn, so the best program's sketch
            // goes on wherever it stood.
            let order = (0..families.len().min(1)).chain(self.leading).chain(1..families.len());
            for family in order.unique().take(count) {
                if part < least_parts[family] {
                    least_parts[family] = part;
                    self.fill(families, family, self.settings.candidates.div_ceil(part))?;
                }
            }
        }
        for _ in 0..REPAIRS {
            if let Some(family) = self.leading.filter(|_| !self.rare_misses().is_empty()) {
                self.fill(families, family, self.settings.candidates)?;
            }
        }
        Ok(())
    }

    /// The rows that the best program gets wrong, if they are few.
    fn rare_misses(&self) -> Vec<&'a Example> {
        let misses = self.front.programs.last().map(|best| self.rows.misses(&best.program));
        let most = FEW_MISSES * self.rows.examples.len() as f64;
        misses.filter(|misses| misses.len() as f64 <= most).unwrap_or_default()
    }

    fn fill(&mut self, families: &[Family], number: usize, budget: u64) -> Result<()> {
        if self.must_stop() {
            return Ok(());
        }
        self.current = number;
        let (family, rows) = (&families[number], self.rows);
        let stage = format!("trying up to {budget} bodies in each sketch");
        self.monitor.report(&stage, self.candidates, 0);
        let mut examples = self.rare_misses();
        examples.truncate(MISSES_IN_GLANCE);
        examples.extend(rows.examples.iter().take(SAMPLE_ROWS));
        let screen = Screen::new(&family.sketch, rows, &examples);
        if let Some(screen) = &screen {
            let FitSettings { grammar, enumerator, body_size, .. } = self.settings;
            let (language, limits) = ((grammar, self.environment), (*body_size, budget));
            let monitor = self.monitor;
            let take = |shortlist| {
                self.take(family, shortlist);
                monitor.report(&stage, self.candidates, 0);
                !self.is_done()
            };
            match enumerator {
                BaseSynthesizer::BottomUp => {
                    screen.run::<BottomUp>(language, limits, monitor, take)?
                }
                BaseSynthesizer::TopDown => {
                    screen.run::<TopDown>(language, limits, monitor, take)?
                }
            }
        }
        if (screen.is_none() || self.own_loss.is_some()) && !self.must_stop() {
            self.fill_plainly(&family.sketch, budget)?;
        }
        Ok(())
    }

    /// Compares a shortlist on a sample of the rows, and scores the best in full.
    fn take(&mut self, family: &Family, shortlist: Shortlist) {
        self.candidates += shortlist.tried as u64;
        let variants = family.variants.iter().filter(|variant| variant.fillers.len() == 1);
        let variants = variants.take(MAX_VARIANTS).cartesian_product(&shortlist.shapely);
        let direct = shortlist.closest.iter().map(|body| (&family.sketch, body));
        let pool: Vec<(&Sketch, &Expr)> = direct.chain(variants).collect();
        let mut finalists = Leaders::new(FINALISTS + pool.len() / 200);
        for some in pool.chunks(32) {
            let cutoff = finalists.cutoff();
            let sample = |&(sketch, body): &(&Sketch, &Expr)| {
                let program = Program::from_tree(&sketch.fill(std::slice::from_ref(body))).ok()?;
                let loss = self.rows.score(&program, SAMPLE_ROWS, cutoff)?;
                Some(Candidate { program, loss, size: sketch.size + shortlist.size - 1 })
            };
            let sampled: Vec<Candidate> = some.par_iter().filter_map(sample).collect();
            sampled.into_iter().for_each(|candidate| finalists.offer(candidate, None));
        }
        for Candidate { program, size, .. } in finalists.into_candidates() {
            if let Some(loss) = self.loss(&program, self.front.cutoff(size)) {
                self.offer(FittedProgram { program, size, loss });
            }
        }
    }

    /// For any sketch and any loss: each candidate is built and interpreted.
    fn fill_plainly(&mut self, sketch: &Sketch, budget: u64) -> Result<()> {
        let best = self.front.programs.last().filter(|_| self.own_loss.is_none());
        let bar = best.and_then(|best| self.rows.score(&best.program, SAMPLE_ROWS, f64::INFINITY));
        let job = Job {
            sketch,
            grammar: &self.settings.grammar,
            environment: self.environment,
            enumerator: self.settings.enumerator,
            loss: &PlainLoss { search: self, bar },
            monitor: self.monitor,
        };
        let budget = budget.div_ceil(if self.own_loss.is_some() { OWN_LOSS_COST } else { 1 });
        let mut leaders = Leaders::new(FINALISTS);
        let scored = job.run(self.settings.body_size, budget, &mut leaders)?;
        self.candidates += scored;
        for Candidate { program, size, loss } in leaders.into_candidates() {
            self.offer(FittedProgram { program, size, loss });
        }
        Ok(())
    }

    fn loss(&self, program: &Program, cutoff: f64) -> Option<f64> {
        match self.own_loss {
            Some(loss) => loss.score(program, cutoff),
            None => self.rows.score(program, usize::MAX, cutoff),
        }
    }

    fn offer(&mut self, program: FittedProgram) {
        if self.front.offer(program) {
            self.leading = Some(self.current);
        }
    }
}

struct PlainLoss<'a> {
    search: &'a Search<'a>,
    /// The best program's loss on the sample. A candidate that does worse there is dropped.
    bar: Option<f64>,
}

impl Loss for PlainLoss<'_> {
    fn score(&self, program: &Program, cutoff: f64) -> Option<f64> {
        if let Some(bar) = self.bar {
            self.search.rows.score(program, SAMPLE_ROWS, bar)?;
        }
        self.search.loss(program, cutoff.min(self.search.front.cutoff(usize::MAX)))
    }
}

impl SketchLoss for PlainLoss<'_> {
    fn typical_states(&self) -> &[Vec<Value>] {
        &self.search.typical
    }
}
