//! The fast way to try bodies in a sketch with one hole, whose arguments the data alone gives.
//!
//! The hole's arguments on a few rows are the points that the enumerator tells bodies apart on. A
//! body's outputs there give the sketch's values on those rows, with no program being built. The few
//! bodies that do best at this glance are worth scoring.

use std::cmp::Ordering;

use itertools::Itertools;

use super::metric::Rows;
use crate::check::Environment;
use crate::enumerate::{Enumerator, Handle, Outputs, Probes};
use crate::error::Result;
use crate::grammar::Grammar;
use crate::graph::{Fold, Scalar, Value};
use crate::learn::{Circuit, Example, Step};
use crate::sketch::Sketch;
use crate::syntax::Expr;
use crate::synth::Monitor;

/// A glance has about this many points, and at least this many rows.
const POINTS: usize = 112;
const MIN_ROWS: usize = 6;
/// Of the bodies of one size, this many are kept, and one in so many more, up to the most.
const KEPT: usize = 16;
const ONE_IN: usize = 1000;
const MOST_KEPT: usize = 10_000;
/// A body has the labels' shape if, up to a constant and a sign, it leaves only this share of their
/// variation. So many such bodies of one size are kept.
const SHAPE_RESIDUE: f64 = 0.05;
const SHAPES_KEPT: usize = 6;
/// A batch counts as at least this many bodies, so that duplicates too use up the budget.
const LEAST_BATCH: usize = 50;

pub(super) struct Screen<'a> {
    sketch: &'a Sketch,
    rows: &'a Rows<'a>,
    /// On the rows of the glance, shortest first.
    circuit: Circuit,
    labels: Vec<f64>,
    /// What the sketch does to the hole's values, if it only folds them.
    fold: Option<Fold>,
    probes: Probes,
    points: usize,
}

/// The promising bodies of one size.
pub(super) struct Shortlist {
    pub size: usize,
    /// How many there were in all.
    pub tried: usize,
    /// The best at a glance, best first.
    pub closest: Vec<Expr>,
    /// Those that may fit a sketch that differs from this one by a constant or a sign.
    pub shapely: Vec<Expr>,
}

#[derive(Default)]
struct Glances {
    closest: Vec<(f64, Handle)>,
    shapely: Vec<(f64, Handle)>,
    values: Vec<f64>,
    errors: Vec<f64>,
}

impl<'a> Screen<'a> {
    /// Glances at the first of `examples`. There is none for a sketch of another kind.
    pub fn new(sketch: &'a Sketch, rows: &'a Rows, examples: &[&Example]) -> Option<Self> {
        let [site] = &sketch.typed.holes[..] else { return None };
        (!site.is_recurrent() && site.result.scalar() != Scalar::Bool).then_some(())?;
        let unroll = |rows: &[&Example]| Circuit::unroll(&sketch.typed, rows).ok();
        let rank = |circuit: &Circuit| {
            let calls = circuit.columns.iter().filter(|one| matches!(one.step, Step::Hole(_)));
            Some(calls.exactly_one().ok()?.rank)
        };
        let (rank, mut points) = (rank(&unroll(&examples[..1])?)?, 0);
        let is_wanted = |&(count, example): &(usize, &&Example)| {
            points += example.state.len().pow(rank);
            count < MIN_ROWS || points <= POINTS
        };
        let chosen = examples.iter().enumerate().take_while(is_wanted).map(|(_, &one)| one);
        let chosen = chosen.sorted_by_key(|example| example.state.len()).collect_vec();
        let circuit = unroll(&chosen)?;

        let call = circuit.calls().next()?;
        let arguments: Vec<&[f64]> =
            call.arguments.iter().map(|&column| circuit.known(column)).collect::<Option<_>>()?;
        let point = |(at, &len): (usize, &usize)| {
            let typed = arguments.iter().zip(&site.inputs);
            (len, typed.map(|(column, ty)| vec![Value::of(ty.scalar(), column[at])]).collect())
        };
        let probes = Probes::hole(&site.inputs, call.lengths.iter().enumerate().map(point));
        let fold = match circuit.columns.last()?.step {
            Step::Fold(fold, body) if matches!(circuit.columns[body].step, Step::Hole(_)) => {
                Some(fold)
            }
            _ => None,
        };
        let (labels, points) = (chosen.iter().map(|one| one.label).collect(), call.lengths.len());
        Some(Self { sketch, rows, circuit, labels, fold, probes, points })
    }

