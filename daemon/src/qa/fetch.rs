//! The fetch step: a ticket becomes `story.md`. A model is asked only if it lists no criteria.

use jiff::{SignedDuration, Timestamp};
use minijinja::context;
use serde::Deserialize;
use xchecker_protocol::history::Origin;
use xchecker_protocol::job::Outcome;
use xchecker_protocol::ticket::Ticket;
use xchecker_protocol::{Failure, Stage};

use super::classify::page::words;
use super::folder::{self, Fetched, Meta, STORY};
use super::step::Step;
use super::story::{self, Story};
use super::{prompt, scenario};
use crate::store::Hash;
use crate::{patch, tracker};

const REUSED_FOR: SignedDuration = SignedDuration::from_hours(24);

#[derive(Deserialize)]
struct Extracted {
    criteria: Vec<String>,
    #[serde(default)]
    areas: Vec<String>,
}

/// Unless it `is_asked_for` by itself, a recent copy will do.
pub async fn fetch(step: &mut Step<'_>, is_asked_for: bool) -> Result<(), Failure> {
    let (job, now) = (step.job, Timestamp::now());
    let (mut meta, current) = (Meta::read(job.spec)?, job.spec.text(&folder::path(STORY))?);
    let key =
        super::ticket_of(job.project, &meta, job.spec.id.as_str(), job.qa).unwrap_or_default();
    let known = meta.ticket.take().filter(|_| current.is_some() && !job.request.fresh);
    let is_recent = |known: &Fetched| {
        let fetched_at = folder::last_success(job.spec, Stage::Fetch);
        known.key.eq_ignore_ascii_case(&key)
            && fetched_at.is_some_and(|at| now.duration_since(at) < REUSED_FOR)
    };
    if !is_asked_for && known.as_ref().is_some_and(is_recent) && Story::of(job.spec).is_ok() {
        return Ok(());
    }
    step.doing(format!("reading {key}"));
    let ticket = step
        .unless_cancelled(tracker::ticket(job.project, &job.engine.clients, &key, None))
        .await?;
    let text = job.scrubber.without_credentials(&ticket.to_markdown());
    let hash = Hash::of_markdown(&text);
    let unchanged = known.filter(|known| known.text == hash);
    if unchanged.is_none() {
        if text.contains("[scrubbed]") || text.contains("[REDACTED:") {
            step.warn("what looks like a credential was left out of the story");
        }
        let (story, areas) = story_of(step, &ticket, &text, current.as_deref()).await?;
        write_story(step, current.as_deref(), &story)?;
        meta.areas = if areas.is_empty() { meta.areas } else { areas };
    }
    if step.receipt.outcome == Outcome::UpToDate {
        step.receipt.outcome = Outcome::Unchanged;
    }
    let (Ticket { key, url, assignee, links, .. }, changed_at) =
        (ticket, unchanged.map_or(now, |known| known.changed_at));
    meta.ticket = Some(Fetched { key, url, assignee, links, text: hash, changed_at });
    meta.adapter = job.qa.adapter.or(meta.adapter);
    meta.save(job.spec)?;
    Story::of(job.spec).map(drop)
}

async fn story_of(
    step: &mut Step<'_>,
    ticket: &Ticket,
    text: &str,
    current: Option<&str>,
) -> Result<(String, Vec<String>), Failure> {
    let (prose, listed) = story::split(text);
    let mut areas = step.job.graph()?.area_names();
    let mut criteria: Vec<String> = listed.into_iter().map(|(_, text)| text).collect();
    // The criteria of a spec with requirements are those.
    let has_requirements =
        step.job.spec.document_file(xchecker_protocol::Phase::Requirements).exists();
    if criteria.is_empty() && !has_requirements && !ticket.body.trim().is_empty() {
        let reply =
            step.ask(&step.prompt("criteria.md", context! { ticket => text, areas })?, &[]).await?;
        Extracted { criteria, areas } = prompt::json_in(&reply)?;
        if let Some(problem) = scenario::problem_with_areas(&areas) {
            return Err(
                Failure::provider(format!("in the reply, {problem}")).hint("run the command again")
            );
        }
        step.warn("the ticket lists no criteria, so a model has drawn them from its text; read them in story.md");
    } else {
        let named = words(&format!("{text} {}", ticket.labels.join(" ")));
        areas.retain(|area| words(area).is_subset(&named));
        areas.truncate(scenario::MAX_AREAS);
    }
    let earlier = Story::of_ticket(current.unwrap_or_default().into()).criteria;
    Ok((Story::compose(&prose, &criteria, &earlier), areas))
}

/// What people have changed since the last fetch is carried over.
pub fn write_story(
    step: &mut Step<'_>,
    current: Option<&str>,
    fetched: &str,
) -> Result<(), Failure> {
    let (spec, within) = (step.job.spec, folder::path(STORY));
    let last = step.last_written(STORY)?;
    let edited = current.filter(|&current| {
        last.as_deref().map(Hash::of_markdown) != Some(Hash::of_markdown(current))
    });
    let Some(edited) = edited.filter(|_| !step.job.request.fresh) else {
        return step.write(STORY, current, fetched, Origin::Written);
    };
    let merged = last
        .and_then(|last| merge(&last, &edited.replace("\r\n", "\n"), fetched))
        .ok_or_else(|| {
            Failure::failed("the story and its source have both changed in the same place")
                .at(spec.public_path(&within))
                .hint("pass --fresh to take the source's text; yours stays in `xc history`")
        })?;
    spec.keep(&within, Origin::Edited, edited.as_bytes())?;
    spec.keep(&within, Origin::Written, fetched.as_bytes())?;
    if merged != fetched {
        step.warn("story.md has edits of its own, which are kept");
    }
    step.write(STORY, current, &merged, Origin::Patched)
}

/// `None` if both sides have changed one line.
fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| text.lines().collect::<Vec<_>>());
    let changes = |side: &[&str]| {
        let differing = patch::compare(&base, side)
            .into_iter()
            .filter(|op| op.tag() != similar::DiffTag::Equal);
        differing
            .map(|op| {
                (
                    op.old_range().start,
                    op.old_range().end,
                    side[op.new_range()].iter().map(|line| format!("{line}\n")).collect::<String>(),
                )
            })
            .collect::<Vec<_>>()
    };
    let mut all = [changes(&ours), changes(&theirs)].concat();
    all.sort();
    all.dedup();
    let (mut merged, mut copied) = (String::new(), 0);
    for (start, end, new) in all.into_iter().chain([(base.len(), base.len(), String::new())]) {
        merged.extend(base.get(copied..start)?.iter().map(|line| format!("{line}\n")));
        merged += &new;
        copied = end;
    }
    Some(merged)
}
