//! A watch: at a terminal a table that keeps itself up to date, and elsewhere a line for each change.

use std::io::{self, IsTerminal};

use console::{Term, style, truncate_str};
use indicatif::ProgressBar;
use jiff::Timestamp;
use xchecker_protocol::Phase;
use xchecker_protocol::status::Freshness;
use xchecker_protocol::text::count;
use xchecker_protocol::watch::{Activity, WatchStatus, WatchedSpec};

use super::live::Live;
use super::{Output, inert, listed, progress, status};

/// What the board leaves of the terminal's height for its other lines, and for the runs'.
const OTHER_LINES: usize = 10;

pub struct Board {
    pub live: Live,
    table: Option<ProgressBar>,
}

impl Board {
    pub fn new(output: &Output) -> Self {
        let live = Live::of_many();
        let table = (!output.json && io::stdout().is_terminal()).then(|| live.panel()).flatten();
        Self { live, table }
    }

    /// Returns the lines for standard output, of which a terminal needs none.
    pub fn show(&mut self, last: Option<&WatchStatus>, now: &WatchStatus) -> String {
        self.live.widen_for(now.specs.iter().map(|spec| &spec.progress.spec_id));
        let Some(table) = &self.table else { return changes(last, now) };
        let (rows, columns) = Term::stderr().size();
        let room = usize::from(rows).saturating_sub(OTHER_LINES).max(1);
        let way_out = if now.detached { "Ctrl-C leaves it running" } else { "Ctrl-C ends it" };
        table.set_message(format!(
            "\n{}{}",
            overview(now, room, columns.into()),
            style(way_out).dim()
        ));
        String::new()
    }

    pub fn finish(&self, last: &WatchStatus) {
        self.live.clear();
        progress(&match (last.ended, last.detached) {
            (false, true) => "The watch goes on. To end it: xc watch --stop".into(),
            _ => format!("Stopped watching {}. {}", scope(last), spent(last)),
        });
    }
}

pub fn scope(watch: &WatchStatus) -> String {
    match &watch.request.spec_ids[..] {
        [] => "every spec".into(),
        ids => listed(ids),
    }
}

fn spent(watch: &WatchStatus) -> String {
    match watch.usage.calls {
        _ if watch.request.mark_only => "It only marks, and spends nothing.".into(),
        0 => "It has made no call.".into(),
        calls => {
            format!("It has made {}, for {}.", count(calls as usize, "call"), watch.usage.cost())
        }
    }
}

pub fn summary(watch: &WatchStatus) -> String {
    match watch.ended {
        true => format!("Stopped watching {}. {}\n", scope(watch), spent(watch)),
        false => overview(watch, usize::MAX, usize::MAX),
    }
}

/// With more specs than `room`, those with something to say come first.
fn overview(watch: &WatchStatus, room: usize, width: usize) -> String {
    let mut specs: Vec<&WatchedSpec> = watch.specs.iter().collect();
    if specs.len() > room {
        specs.sort_by_key(|spec| {
            (spec.activity == Activity::Idle, spec.progress.next_phase().is_none())
        });
    }
    let more = specs.split_off(room.min(specs.len())).len();
    let mut text =
        format!("{} {}\n", style(format!("Watching {}.", scope(watch))).bold(), spent(watch));
    if !specs.is_empty() {
        let matrix = status::matrix(specs.iter().map(|spec| (&spec.progress, activity(spec))));
        text.extend(matrix.lines().map(|line| truncate_str(line, width, "…").into_owned() + "\n"));
    }
    if more > 0 {
        text += &format!("and {more} more\n");
    }
    text + &specs.into_iter().filter_map(setback).chain(pause(watch)).collect::<String>()
}

fn activity(spec: &WatchedSpec) -> Option<String> {
    let at = |until: Timestamp| until.strftime("%T UTC");
    Some(match spec.activity {
        Activity::Idle => return None,
        Activity::Settling => "changing".into(),
        Activity::Running => "running".into(),
        Activity::Held => "in use by someone else".into(),
        Activity::Resting { until } => format!("resting until {}", at(until)),
        Activity::BackingOff { until } => format!("retry at {}", at(until)),
        Activity::Stuck => "waiting for an edit".into(),
    })
}

fn setback(spec: &WatchedSpec) -> Option<String> {
    let failure = spec.failure.as_ref()?;
    let hint = failure.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
    Some(format!(
        "{}: {} {}\n",
        spec.progress.spec_id,
        style("error:").red().bold(),
        inert(&format!("{failure}{hint}"))
    ))
}

fn pause(watch: &WatchStatus) -> Option<String> {
    let cause = watch.paused.as_ref()?;
    let hint = cause
        .hint
        .as_ref()
        .map(|hint| format!("{} {}\n", style("hint:").cyan().bold(), inert(hint)));
    Some(format!(
        "{} {}\n{}",
        style("paused:").yellow().bold(),
        inert(&cause.to_string()),
        hint.unwrap_or_default()
    ))
}

fn changes(last: Option<&WatchStatus>, now: &WatchStatus) -> String {
    let mut text =
        if last.is_none() { format!("Watching {}\n", scope(now)) } else { String::new() };
    for spec in now.specs.iter().filter(|spec| spec.activity != Activity::Settling) {
        let id = &spec.progress.spec_id;
        let was = last.and_then(|last| {
            last.specs
                .binary_search_by_key(&id, |spec| &spec.progress.spec_id)
                .ok()
                .map(|at| &last.specs[at])
        });
        let has_moved_on = was.is_none_or(|was| {
            was.activity != spec.activity
                || (spec.activity != Activity::Running && line(was) != line(spec))
        });
        if has_moved_on {
            text += &line(spec);
        }
        text.extend(setback(spec).filter(|_| {
            was.is_none_or(|was| {
                was.failure != spec.failure
                    || was.job_id != spec.job_id && spec.activity != Activity::Running
            })
        }));
    }
    match (last.and_then(pause), pause(now)) {
        (was, Some(pause)) if was.as_ref() != Some(&pause) => text + &pause,
        (Some(_), None) => text + "going on\n",
        _ => text,
    }
}

fn line(spec: &WatchedSpec) -> String {
    let progress = &spec.progress;
    let states =
        [(Freshness::Stale, "stale"), (Freshness::Drifted, "drifted")].map(|(freshness, word)| {
            let phases: Vec<Phase> = Phase::ALL
                .into_iter()
                .filter(|&phase| progress.freshness(phase) == Some(freshness))
                .collect();
            (!phases.is_empty()).then(|| format!("{} {word}", listed(&phases)))
        });
    let mut notes: Vec<String> = states.into_iter().flatten().collect();
    if notes.is_empty() {
        notes.push(if progress.artifacts.is_empty() { "not written" } else { "fresh" }.into());
    }
    notes.extend(activity(spec).into_iter().chain(status::notes(progress)));
    format!("{}: {}\n", progress.spec_id, notes.join("; "))
}
