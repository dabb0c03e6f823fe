//! Grammar files, through the library and `neurosketch grammar`.

use std::collections::HashMap;

use neurosketch::{Error, Grammar, PuzzleFamily};

use crate::support::{output, refusal};

/// Each fault's quoted text, message and help.
fn faults(text: &str) -> Vec<String> {
    let Err(Error::Source(diagnostics)) = Grammar::parse(text) else {
        panic!("{text} has no fault")
    };
    let faults = diagnostics.faults().iter().map(|fault| {
        let quoted = &text[fault.span.start..fault.span.end];
        format!("{quoted}: {}: {}", fault.message, fault.help.as_deref().unwrap_or_default())
    });
    faults.collect()
}

fn programs(text: &str, size: usize) -> Vec<String> {
    let census = Grammar::parse(text).unwrap().census(None, size).unwrap();
    let mut all: Vec<_> = census.samples(size, 100, 0).iter().map(ToString::to_string).collect();
    assert_eq!(all.len() as f64, census.count(size));
    all.sort();
    all
}

#[test]
fn the_abstraction_of_figure_1_2_is_example_1() {
    // `if` and B are gone, and three networks have come: from a vector to a number (f), from a
    // number to a number (z), and from a vector to a vector (g).
    let expected = r#"pub I: Real = {
    "sum" "(" V ")",
    "square" "(" <x:I> ")" => x * x,
    I "+" I,
    "var1",
    "?" "(" V ")",
    "?" "(" I ")",
};
V: Vec = { "map" "(" I "," V ")", "state", "?" "(" V ")" };
"#;
    assert_eq!(Grammar::load("squares").unwrap().abstraction().to_string(), expected);
}

#[test]
fn marking_a_nonterminal_removes_what_only_it_reaches() {
    let abstraction = Grammar::load("thesis").unwrap().abstraction().to_string();
    assert!(abstraction.ends_with("#[neural]\nF: Int = { \"?\" };\n"), "{abstraction}");
    assert!(!abstraction.contains("B:") && abstraction.contains("C:"));
}

#[test]
fn shipped_grammars_print_as_themselves() {
    for name in Grammar::shipped() {
        let printed = Grammar::load(name).unwrap().to_string();
        assert_eq!(Grammar::parse(&printed).unwrap().to_string(), printed);
    }
}

#[test]
fn a_nonterminal_is_a_whole_subtree() {
    let text = r#"pub I: Int = { S "*" S }; S: Int = { "len" "-" 1..=2 };"#;
    assert_eq!(programs(text, 7)[1], "(len - 1) * (len - 2)");
}

#[test]
fn sizes_are_the_contracts() {
    let text = r#"pub I: Int = { P, "gap" "(" <a:C> "," <b:C> ")" => if abs(a - b) > 1 then 1 else 0 };
        P: Int = { I, "(" C ")" }; C: Int = { "-1", "len", "var1" };"#;
    assert_eq!(programs(text, 1), ["-1", "len"]);
    assert_eq!(programs(text, 2), [""; 0]);
    assert_eq!(programs(text, 3)[2], "if abs(len - -1) > 1 then 1 else 0");
}

#[test]
fn variables_appear_only_where_a_map_binds_them() {
    let text = r#"pub I: Int = { "sum(map(" F ", state))", "pairs" <f:F> => count(f > 0, state, index), F };
        F: Int = { "var1", "var2", "var3" };"#;
    assert_eq!(programs(text, 1), [""; 0]);
    assert_eq!(
        programs(text, 2),
        ["count(var1 > 0, state, index)", "count(var2 > 0, state, index)"]
    );
    assert_eq!(programs(text, 4), ["sum(map(var1, state))"]);
}

