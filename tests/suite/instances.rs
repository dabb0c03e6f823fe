//! Instance files, and what `solve` prints for them.

use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;
use neurosketch::{Instance, PuzzleFamily};
use serde_json::{Value, json};

use crate::support::{output, refusal};

fn read(puzzle: &str, text: &str) -> Result<Vec<Vec<i16>>, String> {
    let instances = Instance::parse_all(text, &PuzzleFamily::load(puzzle).unwrap(), None);
    let instances = instances.map_err(|error| error.to_string())?;
    Ok(instances.into_iter().map(|instance| instance.state).collect())
}

/// What `solve` prints with `input` on its standard input.
fn solve(arguments: &[&str], input: &[u8]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_neurosketch"));
    command.arg("solve").args(arguments).args(["--instances", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let finished = child.wait_with_output().unwrap();
    assert!(finished.status.success());
    String::from_utf8(finished.stdout).unwrap()
}

fn records(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_form_gives_the_same_states() {
    for text in [
        "3 1 2\n2 4 1 3",
        "2 0 1 \r\n\r\n1 3 0 2 \r\n",
        "3\t1\t2\r2\t4\t1\t3\r",
        "0 3 1 2\n1 2 4 1 3\n",
        "0 2 0 1\n1 1 3 0 2\n",
        "a: 3, 1, 2\nb: 2, 4, 1, 3\n",
        "[3, 1, 2],\n(2 4 1 3)\n",
        "[\n  [3, 1, 2],\n  [2, 4, 1, 3]\n]",
        "[[3, 1, 2], [2, 4, 1, 3]]",
        "id,n,permutation\n0,3,\"2,0,1\"\n1,4,\"1,3,0,2\"\n",
        "id;n;permutation\n0;3;2,0,1\n1;4;1,3,0,2\n",
        "id\tn\ta\tb\tc\td\n0\t3\t2\t0\t1\n1\t4\t1\t3\t0\t2\n",
        "name,stack,cost,by\nx,3 1 2,2,me\ny,2 4 1 3,4,me\n",
        "Hard stacks, set 2\n\np1;p2;p3;p4\n3;1;2;\n;;;\n2;4;1;3\n",
        "\"3\",\"1\",\"2\"\n\"2\",\"4\",\"1\",\"3\"",
        ",0,1,2,3\n0,3.0,1.0,2.0,\n1,2.0,4.0,1.0,3.0",
        "# made by hand\n2\n3 1 2 # easy\n// 1 2\n2 4 1 3",
        "{\"id\": 1, \"state\": [3, 1, 2]}\n{\"id\": 2, \"state\": [2, 4, 1, 3]}",
        "Size 3 or so\n7 3 1 2\n8 2 4 1 3",
        "7 3 3 1 2\n8 4 2 4 1 3",
        "a b c d\n3 1 2\na b c d\n2 4 1 3",
    ] {
        assert_eq!(read("pancake", text), Ok(vec![vec![3, 1, 2], vec![2, 4, 1, 3]]), "{text}");
    }
}

#[test]
fn the_whole_file_decides_whether_it_has_ids() {
    assert_eq!(read("pancake", "0 2 1").unwrap(), [[1, 3, 2]]);
    assert_eq!(read("pancake", "0 2 1\n1 2 1").unwrap(), [[2, 1], [2, 1]]);
    assert_eq!(read("pancake", "id,a,b\n0,2,1").unwrap(), [[2, 1]]);
    let pancake = PuzzleFamily::load("pancake").unwrap();
    let sized = Instance::parse_all("0 2 1", &pancake, Some(2)).unwrap();
    assert_eq!(sized, [Instance { id: Some("0".into()), state: vec![2, 1] }]);
}

#[test]
fn a_header_finds_the_id_and_the_tokens_among_other_columns() {
    let pancake = PuzzleFamily::load("pancake").unwrap();
    for text in [
        "n,id,permutation\n3,7,\"3,1,2\"",
        "permutation,cost,id\n\"3,1,2\",2,7",
        "p1,p2,p3,id,cost\n3,1,2,7,4",
        "```csv\nid,p1,p2,p3,note\n7,3,1,2,checked\n```",
    ] {
        let expected = Instance { id: Some("7".into()), state: vec![3, 1, 2] };
        assert_eq!(Instance::parse_all(text, &pancake, None).unwrap(), [expected], "{text}");
    }
}

#[test]
fn tiles_and_signs_are_never_rebased() {
    assert_eq!(read("sliding-tile", "7 1 0 2 3").unwrap(), [[1, 0, 2, 3]]);
    assert_eq!(read("sliding-tile", "[[1, 0], [2, 3]]").unwrap(), [[1, 0, 2, 3]]);
    assert!(read("sliding-tile", "2 1 3 4").unwrap_err().contains("0 is missing"));
    assert_eq!(read("burnt-pancake", "-2 +1 −3").unwrap(), [[-2, 1, -3]]);
    assert!(read("burnt-pancake", "-2 0 1").unwrap_err().contains("0 is not one of its tokens"));
}

#[test]
fn a_wrong_file_names_the_line_and_the_cause() {
    for (text, expected) in [
        ("", "no instances"),
        ("1 2 3 4\n\n4 2 2 1", "line 3: this is no state of pancake with 4 tokens: 2 is repeated"),
        ("0 1 2 3\n3 1 1 0", "1 is repeated, and 2 is missing"),
        ("1 2 x 4\n1 2 3 4", "line 1: `x` is not an integer"),
        ("1 2 3\n3 2.5 1", "line 2: `2.5` is not an integer"),
        ("2 1 3\n3 1 2\n2 0 1", "the same base"),
        ("2 1 3\n3 1 2\n9 2 3 1", "starts with an id"),
        ("2 1 3\nthe end", "line 2: `the`"),
        ("id,n,permutation\n0,4,\"2,0,1\"", "line 2: its size is given as 4"),
        ("7 3 2 0 1\n8 3 0 2 1", "line 1: the second number of every line could be its size"),
        ("4 2 2 1", "2 is repeated"),
        ("1 65538 3", "65538 is not one of its tokens"),
        (&(1..=5000).join(" "), "4,096"),
    ] {
        let message = read("pancake", text).unwrap_err();
        assert!(message.contains(expected), "{text}: {message}");
    }
    assert!(read("topspin", "2 1 3").unwrap_err().contains("must exceed the window"));
}

#[test]
fn solve_keeps_the_order_of_mixed_sizes_in_any_encoding() {
    let text = "\u{feff}1 3 2 4 5 6\r\n2 1\r\n3 2 1 4 5 6\r\n";
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    let printed = solve(&["pancake", "gap", "--json", "--threads", "2"], &utf16);
    assert_eq!(printed, solve(&["pancake", "gap", "--json", "--threads", "1"], text.as_bytes()));
    let moves = records(&printed).iter().map(|record| record["moves"].clone()).collect_vec();
    assert_eq!(moves, [json!([2, 3, 2]), json!([2]), json!([3])]);
}

#[test]
fn solve_says_why_an_instance_is_unsolved() {
    let arguments = ["sliding-tile", "manhattan", "--json", "--limit", "0.3e1"];
    let records = records(&solve(&arguments, b"1 0 2 3\n0 2 1 3\n3 2 1 0"));
    let field = |key: &str| Value::from_iter(records.iter().map(|record| record[key].clone()));
    assert_eq!(field("solved"), json!([true, false, false]));
    assert_eq!(field("reason"), json!([null, "unsolvable", "limit"]));
    assert_eq!(field("expanded"), json!([1, 0, 3]));
    assert_eq!(field("moves"), json!([["left"], null, null]));
}

#[test]
fn csv_holds_no_formula_and_reads_back() {
    let csv = solve(&["burnt-pancake", "burnt-gap", "--csv"], b"=1+1 -2 -1 3");
    let header = "id,size,solved,cost,expanded,generated,reason,moves,state";
    assert_eq!(csv, format!("{header}\n'=1+1,3,true,1,1,2,,2,\"[-2, -1, 3]\"\n"));
    assert_eq!(read("burnt-pancake", &csv).unwrap(), [[-2, -1, 3]]);
}

#[test]
fn random_instances_follow_the_seed_and_are_solved_optimally() {
    let command = ["solve", "lrx", "0", "--size", "5", "--random", "6", "--json", "--seed"];
    let run = |seed| output(&[&command[..], &[seed]].concat());
    assert!(run("1") == run("1") && run("1") != run("2"));
    let layers = PuzzleFamily::load("lrx").unwrap().at_size(5).unwrap().layers(Default::default());
    for record in records(&run("1")) {
        let state: Vec<i16> = serde_json::from_value(record["state"].clone()).unwrap();
        assert_eq!(record["cost"].as_u64(), layers.distance(&state));
    }
    assert!(output(&command[..7]).contains("Solved 6 of 6."));
    assert!(refusal(&["solve", "lrx", "0", "--random", "3"]).contains("--size"));
    assert!(refusal(&["solve", "lrx", "0", "--instances", "absent.txt"]).contains("absent.txt"));
}
