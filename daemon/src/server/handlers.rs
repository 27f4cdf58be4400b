//! The API's methods. Each does no more than route, and all but `hello` on a thread that may block.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use jsonrpsee::{Extensions, PendingSubscriptionSink};
use tokio::runtime::Handle;
use xchecker_protocol::api::{ApiServer, openrpc};
use xchecker_protocol::audit::{Explanation, Verification};
use xchecker_protocol::benchmark::{Benchmark, Thresholds, Workload};
use xchecker_protocol::budget::Spending;
use xchecker_protocol::check::{CheckReport, Rule};
use xchecker_protocol::clarify::{Answer, Clarified};
use xchecker_protocol::coverage::{CoverageReport, CoverageRequest};
use xchecker_protocol::daemon::{DaemonStatus, Hello, StopMode};
use xchecker_protocol::dispute::{Dispute, DisputeList, DisputeRequest};
use xchecker_protocol::document::{Drafts, Symbols};
use xchecker_protocol::endpoint::Endpoint;
use xchecker_protocol::exchange::{Export, ExportFormat, ImportReport, Started, TemplateList};
use xchecker_protocol::gate::{GateReport, GateRequest};
use xchecker_protocol::graph::{Backfill, RenderRequest, Rendered};
use xchecker_protocol::history::{Differences, Restored, VersionList, VersionText};
use xchecker_protocol::impact::{Impact, ImpactRequest};
use xchecker_protocol::job::{Goal, Plan, Prompt, RunRequest, Submitted};
use xchecker_protocol::lock::{Lease, LeaseId, LockList};
use xchecker_protocol::packet::PacketManifest;
use xchecker_protocol::patch::{FixupTexts, PatchReport};
use xchecker_protocol::project::{
    Agent, CleanScope, Cleaned, Diagnosis, ProjectSetup, Registration, SpecSetup,
};
use xchecker_protocol::qa::{QaLog, QaSetup, Scaffold};
use xchecker_protocol::queue::JobList;
use xchecker_protocol::status::{SpecList, SpecProgress, SpecStatus};
use xchecker_protocol::task::{NextTask, TaskList, Trace};
use xchecker_protocol::ticket::Ticket;
use xchecker_protocol::trust::Trust;
use xchecker_protocol::verdict::{ContractReport, Verdicts};
use xchecker_protocol::watch::{WatchList, WatchRequest, WatchStatus};
use xchecker_protocol::workspace::{Timeline, WorkspaceStatus};
use xchecker_protocol::{Caller, Failure, JobId, Phase, SpecId};

use super::streams;
use crate::config::{Host, Project};
use crate::gate::Gate;
use crate::jobs::{self, Jobs, LeaseRequest, Presence, Role, Work};
use crate::qa::graph::Atlas;
use crate::spec::{self, Engine, Snapshot, Versions};
use crate::store::{self, SpecDir};
use crate::watch::{Services, Watches};
use crate::workspace::{self, Workspaces};
use crate::{benchmark, doctor, export, llm, qa, setup, templates, trace, tracker, viewer};

const MAX_TTL_SECONDS: u32 = 86_400;
const MAX_HOLDER_CHARS: usize = 200;

