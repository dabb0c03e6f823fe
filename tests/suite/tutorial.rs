//! Runs the commands of `docs/tutorial.md`, and holds them to the output that it shows.

use std::path::Path;
use std::process::Command;

#[test]
fn the_tutorial_works_as_written() {
    let folder = tempfile::tempdir().unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_neurosketch")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let parts: Vec<&str> = include_str!("../../docs/tutorial.md").split("```").collect();
    for pair in parts.chunks_exact(2) {
        let (prose, (kind, block)) = (pair[0], pair[1].split_once('\n').unwrap());
        if kind != "console" {
            let name = prose.rsplit('`').nth(1).unwrap();
            std::fs::write(folder.path().join(name), block).unwrap();
            continue;
        }
        for step in block.split("$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap();
            let run = Command::new("sh")
                .args(["-c", command])
                .current_dir(&folder)
                .env("PATH", &path)
                .output()
                .unwrap();
            assert!(run.status.success(), "{command}: {}", String::from_utf8_lossy(&run.stderr));
            assert!(shown.is_empty() || shown.as_bytes() == run.stdout, "{command}");
        }
    }
    assert!(folder.path().join("libheuristic.rlib").exists());
}
