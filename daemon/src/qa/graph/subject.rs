//! One spec's part of the graph, as its files stand.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::tz::Offset;
use xchecker_protocol::impact::Priority;
use xchecker_protocol::qa::Adapter;
use xchecker_protocol::task::TaskState;
use xchecker_protocol::verdict::Digest;
use xchecker_protocol::{Failure, Phase};

use super::event::Ticket;
use super::identity::Words;
use super::usage::{self, Use};
use crate::config::Project;
use crate::memo::Reads;
use crate::qa::folder::{self, EXPLORED, FEATURE, META, Meta, STORY, TESTS};
use crate::qa::scenario;
use crate::qa::story::{self, Story};
use crate::qa::suite::{self, SHARED};
use crate::spec::outline::{Kind, Outline};
use crate::spec::paths_in;
use crate::spec::tasks::Plan;
use crate::store::{IDEA_FILE, SpecDir, files, stamp};

const MAX_TITLE_CHARS: usize = 120;
const MAX_SUMMARY_CHARS: usize = 400;

#[derive(Debug, Default)]
pub struct Subject {
    pub ticket: Ticket,
    pub adapter: Option<Adapter>,
    /// When the tests were last brought in line with the scenarios.
    pub scripted_at: Option<Timestamp>,
    /// Each id and title.
    pub requirements: Vec<(String, String)>,
    pub criteria: Vec<Criterion>,
    pub tasks: Vec<Task>,
    pub scenarios: Vec<Scenario>,
    /// The page objects that the tests use, each with its routes.
    pub pages: BTreeMap<String, Vec<String>>,
    /// Why some of it is left out.
    pub problems: Vec<String>,
    /// Tags that name no criterion.
    pub stray_tags: Vec<String>,
}

#[derive(Debug)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    pub digest: Digest,
    /// A place in `requirements`.
    pub requirement: Option<usize>,
}

#[derive(Debug)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub state: TaskState,
    /// Places in `criteria`.
    pub criteria: Vec<usize>,
    pub files: Vec<String>,
}

#[derive(Debug)]
pub struct Scenario {
    pub title: String,
    pub words: Words,
    pub priority: Priority,
    /// The places in `criteria` of those that it is tagged with.
    pub criteria: Vec<usize>,
    pub areas: Vec<String>,
    pub uses: BTreeSet<Use>,
    pub examples: usize,
    pub is_skipped: bool,
    /// What chooses its tests, if it has any.
    pub grep: Option<String>,
}

impl Subject {
    pub fn read(project: &Project, dir: &SpecDir, reads: &mut Reads) -> Result<Self, Failure> {
        let [requirements, tasks] = [Phase::Requirements, Phase::Tasks].map(Phase::document_path);
        // A file that comes or goes changes its folder.
        let mut note = |names: &[&str], within: &str| {
            let folder = dir.path.join(within);
            reads.note([folder.clone()]);
            reads.note(names.iter().map(|name| dir.path.join(name)).filter(|file| file.exists()));
        };
        note(&[IDEA_FILE, "receipts"], "");
        if dir.path.join("artifacts").exists() {
            note(&[&requirements, &tasks], "artifacts");
        }
        if dir.is_tested() {
            let names = [STORY, META, FEATURE, EXPLORED, TESTS].map(folder::path);
            note(&names.each_ref().map(String::as_str), folder::QA);
        }
        let (meta, story) =
            (Meta::read(dir)?, Story::find(dir)?.map(|(_, it)| it).unwrap_or_default());
        let mut subject = Self {
            ticket: ticket(dir, &meta, &story)?,
            adapter: meta.adapter,
            scripted_at: meta.script.map(|made| made.at),
            ..Self::default()
        };
        subject.read_criteria(&story);
        subject.read_tasks(&dir.text(&tasks)?.unwrap_or_default());
        subject.read_scenarios(dir, &story)?;
        subject.read_pages(project, dir, reads)?;
        Ok(subject)
    }

    fn read_criteria(&mut self, story: &Story) {
        let headings = Outline::of(&story.text).items.into_iter();
        let headings =
            headings.filter(|item| item.kind == Kind::Requirement && !item.is_withdrawn());
        self.requirements = headings.map(|item| (item.id, item.text)).collect();
        let criterion = |it: &story::Criterion| Criterion {
            id: it.id.clone(),
            text: it.text.clone(),
            digest: it.digest(),
            requirement: self
                .requirements
                .iter()
                .position(|(id, _)| Some(id) == it.requirement.as_ref()),
        };
        self.criteria = story.criteria.iter().map(criterion).collect();
    }

    fn read_tasks(&mut self, text: &str) {
        let outline = Outline::of(text);
        let (plan, mut mentions) = (Plan::of(&outline), paths_in(text, &outline));
        mentions.retain(|it| it.is_marked || it.path.starts_with(char::is_lowercase));
        let task = |place: usize| {
            let item = plan.tasks[place];
            let from = |offset| mentions.partition_point(|it| it.span.start < offset);
            let files =
                mentions[from(item.own.start)..from(item.own.end)].iter().map(|it| it.path.clone());
            let citing =
                plan.lineage(place).map(|above| plan.tasks[above]).find(|it| !it.serves.is_empty());
            let is_served =
                |&place: &usize| citing.is_some_and(|it| it.serves(&self.criteria[place].id));
            Task {
                id: plan.id(place),
                title: item.text.clone(),
                state: plan.state(place),
                criteria: (0..self.criteria.len()).filter(is_served).collect(),
                files: files.collect::<BTreeSet<_>>().into_iter().collect(),
            }
        };
        self.tasks = plan.live().map(task).collect();
    }

