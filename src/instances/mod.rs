//! Instance files, in the forms that people really have. The whole file decides how it is read.

mod reading;
mod rows;

use std::path::Path;

use crate::error::{Result, about};
use crate::files;
use crate::puzzle::PuzzleFamily;

/// A state to solve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    /// What the file calls it, if it has ids.
    pub id: Option<String>,
    /// In the puzzle's own tokens, whichever base the file counts from.
    pub state: Vec<i16>,
}

impl Instance {
    /// What to call the instance at this index of a list: its id, else its place from 1.
    #[doc(hidden)]
    pub fn name(&self, index: usize) -> String {
        self.id.clone().unwrap_or_else(|| (index + 1).to_string())
    }

    /// Reads a file of instances, one a line. The path `-` is standard input. With a `size`, every
    /// instance must have that many tokens.
    pub fn read_all(path: &Path, family: &PuzzleFamily, size: Option<usize>) -> Result<Vec<Self>> {
        Self::parse_all(&files::read_text(path)?, family, size).map_err(about(files::name_of(path)))
    }

    /// [`read_all`](Self::read_all), on a file's text.
    ///
    /// ```
    /// # use neurosketch::{Instance, PuzzleFamily};
    /// let text = "id,n,permutation\n7,3,\"2,0,1\"";
    /// let instances = Instance::parse_all(text, &PuzzleFamily::load("pancake")?, None)?;
    /// assert_eq!(instances[0].state, [3, 1, 2]);
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn parse_all(text: &str, family: &PuzzleFamily, size: Option<usize>) -> Result<Vec<Self>> {
        reading::choose(&rows::Table::new(text)?, family, size)
    }
}
