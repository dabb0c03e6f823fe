//! Settings as TOML: complete when a run saves them, and as partial as a user likes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, Result, closest, refuse};
use crate::files;
use crate::program::Program;
use crate::puzzle::PuzzleFamily;
use crate::search::Beam;
use crate::source::Source;
use crate::synth::{Refinement, Settings};

const FORMAT: u64 = 1;
const HEADER_KEYS: [&str; 5] = ["format", "protocol", "puzzle", "puzzle_text", "parameters"];
/// A message quotes no longer a value.
const QUOTED: usize = 40;

/// Some or all of a run's [`Settings`], and perhaps its puzzle. The default is an empty file.
///
/// ```
/// use neurosketch::{Settings, SettingsFile};
///
/// let settings = SettingsFile::parse("body_size = 9")?.apply(&Settings::thesis(), None)?;
/// assert_eq!((settings.body_size, settings.survivors), (9, 100));
/// let misspelt = SettingsFile::parse("body_sise = 9").unwrap_err();
/// assert!(misspelt.to_string().contains("Did you mean `body_size`?"));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SettingsFile {
    /// Empty if it is no file.
    path: PathBuf,
    header: Header,
    values: Map<String, Value>,
}

/// The keys that are not fields of `Settings`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Header {
    format: Option<u64>,
    protocol: Option<Protocol>,
    puzzle: Option<String>,
    puzzle_text: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    parameters: BTreeMap<String, i64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Protocol {
    Thesis,
}

impl Settings {
    /// These settings and their puzzle, as a [`SettingsFile`] that needs no other file.
    pub fn to_toml(&self, family: &PuzzleFamily) -> String {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            header: Header,
            #[serde(flatten)]
            settings: &'a Settings,
        }
        let header = Header {
            format: Some(FORMAT),
            // TOML cannot say that there is no refinement, but the thesis's protocol has none.
            protocol: self.refinement.is_none().then_some(Protocol::Thesis),
            puzzle: Some(family.name().to_owned()),
            puzzle_text: Some(family.text().to_owned()),
            parameters: crate::synth::result::parameters_of(family),
        };
        toml::to_string_pretty(&Whole { header, settings: self }).expect("settings are plain data")
    }
}

impl SettingsFile {
    /// What a run calls its settings, in its folder.
    pub const NAME: &str = "settings.toml";

    /// Reads a file. The files that it names are looked for beside it first.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(path, &files::read_settings(path)?)
    }

    /// Parses a file's text.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(Path::new(""), text)
    }

    fn new(path: &Path, text: &str) -> Result<Self> {
        let mut file = Self { path: path.to_owned(), ..Self::default() };
        file.values =
            toml::from_str(text).map_err(|cause| file.fault(cause.to_string().trim_end()))?;
        if let Some(later) = file.values.get("format").filter(|one| one.as_u64() > Some(FORMAT)) {
            return Err(file.fault(format!("it is in format {later}, from a later neurosketch")));
        }
        let header = HEADER_KEYS.iter().filter_map(|key| file.values.remove_entry(*key)).collect();
        file.header = file.decode(Value::Object(header))?;
        file.check_keys("", &Value::Object(file.values.clone()), &every_key())?;
        Ok(file)
    }

    /// Whether it changes the thesis's protocol, and not the default search.
    pub fn follows_thesis(&self) -> bool {
        self.header.protocol.is_some()
    }

    /// Whether it gives a key, such as `seed` or `refinement.effort`.
    pub fn gives(&self, key: &str) -> bool {
        let mut parts = key.split('.');
        let top = parts.next().and_then(|top| self.values.get(top));
        top.and_then(|top| parts.try_fold(top, |table, part| table.get(part))).is_some()
    }

    /// The puzzle that `word` names, or else the file's own. It gets the file's parameters, unless
    /// those are for another puzzle.
    pub fn puzzle(&self, word: Option<&str>) -> Result<PuzzleFamily> {
        let Header { puzzle: name, puzzle_text, parameters, .. } = &self.header;
        let family = match (word, name, puzzle_text) {
            (Some(word), ..) => PuzzleFamily::load(word)?,
            (None, name, Some(text)) => {
                let name = name.as_deref().unwrap_or("the puzzle");
                PuzzleFamily::from_source(name, &Source::new("puzzle_text", text)?)?
            }
            (None, Some(name), None) => PuzzleFamily::load(&self.locate(name))?,
            (None, None, None) => refuse!("name a puzzle, such as `pancake`, or a puzzle's file"),
        };
        let is_own = |name: &String| name == family.name() || word.is_none_or(|word| word == name);
        let own = name.as_ref().is_none_or(is_own).then_some(parameters).into_iter().flatten();
        own.into_iter()
            .try_fold(family, |family, (name, &value)| family.with_parameter(name, value))
    }

    /// `base`, with what the file gives in place of its own. A table changes only the keys that it
    /// has, and a list replaces the whole list. Programs and grammars may use the names of `puzzle`.
    pub fn apply(&self, base: &Settings, puzzle: Option<&PuzzleFamily>) -> Result<Settings> {
        let mut given = Value::Object(self.values.clone());
        let starts =
            given.pointer("/refinement/from").and_then(Value::as_array).map_or(0, Vec::len);
        let programs = (0..starts).map(|number| format!("/refinement/from/{number}"));
        for place in programs.chain(["/sketch", "/refinement/max_length"].map(String::from)) {
            if let Some(Value::String(word)) = given.pointer_mut(&place) {
                *word = Program::load_for(&self.locate(word), puzzle)?.to_string();
            }
        }
        if let Some(Value::String(word)) = given.get_mut("grammar") {
            *word = self.locate(word);
        }
        let mut all = to_value(base);
        overlay(&mut all, given, &every_key());
        self.decode(all)
    }

    /// What differs between two complete files.
    pub(super) fn difference(there: &str, here: &str) -> String {
        let [there, here] = [there, here].map(|text| toml::from_str(text).unwrap_or_default());
        let mut found = Vec::new();
        differences("", &there, &here, &mut found);
        if found.is_empty() {
            "the settings differ".to_owned()
        } else {
            found.iter().take(3).join("; ")
        }
    }

    fn locate(&self, word: &str) -> String {
        let beside = self.path.with_file_name(word);
        beside.to_str().filter(|_| beside.is_file()).unwrap_or(word).to_owned()
    }

    fn check_keys(&self, place: &str, given: &Value, known: &Value) -> Result<()> {
        match (given, known) {
            (Value::Array(items), Value::Array(known)) if !known.is_empty() => {
                items.iter().try_for_each(|item| self.check_keys(place, item, &known[0]))
            }
            (Value::Object(given), Value::Object(known)) => {
                given.iter().try_for_each(|(key, value)| {
                    let Some(inner) = known.get(key) else {
                        let help = help(place, key, known);
                        return Err(self.fault(format!("`{place}{key}` is not a setting. {help}")));
                    };
                    self.check_keys(&format!("{place}{key}."), value, inner)
                })
            }
            // This is what `inf` and `nan` have become.
            (Value::Null, _) => {
                Err(self
                    .fault(format!("`{}` must be a finite number", place.trim_end_matches('.'))))
            }
            _ => Ok(()),
        }
    }

    fn decode<T: DeserializeOwned>(&self, value: Value) -> Result<T> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let cause = error.inner().to_string();
            // serde quotes the word that it does not know, and then those that it does.
            let mut quoted = cause.split('`').skip(1).step_by(2);
            let word = quoted.next().filter(|_| cause.starts_with("unknown variant"));
            let meant = word.and_then(|word| closest(word, quoted));
            let help = meant.map(|meant| format!(". Did you mean `{meant}`?")).unwrap_or_default();
            self.fault(format!("`{}`: {cause}{help}", error.path()))
        })
    }

    fn fault(&self, cause: impl AsRef<str>) -> Error {
        let colon = if self.path.as_os_str().is_empty() { "" } else { ": " };
        Error::Invalid(format!("{}{colon}{}", self.path.display(), cause.as_ref()))
    }
}

