//! Means and shares, with 95% confidence intervals.

use itertools::Itertools;

use crate::report::Cell;

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_964;

#[derive(Clone, Copy, Debug)]
pub(super) struct Mean {
    pub value: f64,
    /// The sample's standard deviation, if it has more than one value.
    pub deviation: Option<f64>,
    count: usize,
}

impl Mean {
    pub fn of(sample: impl IntoIterator<Item = f64>) -> Option<Self> {
        let sample = sample.into_iter().collect_vec();
        let count = sample.len();
        let value = sample.iter().sum::<f64>() / count as f64;
        let squares: f64 = sample.iter().map(|one| (one - value).powi(2)).sum();
        let deviation = (count > 1).then(|| (squares / (count - 1) as f64).sqrt());
        (count > 0).then_some(Self { value, deviation, count })
    }

    /// Half the width of Student's interval.
    pub fn margin(self) -> Option<f64> {
        Some(self.deviation? * student(self.count - 1) / (self.count as f64).sqrt())
    }

    /// The interval's low end, the mean and the high end, for a quantity that is never negative.
    pub fn range(self) -> [f64; 3] {
        let margin = self.margin().unwrap_or(0.0);
        [(self.value - margin).max(0.0), self.value, self.value + margin]
    }

    pub fn cell(mean: Option<Self>) -> Cell {
        mean.map_or(Cell::Missing, |mean| Cell::Mean(mean.value, mean.margin()))
    }
}

/// The 97.5th percentile of Student's t, within 0.002. Past the first few, this is Fisher's
/// expansion in the inverse of the degrees of freedom.
fn student(freedom: usize) -> f64 {
    let terms = [
        Z,
        (Z.powi(3) + Z) / 4.0,
        (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / 96.0,
        (3.0 * Z.powi(7) + 19.0 * Z.powi(5) + 17.0 * Z.powi(3) - 15.0 * Z) / 384.0,
    ];
    let expansion = terms.iter().rev().fold(0.0, |rest, term| term + rest / freedom as f64);
    [12.706, 4.303, 3.182, 2.776, 2.571, 2.447].get(freedom - 1).copied().unwrap_or(expansion)
}

/// A percentage with Wilson's interval, which stays meaningful at none and at all.
pub(super) fn percent(successes: usize, trials: usize) -> Cell {
    if trials == 0 {
        return Cell::Missing;
    }
    let (successes, trials) = (successes as f64, trials as f64);
    let spread = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    let end = |spread: f64| 100.0 * (successes + Z * Z / 2.0 + spread) / (trials + Z * Z);
    Cell::Percent(100.0 * successes / trials, [end(-spread).max(0.0), end(spread).min(100.0)])
}

pub(super) fn median(sample: impl Iterator<Item = f64>) -> Option<f64> {
    let sorted = sample.sorted_by(f64::total_cmp).collect_vec();
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2.0)
}
