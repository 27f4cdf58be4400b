//! The JSON-RPC API. Each method is declared once; the server trait, the client and the OpenRPC
//! document all come from that declaration.

use std::path::PathBuf;

use jsonrpsee::core::SubscriptionResult;
use jsonrpsee::proc_macros::rpc;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::audit::{Explanation, Verification};
use crate::benchmark::{Benchmark, Thresholds, Workload};
use crate::budget::Spending;
use crate::check::{CheckReport, Rule};
use crate::clarify::{Answer, Clarified};
use crate::coverage::{CoverageReport, CoverageRequest};
use crate::daemon::{DaemonStatus, Hello, StopMode};
use crate::dispute::{Dispute, DisputeList, DisputeRequest};
use crate::document::{Drafts, Symbols};
use crate::exchange::{Export, ExportFormat, ImportReport, Started, TemplateList};
use crate::gate::{GateReport, GateRequest};
use crate::graph::{Backfill, RenderRequest, Rendered};
use crate::history::{Differences, Restored, VersionList, VersionText};
use crate::impact::{Impact, ImpactRequest};
use crate::job::{Event, Plan, Prompt, RunRequest, Submitted};
use crate::lock::{Lease, LeaseId, LockList};
use crate::packet::PacketManifest;
use crate::patch::{FixupTexts, PatchReport};
use crate::project::{
    Agent, CleanScope, Cleaned, Diagnosis, ProjectSetup, Registration, SpecSetup,
};
use crate::qa::{QaLog, QaSetup, Scaffold};
use crate::queue::JobList;
use crate::status::{SpecList, SpecProgress, SpecStatus};
use crate::task::{NextTask, TaskList, Trace};
use crate::ticket::Ticket;
use crate::trust::Trust;
use crate::verdict::{ContractReport, Verdicts};
use crate::watch::{WatchList, WatchRequest, WatchStatus};
use crate::workspace::{Timeline, WorkspaceStatus};
use crate::{Caller, Failure, JobId, Phase, SpecId};

macro_rules! api {
    ($(
        $(#[doc = $doc:literal])+
        $name:literal $([$option:ident])? fn $method:ident($($param:ident: $type:ty),*) -> $result:ty;
    )+) => {
        #[rpc(server, client)]
        pub trait Api {
            /// Every command begins with it, so it does not wait for a thread as the others do.
            #[method(name = "daemon.hello", param_kind = map)]
            fn hello(&self) -> Result<Hello, Failure>;

            $(
                $(#[doc = $doc])+
                #[method(name = $name, param_kind = map, blocking $(, $option)?)]
                fn $method(&self $(, $param: $type)*) -> Result<$result, Failure>;
            )+

            /// Streams a job's events as `job.event` notifications, from number `from` (default 0)
            /// to its last.
            #[subscription(
                name = "job.subscribe" => "job.event",
                unsubscribe = "job.unsubscribe",
                item = Event,
                param_kind = map
            )]
            async fn follow(&self, job_id: JobId, from: Option<usize>) -> SubscriptionResult;

            /// Streams the list of jobs as `queue.event`: at once, and when one begins or ends.
            #[subscription(
                name = "queue.subscribe" => "queue.event",
                unsubscribe = "queue.unsubscribe",
                item = JobList,
                param_kind = map,
                with_extensions
            )]
            async fn queue(&self) -> SubscriptionResult;

            /// Starts a watch, or joins the same one, and streams its state as `watch.event`.
            #[subscription(
                name = "watch.subscribe" => "watch.event",
                unsubscribe = "watch.unsubscribe",
                item = WatchStatus,
                param_kind = map,
                with_extensions
            )]
            async fn watch(
                &self,
                request: Option<WatchRequest>,
                caller: Option<Caller>,
            ) -> SubscriptionResult;
        }

        fn declared_methods(schemas: &mut SchemaGenerator) -> Vec<Value> {
            vec![$({
                let params = vec![$(param::<$type>(stringify!($param), schemas)),*];
                method::<$result>($name, concat!($($doc),+), params, schemas)
            }),+]
        }
    };
}

