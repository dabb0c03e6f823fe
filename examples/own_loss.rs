//! `fit` under a loss of your own: the tightest estimate that never exceeds its label.
//!
//! No gradient describes that rule, and the second search needs none.

use neurosketch::{Dataset, FitSettings, Program, Value, fit_with};
use rand::prelude::*;

fn main() -> neurosketch::Result<()> {
    // A round trip through some floors. Each floor passed takes a second, and waiting adds more.
    let mut random = StdRng::seed_from_u64(0);
    let data = Dataset::new((0..400).map(|_| {
        let floors: Vec<i64> =
            (0..random.random_range(4..8)).map(|_| random.random_range(0..10)).collect();
        let next = floors.iter().cycle().skip(1);
        let travel: i64 = floors.iter().zip(next).map(|(from, to)| (from - to).abs()).sum();
        let seconds = travel + random.random_range(0..12);
        (floors.into_iter().map(Value::Int).collect(), seconds as f64)
    }))?;

    // `None` rules a program out. To give up on losers early, implement `Loss`, which gets a cut-off.
    let shortfall = |program: &Program| {
        let estimates = data.predictions(program).ok()?;
        let gaps = data.rows().zip(estimates).map(|((_, label), estimate)| label - estimate);
        let total: Option<f64> = gaps.map(|gap| (gap >= 0.0).then_some(gap)).sum();
        Some(total? / data.rows().len() as f64)
    };

    let mut settings = FitSettings::default();
    settings.sketch_size = Some(7);
    settings.body_size = 4;
    let best = fit_with(&data, &settings, &shortfall)?.best;
    println!("{} falls short by {:.2} on average", best.program, best.loss);
    Ok(())
}
