//! CayleyPy's JSON: a `central_state`, and `generators` p that make new[i] = old[p[i]].

use std::fmt;

use itertools::Itertools;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Statement, action, generator, goal};
use crate::error::{Error, Result};
use crate::puzzle::check_size;
use crate::puzzle::inventory::Inventory;
use crate::source::Source;

#[derive(Deserialize)]
#[serde(expecting = "an object with `central_state` and `generators`")]
struct File {
    central_state: Option<CentralState>,
    generators: Generators,
    generator_names: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`central_state` must be a list of integers or a string of digits")]
enum CentralState {
    List(Vec<i64>),
    Digits(String),
}

/// Names and permutations, in the order of the file. Those in a list are named 0, 1, 2, ...
struct Generators(Vec<(String, Vec<i64>)>);

pub(super) fn read(source: &Source) -> Result<Vec<Statement>> {
    statements(&source.text).map_err(|cause| Error::Invalid(format!("{}: {cause}", source.name)))
}

fn statements(text: &str) -> std::result::Result<Vec<Statement>, String> {
    let file: File = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let Generators(mut generators) = file.generators;
    if let Some(names) = file.generator_names {
        if names.len() != generators.len() {
            return Err(format!("{} names for {} generators", names.len(), generators.len()));
        }
        generators.iter_mut().zip(names).for_each(|((name, _), given)| *name = given);
    }
    let (_, first) = generators.first().ok_or("there are no generators")?;
    let tokens = match file.central_state {
        Some(CentralState::List(tokens)) => tokens,
        Some(CentralState::Digits(text)) => {
            let digits = text.chars().map(|digit| digit.to_digit(10).map(i64::from));
            digits.collect::<Option<_>>().ok_or("a `central_state` in quotes must be all digits")?
        }
        None => (0..first.len() as i64).collect(),
    };
    let size = tokens.len();
    check_size(size).map_err(|error| error.to_string())?;
    let positions = Inventory::new(&(0..size as i16).collect_vec(), false);
    let mut statements = vec![goal(tokens)];
    for (name, sources) in generators {
        if sources.len() != size {
            return Err(format!("generator `{name}` has {} entries, not {size}", sources.len()));
        }
        if let Some(mismatch) = positions.mismatch(sources.iter().copied()) {
            let last = size - 1;
            return Err(format!("generator `{name}` is no permutation of 0..{last}: {mismatch}"));
        }
        // With one argument, `permute` wants a vector. On one token it would do nothing.
        let sources = sources.into_iter().map(|source| source as usize);
        let actions = Vec::from_iter((size > 1).then(|| action("permute", sources)));
        statements.push(generator(&name, actions));
    }
    Ok(statements)
}

impl<'de> Deserialize<'de> for Generators {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Generators {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("permutations, in a list or by name")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> std::result::Result<Self, A::Error> {
        while let Some(sources) = list.next_element()? {
            self.0.push((self.0.len().to_string(), sources));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
