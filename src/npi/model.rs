//! Trained models and their files.

use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::controller::Controller;
use super::interpreter::Table;
use super::vocabulary::Names;
use super::{Size, Style, Task, Weights};
use crate::error::{Error, Result, about, refuse};
use crate::files::{self, json_line};
use crate::neural::npi::Network;

const FORMAT: &str = "neurosketch-npi";
const VERSION: u64 = 1;

/// A network for one task in one style, and once it is verified, its finite controller.
pub struct Model {
    task: Task,
    contents: Contents,
    table: OnceLock<Table>,
}

/// What is read first, since the rest of the file depends on it.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Contents {
    task: String,
    style: Style,
    size: Size,
    names: Names,
    controller: Option<Controller>,
    weights: Weights,
}

#[derive(Serialize, Deserialize)]
struct File {
    #[serde(flatten)]
    header: Header,
    /// Binds the controller to the weights that it was read from.
    checksum: String,
    #[serde(flatten)]
    contents: Contents,
}

impl Contents {
    /// Of the values and not the file's text, so that indentation and line ends do not count.
    fn checksum(&self) -> String {
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(json_line(self).as_bytes()))
    }
}

impl Model {
    /// A model that is not verified.
    pub(super) fn new(task: &Task, style: Style, size: Size, weights: Weights) -> Self {
        let names = task.vocabulary().names.clone();
        let contents =
            Contents { task: task.name().into(), style, size, names, controller: None, weights };
        Self { task: task.clone(), contents, table: OnceLock::new() }
    }

    /// The task that it was trained for.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The style of the traces that it was trained on.
    pub fn style(&self) -> Style {
        self.contents.style
    }

    /// The network's weights.
    #[doc(hidden)]
    pub fn weights(&self) -> &Weights {
        &self.contents.weights
    }

    /// The same model with other weights, which are not verified until [`Model::verify`] says so.
    #[doc(hidden)]
    pub fn with_weights(&self, weights: Weights) -> Self {
        Self::new(&self.task, self.style(), self.contents.size, weights)
    }

    /// The number of states of the finite controller, which only a verified model has.
    pub fn controller_states(&self) -> Option<usize> {
        self.controller().map(|controller| controller.states.len())
    }

    pub(super) fn controller(&self) -> Option<&Controller> {
        self.contents.controller.as_ref()
    }

    pub(super) fn set_controller(&mut self, controller: Option<Controller>) {
        self.contents.controller = controller;
        self.table = OnceLock::new();
    }

    pub(super) fn table(&self) -> Option<&Table> {
        let controller = self.controller()?;
        Some(self.table.get_or_init(|| controller.table(self.task.vocabulary())))
    }

    pub(super) fn network(&self) -> Result<Network> {
        let mut network =
            Network::new(self.task.vocabulary().shape(self.contents.size.checked()?), 0)?;
        network.load(self.weights())?;
        Ok(network)
    }

    /// Writes the model as JSON.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let file = File {
            header: Header { format: FORMAT.into(), version: VERSION },
            checksum: self.contents.checksum(),
            contents: self.contents.clone(),
        };
        files::write(path.as_ref(), json_line(&file) + "\n")
    }

    /// Reads a model of a shipped task. A file that has changed since it was saved is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_for(&Task::shipped(), path)
    }

    /// Reads a model of one of the given tasks.
    pub fn load_for(tasks: &[Task], path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(tasks, &files::read_text(path)?).map_err(about(files::name_of(path)))
    }

    fn parse(tasks: &[Task], text: &str) -> Result<Self> {
        let damaged = |cause: serde_json::Error| {
            let fault = if cause.is_eof() { "truncated" } else { "damaged" };
            Error::Invalid(format!("the model file is {fault} ({cause})"))
        };
        match serde_json::from_str::<Header>(text) {
            Ok(Header { format, version: VERSION }) if format == FORMAT => {}
            Ok(Header { format, version }) if format == FORMAT => {
                refuse!("the model has format version {version}, and this build reads {VERSION}")
            }
            Err(cause) if text.contains(FORMAT) => return Err(damaged(cause)),
            _ => refuse!("this is not a model file, such as `npi train` writes"),
        }
        let File { checksum, contents, .. } = serde_json::from_str(text).map_err(damaged)?;
        if checksum != contents.checksum() {
            refuse!("the model was damaged or edited after it was saved: its checksum is wrong");
        }
        let task = Task::find(&contents.task, tasks)?;
        let fits = |controller: &Controller| controller.fits(task.vocabulary());
        if contents.names != task.vocabulary().names || !contents.controller.iter().all(fits) {
            refuse!("the model is for another definition of {}: train it again", task.name());
        }
        Ok(Self { task, contents, table: OnceLock::new() })
    }
}
