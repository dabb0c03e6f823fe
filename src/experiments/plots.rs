//! The plot that the thesis shows every result in: instances solved against expansions.

use itertools::Itertools;

use super::Attempt;
use super::statistics::Mean;
use crate::report::{Axis, Look, Plot, Point, Series, Shape};

/// One method on the instances of a plot.
pub(super) struct Curve<'a> {
    pub name: &'a str,
    pub look: Look,
    /// Its attempts under each seed.
    pub runs: Vec<&'a [Attempt]>,
    /// The most expansions that it was allowed, where its line ends.
    pub limit: Option<u64>,
}

/// How many instances each method solves within x expansions each. With several runs, the line is
/// their mean and the band one standard deviation. If the runs differ in length, it counts in percent.
pub(super) fn solved_plot(title: String, curves: &[Curve]) -> Plot {
    let runs = || curves.iter().flat_map(|curve| &curve.runs);
    let pool = runs().map(|run| run.len()).all_equal_value().ok();
    let all = pool.unwrap_or(100) as f64;
    // A logarithmic axis has no place for a start that is already a goal.
    let effort = |attempt: &Attempt| Some(attempt.expanded?.max(1));
    let attempts = || runs().copied().flatten();
    let least = attempts().filter(|one| one.cost.is_ok()).filter_map(effort).min().unwrap_or(1);
    let most = attempts().filter_map(effort).max().unwrap_or(1);
    let series = |curve: &Curve| {
        let solved = |run: &&[Attempt]| {
            run.iter().filter(|one| one.cost.is_ok()).filter_map(effort).sorted().collect_vec()
        };
        let solved = curve.runs.iter().map(solved).collect_vec();
        let end = curve.limit.map_or(most, |limit| limit.clamp(least, most));
        let point = |effort: u64| {
            let counts = solved.iter().zip(&curve.runs).map(|(solved, run)| {
                solved.partition_point(|&one| one <= effort) as f64 * all / run.len() as f64
            });
            let Mean { value, deviation, .. } = Mean::of(counts)?;
            let y = [-1.0, 0.0, 1.0].map(|side| value + side * deviation.unwrap_or(0.0));
            Some(Point { y: y.map(|y| y.clamp(0.0, all)), ..Point::at(effort as f64, value) })
        };
        let rises = solved.iter().flatten().copied().chain([end]).sorted().dedup();
        let points = [Point::at(least as f64, 0.0)].into_iter().chain(rises.filter_map(point));
        // Lines that stay at 0 hide each other.
        let note = if solved.iter().all(Vec::is_empty) { " (none)" } else { "" };
        let name = format!("{}{note}", curve.name);
        Series { name, look: curve.look, shape: Shape::Steps, points: points.collect() }
    };
    Plot {
        title,
        x: Axis::logarithmic("expansions per instance"),
        y: Axis::whole(if pool.is_some() { "instances solved" } else { "% of instances solved" })
            .spanning([0.0, all]),
        series: curves.iter().map(series).collect(),
    }
}
