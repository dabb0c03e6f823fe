//! Tests of the first search as a whole, on data whose right answer is known.

mod circuits;
#[cfg(feature = "torch")]
mod networks;
mod ranking;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::check::Environment;
use crate::graph::{Scalar, Value};
use crate::program::{Program, Rounding};
use crate::sketch::Sketch;

const MODELS: &[HoleModel] = &[
    HoleModel::Tables,
    #[cfg(feature = "torch")]
    HoleModel::Networks,
];

fn sketch(text: &str, tokens: Scalar) -> Sketch {
    let program = Program::parse(text).unwrap();
    let typed = program.check(&Environment::new(tokens)).unwrap();
    Sketch { size: program.size(), program, typed, fillers: Vec::new() }
}

/// Vectors of 5 to 8 elements from 0 to 9, labelled by `program`.
fn labelled(program: &str, tokens: Scalar, count: usize) -> Dataset {
    let (program, mut random) = (Program::parse(program).unwrap(), ChaCha8Rng::seed_from_u64(7));
    let row = |_| {
        let len = random.random_range(5..=8);
        let element = |_| match tokens {
            Scalar::Real => Value::Real(random.random_range(0.0..9.0)),
            _ => Value::Int(random.random_range(0..=9)),
        };
        let state: Vec<Value> = (0..len).map(element).collect();
        let label = program.evaluate_on(&state, None, Rounding::Raw).unwrap().as_real();
        (state, label)
    };
    Dataset::new((0..count).map(row)).unwrap()
}

fn rank_with(texts: &[impl AsRef<str>], data: &Dataset, settings: &RankSettings) -> Ranking {
    let sketches: Vec<_> = texts.iter().map(|text| sketch(text.as_ref(), data.tokens)).collect();
    rank_sketches(&sketches, data, settings, &crate::run::Monitor::idle()).unwrap()
}

fn rank(texts: &[impl AsRef<str>], data: &Dataset, model: HoleModel) -> Ranking {
    rank_with(texts, data, &RankSettings { model, ..RankSettings::default() })
}

fn order(ranking: &Ranking) -> Vec<usize> {
    ranking.ranked.iter().map(|entry| entry.index).collect()
}

/// The winner's loss, as a share of the labels' variance.
fn unexplained(ranking: &Ranking, data: &Dataset) -> f64 {
    ranking.ranked[0].loss / data.label_variance()
}
