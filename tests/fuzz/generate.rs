//! Reads any bytes as a well-typed program, so that the fuzzer spends its time past the parser.

use std::fmt::Write;

/// Small numbers, and those at which 16, 32, 53 and 64 bits end.
const INTEGERS: &str = "0 1 2 3 -1 -2 5 7 17 len len 255 32767 -32768 2147483647 -2147483648 \
                        3037000499 9007199254740993 9223372036854775807 (-9223372036854775807-1)";
const REALS: &str = "0.5 1.0 -1.5 0.1 1.1 0.0 3.0 1e-9 1e15 -1e18 1e300 5e-324";
const MAX_DEPTH: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Int,
    /// An `Int` or a `Real`.
    Number,
    Bool,
    IntVector,
    Vector,
}

/// Each kind's forms. A capital letter stands for an expression of a kind, and in a map's body the
/// letter after `@` does, with the map's variables in sight.
fn forms(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Int => &[
            "(I + I)",
            "(I - I)",
            "(I * I)",
            "(I / I)",
            "(I % I)",
            "min(I, I)",
            "max(I, I)",
            "abs(I)",
            "(-I)",
            "isqrt(I)",
            "(if B then I else I)",
            "sum(W)",
            "sum(W)",
            "min(W)",
            "max(W)",
            "W[len + I]",
            "W[abs(I)]",
            "lis(W)",
            "count(@B, W, W)",
        ],
        Kind::Number => &[
            "I",
            "I",
            "(N + N)",
            "(N - N)",
            "(N * N)",
            "(N / N)",
            "(N % N)",
            "min(N, N)",
            "max(N, N)",
            "abs(N)",
            "(if B then N else N)",
            "sum(V)",
            "min(V)",
            "max(V)",
            "V[abs(I)]",
        ],
        Kind::Bool => &[
            "(I < I)",
            "(I <= I)",
            "(I == I)",
            "(I != I)",
            "(N > N)",
            "(N >= N)",
            "(N == N)",
            "(B and B)",
            "(B or B)",
            "(not B)",
            "any(@B, W, W)",
            "all(@B, W, W)",
        ],
        Kind::IntVector => &[
            "map(@I, W, W)",
            "map(@I, W, W)",
            "(W + W)",
            "(W - W)",
            "neighbor(W, I)",
            "shift(W, I, I)",
            "inverse(W)",
        ],
        Kind::Vector => &["W", "map(@N, W, W)", "(V - V)", "neighbor(V, I)", "shift(V, I, N)"],
    }
}

pub struct Generator<'a> {
    bytes: std::slice::Iter<'a, u8>,
    text: String,
    /// The names in sight.
    names: Vec<(String, Kind)>,
}

impl<'a> Generator<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let names = ["state", "index"].map(|name| (name.to_owned(), Kind::IntVector)).into();
        Self { bytes: bytes.iter(), text: String::new(), names }
    }

    /// A number below `limit`, and 0 once the bytes have run out.
    pub fn below(&mut self, limit: usize) -> usize {
        self.bytes.next().map_or(0, |&byte| usize::from(byte) % limit)
    }

    pub fn program(mut self) -> String {
        for number in 0..self.below(4) {
            let kind = [Kind::Int, Kind::Number, Kind::IntVector, Kind::Vector][self.below(4)];
            _ = write!(self.text, "let x{number} = ");
            self.expression(kind, 1);
            self.text += ";\n";
            self.names.push((format!("x{number}"), kind));
        }
        self.expression(Kind::Number, 0);
        self.text
    }

    fn expression(&mut self, kind: Kind, depth: usize) {
        if depth >= MAX_DEPTH || self.below(3) == 0 {
            return self.leaf(kind);
        }
        let mut letters = forms(kind)[self.below(forms(kind).len())].chars();
        while let Some(mut letter) = letters.next() {
            let outer = self.names.len();
            if letter == '@' {
                _ = write!(self.text, "|a{depth}, b{depth}| ");
                self.names.extend(["a", "b"].map(|name| (format!("{name}{depth}"), Kind::Int)));
                letter = letters.next().expect("a kind follows `@`");
            }
            match letter {
                'I' => self.expression(Kind::Int, depth + 1),
                'N' => self.expression(Kind::Number, depth + 1),
                'B' => self.expression(Kind::Bool, depth + 1),
                'W' => self.expression(Kind::IntVector, depth + 1),
                'V' => self.expression(Kind::Vector, depth + 1),
                _ => self.text.push(letter),
            }
            self.names.truncate(outer);
        }
    }

    fn leaf(&mut self, kind: Kind) {
        let (narrower, literals) = match kind {
            Kind::Int => (kind, INTEGERS),
            Kind::Number => (Kind::Int, REALS),
            Kind::Bool => (kind, "(state[1]>1) (len>2)"),
            Kind::IntVector | Kind::Vector => (Kind::IntVector, "state"),
        };
        let names = self.names.iter().rev().filter(|(_, own)| [kind, narrower].contains(own));
        let mut choices: Vec<String> = names.map(|(name, _)| name.clone()).collect();
        if choices.is_empty() || self.below(3) == 2 {
            choices = literals.split_whitespace().map(String::from).collect();
        }
        let choice = self.below(choices.len());
        self.text += &choices[choice];
    }
}