api! {
    /// Describes the daemon and counts its jobs.
    "daemon.status" fn daemon_status() -> DaemonStatus;

    /// Makes the daemon exit once its jobs have ended. Returns the number that have yet to.
    "daemon.stop" fn stop(mode: Option<StopMode>) -> usize;

    /// Writes a config for the first provider that can be used, unless the project has one.
    "project.init" fn init_project(caller: Option<Caller>) -> ProjectSetup;

    /// Adds `xc mcp` and a few instructions to the project's files for these agents.
    "project.register" fn register(agents: Vec<Agent>, caller: Option<Caller>) -> Registration;

    /// Checks the config, the provider and the state directory. With `strict`, what acceptance tests
    /// lack is a failure, the application is called, and `spec_id`'s story and tests are checked too.
    "project.doctor" fn doctor(
        strict: Option<bool>, spec_id: Option<SpecId>, caller: Option<Caller>
    ) -> Diagnosis;

    /// Says what a packet for this text would hold.
    "project.context" fn query_context(query: String, caller: Option<Caller>) -> PacketManifest;

    /// Times a phase and a packet on a scratch project, with no model.
    "project.benchmark" fn benchmark(workload: Workload, thresholds: Thresholds) -> Benchmark;

    /// Lists the specs with their progress.
    "spec.list" fn list(caller: Option<Caller>) -> SpecList;

    /// Gives a spec's progress and the settings in effect.
    "spec.status" fn status(spec_id: SpecId, caller: Option<Caller>) -> SpecStatus;

    /// Makes a spec's folder, and with `create_lock` writes its lockfile afresh.
    "spec.init" fn init_spec(
        spec_id: SpecId, create_lock: Option<bool>, caller: Option<Caller>
    ) -> SpecSetup;

    /// Removes what a spec has produced, or all of it. With `dry_run`, only names the paths.
    /// `force` breaks a stale lease.
    "spec.clean" fn clean(
        spec_id: SpecId, scope: Option<CleanScope>, dry_run: Option<bool>, force: Option<bool>,
        caller: Option<Caller>
    ) -> Cleaned;

    /// Says what the packet of a phase (by default, the next) would hold.
    "spec.context" fn context(
        spec_id: SpecId, phase: Option<Phase>, caller: Option<Caller>
    ) -> PacketManifest;

    /// Gives the prompt of a phase, storing `idea` first if there is one. Hand the answer in
    /// through `job.submit`, with a `reply` goal. With `fresh`, it does not show the current document.
    "spec.prompt" fn prompt(
        spec_id: SpecId, phase: Phase, idea: Option<String>, fresh: Option<bool>,
        caller: Option<Caller>
    ) -> Prompt;

    /// Says which inputs have changed under the documents, or under that of `phase`, and how.
    "spec.why" fn why(spec_id: SpecId, phase: Option<Phase>, caller: Option<Caller>) -> Explanation;

    /// Checks the documents against their receipts, and each receipt against those of its inputs.
    /// With no ids, checks every spec.
    "spec.verify" fn verify(spec_ids: Option<Vec<SpecId>>, caller: Option<Caller>) -> Verification;

    /// Records that a document is approved as it reads now, or with `revoke` that it is not.
    "spec.approve" fn approve(
        spec_id: SpecId, phase: Phase, revoke: Option<bool>, caller: Option<Caller>
    ) -> SpecProgress;

    /// Adds to the idea the answers to questions from a job with the `clarify` goal.
    "spec.answer" fn answer(
        spec_id: SpecId, answers: Vec<Answer>, caller: Option<Caller>
    ) -> Clarified;

    /// Gives each file that the pending fixups would change, as it is and as it would be.
    "spec.fixups" fn fixups(spec_id: SpecId, caller: Option<Caller>) -> FixupTexts;

    /// Lints specs, or with no ids every spec. `disable` adds to the rules that the config switches off.
    "spec.check" fn check(
        spec_ids: Option<Vec<SpecId>>, disable: Option<Vec<Rule>>, caller: Option<Caller>
    ) -> CheckReport;

    /// Ties each criterion to its design sections, tasks and verdicts.
    "spec.trace" fn trace(spec_id: SpecId, caller: Option<Caller>) -> Trace;

    /// Judges specs, as their files are now, against a policy.
    "spec.gate" fn gate(request: Option<GateRequest>, caller: Option<Caller>) -> GateReport;

    /// Takes in the specs of Kiro, spec-kit, OpenSpec or the xchecker CLI that are at or under
    /// `path`. `spec_id` names the spec, if there is just one.
    "spec.import" fn import(
        path: PathBuf, spec_id: Option<SpecId>, dry_run: Option<bool>, caller: Option<Caller>
    ) -> ImportReport;

    /// Gives a spec as one document.
    "spec.export" fn export(
        spec_id: SpecId, format: Option<ExportFormat>, caller: Option<Caller>
    ) -> Export;

    /// Lints a spec with `drafts` in place of its files. With `typing`, other specs are taken to be
    /// as they were at the last check, which spares looking at each.
    "document.check" fn check_drafts(
        spec_id: SpecId, drafts: Option<Drafts>, typing: Option<bool>, caller: Option<Caller>
    ) -> CheckReport;

    /// Gives a spec's requirements, criteria and tasks, with where each is defined and cited.
    "document.symbols" fn symbols(spec_id: SpecId, drafts: Option<Drafts>, caller: Option<Caller>) -> Symbols;

    /// Lists a spec's tasks. To start or finish one, submit a job with the `task` goal.
    "task.list" fn tasks(spec_id: SpecId, caller: Option<Caller>) -> TaskList;

    /// Gives the brief of the task to do next, or of `task`.
    "task.next" fn next_task(spec_id: SpecId, task: Option<String>, caller: Option<Caller>) -> NextTask;

    /// Writes `workspace.yaml` in the caller's working directory.
    "workspace.init" fn init_workspace(name: String, caller: Option<Caller>) -> WorkspaceStatus;

    /// Adds a spec to the workspace, or with `force` replaces its tags. Returns that spec alone.
    "workspace.add" fn add_to_workspace(
        spec_id: SpecId, tags: Option<Vec<String>>, force: Option<bool>, workspace: Option<PathBuf>,
        caller: Option<Caller>
    ) -> WorkspaceStatus;

    /// Says how the workspace's specs stand, or those that have all of `tags`.
    "workspace.status" fn workspace_status(
        tags: Option<Vec<String>>, workspace: Option<PathBuf>, caller: Option<Caller>
    ) -> WorkspaceStatus;

    /// Lists a spec's attempts, with their tokens.
    "workspace.history" fn timeline(spec_id: SpecId, caller: Option<Caller>) -> Timeline;

    /// Lists the built-in templates and the project's own.
    "template.list" fn templates(caller: Option<Caller>) -> TemplateList;

    /// Starts a spec whose idea is a template, with `idea` in it.
    "template.init" fn init_from_template(
        template: String, spec_id: SpecId, idea: Option<String>, caller: Option<Caller>
    ) -> Started;

    /// Lists the versions of a spec's files, or of one phase's document.
    "history.list" fn history(
        spec_id: SpecId, phase: Option<Phase>, caller: Option<Caller>
    ) -> VersionList;

    /// Gives the text of a version.
    "history.show" fn version(spec_id: SpecId, number: usize, caller: Option<Caller>) -> VersionText;

    /// Compares version `from` with version `to`, or with its file as it is now. With neither,
    /// gives the latest change to each file, or to the document of `phase`.
    "history.diff" fn diff(
        spec_id: SpecId, from: Option<usize>, to: Option<usize>, phase: Option<Phase>,
        caller: Option<Caller>
    ) -> Differences;

    /// Makes versions current again. What they replace stays in the history.
    "history.restore" fn restore(
        spec_id: SpecId, numbers: Vec<usize>, caller: Option<Caller>
    ) -> Restored;

    /// Places the diffs and SEARCH/REPLACE blocks of a model's reply, and with `apply` writes them,
    /// wholly or not at all. A diff that is refused is part of the result, not an error.
    "patch.submit" fn patch(
        reply: String, apply: Option<bool>, caller: Option<Caller>
    ) -> PatchReport;

    /// Reverts the latest patch or fixup. With `dry_run`, only says what that would change.
    "patch.undo" fn undo(dry_run: Option<bool>, caller: Option<Caller>) -> PatchReport;

    /// Reads a ticket. `github_repo` stands in for the config's tracker.
    "ticket.get" fn ticket(key: String, github_repo: Option<String>, caller: Option<Caller>) -> Ticket;

    /// Sets a project up for acceptance tests, and trusts the hosts that it is given. It replaces
    /// nothing. To run the tests, submit a job with the `qa` goal.
    "qa.init" fn init_qa(setup: QaSetup, caller: Option<Caller>) -> Scaffold;

    /// Classifies the tests of any Playwright JSON report, by rule alone.
    "qa.classify" fn classify(report: PathBuf, caller: Option<Caller>) -> Verdicts;

    /// Holds the calls in a HAR file against an OpenAPI document, by default the config's.
    "qa.contract" fn contract(har: PathBuf, openapi: Option<String>, caller: Option<Caller>) -> ContractReport;

    /// Gives the receipts of a spec's `qa` steps.
    "qa.log" fn qa_log(spec_id: SpecId, caller: Option<Caller>) -> QaLog;

    /// Ranks the areas by risk, and gives each criterion's scenarios and verdicts.
    "qa.coverage" fn coverage(request: Option<CoverageRequest>, caller: Option<Caller>) -> CoverageReport;

    /// Scores the scenarios that a spec or a change of the code endangers.
    "qa.impact" fn impact(request: ImpactRequest, caller: Option<Caller>) -> Impact;

    /// Corrects a verdict, and those of like failures.
    "qa.dispute" fn dispute(request: DisputeRequest, caller: Option<Caller>) -> Dispute;

    /// Lists the disputes, or those within a time such as `7d`.
    "qa.disputes" fn disputes(since: Option<String>, caller: Option<Caller>) -> DisputeList;

    /// Adds to the event log what the specs' files say and it does not.
    "graph.backfill" fn backfill(caller: Option<Caller>) -> Backfill;

    /// Writes the graph as a page that needs no other file, or as JSON.
    "graph.render" fn render(request: Option<RenderRequest>, caller: Option<Caller>) -> Rendered;

    /// Says what `job.submit` would do, and changes nothing.
    "job.plan" fn plan(request: RunRequest, caller: Option<Caller>) -> Plan;

    /// Queues a run and returns its id at once.
    "job.submit" fn submit(request: RunRequest, caller: Option<Caller>) -> Submitted;

    /// Lists the jobs that have yet to end, and the latest that have.
    "job.list" fn jobs() -> JobList;

    /// Cancels a job. Returns false if it had already ended.
    "job.cancel" fn cancel(job_id: JobId) -> bool;

    /// Starts a watch that goes on with no subscriber, or detaches the same one if it is running.
    "watch.start" fn start_watch(request: Option<WatchRequest>, caller: Option<Caller>) -> WatchStatus;

    /// Lists the watches.
    "watch.list" fn watches() -> WatchList;

    /// Ends the watches that cover any of these specs, or all, and cancels their runs. Returns them.
    "watch.stop" fn stop_watches(spec_ids: Option<Vec<SpecId>>) -> WatchList;

    /// Takes a spec's lock, in the name of `holder`, for `ttl_seconds` (by default, the config's
    /// `lock_ttl_seconds`). `force` breaks a stale lease.
    "lock.acquire" [with_extensions] fn acquire(
        spec_id: SpecId, holder: Option<String>, ttl_seconds: Option<u32>, force: Option<bool>,
        caller: Option<Caller>
    ) -> Lease;

    /// Extends a lease by its TTL, or by a new one. Fails if it has expired or been broken.
    "lock.renew" [with_extensions] fn renew(lease_id: LeaseId, ttl_seconds: Option<u32>) -> Lease;

    /// Ends a lease. Returns false if it had ended already.
    "lock.release" fn release(lease_id: LeaseId) -> bool;

    /// Lists the specs that are held, by this daemon or by any other process.
    "lock.list" fn locks() -> LockList;

    /// Gives today's spending against the caps, and that of the last `days` (default 30).
    "budget.status" fn budget(days: Option<u16>, caller: Option<Caller>) -> Spending;

    /// Lists the project's settings that need trust, and says which have it.
    "trust.status" fn trust(caller: Option<Caller>) -> Trust;

    /// Trusts those settings as they are now. Call it only when the user has seen them and agreed.
    "trust.grant" fn grant_trust(caller: Option<Caller>) -> Trust;

    /// Withdraws all trust from the project.
    "trust.revoke" fn revoke_trust(caller: Option<Caller>) -> Trust;

    /// Returns the OpenRPC description of this API.
    "rpc.discover" fn discover() -> Value;
}

