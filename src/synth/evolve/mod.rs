//! The default search's last stage: improves the filled sketches by mutation, on growing sizes.
//!
//! `population` breeds and selects, `mutate` and `bodies` make the changes, `course` sets the exams
//! and decides when to climb, and `front` picks the trade-offs to report.

mod bodies;
mod course;
mod formula;
mod front;
mod mutate;
mod population;
mod samples;
mod simplify;

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::exam::{Meter, Objective};
use super::expansions::Expansions;
use super::leaders::Candidate;
use super::monitor::Monitor;
use super::searches::fill_sketches;
use super::{FrontPoint, Settings};
use crate::error::{Result, refuse};
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;
use crate::sketch::Sketch;
use course::Course;
use formula::Formula;
use mutate::{Mutator, Vocabulary, with_both_ends};
use population::Population;
use samples::Samples;

/// The modelled work of an effort of 1.
const WORK: f64 = 1.2e11;
/// The work is spent in equal rounds. Before each of the first few, the search may climb a level.
const ROUNDS: usize = 12;
const CLIMBING_ROUNDS: usize = 10;
/// These rounds look for one good term, whatever its solutions' length. Short solutions and extra
/// terms both pay at once on small sizes, and would crowd out bodies that scale.
const EARLY_ROUNDS: usize = 2;
const MAX_TERMS: usize = 4;
/// Enumeration cannot afford weights, so each of its winners also enters with this one.
const HEAVIER: f64 = 2.5;
/// One more round is run for each of these powers of length in the loss, to fill out the front.
const SHORTENING_POWERS: [f64; 2] = [4.0, 10.0];
/// Mutations tried in a generation, and the work of making one for each token.
const TRIES: usize = 160;
const TRY_WORK: f64 = 12_000.0;
/// Digits are smaller than what they come from, so a body on digits is tried at these weights.
const DIGIT_WEIGHTS: [f64; 2] = [2.0, 4.0];
/// How many of the best finalists also enter with both ends paired.
const CLOSED: usize = 6;
/// How many random formulas join a search that has few others.
const INVENTED: usize = 300;

/// The settings of the default search's last stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Refinement {
    /// The work spent on mutation, where 1 is about two CPU-minutes. With 0 the heuristics are only
    /// ranked, and so stay inside the grammar or sketch.
    pub effort: f64,
    /// Heuristics to start from.
    pub from: Vec<Program>,
    /// What is minimised.
    pub objective: Objective,
    /// A cap on the mean length of solutions, as a formula such as `1.5 * len`.
    pub max_length: Option<Program>,
    /// The largest size to train on, unless the puzzle has none so small.
    pub largest_size: usize,
}

impl Default for Refinement {
    fn default() -> Self {
        let objective = Objective::default();
        Self { effort: 1.0, from: Vec::new(), objective, max_length: None, largest_size: 40 }
    }
}

