//! The progress of a long job, on standard error.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use neurosketch::Result;
use neurosketch::results::Status;

use crate::options::Threads;

/// On a terminal, one line that moves. In a log, a line for each stage.
pub struct StageBar {
    bar: ProgressBar,
    stage: Mutex<String>,
}

impl Default for StageBar {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {prefix:>12} {wide_msg}");
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        bar.set_style(style.expect("the template is valid"));
        bar.enable_steady_tick(Duration::from_millis(200));
        Self { bar, stage: Mutex::default() }
    }
}

impl StageBar {
    /// Shows the progress of a job that saves checkpoints.
    pub fn resumable<T: Send>(
        threads: &Threads,
        job: impl FnOnce(&(dyn Fn(Status) + Sync)) -> Result<T> + Send,
    ) -> Result<T> {
        let (pool, shown) = (threads.pool()?, Self::default());
        #[cfg(unix)]
        shown.end_on_signals();
        pool.install(|| job(&|status| shown.show(status)))
    }

    /// Checkpoints are always whole, so a signal need not wait for the job.
    #[cfg(unix)]
    fn end_on_signals(&self) {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else {
            return;
        };
        let bar = self.bar.downgrade();
        std::thread::spawn(move || {
            let Some(signal) = signals.forever().next() else { return };
            bar.upgrade().iter().for_each(ProgressBar::finish_and_clear);
            eprintln!("Interrupted. The same command goes on from the last checkpoint.");
            // Dying of the signal tells a shell to stop its script too.
            _ = signal_hook::low_level::emulate_default_handler(signal);
        });
    }

    pub fn show(&self, Status { stage, done, total }: Status) {
        self.bar.set_prefix(match (done, total) {
            (0, 0) => String::new(),
            (_, 0) => done.to_string(),
            _ => format!("{done}/{total}"),
        });
        if let Ok(mut shown) = self.stage.lock()
            && *shown != stage
        {
            stage.clone_into(&mut shown);
            self.bar.set_message(stage.replace('\n', " "));
            if self.bar.is_hidden() {
                eprintln!("{:.1} s: {}", self.bar.elapsed().as_secs_f64(), self.bar.message());
            }
        }
    }
}