    /// Gives `take` a shortlist for each size, until it returns false or a limit is reached.
    pub fn run<Base: Enumerator>(
        &self,
        (grammar, environment): (&Grammar, &Environment),
        (max_size, budget): (usize, u64),
        monitor: &Monitor,
        mut take: impl FnMut(Shortlist) -> bool,
    ) -> Result<()> {
        let mut bodies = Base::new(grammar, environment, self.sketch.fillers[0], &self.probes)?;
        let mut left = (budget as usize).saturating_mul(POINTS) / self.points.max(POINTS);
        let variation = self.variation(|row| self.labels[row]);
        let mut is_over = false;
        while !is_over && let Some(stage) = bodies.next_size(max_size) {
            let (mut all, mut tried) = (Glances::default(), 0);
            while !is_over && let Some(batch) = bodies.next_batch() {
                let glance = |own: &mut Glances, handle, outputs: Outputs| {
                    self.glance(own, handle, outputs, SHAPE_RESIDUE * variation)
                };
                for run in bodies.fold(&batch, Glances::default, glance) {
                    all.closest.extend(run.closest);
                    all.shapely.extend(run.shapely);
                }
                tried += batch.len();
                keep_best(&mut all.closest, MOST_KEPT);
                keep_best(&mut all.shapely, SHAPES_KEPT);
                left = left.saturating_sub(batch.len().max(LEAST_BATCH));
                is_over = stage.size > 1 && (left == 0 || monitor.is_late());
            }
            let best = |mut glances: Vec<(f64, Handle)>, count: usize| {
                keep_best(&mut glances, count);
                glances.sort_unstable_by(by_loss);
                glances.into_iter().map(|(_, handle)| bodies.expression(handle)).collect()
            };
            let (closest, shapely) =
                (best(all.closest, KEPT + tried / ONE_IN), best(all.shapely, SHAPES_KEPT));
            is_over |= !take(Shortlist { size: stage.size, tried, closest, shapely });
        }
        Ok(())
    }

    #[inline]
    fn glance(&self, own: &mut Glances, handle: Handle, outputs: Outputs, residue: f64) {
        outputs.write_reals(&mut own.values);
        self.write_errors(&own.values, &mut own.errors);
        let loss = own.errors.iter().fold(0.0, |total, &error| self.rows.add(total, error));
        own.closest.push((loss.abs(), handle));
        let upright = self.variation(|row| own.errors[row]);
        let negated = self.variation(|row| own.errors[row] + 2.0 * self.labels[row]);
        if upright.min(negated) < residue {
            own.shapely.push((upright.min(negated), handle));
        }
    }

    /// The sketch's error on each row, with these values in its hole.
    #[inline]
    fn write_errors(&self, mut values: &[f64], errors: &mut Vec<f64>) {
        errors.clear();
        match self.fold.filter(|_| values.len() == self.circuit.lengths.iter().sum::<usize>()) {
            Some(fold) => errors.extend(self.circuit.lengths.iter().map(|&len| {
                let run = values.split_off(..len).unwrap_or_default().iter().copied();
                match fold {
                    Fold::Min => run.fold(f64::INFINITY, f64::min),
                    Fold::Max => run.fold(f64::NEG_INFINITY, f64::max),
                    _ => run.sum(),
                }
            })),
            None => errors.extend(self.circuit.evaluate(|_, _| values.to_vec())),
        }
        errors.iter_mut().zip(&self.labels).for_each(|(error, label)| *error -= label);
    }

    /// How much some number differs between rows of one length.
    #[inline]
    fn variation(&self, number: impl Fn(usize) -> f64) -> f64 {
        let lengths = &self.circuit.lengths;
        let twins = (1..lengths.len()).filter(|&row| lengths[row] == lengths[row - 1]);
        twins.map(|row| (number(row) - number(row - 1)).powi(2)).sum()
    }
}

fn by_loss(a: &(f64, Handle), b: &(f64, Handle)) -> Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}

fn keep_best(glances: &mut Vec<(f64, Handle)>, count: usize) {
    if glances.len() > count {
        glances.select_nth_unstable_by(count, by_loss);
        glances.truncate(count);
    }
}
