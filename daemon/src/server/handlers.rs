//! The API's methods. Each runs on a thread that may block, and does no more than route.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use jsonrpsee::{Extensions, PendingSubscriptionSink};
use tokio::runtime::Handle;
use xchecker_protocol::api::{ApiServer, openrpc};
use xchecker_protocol::audit::{Explanation, Verification};
use xchecker_protocol::budget::Spending;
use xchecker_protocol::check::{CheckReport, Rule};
use xchecker_protocol::clarify::{Answer, Clarified};
use xchecker_protocol::daemon::{DaemonStatus, Hello, StopMode};
use xchecker_protocol::document::{Drafts, Symbols};
use xchecker_protocol::endpoint::Endpoint;
use xchecker_protocol::exchange::{Export, ExportFormat, ImportReport, Started, TemplateList};
use xchecker_protocol::gate::{GateReport, GateRequest};
use xchecker_protocol::history::{Differences, Restored, VersionList, VersionText};
use xchecker_protocol::job::{Goal, Plan, Prompt, RunRequest, Submitted};
use xchecker_protocol::lock::{Lease, LeaseId, LockList};
use xchecker_protocol::packet::PacketManifest;
use xchecker_protocol::patch::PatchReport;
use xchecker_protocol::project::{
    Agent, CleanScope, Cleaned, Diagnosis, ProjectSetup, Registration, SpecSetup,
};
use xchecker_protocol::queue::JobList;
use xchecker_protocol::status::{SpecList, SpecProgress, SpecStatus};
use xchecker_protocol::task::{NextTask, TaskList, Trace};
use xchecker_protocol::trust::Trust;
use xchecker_protocol::watch::{WatchList, WatchRequest, WatchStatus};
use xchecker_protocol::workspace::{Timeline, WorkspaceStatus};
use xchecker_protocol::{Caller, Failure, JobId, Phase, SpecId};

use super::streams;
use crate::config::{Host, Project};
use crate::jobs::{self, Jobs, LeaseRequest, Presence, Role, Work};
use crate::spec::{self, Engine, Snapshot, Versions};
use crate::store::SpecDir;
use crate::watch::{Services, Watches};
use crate::workspace::{self, Workspaces};
use crate::{doctor, export, gate, llm, setup, templates, trace};

const MAX_TTL_SECONDS: u32 = 86_400;
const MAX_HOLDER_CHARS: usize = 200;

pub struct Handlers {
    pub host: Host,
    pub hello: Hello,
    pub role: Role,
    pub started_at: Timestamp,
    pub engine: Arc<Engine>,
    pub jobs: Jobs,
    pub watches: Watches,
    pub workspaces: Workspaces,
}

impl Handlers {
    fn services(&self) -> Services {
        Services { host: self.host.clone(), engine: self.engine.clone(), jobs: self.jobs.clone() }
    }

    /// Runs `answer` on the project as the caller sees it, and redacts its failure.
    fn with_project<T>(
        &self,
        caller: Option<Caller>,
        answer: impl FnOnce(&Project) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let project = Project::load(&self.host, caller.unwrap_or_default())?;
        answer(&project).map_err(|failure| project.redacted(failure))
    }
}

fn wait<T>(future: impl Future<Output = T>) -> T {
    Handle::current().block_on(future)
}

fn ttl(seconds: Option<u32>) -> Result<Option<Duration>, Failure> {
    match seconds {
        None | Some(1..=MAX_TTL_SECONDS) => {
            Ok(seconds.map(|seconds| Duration::from_secs(seconds.into())))
        }
        Some(_) => Err(Failure::usage(format!("ttl_seconds is from 1 to {MAX_TTL_SECONDS}"))
            .hint("to hold a spec for longer, renew the lease")),
    }
}

fn presence(connection: &Extensions) -> Presence {
    connection.get().cloned().unwrap_or_default()
}

#[async_trait]
impl ApiServer for Handlers {
    fn hello(&self) -> Result<Hello, Failure> {
        Ok(self.hello.clone())
    }

    fn daemon_status(&self) -> Result<DaemonStatus, Failure> {
        let load = *self.jobs.load.borrow();
        let recorded =
            Endpoint::recorded(&self.host.location).filter(|_| self.role == Role::Shared);
        Ok(DaemonStatus {
            hello: self.hello.clone(),
            endpoint: recorded.map(|recorded| recorded.endpoint),
            started_at: self.started_at,
            jobs_running: load.running,
            jobs_queued: load.queued,
            watches: *self.watches.count().borrow(),
            indexing: self.engine.index.progress(),
        })
    }

    fn stop(&self, mode: Option<StopMode>) -> Result<usize, Failure> {
        wait(self.jobs.stop(mode.unwrap_or_default()))
    }

    fn init_project(&self, caller: Option<Caller>) -> Result<ProjectSetup, Failure> {
        self.with_project(caller, |project| setup::project(&self.engine, project))
    }

