//! Runs the binary, and measures it.

use std::process::{Command, Stdio};

/// The CPU time and the peak memory of a command that must succeed, as a cell of a table.
#[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
pub fn cost(arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_neurosketch"));
    command.args(arguments.split(' ')).env("RAYON_NUM_THREADS", "1");
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // SAFETY: `rusage` is plain numbers, and `wait4` writes only to the two places that it is given.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(status, 0, "{arguments}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let time = duration(seconds(usage.ru_utime) + seconds(usage.ru_stime));
    format!("{time}, {} MiB", usage.ru_maxrss >> 10)
}

/// With two or three significant digits.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
    let (unit, name) = units.into_iter().find(|&(unit, _)| seconds >= unit).unwrap_or(units[3]);
    format!("{:.*} {name}", usize::from(seconds < 10.0 * unit), seconds / unit)
}
