//! The methods that the thesis sets beside NeuroSketcher.
//!
//! `bus` and `astar` find programs, and take the place of both searches in
//! [`synthesize`](crate::synthesize). The others give a [`Model`], by [`train`].

mod astar;
mod bus;
mod model;
mod settings;
mod training;

pub use model::Model;
pub use settings::{BaselineSettings, Encoding, Method};
pub(crate) use training::train_with;
pub use training::{Training, train};

use crate::enumerate::{BaseSynthesizer, BottomUp, TopDown};
use crate::error::{Result, refuse};
use crate::puzzle::PuzzleFamily;
use crate::synth::{Leaders, Monitor, Settings, SketchLoss};

/// Offers `leaders` the programs that the method finds, and returns how many it scored.
/// NeuroSketcher finds none here.
pub(crate) fn search(
    family: &PuzzleFamily,
    settings: &Settings,
    loss: &dyn SketchLoss,
    leaders: &mut Leaders,
    monitor: &Monitor,
) -> Result<u64> {
    match (settings.method, settings.enumerator) {
        (Method::NeuroSketcher, _) => Ok(0),
        (Method::Bus, BaseSynthesizer::BottomUp) => {
            bus::search::<BottomUp>(family, settings, loss, leaders, monitor)
        }
        (Method::Bus, BaseSynthesizer::TopDown) => {
            bus::search::<TopDown>(family, settings, loss, leaders, monitor)
        }
        (Method::NearAstar, _) => astar::search(family, settings, leaders, monitor),
        (method, _) => refuse!("{method} gives a model and no program: call `train`"),
    }
}

impl Settings {
    /// The largest program that NeuroSketcher could reach with one hole.
    fn program_size(&self) -> usize {
        self.sketch_size.saturating_add(self.body_size) - 1
    }
}
