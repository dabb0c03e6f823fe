//! Source texts, and the faults found in them.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::error::{Error, Result, refuse};
use crate::files::{self, MAX_SOURCE_BYTES};

/// More faults than this are mostly echoes of the first ones.
pub(crate) const MAX_FAULTS: usize = 20;

/// A text and the name that messages give it. Cloning is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Result<Self> {
        if text.len() > MAX_SOURCE_BYTES {
            refuse!("{name} is larger than 1 MiB, the limit for a source file");
        }
        Ok(Self { name: name.into(), text: text.into() })
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::new(&path.display().to_string(), &files::read_source(path)?)
    }

    /// The error that reports `faults` in this text.
    pub fn error(&self, mut faults: Vec<Fault>) -> Error {
        faults.sort_by_key(|fault| fault.span.start);
        faults.dedup();
        faults.truncate(MAX_FAULTS);
        Error::Source(Diagnostics { source: self.clone(), faults })
    }

    /// `value` if there are no faults.
    pub fn unless<T>(&self, faults: Vec<Fault>, value: Option<T>) -> Result<T> {
        value.filter(|_| faults.is_empty()).ok_or_else(|| self.error(faults))
    }
}

/// A range of bytes in a source text. What was not parsed from one has the empty default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

/// One thing wrong in a source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Where it is.
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// A likely fix.
    pub help: Option<String>,
}

impl Fault {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The faults found in one source text. Displaying them quotes the lines.
#[derive(Clone, Debug)]
pub struct Diagnostics {
    source: Source,
    faults: Vec<Fault>,
}

impl Diagnostics {
    /// The faults, in the order of the text.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rendered = self.faults.iter().map(|Fault { span, message, help }| {
            let snippet = Snippet::source(&*self.source.text)
                .path(&*self.source.name)
                .annotation(AnnotationKind::Primary.span(span.start..span.end));
            let help = help.iter().map(|help| Level::HELP.message(help));
            let report = Level::ERROR.primary_title(message).element(snippet).elements(help);
            Renderer::plain().render(&[report])
        });
        // Whoever prints an error puts its own "error: " first.
        let text = rendered.collect::<Vec<_>>().join("\n\n");
        formatter.write_str(text.trim_start_matches("error: "))
    }
}
