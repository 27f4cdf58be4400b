//! Acceptance tests, from a ticket or a spec to a verdict. It knows nothing of RPC or the queue.

mod auth;
mod author;
mod bench;
mod classify;
pub mod contract;
mod draft;
mod enrich;
mod exec;
mod explore;
mod feature;
mod fetch;
mod folder;
mod from_openapi;
pub mod graph;
mod heal;
pub mod health;
pub mod init;
mod junit;
mod lint;
mod playwright;
mod promote;
mod prompt;
mod proposals;
mod report;
mod rerun;
mod runs;
mod scenario;
mod script;
mod scrub;
mod step;
mod story;
mod suite;
mod trial;
mod vault;

use std::cell::RefCell;
use std::path::Path;

use tokio_util::sync::CancellationToken;
use xchecker_protocol::job::{EventKind, Outcome, PhaseReport, RunReport, RunRequest};
use xchecker_protocol::qa::{QaReport, QaRequest, QaStep};
use xchecker_protocol::{Failure, Stage, text};

use self::bench::Tools;
pub use self::classify::classify_file;
use self::folder::Meta;
pub use self::folder::log;
use self::graph::{Atlas, Event, Graph};
use self::scrub::Scrubber;
use crate::config::{Project, ProviderKind};
use crate::llm::{Allowance, Provider};
use crate::spec::Engine;
use crate::store::{SpecDir, SpecWriter};
use crate::tracker::{self, Tracker};

/// Of a report, a HAR file or an OpenAPI document.
const MAX_INPUT_BYTES: u64 = 512 << 20;

/// Fails for a job that cannot work as asked, and changes nothing. Returns the provider that it may call.
pub fn admit(
    engine: &Engine,
    project: &Project,
    request: &RunRequest,
    qa: &QaRequest,
) -> Result<Option<ProviderKind>, Failure> {
    project.require_consent_to_qa()?;
    let id = &request.spec_id;
    let meta = Meta::read(&SpecDir::open(&project.state_dir, id)?)?;
    let key = ticket_of(project, &meta, id.as_str(), qa);
    match (&qa.step, key) {
        (QaStep::Run { .. } | QaStep::Fetch, Some(_)) => {
            drop(Tracker::of(project, &engine.clients)?)
        }
        (QaStep::Feature { from_openapi: Some(_) }, _) => {}
        (QaStep::Fetch, None) => {
            Tracker::of(project, &engine.clients)?;
            return Err(Failure::usage(format!("{id} is not a ticket of this project"))
                .hint("name one with --ticket, or for Jira add its project to project_keys"));
        }
        (_, key) => {
            drop(SpecDir::existing(&project.state_dir, id).map_err(|failure| match key {
                Some(_) => failure.hint(format!("xc qa fetch {id}")),
                None if tracker::project_of(id.as_str()).is_some() => failure.hint(
                    "if it is a ticket, set up its tracker and project key, as `xc qa init` does",
                ),
                None => failure,
            })?)
        }
    }
    let (stage, needs_playwright) = match qa.step {
        QaStep::Fetch
        | QaStep::Report
        | QaStep::Accept { .. }
        | QaStep::Adopt { .. }
        | QaStep::Feature { from_openapi: Some(_) } => return Ok(None),
        QaStep::Draft => (Stage::Draft, false),
        QaStep::Enrich => (Stage::Enrich, false),
        QaStep::Feature { .. } => (Stage::Feature, false),
        QaStep::Explore { .. } => (Stage::Explore, false),
        QaStep::Run { .. } | QaStep::Script | QaStep::Promote { .. } => (Stage::Script, true),
        QaStep::Exec { .. } | QaStep::Heal { .. } => (Stage::Exec, true),
    };
    if !matches!(stage, Stage::Draft | Stage::Enrich) {
        meta.adapter(project, qa.adapter)?;
    }
    if needs_playwright {
        Tools::find(project)?;
    }
    Ok(Provider::if_available(project, &engine.clients, stage)?.map(|provider| provider.kind))
}

/// The ticket that was asked for, the one that is remembered, or the one that the spec is named after.
fn ticket_of(project: &Project, meta: &Meta, id: &str, qa: &QaRequest) -> Option<String> {
    let remembered = meta.ticket.as_ref().map(|ticket| ticket.key.clone());
    qa.ticket.clone().or(remembered).or_else(|| tracker::key_of(&project.config, id))
}

/// All that a job works with. It blocks on files, so it gets a thread of its own.
pub struct Job<'a> {
    engine: &'a Engine,
    atlas: &'a Atlas,
    project: &'a Project,
    spec: &'a SpecWriter,
    request: &'a RunRequest,
    qa: &'a QaRequest,
    cancel: &'a CancellationToken,
    on_event: &'a dyn Fn(EventKind),
    allowance: Allowance<'a>,
    scrubber: Scrubber,
    report: RefCell<RunReport>,
    /// For the log, besides those that follow from the files.
    events: RefCell<Vec<Event>>,
}

impl<'a> Job<'a> {
    pub fn new(
        (engine, atlas): (&'a Engine, &'a Atlas),
        project: &'a Project,
        spec: &'a SpecWriter,
        (request, qa): (&'a RunRequest, &'a QaRequest),
        cancel: &'a CancellationToken,
        on_event: &'a dyn Fn(EventKind),
    ) -> Self {
        let allowance = Allowance::new(project, &engine.purse, &request.spec_id);
        let report =
            RunReport { qa: Some(QaReport::default()), ..RunReport::empty(spec.id.clone()) }.into();
        Self {
            engine,
            atlas,
            project,
            spec,
            request,
            qa,
            cancel,
            on_event,
            allowance,
            scrubber: Scrubber::new(project),
            report,
            events: RefCell::default(),
        }
    }

