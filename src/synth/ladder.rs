//! Ranks the survivors again on larger sizes, where lucky and size-bound ones fall out.

use std::sync::Mutex;

use super::Settings;
use super::expansions::Expansions;
use super::leaders::{Candidate, Leaders};
use super::loss::Loss;
use super::monitor::Monitor;
use crate::error::Result;
use crate::puzzle::PuzzleFamily;

/// The best on the last rung, best first. The field narrows evenly from rung to rung.
pub(super) fn climb(
    family: &PuzzleFamily,
    settings: &Settings,
    mut candidates: Vec<Candidate>,
    monitor: &Monitor,
) -> Result<Vec<Candidate>> {
    let steps = settings.rungs.len() - 1;
    for (number, &rung) in settings.rungs.iter().enumerate().skip(1) {
        let narrowing = (settings.heuristics as f64 / settings.survivors as f64)
            .powf(number as f64 / steps as f64);
        let keep =
            settings.heuristics.max((settings.survivors as f64 * narrowing).round() as usize);
        let loss = Expansions::new(family, rung, settings.seed, number as u64)?
            .with_beam(settings.beam)
            .until(monitor.alarm());
        let stage = format!("ranking on size {}", rung.size);
        let ranked = monitor.stage(&format!("rung {number}"), |monitor| {
            rank(&screen(&candidates, &loss, &monitor.share(0.5))?, &loss, keep, &stage, monitor)
        })?;
        if !ranked.is_empty() {
            candidates = ranked;
        }
    }
    Ok(candidates)
}

/// Drops those that fail on most of a few instances. Ranking them would take the limit on every one.
fn screen(
    candidates: &[Candidate],
    loss: &Expansions,
    monitor: &Monitor,
) -> Result<Vec<Candidate>> {
    const INSTANCES: usize = 20;
    const LEAST_SOLVED: usize = 4;
    let copes = |candidate: &Candidate| {
        let Ok(kernel) = loss.kernel(&candidate.program) else { return false };
        let mut searcher = kernel.searcher();
        let solved = loss.starts[..INSTANCES]
            .iter()
            .filter(|start| searcher.search(start, loss.limit).end.is_ok());
        solved.take(LEAST_SOLVED).count() == LEAST_SOLVED
    };
    let is_short = || loss.starts.len() < 5 * INSTANCES || monitor.is_late();
    let passed = monitor.map("screening", candidates, |one| is_short() || copes(one))?;
    Ok(candidates
        .iter()
        .zip(passed)
        .filter(|(_, passed)| *passed)
        .map(|(one, _)| one.clone())
        .collect())
}

/// The best `keep` under another loss. Of candidates with exactly the same loss, which are all but
/// surely the same function at this size, only the first is kept.
fn rank(
    candidates: &[Candidate],
    loss: &dyn Loss,
    keep: usize,
    stage: &str,
    monitor: &Monitor,
) -> Result<Vec<Candidate>> {
    let offer = |leaders: &mut Leaders, candidate: &Candidate, loss: Option<f64>| {
        if let Some(loss) = loss {
            leaders.offer_unless_tied(Candidate { loss, ..candidate.clone() });
        }
    };
    // The cut-off depends on timing and on resuming, but only ever drops what could not be kept.
    let shared = Mutex::new((Leaders::new(keep), 0));
    let locked = || shared.lock().expect("no thread panics while it holds the leaders");
    let losses = monitor.map("ranking", candidates, |candidate| {
        let cutoff = locked().0.cutoff();
        let loss = (!monitor.is_late()).then(|| loss.score(&candidate.program, cutoff))?;
        let (leaders, done) = &mut *locked();
        offer(leaders, candidate, loss);
        *done += 1;
        monitor.report(stage, *done, candidates.len() as u64);
        loss
    })?;
    let mut leaders = Leaders::new(keep);
    candidates.iter().zip(losses).for_each(|(one, loss)| offer(&mut leaders, one, loss));
    Ok(leaders.into_candidates())
}