pub struct Handlers {
    pub host: Host,
    pub hello: Hello,
    pub role: Role,
    pub started_at: Timestamp,
    pub engine: Arc<Engine>,
    pub atlas: Arc<Atlas>,
    pub jobs: Jobs,
    pub watches: Watches,
    pub workspaces: Workspaces,
    pub gate: Gate,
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

/// Declares methods whose last parameter is the caller, each as an expression of its project.
macro_rules! on_the_project {
    ($self:ident, $project:ident; $($method:ident($($param:ident: $type:ty),*) -> $result:ty = $body:expr;)+) => {$(
        fn $method(&$self, $($param: $type,)* caller: Option<Caller>) -> Result<$result, Failure> {
            $self.with_project(caller, |$project| $body)
        }
    )+};
}

/// A switch that is left out is off.
fn on(switch: Option<bool>) -> bool {
    switch.unwrap_or_default()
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

    fn benchmark(&self, workload: Workload, thresholds: Thresholds) -> Result<Benchmark, Failure> {
        benchmark::run(&self.host, workload, thresholds)
    }

    fn doctor(
        &self,
        strict: Option<bool>,
        id: Option<SpecId>,
        caller: Option<Caller>,
    ) -> Result<Diagnosis, Failure> {
        let project = Project::load(&self.host, caller.unwrap_or_default());
        let location = &self.host.location;
        let torn = jobs::torn_lines(&location.run_dir());
        Ok(doctor::diagnose(
            &self.engine,
            &self.atlas,
            &location.state_dir,
            project,
            &torn,
            (on(strict), id),
        ))
    }

    fn init_qa(&self, answers: QaSetup, caller: Option<Caller>) -> Result<Scaffold, Failure> {
        let load = || Project::load(&self.host, caller.clone().unwrap_or_default());
        self.with_project(caller.clone(), |project| {
            setup::project(&self.engine, project)?;
            qa::init::init(project, &answers, load)
        })
    }

    on_the_project! { self, project;
        init_project() -> ProjectSetup = setup::project(&self.engine, project);
        register(agents: Vec<Agent>) -> Registration = setup::agents::register(&project.root, &agents);
        query_context(query: String) -> PacketManifest = self.engine.query_context(project, query);
        budget(days: Option<u16>) -> Spending = llm::spending(project, days.unwrap_or(30));
        trust() -> Trust = Ok(project.trust());
        grant_trust() -> Trust = project.grant_trust();
        revoke_trust() -> Trust = project.revoke_trust();

        list() -> SpecList = self.engine.list(project);
        status(id: SpecId) -> SpecStatus = wait(self.engine.status(project, &id));
        init_spec(id: SpecId, create_lock: Option<bool>) -> SpecSetup =
            wait(setup::spec(&self.engine, project, id, on(create_lock)));
        clean(id: SpecId, scope: Option<CleanScope>, dry_run: Option<bool>, force: Option<bool>) -> Cleaned = {
            if !on(dry_run) {
                wait(self.jobs.make_way(id.clone(), on(force)))?;
            }
            setup::clean(project, id, scope.unwrap_or_default(), on(dry_run))
        };
        context(id: SpecId, phase: Option<Phase>) -> PacketManifest = self.engine.context(project, &id, phase);
        prompt(id: SpecId, phase: Phase, idea: Option<String>, fresh: Option<bool>) -> Prompt = {
            let request = RunRequest { idea, fresh: on(fresh), ..RunRequest::new(id, Goal::Phase(phase)) };
            self.engine.prompt(project, &request, phase)
        };
        why(id: SpecId, phase: Option<Phase>) -> Explanation = spec::why(project, &id, phase);
        verify(ids: Option<Vec<SpecId>>) -> Verification = self.engine.verify(project, ids.unwrap_or_default());
        approve(id: SpecId, phase: Phase, revoke: Option<bool>) -> SpecProgress =
            spec::approve(project, &id, phase, on(revoke));
        answer(id: SpecId, answers: Vec<Answer>) -> Clarified = spec::answer(project, &id, &answers);
        fixups(id: SpecId) -> FixupTexts = spec::fixup_texts(project, &id);

        check(ids: Option<Vec<SpecId>>, disable: Option<Vec<Rule>>) -> CheckReport =
            self.engine.check(project, ids.unwrap_or_default(), &disable.unwrap_or_default());
        check_drafts(id: SpecId, drafts: Option<Drafts>, typing: Option<bool>) -> CheckReport =
            self.engine.check_drafts(project, &id, drafts.unwrap_or_default(), on(typing));
        symbols(id: SpecId, drafts: Option<Drafts>) -> Symbols =
            trace::symbols(&self.atlas, project, &id, drafts.unwrap_or_default());
        trace(id: SpecId) -> Trace = trace::trace(&self.atlas, project, &Snapshot::of_existing(project, &id)?);
        gate(request: Option<GateRequest>) -> GateReport =
            self.gate.judge(&self.engine, &self.atlas, project, &request.unwrap_or_default());
        import(path: PathBuf, id: Option<SpecId>, dry_run: Option<bool>) -> ImportReport =
            spec::import(project, &path, id, on(dry_run));
        export(id: SpecId, format: Option<ExportFormat>) -> Export =
            export::export(&self.atlas, project, &id, format.unwrap_or_default());
        tasks(id: SpecId) -> TaskList = spec::tasks::list(project, &id);
        next_task(id: SpecId, task: Option<String>) -> NextTask =
            self.engine.next_task(project, &id, task.as_deref());

        init_workspace(name: String) -> WorkspaceStatus = self.workspaces.init(project, &name);
        add_to_workspace(id: SpecId, tags: Option<Vec<String>>, force: Option<bool>, file: Option<PathBuf>)
            -> WorkspaceStatus =
            self.workspaces.add(project, file.as_deref(), &id, tags.unwrap_or_default(), on(force));
        workspace_status(tags: Option<Vec<String>>, file: Option<PathBuf>) -> WorkspaceStatus =
            self.workspaces.tagged(project, file.as_deref(), &tags.unwrap_or_default());
        timeline(id: SpecId) -> Timeline = workspace::timeline(&self.engine, project, &id);
        templates() -> TemplateList = templates::list(project);
        init_from_template(template: String, id: SpecId, idea: Option<String>) -> Started =
            templates::init(project, &template, id, idea.as_deref());

        history(id: SpecId, phase: Option<Phase>) -> VersionList = Versions::of(project, &id)?.list(&self.engine, phase);
        version(id: SpecId, number: usize) -> VersionText = Versions::of(project, &id)?.show(number);
        diff(id: SpecId, from: Option<usize>, to: Option<usize>, phase: Option<Phase>) -> Differences =
            Versions::of(project, &id)?.diff(from, to, phase);
        restore(id: SpecId, numbers: Vec<usize>) -> Restored = Versions::of(project, &id)?.restore(&numbers);
        patch(reply: String, apply: Option<bool>) -> PatchReport = spec::patch(project, &reply, on(apply));
        undo(dry_run: Option<bool>) -> PatchReport = spec::undo(project, on(dry_run));

        ticket(key: String, repo: Option<String>) -> Ticket = {
            project.require_consent_to_qa()?;
            wait(tracker::ticket(project, &self.engine.clients, &key, repo))
        };
        classify(report: PathBuf) -> Verdicts = qa::classify_file(project, &report);
        contract(har: PathBuf, openapi: Option<String>) -> ContractReport =
            wait(qa::contract::check_file(project, &self.engine.clients, &har, openapi.as_deref()));
        qa_log(id: SpecId) -> QaLog = qa::log(project, &id);

        coverage(request: Option<CoverageRequest>) -> CoverageReport =
            self.atlas.whole(project)?.coverage(&request.unwrap_or_default());
        impact(request: ImpactRequest) -> Impact = self.atlas.whole(project)?.impact(&request);
        dispute(request: DisputeRequest) -> Dispute = {
            let dispute = self.atlas.whole(project)?.dispute(&request)?;
            trace::update_handover_of(&self.atlas, project, &request.spec_id);
            Ok(dispute)
        };
        disputes(since: Option<String>) -> DisputeList = self.atlas.whole(project)?.disputes(since.as_deref());
        backfill() -> Backfill = {
            let backfill = self.atlas.whole(project)?.backfill()?;
            let ids = store::spec_ids(&project.state_dir)?;
            ids.iter().for_each(|id| trace::update_handover_of(&self.atlas, project, id));
            Ok(backfill)
        };
        render(request: Option<RenderRequest>) -> Rendered =
            viewer::render(&self.atlas, project, &request.unwrap_or_default());

        plan(request: RunRequest) -> Plan = wait(self.engine.plan(project, &request));
        submit(request: RunRequest) -> Submitted = {
            let work = Work::admit(&self.engine, project.clone(), request)?;
            Ok(Submitted { job_id: wait(self.jobs.submit(work))? })
        };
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
                force: on(force),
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