/// The OpenRPC document that `rpc.discover` returns.
pub fn openrpc() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.definitions_path = "/components/schemas".into();
    });
    let schemas = &mut settings.into_generator();
    let about = "Names the daemon's version and state directory. This method never changes.";
    let mut methods = vec![method::<Hello>("daemon.hello", about, Vec::new(), schemas)];
    methods.extend(declared_methods(schemas));

    let params = vec![param::<JobId>("job_id", schemas), param::<Option<usize>>("from", schemas)];
    let about = "Streams a job's events as `job.event` notifications, from number `from` \
                 (default 0) to its last. Returns the subscription's id.";
    methods.extend(subscription::<Event>("job", about, params, schemas));

    let about = "Streams the list of jobs as `queue.event` notifications: at once, and when one is \
                 queued, begins or ends. Returns the subscription's id.";
    methods.extend(subscription::<JobList>("queue", about, Vec::new(), schemas));

    let params = vec![
        param::<Option<WatchRequest>>("request", schemas),
        param::<Option<Caller>>("caller", schemas),
    ];
    let about = "Starts a watch, or joins the same one, and streams its state as `watch.event` \
                 notifications. Unless it is detached, it ends with its last subscriber. Returns \
                 the subscription's id.";
    methods.extend(subscription::<WatchStatus>("watch", about, params, schemas));

    schemas.subschema_for::<Failure>();
    schemas.subschema_for::<crate::graph::Graph>();
    json!({
        "openrpc": "1.3.2",
        "info": {"title": "xcheckerd", "version": crate::VERSION},
        "methods": methods,
        "components": {"schemas": schemas.take_definitions(true)},
    })
}

