//! The second search when only heuristics with a proved factor may be returned.
//!
//! Any heuristic with a proved factor meets the bound once it is shifted and scaled. So bodies are
//! ranked by [`Strength`], the survivors are fitted to the bound, and those that the prover then
//! confirms are ranked by their expansions.

use itertools::Itertools;

use super::expansions::Expansions;
use super::leaders::Candidate;
use super::loss::{Loss, SketchLoss};
use super::monitor::Monitor;
use super::searches::Survivors;
use super::strength::Strength;
use super::{Rung, Settings, ladder};
use crate::error::{Result, refuse};
use crate::graph::{Scalar, Type};
use crate::program::{Program, Rounding};
use crate::prove::{Guarantee, Ratio, quick_factor};
use crate::puzzle::{Puzzle, PuzzleFamily};
use crate::sketch::Sketch;
use crate::syntax::{Expr, Infix, Kind, Tree};

/// How many random states a candidate's strength is measured on.
const STARTS: usize = 64;

const LARGER_SIZES: [usize; 2] = [20, 32];

/// A bound is taken to this many parts of 1, rounded down.
const PRECISION: f64 = 1000.0;

/// Fills the sketches for strength, and under a loose bound again for expansions: far from
/// optimality, the highest heuristic is not the quickest.
pub(super) fn fill(
    family: &PuzzleFamily,
    settings: &Settings,
    max_factor: f64,
    sketches: &[Sketch],
    monitor: &Monitor,
) -> Result<Vec<Survivors>> {
    let fill = |name, loss: &dyn SketchLoss, part| {
        let monitor = monitor.share(part);
        monitor.stage(name, |monitor| Survivors::find(family, settings, sketches, loss, monitor))
    };
    let first = settings.rungs[0];
    let starts = Expansions::new(family, Rung { instances: STARTS, ..first }, settings.seed, 0)?;
    let is_loose = max_factor >= 2.0;
    let mut lists =
        vec![fill("strongest", &Strength::new(starts), if is_loose { 0.5 } else { 1.0 })?];
    if is_loose {
        lists.push(fill("quickest", &Expansions::new(family, first, settings.seed, 0)?, 1.0)?);
    }
    Ok(lists)
}

/// Of the lists that [`fill`] gave, the best heuristics with a proved factor of at most
/// `max_factor` that are 0 at the goals.
pub(super) fn choose(
    family: &PuzzleFamily,
    settings: &Settings,
    max_factor: f64,
    lists: &[Vec<Candidate>],
    monitor: &Monitor,
) -> Result<Vec<Candidate>> {
    let bound = Bound::new(family, settings, max_factor);
    let fit = |(number, list): (usize, &Vec<Candidate>)| {
        let name = format!("fitting {number}");
        monitor.share(0.3).stage(&name, |monitor| bound.fit_all(list, number == 0, monitor))
    };
    let lists: Vec<Vec<Candidate>> = lists.iter().enumerate().map(fit).collect::<Result<_>>()?;
    let leaders = lists.iter().filter_map(|list| list.first()).collect_vec();
    let rungs = reachable_rungs(family, settings, &leaders)?;
    let narrowing = Settings { rungs, heuristics: 2 * settings.heuristics, ..settings.clone() };
    let ranked = ladder::climb(family, &narrowing, lists.concat(), &monitor.share(0.6))?;
    let (mut best, confirming) = (Vec::new(), monitor.share(0.4));
    for candidate in ranked {
        if best.len() == settings.heuristics || (!best.is_empty() && confirming.is_late()) {
            break;
        }
        best.extend(bound.is_met_by(&candidate.program).then_some(candidate));
    }
    if best.is_empty() {
        refuse!(
            "no program of the grammar was proved to have a factor of at most {max_factor} on {}, up \
             to the sizes in the settings. The prover does best on sums over a few tokens each",
            family.name()
        );
    }
    Ok(best)
}