    pub async fn execute(self) -> RunReport {
        let (pursued, logged) = (self.pursue().await, self.log());
        let failure = pursued.and(logged).err();
        let failure = failure.map(|it| it.map_text(|text| self.scrubber.without_credentials(text)));
        RunReport { failure, ..self.report.into_inner() }
    }

    /// A job that was refused has changed nothing, and adds nothing.
    fn log(&self) -> Result<(), Failure> {
        let has_worked =
            |step: &PhaseReport| step.receipt_id.is_some() || step.outcome != Outcome::Failed;
        if !self.report.borrow().phases.iter().any(has_worked) || !self.spec.exists() {
            return Ok(());
        }
        let mut ids: Vec<_> =
            self.found(|it| it.reruns.keys().chain([&self.spec.id]).cloned().collect());
        ids.sort();
        let logged = self.atlas.of(self.project, &ids)?.catch_up(self.events.take());
        logged.map_err(|failure| {
            failure.meaning("the event log was not written").hint("xc qa backfill")
        })
    }

    fn graph(&self) -> Result<Graph<'a>, Failure> {
        self.atlas.whole(self.project)
    }

    async fn pursue(&self) -> Result<(), Failure> {
        match &self.qa.step {
            QaStep::Run { grep, no_impact } => self.run_all(grep.as_deref(), *no_impact).await,
            QaStep::Fetch => {
                self.step(Stage::Fetch, async |step| fetch::fetch(step, true).await).await
            }
            QaStep::Feature { from_openapi: None } => {
                self.step(Stage::Feature, feature::write).await
            }
            QaStep::Feature { from_openapi: Some(filter) } => {
                self.step(Stage::Feature, async |step| from_openapi::write(step, filter).await)
                    .await
            }
            QaStep::Script => self.step(Stage::Script, script::write).await,
            QaStep::Exec { grep } => {
                self.step(Stage::Exec, async |step| exec::exec(step, grep.as_deref()).await)
                    .await?;
                self.verdict()
            }
            QaStep::Heal { approve: true } => {
                self.step(Stage::Heal, heal::approve).await?;
                self.verdict()
            }
            QaStep::Heal { approve: false } => {
                let ran = self.step(Stage::Exec, async |step| exec::exec(step, None).await).await?;
                self.step(Stage::Heal, async |step| heal::heal(step, ran).await).await?;
                self.verdict()
            }
            QaStep::Report => self.step(Stage::Report, report::report).await,
            QaStep::Explore { categories } => {
                self.step(Stage::Explore, async |step| explore::propose(step, categories).await)
                    .await
            }
            QaStep::Accept { numbers } => {
                self.step(Stage::Explore, async |step| explore::accept(step, numbers)).await
            }
            QaStep::Draft => self.step(Stage::Draft, draft::draft).await,
            QaStep::Adopt { numbers } => {
                self.step(Stage::Draft, async |step| draft::adopt(step, numbers)).await
            }
            QaStep::Enrich => self.step(Stage::Enrich, enrich::enrich).await,
            QaStep::Promote { page_object } => {
                self.step(Stage::Promote, async |step| promote::promote(step, page_object).await)
                    .await
            }
        }
    }

    async fn run_all(&self, grep: Option<&str>, no_impact: bool) -> Result<(), Failure> {
        // Nothing is paid for unless the tests could then be run.
        let meta = Meta::read(self.spec)?;
        let ready = health::require_ready(
            self.project,
            &self.engine.clients,
            meta.adapter(self.project, self.qa.adapter)?,
        );
        self.cancel.run_until_cancelled(ready).await.ok_or_else(Failure::cancelled)??;
        if ticket_of(self.project, &meta, self.spec.id.as_str(), self.qa).is_some() {
            self.step(Stage::Fetch, async |step| fetch::fetch(step, false).await).await?;
        }
        self.step(Stage::Feature, feature::write).await?;
        // The feature names the areas. A run of some tests is asked for to be quick.
        let reruns = if grep.is_none() && !no_impact { rerun::due(self)? } else { Vec::new() };
        if !reruns.is_empty() {
            self.step(Stage::Impact, async |step| rerun::rerun(step, reruns).await).await?;
        }
        self.step(Stage::Script, script::write).await?;
        let ran = self.step(Stage::Exec, async |step| exec::exec(step, grep).await).await?;
        if self.project.config.ai.heal && ran.has_drifted() {
            self.step(Stage::Heal, async |step| heal::heal(step, ran).await).await?;
        }
        self.step(Stage::Report, report::report).await?;
        self.verdict()
    }

    fn verdict(&self) -> Result<(), Failure> {
        self.found(|report| report.run.as_ref().map_or(Ok(()), |run| exec::outcome(&run.verdicts)))
    }

    /// What the client is to be told.
    fn found<T>(&self, with: impl FnOnce(&mut QaReport) -> T) -> T {
        with(self.report.borrow_mut().qa.get_or_insert_default())
    }
}

/// A file that another program has written.
fn read_input(path: &Path) -> Result<String, Failure> {
    let bytes = path.metadata().and_then(|metadata| match metadata.len() {
        _ if !metadata.is_file() => Err(std::io::Error::other("it is not a file")),
        0..=MAX_INPUT_BYTES => std::fs::read(path),
        _ => Err(std::io::Error::other("it is over the limit of 512 MiB")),
    });
    let bytes = bytes.map_err(|error| {
        Failure::usage(format!("cannot read {}: {error}", path.display())).hint("check the path")
    })?;
    text::decode(&bytes).ok_or_else(|| {
        Failure::usage(format!("{} is not UTF-8 text", path.display())).hint("save it as UTF-8")
    })
}