/// `<noun>.subscribe` and `<noun>.unsubscribe`.
fn subscription<Item: JsonSchema>(
    noun: &str,
    about: &str,
    params: Vec<Value>,
    schemas: &mut SchemaGenerator,
) -> [Value; 2] {
    let mut subscribe = method::<u64>(&format!("{noun}.subscribe"), about, params, schemas);
    subscribe["x-notification"] =
        json!({"method": format!("{noun}.event"), "schema": schemas.subschema_for::<Item>()});

    let (name, params) =
        (format!("{noun}.unsubscribe"), vec![param::<u64>("subscription", schemas)]);
    let mut unsubscribe = method::<bool>(&name, "Ends a subscription early.", params, schemas);
    unsubscribe["paramStructure"] = "by-position".into();
    [subscribe, unsubscribe]
}

fn method<Result: JsonSchema>(
    name: &str,
    about: &str,
    params: Vec<Value>,
    schemas: &mut SchemaGenerator,
) -> Value {
    json!({
        "name": name,
        "description": about.trim(),
        "paramStructure": "by-name",
        "params": params,
        "result": {"name": "result", "schema": schemas.subschema_for::<Result>()},
    })
}

fn param<Type: JsonSchema + serde::de::DeserializeOwned>(
    name: &str,
    schemas: &mut SchemaGenerator,
) -> Value {
    let required = serde_json::from_value::<Type>(Value::Null).is_err();
    json!({"name": name, "required": required, "schema": schemas.subschema_for::<Type>()})
}
