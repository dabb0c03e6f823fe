//! The heuristics that the local search holds, and one generation of it.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::formula::Formula;
use super::mutate::Mutator;
use super::samples::Samples;
use super::simplify::simplified;
use super::vocabulary::Vocabulary;
use crate::program::Program;
use crate::synth::exam::Exam;
use crate::synth::loss::Loss;

const PARENTS: usize = 12;
/// At most this many parents fill one sketch, so that a slow starter is not lost.
const PER_SKETCH: usize = 7;
/// How many children may enter the last heat.
const FINALISTS: usize = 8;
/// How many of the best members are kept simple.
const SIMPLIFIED: usize = 3;
/// A parent is raced against this multiple of the leader's loss.
const PARENT_LENIENCE: f64 = 4.0;
/// Each unit of a formula's price must repay this share of the loss.
pub(super) const PARSIMONY: f64 = 0.004;
/// A heuristic may have this many operators and leaves, and as many again for every two terms.
const MAX_SIZE: usize = 40;

#[derive(Clone)]
pub(super) struct Member {
    pub program: Program,
    /// Nothing if the program cannot be taken apart, and so cannot breed.
    pub formula: Option<Formula>,
    sketch: String,
}

impl Member {
    pub fn new(program: Program) -> Self {
        let formula = Formula::of(&program);
        Self { sketch: formula.as_ref().map(Formula::sketch).unwrap_or_default(), formula, program }
    }
}

/// A member in one generation's race.
struct Runner {
    member: Member,
    /// A child's parent, by its place.
    parent: Option<usize>,
    /// The weighted logarithms of its losses so far, and its price.
    fitness: f64,
}

/// A loss on fresh instances, and its share in a member's fitness.
pub(super) struct Heat<'a> {
    pub loss: Exam<'a>,
    pub share: f64,
    /// A child is raced against this multiple of its parent's loss.
    pub lenience: f64,
}

pub(super) struct Population<'a> {
    /// Best first, and never empty.
    pub members: Vec<Member>,
    /// The first members, which lend their parts to the end.
    founders: &'a [Formula],
    vocabulary: &'a Vocabulary,
    /// The smallest program of each behaviour that has been tried lately.
    tried: FxHashMap<u64, usize>,
    /// A child has no more terms than this, unless its parent has.
    pub max_terms: usize,
}

impl<'a> Population<'a> {
    pub fn new(
        members: Vec<Program>,
        founders: &'a [Formula],
        vocabulary: &'a Vocabulary,
        max_terms: usize,
    ) -> Self {
        let members = members.into_iter().map(Member::new).collect_vec();
        Self { members, founders, vocabulary, tried: FxHashMap::default(), max_terms }
    }

