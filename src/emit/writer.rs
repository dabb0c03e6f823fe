//! Builds indented source text, a line at a time.

use std::fmt::{Display, Write};

const INDENT: &str = "    ";

/// Source text under construction. Every line ends with a newline, and none with spaces.
#[derive(Default)]
pub(crate) struct Writer {
    text: String,
    depth: usize,
}

impl Writer {
    /// Writes each line of `text` at the current depth.
    pub fn line(&mut self, text: impl Display) {
        for line in text.to_string().lines().map(str::trim_end) {
            let depth = if line.is_empty() { 0 } else { self.depth };
            writeln!(self.text, "{}{line}", INDENT.repeat(depth)).expect("a String takes any text");
        }
    }

    /// Writes an empty line.
    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// Writes `text` as line comments that start with `marker`, so that no line break in it can
    /// end the comment.
    pub fn comment(&mut self, marker: &str, text: impl Display) {
        for line in text.to_string().lines().flat_map(|line| line.split('\r')) {
            self.line(format_args!("{marker} {line}"));
        }
    }

    /// Writes `body` one level deeper.
    pub fn indented<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    /// Writes `header {`, then `body` one level deeper, then `}`.
    pub fn block<T>(&mut self, header: impl Display, body: impl FnOnce(&mut Self) -> T) -> T {
        self.line(format_args!("{header} {{"));
        let result = self.indented(body);
        self.line("}");
        result
    }

    /// The text.
    pub fn finish(self) -> String {
        self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_nest_and_comments_stay_comments() {
        let mut writer = Writer::default();
        writer.comment("//", "one\n\ntwo\rthree");
        writer.block("fn f()", |writer| writer.block("loop", |writer| writer.line("a;\n\nb;")));
        writer.blank();
        let expected = "// one\n//\n// two\n// three\n\
                        fn f() {\n    loop {\n        a;\n\n        b;\n    }\n}\n\n";
        assert_eq!(writer.finish(), expected);
    }
}