/// The sizes at which a heuristic's bound is proved, if it cannot be for all. Under a bound they are
/// fixed before the search, and include larger ones, where a factor that grows would show.
pub(super) fn proof_sizes(
    family: &PuzzleFamily,
    settings: &Settings,
    tested: Option<usize>,
) -> Vec<usize> {
    let mut sizes =
        settings.rungs.iter().map(|rung| rung.size).chain(settings.test_size).collect_vec();
    if settings.max_factor.is_none() {
        sizes.extend(tested);
    } else {
        let larger =
            LARGER_SIZES.iter().filter_map(|&least| family.sizes().find(|&size| size >= least));
        sizes.extend(
            larger.filter(|&size| size < 2 * LARGER_SIZES[1] && family.at_size(size).is_ok()),
        );
    }
    sizes.into_iter().sorted_unstable().dedup().collect()
}

/// The rungs on which some leader solves most instances. On the others nearly all would tie, and
/// strength is the better guide.
fn reachable_rungs(
    family: &PuzzleFamily,
    settings: &Settings,
    leaders: &[&Candidate],
) -> Result<Vec<Rung>> {
    let mut rungs = vec![settings.rungs[0]];
    for (&rung, stream) in settings.rungs.iter().zip(0..) {
        let probe = Rung { instances: rung.instances.min(STARTS), ..rung };
        let loss = Expansions::new(family, probe, settings.seed, stream)?;
        let half_unsolved = rung.limit as f64 * probe.instances as f64 / 2.0;
        if !leaders.iter().any(|leader| loss.score(&leader.program, half_unsolved).is_some()) {
            break;
        }
        rungs.push(rung);
    }
    // Climbing skips its first rung, which needs ranking only if it is also the last.
    if rungs.len() > 2 {
        rungs.remove(0);
    }
    Ok(rungs)
}

struct Bound<'a> {
    family: &'a PuzzleFamily,
    max_factor: f64,
    /// What a proof must cover if it does not cover every size.
    puzzles: Vec<Puzzle>,
}

impl<'a> Bound<'a> {
    fn new(family: &'a PuzzleFamily, settings: &Settings, max_factor: f64) -> Self {
        let puzzles = proof_sizes(family, settings, None)
            .into_iter()
            .filter_map(|size| family.at_size(size).ok());
        Self { family, max_factor, puzzles: puzzles.collect() }
    }

    /// Fits candidates that are best first. One that is proved only at some sizes is kept only if it
    /// is better than all that are proved at every size.
    fn fit_all(
        &self,
        candidates: &[Candidate],
        may_grow: bool,
        monitor: &Monitor,
    ) -> Result<Vec<Candidate>> {
        monitor.report("proving bounds", 0, 0);
        let (mut kept, mut best_general) = (Vec::new(), f64::INFINITY);
        for (number, batch) in candidates.chunks(32).enumerate() {
            let fit = |candidate: &Candidate| {
                let general = quick_factor(&candidate.program, self.family, None);
                let factor = general.or_else(|| {
                    let puzzles = (candidate.loss < best_general).then_some(&self.puzzles)?;
                    let each = puzzles
                        .iter()
                        .map(|at| quick_factor(&candidate.program, self.family, Some(at.size)));
                    each.collect::<Option<Vec<_>>>()?.into_iter().max()
                })?;
                Some((self.fit(candidate, factor, may_grow)?, general.is_some()))
            };
            kept.extend(monitor.map(&number.to_string(), batch, fit)?.into_iter().flatten());
            best_general =
                kept.iter().find(|fitted| fitted.1).map_or(best_general, |fitted| fitted.0.loss);
            if !kept.is_empty() && monitor.is_late() {
                break;
            }
        }
        kept.retain(|(candidate, is_general)| *is_general || candidate.loss < best_general);
        Ok(kept.into_iter().map(|(candidate, _)| candidate).collect())
    }

