//! Everything that can be shown for all of a puzzle's sizes: one argument for the large ones, and
//! the few smallest each on its own.

use itertools::Itertools;

use super::claim::{Claim, Reason};
use super::decomposition::Decomposition;
use super::one_size::OneSize;
use super::proof::{Counterexample, Transition};
use super::sized::Effort;
use super::subject::Subject;
use super::survey::{Extent, Survey};
use super::wording::span;
use super::{Answer, CLAIM_WORK, Findings, symbolic};
use crate::check::Typed;
use crate::error::{Result, refuse};
use crate::graph::Interval;
use crate::program::Program;
use crate::puzzle::{MAX_TOKENS, PuzzleFamily};

/// Below this size, constants such as a cap of 5 on a term often do not bind yet.
const FIRST_LARGE: usize = 6;

/// Counterexamples are sought at each size up to this, and then at a few larger ones.
const LAST_DENSE_PROBE: usize = 16;
const SPARSE_PROBES: [usize; 5] = [20, 32, 64, 128, 256];

/// What a new argument for a range of sizes costs, in the units of [`CLAIM_WORK`].
const WORK_PER_NODE: usize = 2;

pub(super) struct EverySize<'a> {
    program: &'a Program,
    typed: &'a Typed,
    family: &'a PuzzleFamily,
    small: Vec<OneSize>,
    large: Vec<usize>,
    /// Whether states may be listed.
    searches: bool,
}

impl<'a> EverySize<'a> {
    pub fn new(program: &'a Program, typed: &'a Typed, family: &'a PuzzleFamily) -> Result<Self> {
        let (small, large): (Vec<_>, Vec<_>) = family.sizes().partition(|&size| size < FIRST_LARGE);
        // A size at which the rules make no sense is no size of the puzzle.
        let puzzles = small.iter().filter_map(|&size| family.at_size(size).ok());
        let small: Vec<_> = puzzles
            .map(|puzzle| OneSize::new(program, typed, puzzle, Effort::Slight))
            .try_collect()?;
        match large.first() {
            Some(&size) if small.is_empty() && size <= LAST_DENSE_PROBE => {
                drop(family.at_size(size)?)
            }
            None if small.is_empty() => {
                refuse!("{} has no size that meets its requirements", family.name())
            }
            _ => {}
        }
        Ok(Self { program, typed, family, small, large, searches: false })
    }

    pub fn search(&mut self) {
        self.searches = true;
        self.small.iter_mut().for_each(|size| size.search(&[]));
    }

    fn argument(&self, sizes: &[usize]) -> Option<Decomposition> {
        let len = Interval::new(*sizes.first()? as i64, *sizes.last()? as i64);
        symbolic::decompose(self.typed, self.family, len, None)
    }

    pub fn findings(&self) -> Findings {
        let mut all = match self.large.first() {
            Some(&first) => self.findings_from(first),
            None => Findings::none_needed(),
        };
        let small =
            self.small.iter().map(OneSize::findings).fold(Findings::none_needed(), Findings::and);
        if let Some(factor) =
            small.factor.filter(|_| !self.small.is_empty() && all.factor.is_some())
        {
            let sizes = self.small.iter().map(OneSize::size).join(", ");
            all.steps.push(format!(
                "The smaller sizes ({sizes}), each taken on its own, need a factor of {factor}."
            ));
        }
        all.and(small)
    }

    fn findings_from(&self, first: usize) -> Findings {
        let tightened =
            |sizes| self.argument(sizes).into_iter().update(Decomposition::tighten).next();
        let Some(whole) = tightened(&self.large) else {
            let steps = vec!["At the largest sizes, a value could leave 64 bits.".to_owned()];
            return Findings { steps, ..Findings::default() };
        };
        let mut findings = Findings::from(&whole);
        findings.steps.insert(0, format!("Take any size from {first} to the limit of 4,096."));
        // A bound that only the limit keeps finite says nothing of the heuristic.
        let lower_half = &self.large[..self.large.partition_point(|&size| size <= MAX_TOKENS / 2)];
        if let Some(half) = tightened(lower_half) {
            findings.factor.take_if(|factor| *factor > half.factor);
            findings.drop.take_if(|drop| *drop > half.drop);
            findings.spread.take_if(|spread| *spread > half.spread);
        }
        if findings.factor.is_none() {
            findings.steps.push("That bound grows with the size, so it is no factor for every size. One size has one.".to_owned());
        } else if whole.at_goals.count() == 1 {
            findings.steps.push(format!("At the goals, h is {}.", span(whole.at_goals)));
        } else if whole.spread == 0 {
            findings.steps.push("h is the same at all the goals of one size.".to_owned());
        }
        findings
    }

