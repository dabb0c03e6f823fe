//! Axes: their ranges and their ticks.

use itertools::Itertools;

use super::figure::snap;
use super::text::with_decimals;

/// What an axis measures, and how.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub(super) title: String,
    kind: Kind,
    /// Values that it spans whatever the data.
    spanned: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Linear,
    Whole,
    Logarithmic,
}

/// An axis that has been fitted to data and to a stretch of the canvas.
pub(super) struct Scale {
    kind: Kind,
    /// The ends, after taking logarithms if the axis does.
    range: [f64; 2],
    canvas: [f64; 2],
}

impl Axis {
    pub fn linear(title: &str) -> Self {
        Self { title: title.to_owned(), kind: Kind::Linear, spanned: Vec::new() }
    }

    /// A linear axis with ticks only at whole numbers.
    pub fn whole(title: &str) -> Self {
        Self { kind: Kind::Whole, ..Self::linear(title) }
    }

    /// Values that are not positive are drawn at its low end.
    pub fn logarithmic(title: &str) -> Self {
        Self { kind: Kind::Logarithmic, ..Self::linear(title) }
    }

    pub fn spanning(mut self, values: impl IntoIterator<Item = f64>) -> Self {
        self.spanned.extend(values);
        self
    }

    pub(super) fn fit(&self, values: impl Iterator<Item = f64>, canvas: [f64; 2]) -> Scale {
        let values = values.chain(self.spanned.iter().copied()).map(|value| self.kind.warp(value));
        let ends = values.filter(|value| value.is_finite()).minmax().into_option();
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let least_width = match self.kind {
            Kind::Logarithmic => 0.8,
            Kind::Linear if low < high => 0.0,
            _ => 1.0,
        };
        let margin = (0.04 * (high - low)).max((least_width - (high - low)) / 2.0);
        Scale { kind: self.kind, range: [low - margin, high + margin], canvas }
    }
}

impl Kind {
    fn warp(self, value: f64) -> f64 {
        if self == Self::Logarithmic { value.max(0.0).log10() } else { value }
    }
}

impl Scale {
    /// Where a value lies on the canvas. One out of range lies at the nearer end.
    pub fn place(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.range, self.canvas);
        let share = (self.kind.warp(value) - low) / (high - low);
        snap(start + share.clamp(0.0, 1.0) * (end - start))
    }

    /// Round values, each with its place and its label.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let [low, high] = self.range;
        if self.kind == Kind::Logarithmic {
            let digits: &[f64] = if high - low < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let stride = ((high - low) / 8.0).ceil() as usize;
            let powers = (low.floor() as i32..=high as i32).step_by(stride);
            let ticks = powers.cartesian_product(digits).filter_map(|(power, digit)| {
                let value = digit * 10_f64.powi(power);
                let is_inside = (low..=high).contains(&value.log10());
                is_inside.then(|| (self.place(value), label(value, power)))
            });
            return ticks.collect();
        }
        let rough = ((high - low) / 7.0).max(if self.kind == Kind::Whole { 1.0 } else { 0.0 });
        let unit = 10_f64.powf(rough.log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * unit);
        let step = steps.find(|&step| step >= rough).unwrap_or(10.0 * unit);
        let values = ((low / step).ceil() as i64..=(high / step).floor() as i64)
            .map(|multiple| multiple as f64 * step);
        values.map(|value| (self.place(value), label(value, step.log10().floor() as i32))).collect()
    }
}

/// A value that is a multiple of 10 to the `power`, in few characters.
fn label(value: f64, power: i32) -> String {
    let suffixes = [(9, "G"), (6, "M"), (3, "k")];
    match suffixes.into_iter().find(|&(least, _)| power >= least && value != 0.0) {
        _ if !(-4..12).contains(&power) && value != 0.0 => format!("{value:.1e}"),
        Some((least, suffix)) => with_decimals(value / 10_f64.powi(least), 0) + suffix,
        None => with_decimals(value, (-power).clamp(0, 4) as usize),
    }
}
