//! Holes as tables, fitted by ridge regression. This model needs no libtorch.
//!
//! One table over all of a hole's inputs would have more cells than there are examples. So a hole
//! is a sum of tables, from narrow to wide: over `len`, each argument, each difference of two
//! arguments, each pair, and everything. Wider tables are held closer to zero, and so learn only
//! what the narrower ones cannot and the data insists on.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::circuit::{Circuit, runs};
use super::linear::{DistinctInputs, LinearForm};
use super::model::{HoleModel, Holes, Job, Skip};
use crate::check::HoleSite;

/// A coordinate with more values than this is cut into this many bins.
const MAX_BINS: usize = 128;

/// The ridge penalty on a table of one, two, and more coordinates, as a number of observations.
const PENALTIES: [f64; 3] = [1.0, 30.0, 100.0];

/// The solver stops once its residual has shrunk by this factor, in squared norm.
const CONVERGED: f64 = 1e-10;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Tables {
    holes: Vec<HoleTables>,
    /// The value in every cell of every table.
    cells: Vec<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct HoleTables {
    coordinates: Vec<Coordinate>,
    tables: Vec<Table>,
}

/// One part of a hole's input, or the difference of two.
#[derive(Debug, Serialize, Deserialize)]
struct Coordinate {
    plus: usize,
    minus: Option<usize>,
    /// The least value of each bin but the first.
    edges: Vec<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Table {
    coordinates: Vec<usize>,
    /// The number of each cell that training met, by its key.
    cells: FxHashMap<u64, u32>,
}

impl Coordinate {
    fn new(plus: usize, minus: Option<usize>, inputs: &DistinctInputs) -> Self {
        let mut coordinate = Self { plus, minus, edges: Vec::new() };
        let values = inputs.iter().map(|input| coordinate.value(input).to_bits()).unique();
        let values = values.map(f64::from_bits).sorted_by(f64::total_cmp).collect_vec();
        let step = values.len().div_ceil(MAX_BINS).max(1);
        coordinate.edges = values.into_iter().step_by(step).skip(1).collect();
        coordinate
    }

    fn value(&self, input: &[f64]) -> f64 {
        input[self.plus] - self.minus.map_or(0.0, |minus| input[minus])
    }

    fn bin(&self, input: &[f64]) -> u64 {
        let value = self.value(input);
        self.edges.partition_point(|&edge| edge <= value) as u64
    }
}

impl Table {
    fn key(&self, bins: &[u64]) -> u64 {
        let extend = |key: u64, &at: &usize| key.rotate_left(MAX_BINS.ilog2()) ^ bins[at];
        self.coordinates.iter().fold(0, extend)
    }
}

impl HoleTables {
    fn new(inputs: &DistinctInputs) -> Self {
        let pairs = || (0..inputs.width - 1).array_combinations();
        let plain = (0..inputs.width).map(|part| Coordinate::new(part, None, inputs));
        let differences = pairs().map(|[a, b]| Coordinate::new(a, Some(b), inputs));
        let coordinates = plain.chain(differences).collect_vec();
        let narrow = (0..coordinates.len()).map(|coordinate| vec![coordinate]);
        let shapes = narrow.chain(pairs().map(Vec::from)).chain([(0..inputs.width).collect()]);
        let table = |coordinates| Table { coordinates, cells: FxHashMap::default() };
        Self { coordinates, tables: shapes.map(table).collect() }
    }

    fn bins(&self, input: &[f64]) -> Vec<u64> {
        self.coordinates.iter().map(|coordinate| coordinate.bin(input)).collect()
    }
}

/// Which cells add up to the value on each distinct input.
#[derive(Default)]
struct Layout {
    cells: Vec<u32>,
    /// How many cells each input has.
    counts: Vec<usize>,
    /// By cell.
    penalties: Vec<f64>,
}

impl Layout {
    fn add_hole(&mut self, inputs: &DistinctInputs, unit: f64) -> HoleTables {
        let mut hole = HoleTables::new(inputs);
        for input in inputs.iter() {
            let bins = hole.bins(input);
            for table in &mut hole.tables {
                let penalty = PENALTIES[table.coordinates.len().min(PENALTIES.len()) - 1];
                self.cells.push(*table.cells.entry(table.key(&bins)).or_insert_with(|| {
                    self.penalties.push(unit * penalty);
                    self.penalties.len() as u32 - 1
                }));
            }
            self.counts.push(hole.tables.len());
        }
        hole
    }

    fn by_input(&self) -> impl Iterator<Item = &[u32]> {
        runs(&self.cells, self.counts.iter().copied())
    }

    fn values(&self, cells: &[f64]) -> Vec<f64> {
        self.by_input().map(|own| own.iter().map(|&cell| cells[cell as usize]).sum()).collect()
    }

    /// Adds each input's entry to each of its cells, starting from `sums`.
    fn scatter(&self, entries: &[f64], mut sums: Vec<f64>) -> Vec<f64> {
        for (own, entry) in self.by_input().zip(entries) {
            own.iter().for_each(|&cell| sums[cell as usize] += entry);
        }
        sums
    }

    /// Solves the normal equations by conjugate gradients, scaled by their diagonal.
    fn solve(&self, form: &LinearForm, job: &Job) -> Result<Vec<f64>, Skip> {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let diagonal = self.scatter(&form.squared_factors(), self.penalties.clone());
        let mut cells = vec![0.0; diagonal.len()];
        let mut residual = self.scatter(&form.transposed_times(&form.targets), cells.clone());
        let mut direction = cells.clone();
        let (mut first_norm, mut last_norm) = (None, f64::INFINITY);
        for _ in 0..job.steps {
            job.check_time()?;
            let scaled = residual.iter().zip(&diagonal).map(|(r, d)| r / d).collect_vec();
            let norm = dot(&residual, &scaled);
            if norm <= CONVERGED * *first_norm.get_or_insert(norm) {
                break;
            }
            direction.iter_mut().zip(scaled).for_each(|(d, s)| *d = s + norm / last_norm * *d);
            last_norm = norm;
            let ridge = direction.iter().zip(&self.penalties).map(|(d, p)| d * p).collect();
            let image = self.scatter(&form.gram_times(&self.values(&direction)), ridge);
            let length = norm / dot(&direction, &image);
            cells.iter_mut().zip(&direction).for_each(|(cell, d)| *cell += length * d);
            residual.iter_mut().zip(image).for_each(|(r, image)| *r -= length * image);
        }
        Ok(cells)
    }
}

impl Holes for Tables {
    fn train(job: &Job) -> Result<Self, Skip> {
        let form = LinearForm::new(job)?;
        let unit = form.mean_squared_factor().max(1e-100);
        let mut layout = Layout::default();
        let holes = form.inputs.iter().map(|inputs| layout.add_hole(inputs, unit)).collect();
        Ok(Self { holes, cells: layout.solve(&form, job)? })
    }

    fn stored(&self) -> (HoleModel, serde_json::Value) {
        (HoleModel::Tables, serde_json::json!(self))
    }

    fn fits(&self, sites: &[HoleSite]) -> bool {
        let fits = |(hole, site): (&HoleTables, &HoleSite)| {
            let mut parts =
                hole.coordinates.iter().flat_map(|one| one.minus.into_iter().chain([one.plus]));
            parts.all(|part| part <= site.inputs.len())
                && hole.tables.iter().all(|table| {
                    table.coordinates.iter().all(|&at| at < hole.coordinates.len())
                        && table.cells.values().all(|&cell| (cell as usize) < self.cells.len())
                })
        };
        self.holes.len() == sites.len() && self.holes.iter().zip(sites).all(fits)
    }

    fn evaluate(&self, circuit: &Circuit) -> Vec<f64> {
        circuit.evaluate(|call, arguments| {
            let hole = &self.holes[call.number];
            let value = |input: &[f64]| {
                let bins = hole.bins(input);
                let cells =
                    hole.tables.iter().filter_map(|table| table.cells.get(&table.key(&bins)));
                cells.map(|&cell| self.cells[cell as usize]).sum::<f64>()
            };
            let mut inputs = DistinctInputs::new(arguments.len());
            let numbers = inputs.add(call, arguments);
            let values = inputs.iter().map(value).collect_vec();
            numbers.into_iter().map(|number| values[number as usize]).collect()
        })
    }
}