    /// Makes changes with its own stream of random numbers, and with parts of some other formula.
    pub fn mutator<'m>(&'m self, samples: &'m Samples, seed: u64) -> Mutator<'m> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let donor = match random.random() {
            true => self.founders.choose(&mut random),
            false => self.members.choose(&mut random).and_then(|member| member.formula.as_ref()),
        };
        Mutator { random, vocabulary: self.vocabulary, samples, donor }
    }

    pub fn leader(&self) -> &Program {
        &self.members[0].program
    }

    pub fn simplify_leaders(&mut self, samples: &[Samples]) {
        self.members.par_iter_mut().take(SIMPLIFIED).for_each(|member| {
            let simple =
                member.formula.as_ref().map(|own| simplified(own, self.vocabulary, samples));
            if let Some(program) = simple.and_then(|simple| simple.program()) {
                *member = Member::new(program);
            }
        });
    }

    /// The children of so many tries that behave like nothing before them, with their parents.
    pub fn breed(
        &mut self,
        tries: usize,
        samples: &Samples,
        random: &mut ChaCha8Rng,
    ) -> Vec<(Member, usize)> {
        let child = |seed: u64| {
            let mut mutator = self.mutator(samples, seed);
            // The better a member ranks the more children it has, and so the more its sketch gets.
            let parent =
                (mutator.random.random::<f64>().powi(2) * self.members.len() as f64) as usize;
            let own = self.members[parent].formula.as_ref()?;
            let formula = mutator.mutate(own)?;
            let max_terms = self.max_terms.max(own.terms.len());
            let max_size =
                (MAX_SIZE * (2 + max_terms) / 2).max(self.members[parent].program.size());
            let formula = Some(formula).filter(|formula| formula.terms.len() <= max_terms)?;
            let values = samples.of_formula(&formula).filter(|values| values.height() > 0.0)?;
            let program = formula.program().filter(|program| program.size() <= max_size)?;
            Some((Member::new(program), parent, values.fingerprint()))
        };
        let seeds = (0..tries).map(|_| random.random()).collect_vec();
        let children: Vec<_> = seeds.into_par_iter().filter_map(child).collect();
        for Member { program, formula, .. } in &self.members {
            if let Some(values) = formula.as_ref().and_then(|formula| samples.of_formula(formula)) {
                is_news(&mut self.tried, values.fingerprint(), program.size());
            }
        }
        let children = children.into_iter();
        children
            .filter(|(child, _, print)| is_news(&mut self.tried, *print, child.program.size()))
            .map(|(child, parent, _)| (child, parent))
            .collect()
    }

    /// Races the members and `children` through the heats, and keeps the best. Members run again
    /// each time, so luck does not last. Every cut-off is fixed before threads race against it.
    pub fn select(
        &mut self,
        children: Vec<(Member, usize)>,
        heats: &[Heat],
        is_void: impl Fn() -> bool,
    ) {
        let price = |member: &Member| match &member.formula {
            Some(formula) => self.vocabulary.price(formula),
            None => member.program.size(),
        };
        let runner = |member: Member, parent| Runner {
            fitness: PARSIMONY * heats[0].loss.magnification() * price(&member) as f64,
            member,
            parent,
        };
        let is_breeding = !children.is_empty();
        let mut parents = self.members.iter().map(|one| runner(one.clone(), None)).collect_vec();
        let mut children =
            children.into_iter().map(|(one, at)| runner(one, Some(at))).collect_vec();
        for (number, Heat { loss, share, lenience }) in heats.iter().enumerate() {
            if number + 1 == heats.len() {
                children = best(children, FINALISTS, FINALISTS / 2);
            }
            let leader = loss.score(&parents[0].member.program, f64::INFINITY);
            let worst = leader.map_or(f64::INFINITY, |loss| loss * PARENT_LENIENCE);
            let others = parents[1..].par_iter().map(|one| loss.score(&one.member.program, worst));
            let losses = [vec![leader], others.collect()].concat();
            let losses = losses.into_iter().map(|loss| loss.unwrap_or(worst)).collect_vec();
            parents
                .iter_mut()
                .zip(&losses)
                .for_each(|(one, loss)| one.fitness += share * loss.ln());
            let good = losses.iter().copied().sorted_by(f64::total_cmp).nth(losses.len() / 3);
            let race = |mut child: Runner| {
                let cutoff = losses[child.parent?].max(good?) * lenience;
                child.fitness += share * loss.score(&child.member.program, cutoff)?.ln();
                Some(child)
            };
            children = children.into_par_iter().with_max_len(1).filter_map(race).collect();
        }
        if !is_void() {
            parents.append(&mut children);
            // Without children nothing refills the field, so it narrows slowly.
            let keep = if is_breeding { PARENTS } else { PARENTS.max(parents.len() / 2) };
            let kept = best(parents, keep, PER_SKETCH * keep / PARENTS);
            self.members = kept.into_iter().map(|runner| runner.member).collect();
        }
    }
}

fn is_news(tried: &mut FxHashMap<u64, usize>, fingerprint: u64, size: usize) -> bool {
    let least = tried.entry(fingerprint).or_insert(usize::MAX);
    size < std::mem::replace(least, size.min(*least))
}

/// The fittest, with a quota for each sketch for as long as there are others to fill the places.
fn best(mut runners: Vec<Runner>, count: usize, quota: usize) -> Vec<Runner> {
    let by_fitness = |a: &Runner, b: &Runner| a.fitness.total_cmp(&b.fitness);
    runners.sort_by(by_fitness);
    let mut taken = FxHashMap::<String, usize>::default();
    let (mut runners, over): (Vec<_>, Vec<_>) = runners.into_iter().partition(|runner| {
        let taken = taken.entry(runner.member.sketch.clone()).or_default();
        *taken += 1;
        *taken <= quota
    });
    runners.extend(over);
    runners.truncate(count);
    runners.sort_by(by_fitness);
    runners
}
