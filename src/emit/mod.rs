//! Prints source code: a heuristic in Rust, C or Python, or a whole solver.
//!
//! `guard` finds the states on which a program is safe, `prepare` simplifies it for them, `layout`
//! arranges its loops, and `printer` writes it out in the words of a `dialect`.

mod code;
mod comment;
mod dialect;
mod function;
mod guard;
mod layout;
mod prepare;
mod printer;
mod solver;
pub(crate) mod writer;

pub(crate) use guard::Guard;

use crate::check::Typed;
use crate::error::{Result, refuse};
use crate::graph::Scalar;
use crate::program::{Program, Rounding};
use crate::puzzle::PuzzleFamily;
use dialect::{C, Dialect, Python, Rust};
use function::{Function, helpers};
use writer::Writer;

/// A language that a heuristic can be written out in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    /// `pub fn heuristic(state: &[i16]) -> i64`
    #[default]
    Rust,
    /// `int64_t heuristic(const int16_t *state, size_t len)`, which is also C++
    #[value(alias = "c++", alias = "cpp")]
    C,
    /// `def heuristic(state)`
    #[value(alias = "py")]
    Python,
}

/// The settings of [`Program::emit_with`].
///
/// ```
/// use neurosketch::{EmitOptions, Language, Program, PuzzleFamily};
///
/// let topspin = PuzzleFamily::load("topspin")?;
/// let options = EmitOptions { language: Language::Python, puzzle: Some(&topspin), ..Default::default() };
/// assert!(Program::parse("window")?.emit_with(&options)?.contains("return 4"));
/// # Ok::<(), neurosketch::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct EmitOptions<'a> {
    /// The language to write.
    pub language: Language,
    /// The puzzle whose goal and parameters the program reads.
    pub puzzle: Option<&'a PuzzleFamily>,
    /// With [`Rounding::Raw`], the function of a `Real` program returns a float.
    pub rounding: Rounding,
    /// More lines for the opening comment, such as a proved bound.
    pub notes: Vec<String>,
}

impl Program {
    /// Source with no dependencies, for a function `heuristic` that gives the interpreter's values.
    /// It refuses states on which the program could overflow, as its comment says.
    ///
    /// ```
    /// use neurosketch::{Language, Program};
    /// let source = Program::load("gap")?.emit(Language::Rust)?;
    /// assert!(source.contains("pub fn heuristic(state: &[i16]) -> i64"));
    /// # Ok::<(), neurosketch::Error>(())
    /// ```
    pub fn emit(&self, language: Language) -> Result<String> {
        self.emit_with(&EmitOptions { language, ..EmitOptions::default() })
    }

    /// [`emit`](Self::emit), with a puzzle, an unrounded result or notes.
    pub fn emit_with(&self, options: &EmitOptions) -> Result<String> {
        let typed = self.typed(options.puzzle, Scalar::Int, options.rounding)?;
        let guard = Guard::widest(&typed)?;
        let marker = if options.language == Language::Python { "#" } else { "//" };
        let mut out = Writer::default();
        comment::opening(&mut out, marker, self, &options.notes);
        write_function(&mut out, &typed, guard, options.language)?;
        Ok(out.finish())
    }
}

/// Writes the function `heuristic`, and what it needs.
fn write_function(
    out: &mut Writer,
    program: &Typed,
    guard: Guard,
    language: Language,
) -> Result<()> {
    let function = Function::new(&program.graph, program.root, &guard.domain())?;
    let (width, max_len) = (function.width(), guard.max_len);
    let dialect: &dyn Dialect = match language {
        Language::Rust => &Rust(width),
        Language::C => &C { width, max_len },
        Language::Python if function.loop_depth() > Python::MAX_LOOP_DEPTH => {
            refuse!("this program's loops nest past Python's limit of 20")
        }
        Language::Python => &Python,
    };
    let (body, mut support) = function.print(dialect);
    support.extend(helpers(dialect, &[&body.statements, &body.result.text], max_len));
    dialect.file(out, guard, &body, &support);
    Ok(())
}

/// The C header of the function that `program` is compiled to.
pub(crate) fn c_header(program: &Program, guard: Guard) -> String {
    let mut out = Writer::default();
    comment::opening(&mut out, "//", program, &[]);
    dialect::c_header(&mut out, guard);
    out.finish()
}