fn to_value(settings: &Settings) -> Value {
    serde_json::to_value(settings).expect("settings are plain data")
}

/// Settings that have every table, each with its defaults.
fn every_key() -> Value {
    let (beam, refinement) = (Some(Beam::new(Beam::SYNTHESIS_WIDTH)), Some(Refinement::default()));
    to_value(&Settings { beam, refinement, ..Settings::thesis() })
}

/// What to do about a key that is not among those that its table knows.
fn help(place: &str, key: &str, known: &Map<String, Value>) -> String {
    let all = every_key();
    let all = all.as_object().expect("settings are a table");
    let own = known.keys().map(|key| (key.as_str(), String::new()));
    let top = all.keys().map(String::as_str).chain(HEADER_KEYS);
    let top =
        top.map(|key| (key, if place.is_empty() { "" } else { ", above every table" }.into()));
    let tables = all.iter().filter_map(|(table, keys)| Some((table, keys.as_object()?)));
    let inner = tables.flat_map(|(table, keys)| {
        keys.keys().map(move |key| (key.as_str(), format!(", under [{table}]")))
    });
    let choices = own.chain(top).chain(inner).collect_vec();
    let meant = closest(key, choices.iter().map(|(key, _)| *key));
    match choices.iter().find(|(key, _)| Some(*key) == meant) {
        Some((meant, place)) => format!("Did you mean `{meant}`{place}?"),
        None => format!("There are {}.", known.keys().join(", ")),
    }
}

fn overlay(base: &mut Value, given: Value, defaults: &Value) {
    if base.is_null() {
        *base = defaults.clone();
    }
    match given {
        Value::Object(given) if base.is_object() => {
            given
                .into_iter()
                .for_each(|(key, value)| overlay(&mut base[&key], value, &defaults[&key]));
        }
        given => *base = given,
    }
}

fn differences(place: &str, there: &Value, here: &Value, found: &mut Vec<String>) {
    if let (Value::Object(a), Value::Object(b)) = (there, here) {
        for key in a.keys().chain(b.keys()).unique() {
            differences(&format!("{place}{key}."), &there[key], &here[key], found);
        }
    } else if there != here {
        let shown =
            [there, here].map(|one| if one.is_null() { "unset".into() } else { one.to_string() });
        let (key, [there, here]) = (place.trim_end_matches('.'), &shown);
        found.push(match shown.iter().all(|text| text.len() <= QUOTED) {
            true => format!("{key} is {there}, not {here}"),
            false => format!("{key} differs"),
        });
    }
}
