//! The one place that turns users' files into text, and results into files.

use std::io::{Read, Write};
use std::path::Path;

use crate::error::{Error, Result, refuse};

/// The largest heuristic, grammar or puzzle file, in bytes.
pub(crate) const MAX_SOURCE_BYTES: usize = 1 << 20;

/// The largest file of instances, rows or weights, in bytes.
const MAX_DATA_BYTES: usize = 500 << 20;

/// How the name of a file starts until it is whole.
const UNFINISHED: &str = ".neurosketch-unfinished-";

/// Names the path in an I/O error.
pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> Error + '_ {
    move |cause| Error::File { path: path.to_owned(), cause }
}

/// Decodes UTF-8, or whatever a byte-order mark names.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Reads a data file. The path `-` is standard input.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    if path == Path::new("-") {
        return read_up_to(std::io::stdin(), path, MAX_DATA_BYTES, "a data file");
    }
    read_up_to(std::fs::File::open(path).map_err(at(path))?, path, MAX_DATA_BYTES, "a data file")
}

/// A value that holds only plain data, as JSON on one line.
pub(crate) fn json_line(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

/// Reads a heuristic, a grammar or a puzzle.
pub(crate) fn read_source(path: &Path) -> Result<String> {
    let file = std::fs::File::open(path).map_err(at(path))?;
    read_up_to(file, path, MAX_SOURCE_BYTES, "a source file")
}

/// Reads a run's settings, which may hold a puzzle, a grammar and several programs.
pub(crate) fn read_settings(path: &Path) -> Result<String> {
    let file = std::fs::File::open(path).map_err(at(path))?;
    read_up_to(file, path, 8 * MAX_SOURCE_BYTES, "a settings file")
}

/// An input as a command line gives it: `-` for standard input, else a file, else the text itself.
pub fn read_input(argument: &str) -> Result<String> {
    let path = Path::new(argument);
    if argument == "-" || is_readable(path) { read_text(path) } else { Ok(argument.to_owned()) }
}

/// Whether a path names a file, or something like one such as a pipe.
pub(crate) fn is_readable(path: &Path) -> bool {
    path.exists() && !path.is_dir()
}

/// What messages call a file that [`read_text`] reads.
pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// Never loads more than the limit, since a device or a pipe may have no end.
fn read_up_to(input: impl Read, path: &Path, limit: usize, kind: &str) -> Result<String> {
    let mut bytes = Vec::new();
    input.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(at(path))?;
    if bytes.len() > limit {
        refuse!("{} is larger than {} MiB, the limit for {kind}", name_of(path), limit >> 20);
    }
    Ok(decode(&bytes))
}

/// [`write`] for a result, as JSON that people can read.
pub(crate) fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    let json =
        serde_json::to_string_pretty(value).map_err(|cause| Error::Invalid(cause.to_string()))?;
    write(path, json + "\n")
}

/// Replaces a file in one step, so a kill or a full disk leaves the old contents whole.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).map_err(at(folder))?;
    // Unlike tempfile's own files, one from `File::create_new` has the usual permissions.
    let mut file = tempfile::Builder::new()
        .prefix(UNFINISHED)
        .make_in(folder, |path| std::fs::File::create_new(path))
        .map_err(at(path))?;
    file.as_file_mut().write_all(contents.as_ref()).map_err(at(path))?;
    // Otherwise a crash could keep the new name without the contents, and a full network disk could
    // go unnoticed.
    file.as_file().sync_data().map_err(at(path))?;
    file.persist(path).map_err(|failure| at(path)(failure.error))?;
    Ok(())
}

/// Removes what a kill in the middle of [`write`] has left in a folder that nobody is writing to.
pub(crate) fn remove_unfinished(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            _ = std::fs::remove_file(entry.path());
        }
    }
}