    pub fn answer(&self, claim: &Claim) -> Answer {
        let mut reason = self.follows(claim, &self.large, &mut { CLAIM_WORK });
        if reason.is_some() {
            let holds = |size: &OneSize| matches!(size.answer(claim), Answer::Proved(_));
            reason = reason.filter(|_| self.small.iter().all(holds));
        }
        match reason {
            Some(reason) => Answer::Proved(Some(reason).filter(|_| !self.large.is_empty())),
            None if self.searches => self.refute(claim),
            None => Answer::Unknown(None),
        }
    }

    /// Proves the claim for all these sizes at once, or else for each half of them.
    fn follows(&self, claim: &Claim, sizes: &[usize], work: &mut usize) -> Option<Reason> {
        if sizes.is_empty() {
            return Some(Reason::Slope);
        }
        *work = work.checked_sub(WORK_PER_NODE * self.typed.graph.size())?;
        let at_once = claim.follows_from(&self.argument(sizes)?, work);
        at_once.or_else(|| {
            let (lower, upper) = (sizes.len() > 1).then(|| sizes.split_at(sizes.len() / 2))?;
            Some(self.follows(claim, lower, work)?.max(self.follows(claim, upper, work)?))
        })
    }

    /// Seeks the nearest counterexample: briefly at many sizes, then thoroughly from the smallest.
    fn refute(&self, claim: &Claim) -> Answer {
        let dense = self.large.iter().copied().take_while(|&size| size <= LAST_DENSE_PROBE);
        let sparse = SPARSE_PROBES
            .iter()
            .filter_map(|&least| self.large.iter().find(|&&size| size >= least));
        let sizes =
            self.small.iter().map(OneSize::size).chain(dense).chain(sparse.copied()).dedup();
        let sizes = sizes.collect_vec();
        let (mut best, mut checked) = (None::<Counterexample>, None);
        for extent in [Extent::Glance, Extent::Thorough] {
            let mut is_unbroken = true;
            for &size in &sizes {
                let nearer =
                    best.as_ref().map_or(Some(u64::MAX), |best| best.optimal.checked_sub(1));
                let Some(distance) = nearer else { break };
                let puzzle = self.family.at_size(size);
                let Ok(subject) =
                    puzzle.and_then(|puzzle| Subject::new(self.program, self.typed, puzzle))
                else {
                    is_unbroken = false;
                    continue;
                };
                let survey = Survey::new(&subject, extent, distance);
                best = survey.counterexample(claim).or(best);
                is_unbroken &= survey.proves(claim) && size <= LAST_DENSE_PROBE;
                checked = checked.max(is_unbroken.then_some(size));
                if matches!(extent, Extent::Thorough) && !survey.is_whole() {
                    break;
                }
            }
        }
        best.map_or(Answer::Unknown(checked), Answer::Refuted)
    }

    /// The steepest move at the smallest sizes, and at one that is large enough to be typical.
    pub fn steepest(&self) -> Option<Transition> {
        let typical =
            self.large.iter().find(|&&size| size >= 2 * FIRST_LARGE).or(self.large.last());
        let puzzle = typical
            .filter(|&&size| size <= 2 * LAST_DENSE_PROBE)
            .and_then(|&size| self.family.at_size(size).ok());
        // With conditions, telling whether a state is solvable may take a long search.
        let puzzle = puzzle.filter(|puzzle| !puzzle.has_conditions());
        let typical = puzzle
            .and_then(|puzzle| OneSize::new(self.program, self.typed, puzzle, Effort::Slight).ok());
        let found = self.small.iter().chain(&typical).filter_map(OneSize::steepest);
        found.min_by_key(|found| std::cmp::Reverse(found.drop()))
    }
}