impl Refinement {
    pub(super) fn check(&self, family: &PuzzleFamily) -> Result<()> {
        if !(0.0..=1e6).contains(&self.effort) {
            refuse!("effort must be between 0 and 1,000,000");
        }
        if !(1..=500).contains(&self.largest_size) {
            refuse!("largest_size must be between 1 and 500");
        }
        for program in self.from.iter().chain(&self.max_length) {
            program.typed(Some(family), Scalar::Int, Rounding::Up)?;
        }
        if let Some(program) = self.from.iter().find(|program| Formula::of(program).is_none()) {
            refuse!(
                "{} cannot be mutated: with its definitions written out it passes 1,000 operators \
                 and leaves, or one map hides another's variables",
                program.source.name
            );
        }
        Ok(())
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Refined {
    /// Best first.
    pub best: Vec<Candidate>,
    pub front: Vec<FrontPoint>,
    /// How many distinct candidates were scored.
    pub candidates: u64,
    /// The sizes that were trained on, rising.
    pub sizes: Vec<usize>,
}

impl From<(u64, Vec<Candidate>)> for Refined {
    fn from((candidates, best): (u64, Vec<Candidate>)) -> Self {
        Self { best, candidates, ..Self::default() }
    }
}

/// Fills each sketch by itself, so that each has survivors, and refines those.
pub(super) fn search(
    family: &PuzzleFamily,
    settings: &Settings,
    refinement: &Refinement,
    sketches: &[Sketch],
    monitor: &Monitor,
) -> Result<Refined> {
    let meter = Meter::default();
    let course = Course::new(family, settings, refinement, &meter)?;
    let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
    random.set_stream(2 << 32);

    let mut loss = Expansions::new(family, settings.rungs[0], settings.seed, 0)?
        .with_beam(super::beam::screening(settings.beam));
    loss.starts = course.starts(0, loss.starts.len() as f64, &mut random);
    let filling = monitor.share(if refinement.effort > 0.0 { 0.2 } else { 0.7 });
    let (mut candidates, mut filled) = (0, Vec::new());
    for (done, sketch) in sketches.chunks(1).enumerate() {
        let own = fill_sketches(
            family,
            settings,
            sketch,
            &loss,
            &filling.share(1.0 / (sketches.len() - done) as f64),
        )?;
        candidates += own.0;
        filled.extend(own.1);
    }
    filled.sort_by(Candidate::rank);

    let work = refinement.effort * WORK / (ROUNDS + SHORTENING_POWERS.len()) as f64;
    let vocabulary = Vocabulary::new(course.puzzle(), settings.beam.is_some());
    let mut search = Search { course, vocabulary, random, work, candidates };
    let mut founders = refinement.from.clone();
    founders.extend(filled.iter().map(|candidate| candidate.program.clone()));
    if work > 0.0 {
        let formulas = filled.iter().filter_map(|candidate| Formula::of(&candidate.program));
        founders.extend(formulas.filter_map(|formula| formula.scaled(HEAVIER).program()));
    }
    if work > 0.0 && !search.vocabulary.bases().is_empty() {
        // How a body does on whole tokens says little of how it does on their digits, so all go on.
        let smallest = Settings { body_size: 2, survivors: 100, ..settings.clone() };
        let (_, small) = fill_sketches(family, &smallest, sketches, &loss, &monitor.share(0.05))?;
        let formulas = small.iter().filter_map(|candidate| Formula::of(&candidate.program));
        let split = formulas.flat_map(|formula| search.vocabulary.in_digits(&formula));
        let weighted = split.cartesian_product(DIGIT_WEIGHTS);
        founders.extend(weighted.filter_map(|(formula, weight)| formula.scaled(weight).program()));
    }
    if refinement.from.is_empty() && founders.len() < settings.survivors && work > 0.0 {
        founders.extend(search.invent());
    }
    if founders.is_empty() {
        return Ok(Refined::default());
    }

    let finalists = search.run(Population::new(founders), &monitor.share(0.8));
    let finalists = [finalists, refinement.from.clone()].concat();
    let (mut best, front) =
        front::judge(&search.course, &finalists, &mut search.random, &monitor.share(0.55));
    for candidate in &mut best {
        let own = filled.iter().find(|filled| filled.program == candidate.program);
        candidate.size = own.map_or(candidate.size, |filled| filled.size);
    }
    Ok(Refined { best, front, candidates: search.candidates, sizes: search.course.sizes() })
}

struct Search<'a> {
    course: Course<'a>,
    vocabulary: Vocabulary,
    random: ChaCha8Rng,
    /// The work of one round.
    work: f64,
    candidates: u64,
}

impl Search<'_> {
    /// The heuristics worth a last look, likely best first.
    fn run(&mut self, mut population: Population, monitor: &Monitor) -> Vec<Program> {
        let (power, mutates) = (self.course.length_power(), self.work > 0.0);
        // One share of the time is left over for simplifying.
        let share =
            |done| monitor.share(1.0 / (ROUNDS + SHORTENING_POWERS.len() + 1 - done) as f64);
        let mut past_leaders = Vec::new();
        self.course.skip_easy_levels(population.leader(), monitor);
        let founders = population.members.clone();
        self.generation(&mut population, None, 0.0, monitor);
        for round in 0..ROUNDS {
            let is_early = round < EARLY_ROUNDS;
            let power = if is_early { 0.0 } else { power };
            population.max_terms = if is_early { 1 } else { MAX_TERMS };
            if round < CLIMBING_ROUNDS && self.course.climb(population.leader(), monitor) {
                // What lost on the first size gets a hearing on the second.
                if round == 0 {
                    population.members.truncate(1);
                    let leader = population.leader().clone();
                    population
                        .members
                        .extend(founders.iter().filter(|one| one.program != leader).cloned());
                }
                self.generation(&mut population, None, power, monitor);
            }
            self.round(&mut population, power, &share(round), monitor, &mut past_leaders);
        }
        let members = population.members.iter().map(|member| member.program.clone());
        let mut finalists = members.chain(past_leaders.into_iter().rev()).collect_vec();
        if !mutates {
            return finalists;
        }
        for (done, power) in SHORTENING_POWERS.into_iter().enumerate() {
            self.round(&mut population, power, &share(ROUNDS + done), monitor, &mut finalists);
            finalists.extend(population.members.iter().take(3).map(|one| one.program.clone()));
        }
        // The last exam is set for the best heuristic, not for the one with the shortest solutions.
        (0..3).for_each(|_| self.course.gauge(&finalists[0], monitor));
        self.polished(&finalists, monitor)
    }

