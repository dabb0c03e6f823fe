//! Stands in for the network in a build without libtorch. None can be made, so callers need no
//! conditional code.

use super::{Batch, Call, Decision, Input, Shape};
use crate::error::{Error, Result};
use crate::neural::Weights;

pub(crate) enum Network {}
pub(crate) struct Learner;
pub(crate) struct Memory;

impl Network {
    pub fn new(_: Shape, _seed: u64) -> Result<Self> {
        Err(Error::NeedsTorch("training, verifying or running a network"))
    }

    pub fn weights(&self) -> Weights {
        match *self {}
    }

    pub fn load(&mut self, _: &Weights) -> Result<()> {
        match *self {}
    }

    pub fn learner(&self) -> Learner {
        match *self {}
    }

    pub fn learn(&mut self, _: &mut Learner, _: &Batch, _: &[Option<Call>]) {
        match *self {}
    }

    pub fn decide(&self, _: &Batch) -> Vec<Decision> {
        match *self {}
    }

    pub fn step(&self, _: Input, _: Option<&Memory>) -> (Decision, Memory) {
        match *self {}
    }
}
