//! Proofs about heuristics: how far from optimal IDA*'s solutions can be, and claims of your own.
//!
//! If no move lowers h by more than F for each unit of its cost, then along a cheapest solution
//! h(s) - Hmax <= F * optimal(s), where Hmax is the greatest h at a goal. IDA*'s solutions then cost
//! at most max(1, F) * optimal + Hmax - Hmin.
//!
//! ```
//! use neurosketch::prove::{Question, Verdict};
//! use neurosketch::{Program, PuzzleFamily};
//! let proof = Program::load("gap")?.prove(&PuzzleFamily::load("pancake")?, &Question::default())?;
//! assert_eq!((proof.factor, proof.admissible), (Some(1.0), Verdict::Proved));
//! # Ok::<(), neurosketch::Error>(())
//! ```

// `sized` and `symbolic` each turn a program into a `Decomposition`: the first from tables at one
// size, the second from the rules for a range of sizes. A `Claim` is proved from a decomposition and
// refuted by a `Survey`. `one_size` and `every_size` put these together.
mod claim;
mod decomposition;
mod every_size;
mod one_size;
mod proof;
mod ratio;
mod sized;
mod slopes;
mod steepest;
mod survey;
mod symbolic;
mod wording;

use itertools::Itertools;

pub use proof::{Counterexample, Guarantee, Proof, Transition, Verdict};
pub(crate) use ratio::Ratio;

use crate::error::Result;
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;
use claim::{ADMISSIBLE, Claim, Reason};
use decomposition::Decomposition;
use every_size::EverySize;
use one_size::OneSize;
use sized::Effort;
use wording::quote;

/// The most ranges of distances that proving one claim may try.
const CLAIM_WORK: usize = 600_000;

/// An argument spells out no longer state than this.
const MAX_SPELT_TOKENS: usize = 30;

/// What [`Program::prove`] is asked.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// The number of tokens. Without one, what is proved holds for every size.
    pub size: Option<usize>,
    /// A condition on `h`, `optimal` and `len`, such as `h <= 10 * optimal + 5`.
    pub claim: Option<&'a str>,
    /// Whether states may be listed, which finds counterexamples and settles small sizes. It is on
    /// by default.
    pub search: bool,
}

impl Default for Question<'_> {
    fn default() -> Self {
        Self { size: None, claim: None, search: true }
    }
}

/// The bounds that hold on some sizes.
#[derive(Default)]
struct Findings {
    factor: Option<Ratio>,
    drop: Option<Ratio>,
    spread: Option<u64>,
    steps: Vec<String>,
}

enum Answer {
    /// By an argument, or else by listing every solvable state.
    Proved(Option<Reason>),
    Refuted(Counterexample),
    /// The claim holds at the sizes up to this.
    Unknown(Option<usize>),
}

impl Program {
    /// Bounds the heuristic's suboptimality on a puzzle, and decides admissibility, consistency and
    /// the question's claim where it can.
    pub fn prove(&self, family: &PuzzleFamily, question: &Question) -> Result<Proof> {
        let typed = self.typed(Some(family), Scalar::Int, Rounding::Up)?;
        let texts = [ADMISSIBLE].into_iter().chain(question.claim);
        let claims: Vec<Claim> = texts.map(|text| Claim::parse(text, family)).try_collect()?;
        let size = question.size.or_else(|| family.fixed_size());
        let (findings, answers, steepest): (_, Vec<Answer>, _) = if let Some(size) = size {
            let mut prover = OneSize::new(self, &typed, family.at_size(size)?, Effort::Full)?;
            if question.search {
                prover.search(&claims.iter().collect_vec())?;
            }
            let answers = claims.iter().map(|claim| prover.answer(claim)).collect();
            (prover.findings(), answers, prover.steepest())
        } else {
            let mut prover = EverySize::new(self, &typed, family)?;
            if question.search {
                prover.search()?;
            }
            let answers = claims.iter().map(|claim| prover.answer(claim)).try_collect()?;
            (prover.findings(), answers, prover.steepest())
        };
        Ok(findings.conclude(size, &claims, answers, steepest))
    }

    /// The bounds to print beside a heuristic: one for every size if that can be proved, and one for
    /// `sizes` if they allow a better. It lists no states, and so is quick.
    pub fn guarantees(&self, family: &PuzzleFamily, sizes: &[usize]) -> Result<Vec<Guarantee>> {
        let typed = self.typed(Some(family), Scalar::Int, Rounding::Up)?;
        let claim = Claim::parse(ADMISSIBLE, family)?;
        let settings = family.settings().map(|(name, value)| format!(" with {name} = {value}"));
        let puzzle = family.name().to_owned() + &settings.collect::<String>();
        let guarantee = |sizes, findings: Findings, admissible| {
            let (factor, spread) = (findings.factor?.rounded_up(), findings.spread);
            Some(Guarantee { puzzle: puzzle.clone(), sizes, factor, spread, admissible })
        };
        let fixed = family.fixed_size();
        // A program that overflows at some size has no bound for every size.
        let prover = fixed.is_none().then(|| EverySize::new(self, &typed, family).ok()).flatten();
        let general = prover.and_then(|prover| {
            guarantee(
                None,
                prover.findings(),
                prover.answer(&claim).ok()?.verdict() == Verdict::Proved,
            )
        });
        let sizes = sizes.iter().copied().chain(fixed).sorted_unstable().dedup().collect_vec();
        let (mut findings, mut admissible) = (Findings::none_needed(), true);
        for &size in &sizes {
            let prover = OneSize::new(self, &typed, family.at_size(size)?, Effort::Moderate)?;
            findings = findings.and(prover.findings());
            admissible &= prover.answer(&claim).verdict() == Verdict::Proved;
        }
        let particular = (!sizes.is_empty()).then(|| guarantee(Some(sizes), findings, admissible));
        let particular = particular.flatten().filter(|own| {
            general.as_ref().is_none_or(|general| {
                own.factor < general.factor
                    || (own.admissible && !general.admissible)
                    || general.spread.is_none()
            })
        });
        Ok(general.into_iter().chain(particular).collect())
    }
}

