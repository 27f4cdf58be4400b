//! Progress: at a terminal a live line for each running phase, and elsewhere plain lines.

use std::collections::HashMap;
use std::time::Duration;

use console::{measure_text_width, pad_str, style};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use xchecker_protocol::job::{Event, EventKind, Outcome, PhaseReport, Usage, WaitCause};
use xchecker_protocol::status::Freshness;
use xchecker_protocol::text::count;
use xchecker_protocol::{JobId, SpecId, Stage};

use super::{amount, inert, progress, usage, warning};

const BYTES_PER_TOKEN: u64 = 4;

pub struct Live {
    bars: MultiProgress,
    jobs: HashMap<JobId, Job>,
    /// The width of the column of spec ids. A single spec has none.
    id_width: usize,
    /// What to call the work, if not by its phase.
    pub step: Option<&'static str>,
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
        let mut live = Self::of_many();
        if specs.len() > 1 {
            live.widen_for(specs);
        }
        live
    }

    /// For specs that are not known yet.
    pub fn of_many() -> Self {
        Self { bars: MultiProgress::new(), jobs: HashMap::new(), id_width: 0, step: None }
    }

    pub fn widen_for<'a>(&mut self, specs: impl Iterator<Item = &'a SpecId>) {
        self.id_width =
            specs.map(|id| measure_text_width(id.as_str()) + 2).fold(self.id_width, usize::max);
    }

    /// Text that stays below the lines of progress. `None` without a terminal.
    pub fn panel(&self) -> Option<ProgressBar> {
        let look = ProgressStyle::with_template("{msg}").expect("the template is valid");
        (!self.bars.is_hidden()).then(|| self.bars.add(ProgressBar::no_length().with_style(look)))
    }

    pub fn clear(&self) {
        let _ = self.bars.clear();
        self.bars.set_draw_target(ProgressDrawTarget::hidden());
    }

    pub fn show(&mut self, event: &Event) {
        let bars = &self.bars;
        let job = self.jobs.entry(event.job_id).or_default();
        let say = |line: String| bars.suspend(|| progress(line.trim_end()));
        let label = job.label.clone();
        let name = |phase: &Stage| self.step.map_or_else(|| phase.to_string(), str::to_owned);
        match &event.kind {
            EventKind::Queued { spec_id } if self.id_width > 0 => {
                job.label =
                    pad_str(spec_id.as_str(), self.id_width, console::Alignment::Left, None)
                        .into_owned();
            }
            EventKind::Queued { .. } => {}
            EventKind::Finished(_) => drop(self.jobs.remove(&event.job_id)),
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
                job.bar = (!bars.is_hidden())
                    .then(|| spinner(bars, format!("{label}{:12}", name(phase))));
            }
            EventKind::PacketBuilt { phase, files, left_out, bytes, .. } => {
                let packet = format!(
                    "sending {}, {}B; {left_out} left out",
                    count(*files, "file"),
                    amount(*bytes as u64)
                );
                match &job.bar {
                    Some(bar) => bar.set_message(packet),
                    None => say(format!("{label}{}: {packet}", name(phase))),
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
                    "{label}{}: {reason}; asking again{}",
                    name(phase),
                    if *delay_ms == 0 {
                        String::new()
                    } else {
                        format!(" in {:.1} s", *delay_ms as f64 / 1e3)
                    }
                )));
            }
            EventKind::Verifying { command } => say(format!("{label}running `{}`", inert(command))),
            EventKind::Working { phase, activity } => match &job.bar {
                Some(bar) => bar.set_message(inert(activity)),
                None => say(format!("{label}{phase}: {}", inert(activity))),
            },
            EventKind::Log { phase, message } => {
                say(style(format!("{label}{phase}: {}", inert(message)))
                    .for_stderr()
                    .dim()
                    .to_string())
            }
            EventKind::PhaseFinished(report) => {
                job.bar.take().inspect(|bar| bar.finish_and_clear());
                let line = if bars.is_hidden() { plain_line } else { marked_line };
                say(line(&label, &name(&report.phase), report));
                report.warnings.iter().for_each(|text| {
                    say(warning(&format!("{label}{}: {text}", name(&report.phase))))
                });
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
    let bar = bars.insert(
        0,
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

/// What there is to say of a phase, other than how long it took.
fn details(name: &str, report: &PhaseReport) -> String {
    let outcome = match report.outcome {
        Outcome::UpToDate if report.freshness == Some(Freshness::Drifted) => {
            "up to date, but drifted"
        }
        Outcome::UpToDate => "up to date",
        Outcome::Unchanged if name == report.phase.to_string() => "no change",
        _ => "",
    };
    let details = [outcome.to_owned(), usage(report.usage)];
    details.into_iter().filter(|detail| !detail.is_empty()).collect::<Vec<_>>().join("; ")
}

fn plain_line(label: &str, name: &str, report: &PhaseReport) -> String {
    let details = details(name, report);
    let time = match report.outcome {
        Outcome::Written | Outcome::Unchanged => format!("done in {}", seconds(report)),
        Outcome::Failed => format!("failed after {}", seconds(report)),
        Outcome::UpToDate => return format!("{label}{name}: {details}"),
    };
    format!("{label}{name}: {time}{}{details}", if details.is_empty() { "" } else { "; " })
}

fn marked_line(label: &str, name: &str, report: &PhaseReport) -> String {
    let (mark, time) = match report.outcome {
        Outcome::Written | Outcome::Unchanged => (style("✓").green(), seconds(report)),
        Outcome::Failed => (style("✗").red(), seconds(report)),
        Outcome::UpToDate => (style("·").dim(), String::new()),
    };
    let details = style(details(name, report)).for_stderr().dim();
    format!("{} {label}{name:12} {time:>6}  {details}", mark.for_stderr())
}

/// What a job is now doing, if the event begins something, for a client with one line to show it in.
pub fn activity(event: &EventKind) -> Option<String> {
    Some(match event {
        EventKind::Waiting { reason, .. } => format!("waiting: {reason}"),
        EventKind::PhaseStarted { phase } if phase.phase().is_some() => format!("writing {phase}"),
        EventKind::PhaseStarted { phase } => format!("qa {phase}"),
        EventKind::Working { phase, activity } => format!("qa {phase}: {activity}"),
        EventKind::Retry { phase, reason, .. } => format!("asking again for {phase}: {reason}"),
        EventKind::Verifying { command } => format!("running `{command}`"),
        _ => return None,
    })
}
