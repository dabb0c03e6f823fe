//! The progress of a long job, on standard error.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use neurosketch::Status;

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
