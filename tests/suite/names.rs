//! Users' file names, comments, ids and labels stay text in all that the commands write.

use std::path::Path;
use std::process::Command;

use crate::reports::sound_page;
use crate::support::output;

/// A formula, markup, TeX, the end of a comment, a new line, and letters that TeX's fonts lack.
const NAME: &str = "=1+1 <script>&\"' \\input{x}$%# *\nboom( \u{202e}煎饼\\";

fn succeeds(folder: &Path, command: &str) {
    let run = Command::new("sh").args(["-c", command]).current_dir(folder).output().unwrap();
    assert!(run.status.success(), "{command}: {}", String::from_utf8_lossy(&run.stderr));
}

fn assert_no_formulas(table: &str) {
    for row in csv::ReaderBuilder::new().has_headers(false).from_reader(table.as_bytes()).records()
    {
        for cell in row.unwrap().iter().filter(|cell| cell.parse::<f64>().is_err()) {
            assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell}");
        }
    }
}

/// Checks each file of a report by the rules of its format.
fn assert_inert(folder: &tempfile::TempDir) {
    assert!(sound_page(folder).contains("=1+1 &lt;script&gt;&amp;"));
    for path in folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let text = || std::fs::read_to_string(&path).unwrap();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("csv") => assert_no_formulas(&text()),
            Some("svg") => assert!(!text().contains("<script")),
            Some("tex") => {
                assert!(!text().contains(r"\input") && !text().contains("$%"), "{}", text())
            }
            _ => {}
        }
    }
    let well_formed =
        "import glob, xml.dom.minidom as xml; assert [xml.parse(x) for x in glob.glob('*.svg')]";
    succeeds(folder.path(), &format!("python3 -c \"{well_formed}\""));
}

#[test]
fn names_stay_text_in_every_output() {
    let inputs = tempfile::tempdir().unwrap();
    let file = |extension: &str, contents: &str| {
        let path = inputs.path().join(format!("{NAME}.{extension}"));
        std::fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let comment = "// </pre><script> */ \\input{x} \"\"\" \\\n";
    let puzzle = &file(
        "puzzle",
        &format!(r#"{comment}move "@<script>\{{k}}" for k in 2..=len: reverse(1, k);"#),
    );
    let heuristic = &file(
        "heur",
        &format!("{comment}-1 + count(abs(var1 - var2) > 1, state, neighbor(state, 1))"),
    );
    let instances =
        ["--instances", &file("txt", "id,state\n=2+2,\"3,1,2\"\n@<script>,\"2,1,3\"\n")];

    let solved = output(&[&["solve", puzzle, heuristic, "--csv"][..], &instances].concat());
    assert!(solved.contains("'=2+2,") && solved.contains(",'@<script>\\2,"), "{solved}");
    assert_no_formulas(&solved);

    let compared = tempfile::tempdir().unwrap();
    let out = ["--out", compared.path().to_str().unwrap()];
    output(&[&["compare", puzzle, heuristic, "-len"][..], &instances, &out].concat());
    assert_inert(&compared);
    let latex = std::fs::read_to_string(compared.path().join("table.tex")).unwrap();
    assert!(latex.contains(r"{\ifdefined\Umathcode 煎\else(U+714E)\fi}"), "{latex}");

    let found = tempfile::tempdir().unwrap();
    let sketch = &file("sketch", &format!("{comment}sum(map(?, state, index))"));
    let small = ["--body-size", "3", "--largest-size", "6", "--test-size", "6"];
    output(
        &[
            &["synth", puzzle, "--sketch", sketch, "--out", found.path().to_str().unwrap()][..],
            &small,
        ]
        .concat(),
    );
    assert_inert(&found);
    output(&["eval", found.path().join("best.heur").to_str().unwrap(), "--state", "2 1"]);

    let rustc = "rustc --crate-type lib --emit metadata";
    succeeds(found.path(), &format!("{rustc} best.rs"));
    for (options, name, check) in [
        (["--puzzle", puzzle, "--lang", "rust"], "h.rs", rustc),
        (["--puzzle", puzzle, "--lang", "c"], "h.c", "cc -Wall -Werror -fsyntax-only"),
        (["--puzzle", puzzle, "--lang", "python"], "h.py", "python3"),
        (["--solver", puzzle, "--lang", "rust"], "any.rs", rustc),
        (["--solver", puzzle, "--size", "5"], "five.rs", rustc),
    ] {
        let source = output(&[&["emit", heuristic][..], &options].concat());
        assert!(source.contains("=1+1 <script>"), "{source}");
        std::fs::write(inputs.path().join(name), source).unwrap();
        succeeds(inputs.path(), &format!("{check} {name}"));
    }
}
