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
/// their mean and the band one standard deviation.
pub(super) fn solved_plot(title: String, curves: &[Curve]) -> Plot {
    let runs = || curves.iter().flat_map(|curve| &curve.runs);
    let instances = runs().map(|run| run.len()).max().unwrap_or(0) as f64;
    // A logarithmic axis has no place for a start that is already a goal.
    let effort = |attempt: &Attempt| Some(attempt.expanded?.max(1));
    let efforts = runs().flat_map(|run| run.iter().filter_map(effort));
    let (least, most) = efforts.minmax().into_option().unwrap_or((1, 1));
    let series = |curve: &Curve| {
        let solved = |run: &&[Attempt]| {
            run.iter().filter(|one| one.cost.is_ok()).filter_map(effort).sorted().collect_vec()
        };
        let solved = curve.runs.iter().map(solved).collect_vec();
        let end = curve.limit.map_or(most, |limit| limit.clamp(least, most));
        let point = |effort: u64| {
            let counts = solved.iter().map(|run| run.partition_point(|&one| one <= effort) as f64);
            let Mean { value, deviation, .. } = Mean::of(counts)?;
            let y = [-1.0, 0.0, 1.0].map(|side| value + side * deviation.unwrap_or(0.0));
            Some(Point { x: [effort as f64; 3], y: y.map(|y| y.clamp(0.0, instances)) })
        };
        let rises = solved.iter().flatten().copied().chain([end]).sorted().dedup();
        let points = [Point::at(least as f64, 0.0)].into_iter().chain(rises.filter_map(point));
        let name = curve.name.to_owned();
        Series { name, look: curve.look, shape: Shape::Steps, points: points.collect() }
    };
    Plot {
        title,
        x: Axis::logarithmic("expansions per instance"),
        y: Axis::whole("instances solved").spanning([0.0, instances]),
        series: curves.iter().map(series).collect(),
    }
}