#[test]
fn samples_are_uniform() {
    let grammar = Grammar::parse(r#"I: Int = { "len", "abs(" I ")", I "-" I };"#).unwrap();
    let census = grammar.census(None, 5).unwrap();
    // The Motzkin numbers.
    assert_eq!([1, 2, 3, 4, 5].map(|size| census.count(size)), [1.0, 1.0, 2.0, 4.0, 9.0]);
    let mut tally: HashMap<String, usize> = HashMap::new();
    for seed in 0..1800 {
        *tally.entry(census.samples(5, 1, seed)[0].to_string()).or_default() += 1;
    }
    assert!(
        tally.len() == 9 && tally.values().all(|count| (150..250).contains(count)),
        "{tally:?}"
    );
}

#[test]
fn notations_that_lalrpop_users_expect_are_read() {
    let text = r#"grammar; pub If: Int = { "IF" "(" Or ")" "THEN" <d:-1..1> "ELSE" "7", }
        Or: Bool = "len < 3";"#;
    assert_eq!(programs(text, 6), ["if len < 3 then -1 else 7", "if len < 3 then 0 else 7"]);
}

#[test]
fn one_run_reports_every_fault_with_a_fix() {
    let text = r#"#[nueral] pub I: Int = { Sum, I + I, state, I "<" I, "sum(" I ")", "mix(" I "," I ")",
        "1.5", 3..=1, I "&&" I, "twice" I => 2, "f" <a:I> => 1, I "+" }; Sums: Int = { "len" };"#;
    let found = faults(text);
    let expected = [
        "nueral: there is no attribute `nueral`: the only one is `#[neural]`",
        "Sum: there is no nonterminal `Sum`: did you mean `Sums`?",
        "+: `+` is out of place: a terminal stands in quotes: `\"+\"`",
        "state: there is no nonterminal `state`: a terminal stands in quotes",
        "expected an integer, but this is a condition: `I` is declared `Int`",
        "I: expected a vector, but this is an integer",
        "there is no function `mix` here: did you mean",
        "1.5: expected an integer, but this is a real number",
        "3..=1: this range is empty",
        "&&: `&&` is not part of the language: write `and`",
        "I: the action has no name for this: name it: `<x:I>`",
        "a: the action never uses `a`",
        ": the text ends too soon",
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn faults_of_the_whole_grammar_are_named() {
    let many = r#"I "+" "#.repeat(9);
    for (text, expected) in [
        ("", "the grammar has no nonterminals"),
        (r#"I: int = { "1" };"#, "int: there is no type `int`: did you mean `Int`?"),
        (r#"I = { "1" };"#, "a nonterminal is declared as `F: Int = { … };`"),
        (r#"I: Int = { "1" | "2" };"#, "separate alternatives with `,`"),
        (r#"I: Int = { "1", "2" "#, "close the alternatives"),
        (r#"I: Int = { "1" }; I: Int = { "2" };"#, "`I` is declared twice"),
        (r#"pub I: Int = { "1" }; pub J: Int = { "2" };"#, "J: this is a second `pub`"),
        (r#"V: Vec = { "state" };"#, "a program's result is a number"),
        (r#"I: Int = { I "+" I, J }; J: Int = { I };"#, "`I` derives no program"),
        (r#"I: Int = { "?" };"#, "only a sketch has holes"),
        (r#"I: Int = { "" };"#, "this alternative is empty"),
        (r#"I: Int = { 0..=9223372036854775807 };"#, "passes the limit of 100,000"),
        (&format!(r#"I: Int = {{ "1", {many} "1" }};"#), "at most 8 nonterminals"),
    ] {
        let found = faults(text);
        assert!(found[0].contains(expected), "{text}: {found:?}");
    }
}

#[test]
fn a_puzzle_gives_its_goal_and_parameters() {
    let grammar = Grammar::parse(r#"I: Int = { "goal[window]" };"#).unwrap();
    let topspin = PuzzleFamily::load("topspin").unwrap();
    assert_eq!(grammar.census(Some(&topspin), 3).unwrap().count(3), 1.0);
    let error = grammar.census(None, 3).unwrap_err().to_string();
    assert!(error.contains("`window` is not defined") && error.contains("--puzzle"), "{error}");
}

#[test]
fn the_command_shows_the_abstraction_counts_and_samples() {
    let shown = output(&["grammar", "thesis", "--max-size", "3"]);
    assert!(shown.contains("F: Int = { \"?\" };"));
    // `P + P` and `M - M`, on the twelve leaves that need no map.
    let row = shown.lines().find(|line| line.starts_with("   3")).unwrap();
    assert_eq!(row.split_whitespace().nth(1), Some("288"));
    assert!(refusal(&["grammar", "thessis"]).contains("Did you mean `thesis`?"));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.grammar");
    std::fs::write(&path, "\u{feff}grammar;\r\npub I: Int = { \"sum(stat)\" };\r\n").unwrap();
    let message = refusal(&["grammar", path.to_str().unwrap()]);
    assert!(message.contains("mine.grammar:2:21") && message.contains("`state`?"), "{message}");
    std::fs::write(&path, r#"pub I: Int = { "var1" };"#).unwrap();
    assert!(refusal(&["grammar", path.to_str().unwrap()]).contains("no map binds"));
}
