//! CPU time and memory, of closures and of whole processes.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cpu_time::ProcessTime;
use neurosketch::{FastPath, Puzzle, PuzzleFamily};

/// What a whole process printed and used.
pub struct Usage {
    pub output: String,
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_mebibytes: f64,
}

/// With every fast path, without AVX-512, and with Cranelift's code alone.
pub const TIERS: [&[FastPath]; 3] =
    [&[], &[FastPath::Avx512], &[FastPath::Avx512, FastPath::Avx2, FastPath::Packing]];

pub fn puzzle(name: &str, size: usize) -> Puzzle {
    PuzzleFamily::load(name).unwrap().at_size(size).unwrap()
}

pub fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn in_scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn neurosketch(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_neurosketch"));
    command.args(arguments);
    command
}

/// Builds one of the hand-specialised solvers for this very processor.
pub fn baseline(name: &str) -> Command {
    let (source, binary) = (in_project(&format!("benches/baselines/{name}.rs")), in_scratch(name));
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-O", "-Ctarget-cpu=native", "-o"]).args([&binary, &source]);
    assert!(rustc.status().unwrap().success());
    Command::new(binary)
}

#[expect(clippy::zombie_processes, reason = "`wait4` reaps it, and also says what it used")]
pub fn run(command: &mut Command, input: Option<&Path>) -> Usage {
    let stdin = input.map_or(Stdio::null(), |path| File::open(path).unwrap().into());
    let start = std::time::Instant::now();
    let mut child =
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let output = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers are to live locals.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let unit = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    Usage {
        output,
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        wall_seconds: start.elapsed().as_secs_f64(),
        peak_mebibytes: usage.ru_maxrss as f64 / f64::from(unit),
    }
}
