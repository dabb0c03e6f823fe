//! A model's file: a line of JSON that says what it is, then a line of JSON that holds it.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Contents, Model};
use crate::error::{Error, Result, about, refuse};
use crate::files::{self, json_line};
use crate::shipped::HEURISTICS;

const FORMAT: &str = "neurosketch-model";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
    checksum: String,
}

/// Indentation and line ends do not count.
fn checksum(json: &str) -> String {
    let solid: Vec<u8> = json.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&solid))
}

impl Model {
    /// Writes the model to a file, by convention `NAME.model`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let body = json_line(&self.contents);
        let header = Header { format: FORMAT.into(), version: VERSION, checksum: checksum(&body) };
        files::write(path.as_ref(), format!("{}\n{body}\n", json_line(&header)))
    }

    /// Reads a model. A file that has changed since it was saved is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        let contents = parse(&files::read_text(path)?).map_err(about(&name))?;
        Ok(Self { name: name.into(), contents: Arc::new(contents) })
    }

    /// Whether a word that stands for a heuristic is the path of a model.
    pub(crate) fn is_named_by(word: &str) -> bool {
        // Only a plain file is looked into: reading from a pipe would take a program's first bytes.
        if HEURISTICS.get(word).is_some() || !Path::new(word).is_file() {
            return false;
        }
        let mut start = Vec::new();
        let read =
            std::fs::File::open(word).and_then(|file| file.take(256).read_to_end(&mut start));
        let start = files::decode(&start);
        read.is_ok() && start.trim_start().starts_with('{') && start.contains(FORMAT)
    }
}

fn parse(text: &str) -> Result<Contents> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Header>();
    let Some(header) = values.next().and_then(|one| one.ok()).filter(|one| one.format == FORMAT)
    else {
        refuse!("this is not a model file, such as `synth --method lstm` writes");
    };
    if header.version != VERSION {
        refuse!("the model has format version {}, and this build reads {VERSION}", header.version);
    }
    let body = &text[values.byte_offset()..];
    if checksum(body) != header.checksum {
        refuse!("the model was cut short, damaged or edited after it was saved");
    }
    serde_json::from_str(body).map_err(|cause| Error::Invalid(format!("it is damaged ({cause})")))
}
