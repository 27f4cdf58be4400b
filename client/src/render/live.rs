//! Progress: at a terminal a live line for each running phase, and elsewhere plain lines.

use std::collections::HashMap;
use std::time::Duration;

use console::{measure_text_width, pad_str, style};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use xchecker_protocol::job::{Event, EventKind, Outcome, PhaseReport, Usage, WaitCause};
use xchecker_protocol::text::count;
use xchecker_protocol::{JobId, SpecId};

use super::{amount, inert, progress, usage, warning};

const BYTES_PER_TOKEN: u64 = 4;

pub struct Live {
    bars: MultiProgress,
    jobs: HashMap<JobId, Job>,
    /// The width of the column of spec ids. A single spec has none.
    id_width: usize,
}

#[derive(Default)]
struct Job {
    label: String,
    bar: Option<ProgressBar>,
    used: Usage,
    /// What has streamed in since `used`.
    streamed_bytes: u64,
}

impl Live {
    pub fn new<'a>(specs: impl ExactSizeIterator<Item = &'a SpecId>) -> Self {
        let is_alone = specs.len() == 1;
        let widest = specs.map(|id| measure_text_width(id.as_str()) + 2).max().unwrap_or(0);
        Self {
            bars: MultiProgress::new(),
            jobs: HashMap::new(),
            id_width: if is_alone { 0 } else { widest },
        }
    }

    pub fn show(&mut self, event: &Event) {
        let bars = &self.bars;
        let job = self.jobs.entry(event.job_id).or_default();
        let say = |line: String| bars.suspend(|| progress(line.trim_end()));
        let label = job.label.clone();
        match &event.kind {
            EventKind::Queued { spec_id } if self.id_width > 0 => {
                job.label =
                    pad_str(spec_id.as_str(), self.id_width, console::Alignment::Left, None)
                        .into_owned();
            }
            EventKind::Queued { .. } | EventKind::Finished(_) => {}
            // With many specs, most have to queue, and most phases need no work.
            EventKind::Waiting { cause: WaitCause::Queue, .. }
            | EventKind::PhaseFinished(PhaseReport {
                outcome: Outcome::UpToDate,
                receipt_id: None,
                ..
            }) if self.id_width > 0 => {}
            EventKind::Waiting { reason, .. } => say(format!("{label}waiting: {}", inert(reason))),
            EventKind::PhaseStarted { phase } => {
                (job.used, job.streamed_bytes) = (Usage::default(), 0);
                job.bar = (!bars.is_hidden()).then(|| spinner(bars, format!("{label}{phase:12}")));
            }
            EventKind::PacketBuilt { phase, files, left_out, bytes, .. } => {
                let packet = format!(
                    "sending {}, {}B; {left_out} left out",
                    count(*files, "file"),
                    amount(*bytes as u64)
                );
                match &job.bar {
                    Some(bar) => bar.set_message(packet),
                    None => say(format!("{label}{phase}: {packet}")),
                }
            }
            EventKind::Text { delta, .. } => {
                job.streamed_bytes += delta.len() as u64;
                job.update();
            }
            EventKind::Usage { usage, .. } => {
                (job.used, job.streamed_bytes) = (*usage, 0);
                job.update();
            }
            EventKind::Retry { phase, reason, delay_ms } => {
                say(warning(&format!(
                    "{label}{phase}: {reason}; asking again in {:.1} s",
                    *delay_ms as f64 / 1e3
                )));
            }
            EventKind::Log { phase, message } => {
                say(style(format!("{label}{phase}: {}", inert(message)))
                    .for_stderr()
                    .dim()
                    .to_string())
            }
            EventKind::PhaseFinished(report) => {
                job.bar.take().inspect(|bar| bar.finish_and_clear());
                say(if bars.is_hidden() {
                    plain_line(&label, report)
                } else {
                    marked_line(&label, report)
                });
                report
                    .warnings
                    .iter()
                    .for_each(|text| say(warning(&format!("{label}{}: {text}", report.phase))));
            }
        }
    }
}

impl Job {
    fn update(&self) {
        let writing = match self.streamed_bytes / BYTES_PER_TOKEN {
            0 => String::new(),
            tokens => format!("writing, about {} tokens  ", amount(tokens)),
        };
        self.bar.iter().for_each(|bar| bar.set_message(writing.clone() + &usage(self.used)));
    }
}

fn spinner(bars: &MultiProgress, prefix: String) -> ProgressBar {
    let look =
        ProgressStyle::with_template("{spinner:.cyan} {prefix} {elapsed:>6}  {wide_msg:.dim}");
    let bar = bars.add(
        ProgressBar::new_spinner()
            .with_style(look.expect("the template is valid"))
            .with_prefix(prefix)
            .with_message("preparing"),
    );
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

fn seconds(report: &PhaseReport) -> String {
    format!("{:.1}s", report.elapsed_ms as f64 / 1e3)
}

fn plain_line(label: &str, report: &PhaseReport) -> String {
    let outcome = match report.outcome {
        Outcome::Written => format!("done in {}", seconds(report)),
        Outcome::Failed => format!("failed after {}", seconds(report)),
        Outcome::UpToDate => "up to date".into(),
    };
    let used =
        Some(usage(report.usage)).filter(|used| !used.is_empty()).map(|used| format!("; {used}"));
    format!("{label}{}: {outcome}{}", report.phase, used.unwrap_or_default())
}

fn marked_line(label: &str, report: &PhaseReport) -> String {
    let (mark, time, detail) = match report.outcome {
        Outcome::Written => (style("✓").green(), seconds(report), usage(report.usage)),
        Outcome::Failed => (style("✗").red(), seconds(report), usage(report.usage)),
        Outcome::UpToDate => (style("·").dim(), String::new(), "up to date".into()),
    };
    format!(
        "{} {label}{:12} {time:>6}  {}",
        mark.for_stderr(),
        report.phase,
        style(detail).for_stderr().dim()
    )
}
