//! The files built into the binary, and how a command-line word becomes a source text.

use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::error::{Error, Result, closest};
use crate::files;
use crate::source::Source;

/// The shipped files of one kind.
pub(crate) struct Shelf {
    folder: Dir<'static>,
    /// The kind, as messages name it.
    noun: &'static str,
    pub extension: &'static str,
}

pub(crate) static HEURISTICS: Shelf = Shelf {
    folder: include_dir!("$CARGO_MANIFEST_DIR/heuristics"),
    noun: "heuristic",
    extension: "heur",
};

pub(crate) static GRAMMARS: Shelf = Shelf {
    folder: include_dir!("$CARGO_MANIFEST_DIR/grammar"),
    noun: "grammar",
    extension: "grammar",
};

pub(crate) static PUZZLES: Shelf = Shelf {
    folder: include_dir!("$CARGO_MANIFEST_DIR/puzzles"),
    noun: "puzzle",
    extension: "puzzle",
};

impl Shelf {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let paths = self.folder.entries().iter().map(|entry| entry.path());
        paths.filter_map(|path| path.to_str()?.strip_suffix(self.extension)?.strip_suffix('.'))
    }

    pub fn get(&self, name: &str) -> Option<Source> {
        let text = self.folder.get_file(format!("{name}.{}", self.extension))?.contents_utf8()?;
        Some(Source { name: name.into(), text: text.into() })
    }

    /// The shipped file that `word` names, else the user's, if there is either.
    pub fn find(&self, word: &str) -> Option<Result<Source>> {
        let path = Path::new(word);
        let on_disk = || files::is_readable(path).then(|| Source::read(path));
        self.get(word).map(Ok).or_else(on_disk)
    }

    pub fn load(&self, word: &str) -> Result<Source> {
        self.find(word).unwrap_or_else(|| Err(self.not_found(word)))
    }

    /// The shipped name or the file that `word` is most likely a slip for.
    pub fn suggestion(&self, word: &str) -> Option<String> {
        let path = Path::new(word);
        let folder = path.parent()?;
        let listing = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten();
        let files: Vec<String> = listing
            .filter_map(|entry| entry.ok().filter(|entry| entry.path().is_file()))
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        let name = path.file_name()?.to_str()?;
        let beside = |file: &str| folder.join(file).display().to_string();
        let stems =
            files.iter().filter_map(|file| file.strip_suffix(self.extension)?.strip_suffix('.'));
        let shipped = |name: &str| closest(name, self.names()).map(str::to_owned);
        // The folder that a run wrote.
        let best = path.join(format!("best.{}", self.extension));
        best.is_file()
            .then(|| best.display().to_string())
            .or_else(|| shipped(word))
            .or_else(|| closest(name, files.iter().map(String::as_str)).map(beside))
            .or_else(|| Some(format!("{}.{}", beside(closest(name, stems)?), self.extension)))
            .or_else(|| shipped(path.file_stem()?.to_str()?))
    }

    pub fn not_found(&self, word: &str) -> Error {
        let owner =
            [&HEURISTICS, &GRAMMARS, &PUZZLES].into_iter().find(|shelf| shelf.get(word).is_some());
        let help = match (owner, self.suggestion(word)) {
            (Some(owner), _) => {
                format!("That is a {}: check the order of the arguments.", owner.noun)
            }
            (_, Some(suggestion)) => format!("Did you mean `{suggestion}`?"),
            _ => format!("The shipped ones are {}.", itertools::join(self.names(), ", ")),
        };
        Error::Invalid(format!("there is no file or shipped {} named `{word}`. {help}", self.noun))
    }
}
