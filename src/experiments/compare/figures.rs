//! The figures of a comparison.

use itertools::Itertools;

use super::Comparison;
use super::sample::{Group, Sample};
use crate::experiments::plots::{Curve, solved_plot};
use crate::experiments::statistics::Mean;
use crate::report::{Axis, Figure, Plot, Point, Shape};

impl Comparison<'_> {
    pub(super) fn solved_figure(&self, (size, samples): &Group) -> Figure {
        let searchers = samples.iter().filter(|sample| sample.expansions().next().is_some());
        let curves = searchers.map(|sample| Curve {
            name: &sample.label,
            look: sample.look,
            runs: vec![&sample.attempts],
            limit: self.limit,
        });
        let title = format!("{} {size}: instances solved", self.family.name());
        solved_plot(title, &curves.collect_vec()).draw(&format!("solved-{size}"))
    }

    pub(super) fn trade_off_figure(&self, (size, samples): &Group) -> Figure {
        let series = |sample: &Sample| {
            let x = sample.length()?.range();
            let mut series = match Mean::of(sample.expansions()) {
                Some(mean) => sample.series(Shape::Markers, [sample.point(x, mean.range())]),
                None => sample.series(Shape::Upright, [Point::at(x[1], 0.0)]),
            };
            if sample.solved() < sample.attempts.len() {
                series.name += &format!(" ({} solved)", sample.solved());
            }
            Some(series)
        };
        let plot = Plot {
            title: format!("{} {size}: expansions against length", self.family.name()),
            x: Axis::linear("solution length"),
            y: Axis::logarithmic("expansions"),
            series: samples.iter().filter_map(series).collect(),
        };
        plot.draw(&format!("length-{size}"))
    }
}

/// A quantity against the size.
pub(super) fn growth(
    groups: &[Group],
    quantity: &str,
    axis: fn(&str) -> Axis,
    measure: impl Fn(&Sample) -> Option<Mean>,
) -> Figure {
    let series = groups[0].1.iter().enumerate().map(|(index, first)| {
        let points = groups.iter().filter_map(|(size, samples)| {
            let sample = &samples[index];
            Some(sample.point([*size as f64; 3], measure(sample)?.range()))
        });
        first.series(Shape::Line, points)
    });
    let plot = Plot {
        title: format!("Growth of {quantity}"),
        x: Axis::whole("size").spanning(groups.iter().map(|&(size, _)| size as f64)),
        y: axis(quantity),
        series: series.collect(),
    };
    plot.draw(&format!("growth-{quantity}"))
}
