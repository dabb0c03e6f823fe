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
mod findings;
mod one_size;
mod proof;
mod ratio;
mod sized;
mod slopes;
mod steepest;
mod subject;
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
use claim::{ADMISSIBLE, Claim};
use every_size::EverySize;
use findings::{Answer, Findings};
use one_size::OneSize;
use sized::Effort;

/// The most ranges of distances that proving one claim may try.
const CLAIM_WORK: usize = 600_000;

/// What [`Program::prove`] is asked.
///
/// ```
/// use neurosketch::prove::{Question, Verdict};
/// use neurosketch::{Program, PuzzleFamily};
///
/// let question = Question { size: Some(5), claim: Some("h >= optimal"), ..Question::default() };
/// let proof = Program::load("gap")?.prove(&PuzzleFamily::load("pancake")?, &question)?;
/// assert_eq!(proof.claim, Some(Verdict::Refuted));
/// assert!(proof.counterexample.is_some_and(|found| found.h < found.optimal as i64));
/// # Ok::<(), neurosketch::Error>(())
/// ```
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
                prover.search(&claims.iter().collect_vec());
            }
            let answers = claims.iter().map(|claim| prover.answer(claim)).collect();
            (prover.findings(), answers, prover.steepest())
        } else {
            let mut prover = EverySize::new(self, &typed, family)?;
            if question.search {
                prover.search();
            }
            let answers = claims.iter().map(|claim| prover.answer(claim)).collect();
            (prover.findings(), answers, prover.steepest())
        };
        Ok(findings.conclude(size, &claims, answers, steepest))
    }

    /// The bounds to print beside a heuristic: one for every size if that can be proved, and one for
    /// `sizes` if they allow a better. It lists no states, and so is quick.
    ///
    /// ```
    /// use neurosketch::{Program, PuzzleFamily};
    ///
    /// let bounds = Program::load("2 * gap")?.guarantees(&PuzzleFamily::load("pancake")?, &[])?;
    /// assert!(bounds[0].to_string().ends_with("cost at most 2 * optimal."));
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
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
            guarantee(None, prover.findings(), prover.answer(&claim).verdict() == Verdict::Proved)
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