    /// The candidate less its value at the goal, times what brings `factor` to the bound.
    fn fit(&self, candidate: &Candidate, factor: Ratio, may_grow: bool) -> Option<Candidate> {
        let program = &candidate.program;
        let target = Ratio::new((self.max_factor * PRECISION) as i64, PRECISION as i64);
        let scale = match factor > target || (may_grow && factor > Ratio::ZERO) {
            true => Ratio::new(
                target.numerator * factor.denominator,
                target.denominator * factor.numerator,
            ),
            false => Ratio::ONE,
        };
        let (times, over) =
            (i64::try_from(scale.numerator).ok()?, i64::try_from(scale.denominator).ok()?);
        let typed = program.typed(Some(self.family), Scalar::Int, Rounding::Raw).ok()?;
        // Rounding up keeps h within a whole multiple of the distance, but not within others.
        let rounds_up = target.denominator == 1 && typed.graph.type_of(typed.root) == Type::INT;
        let (mut result, mut constant) =
            (program.tree.result.clone(), if rounds_up { over - 1 } else { 0 });
        match self.goal_values(program) {
            Some((slope, intercept)) => {
                result = plus(
                    multiple(times, result),
                    slope.checked_mul(-times)?,
                    Some(Expr::name("len")),
                );
                constant = constant.checked_sub(intercept.checked_mul(times)?)?;
            }
            None => {
                let is_state =
                    |part: &Expr| matches!(&part.kind, Kind::Name(name) if &**name == "state");
                let at_goal =
                    result.replace(&mut |part| is_state(part).then(|| Expr::name("goal")));
                result = multiple(times, Expr::infix(Infix::Subtract, result, at_goal));
            }
        }
        result = plus(result, constant, None);
        if over > 1 {
            result = Expr::infix(Infix::Divide, result, Expr::int(over));
        }
        let fitted = Program::from_tree(&Tree { result, ..program.tree.clone() }).ok()?;
        let size = candidate.size + fitted.size() - program.size();
        Some(Candidate { program: fitted, size, ..*candidate })
    }

    /// h at the goal as slope * len + intercept, if it is that at the sizes in hand.
    fn goal_values(&self, program: &Program) -> Option<(i64, i64)> {
        let point = |puzzle: &Puzzle| {
            Some((puzzle.size as i64, program.compile_for(puzzle).ok()?.call(puzzle.goal()).ok()?))
        };
        let points: Vec<(i64, i64)> = self.puzzles.iter().map(point).collect::<Option<_>>()?;
        let (first, last) = (points.first()?, points.last()?);
        let slope = last.1.checked_sub(first.1)?.checked_div(last.0 - first.0).unwrap_or(0);
        let intercepts =
            points.iter().map(|&(size, value)| value.checked_sub(slope.checked_mul(size)?));
        Some((slope, intercepts.dedup().exactly_one().ok()??))
    }

    /// The last word, on the very text that is returned.
    fn is_met_by(&self, program: &Program) -> bool {
        let sizes = self.puzzles.iter().map(Puzzle::size).collect_vec();
        let meets = |proved: &Guarantee| {
            proved.factor <= self.max_factor * (1.0 + 2.0 * f64::EPSILON)
                && proved.spread == Some(0)
                && (proved.admissible || self.max_factor > 1.0)
        };
        self.goal_values(program) == Some((0, 0))
            && program.guarantees(self.family, &sizes).is_ok_and(|proved| proved.iter().any(meets))
    }
}

fn multiple(weight: i64, expression: Expr) -> Expr {
    if weight == 1 {
        expression
    } else {
        Expr::infix(Infix::Multiply, Expr::int(weight), expression)
    }
}

/// `expression + weight * term`, where no term stands for 1.
fn plus(expression: Expr, weight: i64, term: Option<Expr>) -> Expr {
    let (operator, size) =
        (if weight < 0 { Infix::Subtract } else { Infix::Add }, weight.saturating_abs());
    let addend = term.map_or(Expr::int(size), |term| multiple(size, term));
    if weight == 0 { expression } else { Expr::infix(operator, expression, addend) }
}
