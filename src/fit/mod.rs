//! Learning a program from labelled vectors, under any loss (the thesis's section 1.1).
//!
//! The first search ranks sketches, as it does for a puzzle. `search` then fills them in passes,
//! until a program is exact.

mod csv;
mod metric;
mod result;
mod screen;
mod search;
mod settings;
mod values;

pub use metric::Metric;
pub use result::{Fit, FittedProgram};
pub use settings::FitSettings;

use itertools::Itertools;

use crate::check::Environment;
use crate::error::{Result, refuse};
use crate::learn::{Dataset, RankSettings, Skip};
use crate::run::Caps;
use crate::sketch::Sketch;
use crate::synth::{FirstSearch, FoundSketch, Loss, Monitor, Status, Stop};
use metric::Rows;
use search::{Family, Search};

/// So many of the best sketches come before all others.
const TRUSTED_SKETCHES: usize = 3;

/// Finds a program that maps each vector of `data` to its label, on rayon's threads.
///
/// ```
/// use neurosketch::{Dataset, FitSettings, fit};
///
/// let data = Dataset::parse_csv("1,2,5\n3,1,10\n2,2,4,24\n5,25")?;
/// let mut settings = FitSettings::default();
/// settings.sketch = Some("sum(map(?, state))".parse()?);
/// assert_eq!(fit(&data, &settings)?.best.program.to_string(), "sum(map(var1 * var1, state))");
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub fn fit(data: &Dataset, settings: &FitSettings) -> Result<Fit> {
    fit_watched(data, settings, None, &|_| {})
}

/// [`fit`] under a loss of your own, which need not be differentiable. The labels still rank the
/// sketches, and `settings.metric` picks out some large bodies that are worth scoring.
///
/// ```
/// use neurosketch::{Dataset, FitSettings, Program, fit_with};
///
/// // How many rows a program gets wrong by more than 1.
/// let data = Dataset::parse_csv("1,2,4\n3,1,3\n9,5,15")?;
/// let misses = |program: &Program| {
///     let pairs = data.rows().zip(data.predictions(program).ok()?);
///     Some(pairs.filter(|((_, label), value)| (value - label).abs() > 1.0).count() as f64)
/// };
/// let mut settings = FitSettings::default();
/// settings.sketch = Some("sum(map(?, state))".parse()?);
/// assert_eq!(fit_with(&data, &settings, &misses)?.best.loss, 0.0);
/// # Ok::<(), neurosketch::Error>(())
/// ```
pub fn fit_with(data: &Dataset, settings: &FitSettings, loss: &dyn Loss) -> Result<Fit> {
    fit_watched(data, settings, Some(loss), &|_| {})
}

/// [`fit`] or [`fit_with`], which tells `watch` how far it has come, from any thread.
pub fn fit_watched(
    data: &Dataset,
    settings: &FitSettings,
    loss: Option<&dyn Loss>,
    watch: &(dyn Fn(Status) + Sync),
) -> Result<Fit> {
    settings.check(data)?;
    let monitor = Monitor::new(Caps::new(settings.time, None), watch);
    let environment = Environment::new(data.tokens);
    let (families, sketches) = match &settings.sketch {
        Some(own) => {
            let sketch = Sketch::new(own.clone(), &settings.grammar, &environment)?;
            sketch.typed.check_operations(data.longest())?;
            let found = FoundSketch::new(&sketch, None);
            (vec![Family { sketch, variants: Vec::new() }], vec![found])
        }
        None => families(data, &environment, settings, &monitor.share(0.4))?,
    };
    let rows = Rows::new(data, settings.metric, settings.seed);
    let mut search = Search::new(data, &rows, &environment, settings, loss, &monitor);
    search.run(&families)?;
    let Some(best) = search.front.choice(settings.tolerance) else {
        refuse!(
            "the grammar has no program that can run on this data, up to the sizes in the settings"
        );
    };
    let is_exact = search.is_done();
    Ok(Fit {
        format: result::FORMAT,
        settings: settings.clone(),
        stopped: if is_exact { Stop::Finished } else { monitor.stop() },
        reached_target: is_exact,
        sketches,
        candidates: search.candidates,
        best,
        programs: search.front.programs,
    })
}

/// The sketches in the order that they are worth filling, and the head of their ranking.
fn families(
    data: &Dataset,
    environment: &Environment,
    settings: &FitSettings,
    monitor: &Monitor,
) -> Result<(Vec<Family>, Vec<FoundSketch>)> {
    let FitSettings { enumerator, hole_model: model, seed, .. } = *settings;
    let search = FirstSearch {
        grammar: &settings.grammar,
        environment: environment.clone(),
        enumerator,
        max_size: settings.largest_sketch()?,
        ranking: RankSettings { model, seed, ..RankSettings::default() },
    };
    let (sketches, ranking) = search.run(data, monitor)?;
    let same_as = |&(index, reason): &(usize, Skip)| match reason {
        Skip::SameAs(first) => Some((first, sketches[index].clone())),
        _ => None,
    };
    let mut variants = ranking.skipped.iter().filter_map(same_as).into_group_map();
    // The right sketch may be one that could not be trained, or whose hole was too hard to learn. So
    // after the best few, the smallest sketches take every other place.
    let is_untrained = |(_, reason): &&(usize, Skip)| !matches!(reason, Skip::SameAs(_));
    let untrained = ranking.skipped.iter().filter(is_untrained).map(|&(index, _)| index);
    let ranked = ranking.ranked.iter().map(|one| one.index);
    let by_size =
        ranked.clone().chain(untrained).sorted_by_key(|&index| (sketches[index].size, index));
    let order = ranked.clone().take(TRUSTED_SKETCHES).chain(by_size.interleave(ranked));
    let families = order.unique().map(|index| Family {
        sketch: sketches[index].clone(),
        variants: variants.remove(&index).unwrap_or_default(),
    });
    Ok((families.collect(), FoundSketch::head(&sketches, &ranking, 0)))
}