    fn register(
        &self,
        agents: Vec<Agent>,
        caller: Option<Caller>,
    ) -> Result<Registration, Failure> {
        self.with_project(caller, |project| setup::agents::register(&project.root, &agents))
    }

    fn doctor(&self, caller: Option<Caller>) -> Result<Diagnosis, Failure> {
        let project = Project::load(&self.host, caller.unwrap_or_default());
        let location = &self.host.location;
        let torn = jobs::torn_lines(&location.run_dir());
        Ok(wait(doctor::diagnose(&self.engine, &location.state_dir, project, &torn)))
    }

    fn query_context(
        &self,
        query: String,
        caller: Option<Caller>,
    ) -> Result<PacketManifest, Failure> {
        self.with_project(caller, |project| self.engine.query_context(project, query))
    }

    fn list(&self, caller: Option<Caller>) -> Result<SpecList, Failure> {
        self.with_project(caller, spec::list)
    }

    fn status(&self, spec_id: SpecId, caller: Option<Caller>) -> Result<SpecStatus, Failure> {
        self.with_project(caller, |project| wait(self.engine.status(project, &spec_id)))
    }

    fn init_spec(
        &self,
        spec_id: SpecId,
        create_lock: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<SpecSetup, Failure> {
        self.with_project(caller, |project| {
            wait(setup::spec(&self.engine, project, spec_id, create_lock.unwrap_or_default()))
        })
    }

    fn clean(
        &self,
        spec_id: SpecId,
        scope: Option<CleanScope>,
        dry_run: Option<bool>,
        force: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<Cleaned, Failure> {
        self.with_project(caller, |project| {
            let dry_run = dry_run.unwrap_or_default();
            if !dry_run {
                wait(self.jobs.make_way(spec_id.clone(), force.unwrap_or_default()))?;
            }
            setup::clean(project, spec_id, scope.unwrap_or_default(), dry_run)
        })
    }

    fn context(
        &self,
        spec_id: SpecId,
        phase: Option<Phase>,
        caller: Option<Caller>,
    ) -> Result<PacketManifest, Failure> {
        self.with_project(caller, |project| self.engine.context(project, &spec_id, phase))
    }

    fn prompt(
        &self,
        spec_id: SpecId,
        phase: Phase,
        idea: Option<String>,
        fresh: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<Prompt, Failure> {
        let fresh = fresh.unwrap_or_default();
        let request = RunRequest { idea, fresh, ..RunRequest::new(spec_id, Goal::Phase(phase)) };
        self.with_project(caller, |project| self.engine.prompt(project, &request, phase))
    }

    fn why(
        &self,
        spec_id: SpecId,
        phase: Option<Phase>,
        caller: Option<Caller>,
    ) -> Result<Explanation, Failure> {
        self.with_project(caller, |project| spec::why(project, &spec_id, phase))
    }

    fn verify(
        &self,
        spec_ids: Option<Vec<SpecId>>,
        caller: Option<Caller>,
    ) -> Result<Verification, Failure> {
        self.with_project(caller, |project| spec::verify(project, spec_ids.unwrap_or_default()))
    }

    fn approve(
        &self,
        spec_id: SpecId,
        phase: Phase,
        revoke: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<SpecProgress, Failure> {
        self.with_project(caller, |project| {
            spec::approve(project, &spec_id, phase, revoke.unwrap_or_default())
        })
    }

    fn answer(
        &self,
        spec_id: SpecId,
        answers: Vec<Answer>,
        caller: Option<Caller>,
    ) -> Result<Clarified, Failure> {
        self.with_project(caller, |project| spec::answer(project, &spec_id, &answers))
    }

    fn check(
        &self,
        spec_ids: Option<Vec<SpecId>>,
        disable: Option<Vec<Rule>>,
        caller: Option<Caller>,
    ) -> Result<CheckReport, Failure> {
        let (ids, disable) = (spec_ids.unwrap_or_default(), disable.unwrap_or_default());
        self.with_project(caller, |project| self.engine.check(project, ids, &disable))
    }

    fn check_drafts(
        &self,
        spec_id: SpecId,
        drafts: Option<Drafts>,
        typing: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<CheckReport, Failure> {
        let (drafts, typing) = (drafts.unwrap_or_default(), typing.unwrap_or_default());
        self.with_project(caller, |project| {
            self.engine.check_drafts(project, &spec_id, drafts, typing)
        })
    }

    fn symbols(
        &self,
        spec_id: SpecId,
        drafts: Option<Drafts>,
        caller: Option<Caller>,
    ) -> Result<Symbols, Failure> {
        self.with_project(caller, |project| {
            spec::symbols(project, &spec_id, drafts.unwrap_or_default())
        })
    }

    fn trace(&self, spec_id: SpecId, caller: Option<Caller>) -> Result<Trace, Failure> {
        self.with_project(caller, |project| {
            Ok(trace::trace(project, &Snapshot::of_existing(project, &spec_id)?))
        })
    }

    fn gate(
        &self,
        request: Option<GateRequest>,
        caller: Option<Caller>,
    ) -> Result<GateReport, Failure> {
        self.with_project(caller, |project| {
            gate::gate(&self.engine, project, &request.unwrap_or_default())
        })
    }

    fn import(
        &self,
        path: PathBuf,
        spec_id: Option<SpecId>,
        dry_run: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<ImportReport, Failure> {
        self.with_project(caller, |project| {
            spec::import(project, &path, spec_id, dry_run.unwrap_or_default())
        })
    }

    fn export(
        &self,
        spec_id: SpecId,
        format: Option<ExportFormat>,
        caller: Option<Caller>,
    ) -> Result<Export, Failure> {
        self.with_project(caller, |project| {
            export::export(project, &spec_id, format.unwrap_or_default())
        })
    }

    fn tasks(&self, spec_id: SpecId, caller: Option<Caller>) -> Result<TaskList, Failure> {
        self.with_project(caller, |project| spec::tasks::list(project, &spec_id))
    }

    fn next_task(
        &self,
        spec_id: SpecId,
        task: Option<String>,
        caller: Option<Caller>,
    ) -> Result<NextTask, Failure> {
        self.with_project(caller, |project| {
            self.engine.next_task(project, &spec_id, task.as_deref())
        })
    }

    fn init_workspace(
        &self,
        name: String,
        caller: Option<Caller>,
    ) -> Result<WorkspaceStatus, Failure> {
        self.with_project(caller, |project| self.workspaces.init(project, &name))
    }

    fn add_to_workspace(
        &self,
        spec_id: SpecId,
        tags: Option<Vec<String>>,
        force: Option<bool>,
        workspace: Option<PathBuf>,
        caller: Option<Caller>,
    ) -> Result<WorkspaceStatus, Failure> {
        let (tags, force) = (tags.unwrap_or_default(), force.unwrap_or_default());
        self.with_project(caller, |project| {
            self.workspaces.add(project, workspace.as_deref(), &spec_id, tags, force)
        })
    }

    fn workspace_status(
        &self,
        tags: Option<Vec<String>>,
        workspace: Option<PathBuf>,
        caller: Option<Caller>,
    ) -> Result<WorkspaceStatus, Failure> {
        self.with_project(caller, |project| {
            self.workspaces.tagged(project, workspace.as_deref(), &tags.unwrap_or_default())
        })
    }

    fn timeline(&self, spec_id: SpecId, caller: Option<Caller>) -> Result<Timeline, Failure> {
        self.with_project(caller, |project| workspace::timeline(project, &spec_id))
    }

    fn templates(&self, caller: Option<Caller>) -> Result<TemplateList, Failure> {
        self.with_project(caller, templates::list)
    }

    fn init_from_template(
        &self,
        template: String,
        spec_id: SpecId,
        idea: Option<String>,
        caller: Option<Caller>,
    ) -> Result<Started, Failure> {
        self.with_project(caller, |project| {
            templates::init(project, &template, spec_id, idea.as_deref())
        })
    }

    fn history(
        &self,
        spec_id: SpecId,
        phase: Option<Phase>,
        caller: Option<Caller>,
    ) -> Result<VersionList, Failure> {
        self.with_project(caller, |project| Versions::of(project, &spec_id)?.list(phase))
    }

    fn version(
        &self,
        spec_id: SpecId,
        number: usize,
        caller: Option<Caller>,
    ) -> Result<VersionText, Failure> {
        self.with_project(caller, |project| Versions::of(project, &spec_id)?.show(number))
    }

    fn diff(
        &self,
        spec_id: SpecId,
        from: Option<usize>,
        to: Option<usize>,
        phase: Option<Phase>,
        caller: Option<Caller>,
    ) -> Result<Differences, Failure> {
        self.with_project(caller, |project| Versions::of(project, &spec_id)?.diff(from, to, phase))
    }

    fn restore(
        &self,
        spec_id: SpecId,
        numbers: Vec<usize>,
        caller: Option<Caller>,
    ) -> Result<Restored, Failure> {
        self.with_project(caller, |project| Versions::of(project, &spec_id)?.restore(&numbers))
    }

    fn patch(
        &self,
        reply: String,
        apply: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<PatchReport, Failure> {
        self.with_project(caller, |project| spec::patch(project, &reply, apply.unwrap_or_default()))
    }

    fn undo(&self, dry_run: Option<bool>, caller: Option<Caller>) -> Result<PatchReport, Failure> {
        self.with_project(caller, |project| spec::undo(project, dry_run.unwrap_or_default()))
    }

    fn plan(&self, request: RunRequest, caller: Option<Caller>) -> Result<Plan, Failure> {
        self.with_project(caller, |project| wait(self.engine.plan(project, &request)))
    }

    fn submit(&self, request: RunRequest, caller: Option<Caller>) -> Result<Submitted, Failure> {
        self.with_project(caller, |project| {
            let provider = self.engine.admit(project, &request)?;
            let job_id =
                wait(self.jobs.submit(Work { project: project.clone(), request, provider }))?;
            Ok(Submitted { job_id })
        })
    }

    fn cancel(&self, job_id: JobId) -> Result<bool, Failure> {
        wait(self.jobs.cancel(job_id))
    }

    fn jobs(&self) -> Result<JobList, Failure> {
        Ok(JobList { jobs: wait(self.jobs.list())? })
    }

    fn start_watch(
        &self,
        request: Option<WatchRequest>,
        caller: Option<Caller>,
    ) -> Result<WatchStatus, Failure> {
        self.watches.detach(
            &self.services(),
            request.unwrap_or_default(),
            caller.unwrap_or_default(),
        )
    }

    fn watches(&self) -> Result<WatchList, Failure> {
        Ok(WatchList { watches: self.watches.list() })
    }

    fn stop_watches(&self, spec_ids: Option<Vec<SpecId>>) -> Result<WatchList, Failure> {
        let (ids, watches) = (spec_ids.unwrap_or_default(), self.watches.list());
        // A mistyped id must not end a watch of every spec.
        for id in
            ids.iter().filter(|id| !watches.iter().any(|watch| watch.request.spec_ids.contains(id)))
        {
            SpecDir::existing(&self.host.location.state_dir, id)?;
        }
        Ok(WatchList { watches: wait(self.watches.stop(&ids)) })
    }

    fn acquire(
        &self,
        connection: &Extensions,
        spec_id: SpecId,
        holder: Option<String>,
        ttl_seconds: Option<u32>,
        force: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<Lease, Failure> {
        self.with_project(caller, |project| {
            let holder = project.scanner.redact(holder.as_deref().unwrap_or("a client"));
            wait(self.jobs.acquire(LeaseRequest {
                spec_id,
                holder: holder.chars().take(MAX_HOLDER_CHARS).collect(),
                ttl:
                    ttl(ttl_seconds)?.unwrap_or(project.config.defaults.lock_ttl_seconds.seconds()),
                force: force.unwrap_or_default(),
                client: presence(connection),
            }))
        })
    }

    fn renew(
        &self,
        connection: &Extensions,
        lease_id: LeaseId,
        ttl_seconds: Option<u32>,
    ) -> Result<Lease, Failure> {
        wait(self.jobs.renew(lease_id, ttl(ttl_seconds)?, presence(connection)))
    }

    fn release(&self, lease_id: LeaseId) -> Result<bool, Failure> {
        wait(self.jobs.release(lease_id))
    }

    fn locks(&self) -> Result<LockList, Failure> {
        Ok(LockList { locks: wait(self.jobs.locks())? })
    }

    fn budget(&self, days: Option<u16>, caller: Option<Caller>) -> Result<Spending, Failure> {
        self.with_project(caller, |project| llm::spending(project, days.unwrap_or(30)))
    }

    fn trust(&self, caller: Option<Caller>) -> Result<Trust, Failure> {
        self.with_project(caller, |project| Ok(project.trust()))
    }

    fn grant_trust(&self, caller: Option<Caller>) -> Result<Trust, Failure> {
        self.with_project(caller, Project::grant_trust)
    }

    fn revoke_trust(&self, caller: Option<Caller>) -> Result<Trust, Failure> {
        self.with_project(caller, Project::revoke_trust)
    }

    fn discover(&self) -> Result<serde_json::Value, Failure> {
        Ok(openrpc())
    }

    async fn follow(
        &self,
        pending: PendingSubscriptionSink,
        job_id: JobId,
        from: Option<usize>,
    ) -> SubscriptionResult {
        streams::job(pending, self.jobs.follow(job_id, from.unwrap_or(0)).await).await
    }

    async fn queue(
        &self,
        pending: PendingSubscriptionSink,
        connection: &Extensions,
    ) -> SubscriptionResult {
        streams::queue(pending, &self.jobs, presence(connection)).await
    }

    async fn watch(
        &self,
        pending: PendingSubscriptionSink,
        connection: &Extensions,
        request: Option<WatchRequest>,
        caller: Option<Caller>,
    ) -> SubscriptionResult {
        let (watches, services) = (self.watches.clone(), self.services());
        let subscribe = move || {
            watches.subscribe(&services, request.unwrap_or_default(), caller.unwrap_or_default())
        };
        streams::watch(pending, tokio::task::spawn_blocking(subscribe).await?, presence(connection))
            .await
    }
}
