//! The one place that turns users' files into text, and results into files.

use std::io::{Read, Write};
use std::path::Path;

use crate::error::{Error, Result, refuse};

/// The largest heuristic, grammar or puzzle file, in bytes.
pub(crate) const MAX_SOURCE_BYTES: usize = 1 << 20;

/// Names the path in an I/O error.
pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> Error + '_ {
    move |cause| Error::File { path: path.to_owned(), cause }
}

/// Decodes UTF-8, or whatever a byte-order mark names.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Reads a data file of any length.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&std::fs::read(path).map_err(at(path))?))
}

/// Reads a source file, without loading more of it than the limit.
pub(crate) fn read_source(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(at(path))?;
    file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(at(path))?;
    if bytes.len() > MAX_SOURCE_BYTES {
        refuse!("{} is larger than 1 MiB, the limit for a source file", path.display());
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
        .make_in(folder, |path| std::fs::File::create_new(path))
        .map_err(at(path))?;
    file.write_all(contents.as_ref()).map_err(at(path))?;
    file.persist(path).map_err(|failure| at(path)(failure.error))?;
    Ok(())
}
