//! What the provers find, and how it is put together as a proof.

use itertools::Itertools;

use super::claim::{Claim, Reason};
use super::decomposition::Decomposition;
use super::proof::{Counterexample, Proof, Transition, Verdict, cost_bound};
use super::ratio::Ratio;
use super::wording::quote;

/// An argument spells out no longer state than this.
const MAX_SPELT_TOKENS: usize = 30;

/// The bounds that hold on some sizes.
#[derive(Default)]
pub(super) struct Findings {
    pub factor: Option<Ratio>,
    pub drop: Option<Ratio>,
    pub spread: Option<u64>,
    pub steps: Vec<String>,
}

pub(super) enum Answer {
    /// By an argument, or else by listing every solvable state.
    Proved(Option<Reason>),
    Refuted(Counterexample),
    /// The claim holds at the sizes up to this.
    Unknown(Option<usize>),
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
    pub fn none_needed() -> Self {
        Self { factor: Some(Ratio::ZERO), drop: Some(Ratio::ZERO), spread: Some(0), steps: vec![] }
    }

    /// The bounds for the sizes of both, with the first one's steps.
    pub fn and(self, other: Self) -> Self {
        fn both<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
            Some(a?.max(b?))
        }
        let (factor, drop) = (both(self.factor, other.factor), both(self.drop, other.drop));
        Self { factor, drop, spread: both(self.spread, other.spread), steps: self.steps }
    }

    /// The first claim is admissibility, and the last is the one in question.
    pub fn conclude(
        self,
        size: Option<usize>,
        claims: &[Claim],
        mut answers: Vec<Answer>,
        steepest: Option<Transition>,
    ) -> Proof {
        let Self { factor, drop, spread, steps: mut argument } = self;
        let factor = factor.map(Ratio::rounded_up);
        if let Some(factor) = factor {
            argument.push(format!("Hence IDA*'s solutions {}.", cost_bound(factor, spread)));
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
    pub fn verdict(&self) -> Verdict {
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