/// A factor at one size or at every size, in about a millisecond, if all goals have the same h.
pub(crate) fn quick_factor(
    program: &Program,
    family: &PuzzleFamily,
    size: Option<usize>,
) -> Option<Ratio> {
    let typed = program.typed(Some(family), Scalar::Int, Rounding::Up).ok()?;
    let findings = match size.or_else(|| family.fixed_size()) {
        Some(size) => OneSize::new(program, &typed, family.at_size(size).ok()?, Effort::Slight)
            .ok()?
            .findings(),
        None => EverySize::new(program, &typed, family).ok()?.findings(),
    };
    findings.factor.filter(|_| findings.spread == Some(0))
}

impl From<&Decomposition> for Findings {
    fn from(argument: &Decomposition) -> Self {
        let &Decomposition { factor, drop, spread, .. } = argument;
        let mut steps = argument.steps.clone();
        let sum = format!("So no move lowers h by more than {drop} for each unit of its cost");
        steps.push(match factor == drop {
            true => {
                format!("{sum}, and along a cheapest solution, h - Hmax <= {factor} * optimal.")
            }
            false => format!(
                "{sum}. Adding up the bounds above along a cheapest solution gives more: \
                 h - Hmax <= {factor} * optimal."
            ),
        });
        Self { factor: Some(factor), drop: Some(drop), spread: Some(spread), steps }
    }
}

impl Findings {
    /// The bounds for no sizes at all.
    fn none_needed() -> Self {
        Self { factor: Some(Ratio::ZERO), drop: Some(Ratio::ZERO), spread: Some(0), steps: vec![] }
    }

    /// The bounds for the sizes of both, with the first one's steps.
    fn and(self, other: Self) -> Self {
        fn both<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
            Some(a?.max(b?))
        }
        let (factor, drop) = (both(self.factor, other.factor), both(self.drop, other.drop));
        Self { factor, drop, spread: both(self.spread, other.spread), steps: self.steps }
    }

    /// The first claim is admissibility, and the last is the one in question.
    fn conclude(
        self,
        size: Option<usize>,
        claims: &[Claim],
        mut answers: Vec<Answer>,
        steepest: Option<Transition>,
    ) -> Proof {
        let Self { factor, drop, spread, steps: mut argument } = self;
        let factor = factor.map(Ratio::rounded_up);
        if let Some(factor) = factor {
            argument.push(format!("Hence IDA*'s solutions {}.", proof::cost_bound(factor, spread)));
        }
        argument.extend(claims.iter().zip(&answers).map(|(claim, answer)| answer.step(claim)));
        let attained = steepest.as_ref().map(Transition::drop);
        let consistent = match drop {
            Some(drop) if drop <= Ratio::ONE => Verdict::Proved,
            _ if attained > Some(Ratio::ONE) => Verdict::Refuted,
            _ => Verdict::Unknown,
        };
        let (admissible, claim) = (answers[0].verdict(), answers.get(1).map(Answer::verdict));
        let (counterexample, checked_up_to) = match answers.pop() {
            Some(Answer::Refuted(counterexample)) => (Some(counterexample), None),
            Some(Answer::Unknown(checked)) => (None, checked),
            _ => (None, None),
        };
        Proof {
            size,
            factor,
            spread,
            admissible,
            consistent,
            claim,
            counterexample,
            checked_up_to,
            largest_drop: drop.map(Ratio::rounded_up),
            is_drop_exact: drop.is_some() && drop == attained,
            steepest,
            argument,
        }
    }
}

impl Answer {
    fn verdict(&self) -> Verdict {
        match self {
            Self::Proved(_) => Verdict::Proved,
            Self::Refuted(_) => Verdict::Refuted,
            Self::Unknown(_) => Verdict::Unknown,
        }
    }

    fn step(&self, claim: &Claim) -> String {
        let outcome = match self {
            Self::Proved(Some(Reason::Slope)) => {
                "holds at the goals, and allows h to grow with `optimal` at least as fast as it can"
                    .to_owned()
            }
            Self::Proved(Some(Reason::EachDistance)) => {
                "holds at each distance, for all the values of h that these bounds allow there"
                    .to_owned()
            }
            Self::Proved(None) => "holds in each solvable state; all were listed".to_owned(),
            Self::Refuted(Counterexample { state, h, optimal })
                if state.len() > MAX_SPELT_TOKENS =>
            {
                format!(
                    "fails at a state of size {} with h = {h} and optimal = {optimal}",
                    state.len()
                )
            }
            Self::Refuted(Counterexample { state, h, optimal }) => {
                format!(
                    "fails at {}, where h = {h} and optimal = {optimal}",
                    state.iter().join(" ")
                )
            }
            Self::Unknown(Some(size)) => format!(
                "is undecided. It was checked exhaustively up to size {size}, which is no proof"
            ),
            Self::Unknown(None) => "is undecided".to_owned(),
        };
        format!("{} {outcome}.", quote(&claim.text))
    }
}
