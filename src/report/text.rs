//! How text and numbers are written, so that no format takes them for instructions.

use itertools::Itertools;

/// What starts a formula. Some spreadsheets take the full-width forms too.
const FORMULA_MARKS: &str = "=+-@＝＋－＠";

/// Keeps a spreadsheet from running a user's text as a formula.
pub fn spreadsheet_text(cell: &str) -> String {
    let is_formula = cell.trim_start().starts_with(|first| FORMULA_MARKS.contains(first));
    if is_formula { format!("'{cell}") } else { cell.to_owned() }
}

/// Rows of equal length as CSV. Users' text must have passed through [`spreadsheet_text`].
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).expect("the rows are equally long");
    }
    let bytes = writer.into_inner().expect("writing to memory cannot fail");
    String::from_utf8(bytes).expect("every cell is a string")
}

/// Replaces the characters that XML forbids and LaTeX rejects.
pub(super) fn printable(text: &str) -> String {
    let is_forbidden = |letter: char| {
        (letter.is_control() && !"\n\r\t".contains(letter)) || "\u{fffe}\u{ffff}".contains(letter)
    };
    text.replace(is_forbidden, " ")
}

/// Text as LaTeX that needs no package.
pub(super) fn latex(text: &str) -> String {
    let mut out = String::new();
    for letter in printable(text).chars() {
        match letter {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => out.extend(['\\', letter]),
            '\\' => out += r"\textbackslash{}",
            '^' => out += r"\textasciicircum{}",
            '~' => out += r"\textasciitilde{}",
            '<' => out += r"\textless{}",
            '>' => out += r"\textgreater{}",
            '|' => out += r"\textbar{}",
            '±' => out += r"$\pm$",
            '×' => out += r"$\times$",
            '…' => out += r"\ldots{}",
            '–' => out += "--",
            // The `\\` that ends the row before would take these as its options.
            '[' | '*' if out.trim().is_empty() => out.extend(['{', letter, '}']),
            // These would join what stands before them in a ligature.
            '-' if out.ends_with('-') => out += "{}-",
            '`' => out += "{}`",
            '\n' | '\r' | '\t' => out.push(' '),
            ' '..='~' => out.push(letter),
            'À'..='ÿ' if !"ÐÞðþ÷".contains(letter) => out.push(letter),
            // pdfLaTeX stops at a character that its fonts lack, so it gets the code point.
            _ => {
                let code = u32::from(letter);
                out += &format!(r"{{\ifdefined\Umathcode {letter}\else(U+{code:04X})\fi}}");
            }
        }
    }
    out
}

/// `text` on one line, with its middle left out if it has more than `most` characters.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let letters = text.split_whitespace().join(" ").chars().collect_vec();
    if letters.len() <= most {
        return letters.into_iter().collect();
    }
    let (head, tail) = (&letters[..most / 2], &letters[letters.len() - (most - 1) / 2..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

/// With commas between thousands.
pub(crate) fn grouped(count: u64) -> String {
    let digits = count.to_string().into_bytes();
    digits.rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// Such as "1 instance" or "1,000 instances".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// With three significant digits, or as a whole number if it has more before the point.
pub(crate) fn rounded(value: f64) -> String {
    with_decimals(value, decimals_for(value, 3))
}

/// How many decimals show this many significant digits of `value`.
pub(super) fn decimals_for(value: f64, digits: u8) -> usize {
    let whole_digits = value.abs().log10().floor() + 1.0;
    if value == 0.0 { 0 } else { (f64::from(digits) - whole_digits).clamp(0.0, 6.0) as usize }
}

pub(super) fn with_decimals(value: f64, decimals: usize) -> String {
    match (decimals, value.round()) {
        (0, whole @ 0.0..1e18) => grouped(whole as u64),
        (0, whole @ -1e18..0.0) => format!("-{}", grouped(-whole as u64)),
        (0, _) => format!("{value:.2e}"),
        _ => format!("{value:.decimals$}"),
    }
}