    fn read_scenarios(&mut self, dir: &SpecDir, story: &Story) -> Result<(), Failure> {
        let mut all = Vec::new();
        for name in [FEATURE, EXPLORED] {
            let Some(text) = dir.text(&folder::path(name))? else { continue };
            match scenario::parse(name, &text) {
                Ok(scenarios) => all.extend(scenarios),
                Err(finding) => {
                    self.problems.push(dir.public_path(&folder::path(&finding.to_string())))
                }
            }
        }
        let stray = all.iter().flat_map(|it| scenario::stray_tags(it, story));
        self.stray_tags = stray.map(|it| dir.public_path(&folder::path(&it.to_string()))).collect();
        let usage = usage::of(TESTS, &dir.text(&folder::path(TESTS))?.unwrap_or_default());
        let mut tested: BTreeMap<&str, BTreeSet<Use>> = BTreeMap::new();
        for (title, uses) in usage.tests {
            if let Some(scenario) = scenario::of_test(&all, &title) {
                tested.entry(&scenario.title).or_insert_with(|| usage.common.clone()).extend(uses);
            }
        }
        let scenario = |it: &scenario::Scenario| Scenario {
            title: it.title.clone(),
            words: it.words(),
            priority: it.priority(),
            criteria: (0..story.criteria.len())
                .filter(|&place| it.has(&story.criteria[place].id))
                .collect(),
            areas: it.values("area").map(|area| area.to_lowercase().replace('_', "-")).collect(),
            uses: tested.get(&*it.title).cloned().unwrap_or_default(),
            examples: it.examples,
            is_skipped: it.has("skip"),
            grep: (tested.contains_key(&*it.title) && !it.has("skip")).then(|| it.pattern()),
        };
        self.scenarios = all.iter().map(scenario).collect();
        Ok(())
    }

    /// A scenario uses the page objects that its own do.
    fn read_pages(
        &mut self,
        project: &Project,
        dir: &SpecDir,
        reads: &mut Reads,
    ) -> Result<(), Failure> {
        let mut inner: BTreeMap<String, BTreeSet<Use>> = BTreeMap::new();
        for scenario in &mut self.scenarios {
            let mut unvisited: Vec<Use> = scenario.uses.iter().cloned().collect();
            while let Some(used) = unvisited.pop() {
                let Use::Page(name) = used else { continue };
                if !inner.contains_key(&name) {
                    let file = match name.strip_prefix(SHARED) {
                        Some(shared) => suite::shared_dir(project).join(shared),
                        None => dir.path.join(folder::path(&name)),
                    };
                    reads.note([file.clone()]);
                    let text = files::read_text(&file)?.unwrap_or_default();
                    inner.insert(name.clone(), usage::of(&name, &text).common);
                }
                let pages = inner[&name].iter().filter(|it| it.route().is_none()).cloned();
                unvisited.extend(pages.filter(|page| scenario.uses.insert(page.clone())));
            }
        }
        let routes =
            |uses: BTreeSet<Use>| uses.iter().filter_map(Use::route).map(str::to_owned).collect();
        self.pages = inner.into_iter().map(|(name, uses)| (name, routes(uses))).collect();
        Ok(())
    }
}

fn ticket(dir: &SpecDir, meta: &Meta, story: &Story) -> Result<Ticket, Failure> {
    let text = match dir.text(&folder::path(STORY))? {
        Some(fetched) => story::split(&fetched).0,
        None => dir.text(IDEA_FILE)?.unwrap_or_else(|| story.text.clone()),
    };
    let (title, rest) = text.trim_start().split_once('\n').unwrap_or((&text, ""));
    let cut = |text: &str, most: usize| {
        let words = text.split_whitespace().filter(|word| !word.trim_matches('#').is_empty());
        let mut room = most;
        let mut kept: Vec<&str> = Vec::new();
        for word in words {
            let Some(left) = room.checked_sub(word.chars().count() + 1) else {
                // Text with no spaces, as in Chinese, is one word.
                kept.extend(kept.is_empty().then(|| &word[..word.floor_char_boundary(most)]));
                return kept.join(" ") + "…";
            };
            room = left;
            kept.push(word);
        }
        kept.join(" ")
    };
    let receipts = dir.receipt_ids()?;
    let written = receipts.iter().filter_map(|id| id.strip_prefix("requirements-")).max();
    let written = written.and_then(|it| Offset::UTC.to_timestamp(stamp::parse(it)?).ok());
    let fetched = meta.ticket.as_ref();
    Ok(Ticket {
        key: fetched.map(|it| it.key.clone()),
        url: fetched.map(|it| it.url.clone()),
        title: cut(title, MAX_TITLE_CHARS),
        summary: cut(rest, MAX_SUMMARY_CHARS),
        areas: meta.areas.clone(),
        links: fetched.map(|it| it.links.clone()).unwrap_or_default(),
        changed_at: fetched
            .map(|it| it.changed_at)
            .max(written)
            .or(meta.feature.map(|made| made.at)),
    })
}