    /// Generations, until a round's work or time is spent. A few of their leaders join `leaders`.
    fn round(
        &mut self,
        population: &mut Population,
        length_power: f64,
        round: &Monitor,
        monitor: &Monitor,
        leaders: &mut Vec<Program>,
    ) {
        let samples = Samples::new(self.course.puzzle(), 6, &mut self.random);
        let start = self.course.meter.spent();
        let mut own = Vec::new();
        population.forget();
        // Where the search nearly walks straight to the goal, a curve such as `isqrt(sum(…))` fits
        // the size in hand a little better than a weight does, and fails on larger ones.
        population.is_linear = self.course.is_easy();
        if self.work > 0.0 && !round.is_late() {
            let finer = [Samples::new(self.course.puzzle(), 16, &mut self.random)];
            population.simplify_leaders(|formula| simplify::simplified(formula, &finer));
        }
        while self.course.meter.spent() - start < self.work && !round.is_late() {
            self.generation(population, Some(&samples), length_power, monitor);
            own.push(population.leader().clone());
        }
        leaders.extend(own.iter().rev().step_by(own.len().div_ceil(2).max(1)).rev().cloned());
        let stage = format!("{}: {}", self.course.standing(), population.leader());
        monitor.report(&stage, self.candidates, 0);
    }

    /// Without samples there are no children, and the members are only ranked.
    fn generation(
        &mut self,
        population: &mut Population,
        samples: Option<&Samples>,
        length_power: f64,
        monitor: &Monitor,
    ) {
        let children = samples.map_or(Vec::new(), |samples| {
            self.course.meter.charge(TRY_WORK * (TRIES * samples.size()) as f64);
            population.breed(TRIES, &self.vocabulary, samples, &mut self.random)
        });
        self.candidates += children.len() as u64;
        let heats = self.course.heats(length_power, &mut self.random, monitor);
        population.select(children, &heats, || monitor.is_late());
        drop(heats);
        self.course.gauge(population.leader(), monitor);
    }

    fn invent(&mut self) -> Vec<Program> {
        let samples = &Samples::new(self.course.puzzle(), 6, &mut self.random);
        let random = ChaCha8Rng::seed_from_u64(self.random.random());
        let mut mutator = Mutator { random, vocabulary: &self.vocabulary, samples, donor: None };
        (0..INVENTED).filter_map(|_| mutator.invent()?.program()).collect()
    }

    /// The finalists simplified, and then the first of them scaled down, for shorter solutions.
    fn polished(&mut self, finalists: &[Program], monitor: &Monitor) -> Vec<Program> {
        let sample = |puzzle| Samples::new(puzzle, 30, &mut self.random);
        let samples = self.course.puzzles().rev().take(2).map(sample).collect_vec();
        let distinct = finalists.iter().unique_by(|program| program.to_string()).collect_vec();
        let simplified = |program: &Program| {
            let formula = Formula::of(program).filter(|_| !monitor.is_late())?;
            simplify::simplified(&formula, &samples).with_near_weights_whole().program()
        };
        let mut polished: Vec<Program> = (distinct.into_par_iter())
            .map(|program| simplified(program).unwrap_or_else(|| program.clone()))
            .collect();
        // These gain a move or so, which only the last exam is long enough to see.
        let closed =
            polished.iter().take(CLOSED).filter_map(Formula::of).map(|one| with_both_ends(&one));
        let closed = closed.collect_vec();
        let ends = [&polished[0], &polished[polished.len() - 1]].map(Formula::of);
        let lighter = ends.into_iter().flatten().cartesian_product([0.9, 0.8, 0.7, 0.6, 0.5]);
        polished.extend(lighter.filter_map(|(formula, factor)| formula.scaled(factor).program()));
        polished.extend(closed.iter().filter_map(Formula::program));
        polished
    }
}

/// What one shard of the default search found.
pub(super) type Island = Refined;

pub(super) use search as explore;

/// The island with the least loss.
pub(super) fn judge(
    _: &PuzzleFamily,
    _: &Settings,
    _: &Refinement,
    islands: &[Island],
    _: &Monitor,
) -> Result<Refined> {
    let ranked = islands.iter().filter(|island| !island.best.is_empty());
    Ok(ranked.min_by(|a, b| a.best[0].rank(&b.best[0])).cloned().unwrap_or_default())
}
