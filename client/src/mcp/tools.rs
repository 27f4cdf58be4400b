//! The tools. Their doc comments and those of their arguments are what an agent reads.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::coverage::CoverageRequest;
use xchecker_protocol::impact::{Cause, ImpactRequest};
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::task::TaskState;
use xchecker_protocol::{Failure, JobId, Phase, SpecId};

use super::{Context, Refusal, Server, jobs};
use crate::render::{coverage, diagnostics, impact, packet, status};

type Answer = Result<String, Refusal>;

/// Some agents read no `$ref`, so ids and phases are described in place.
macro_rules! arguments {
    ($($name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)+ })+) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct $name { $($(#[$about])* $field: $type,)+ }
    )+};
}

arguments! {
    OneOrAll {
        /// A spec's id. Leave it out for every spec.
        #[schemars(with = "Option<String>")]
        spec: Option<SpecId>,
    }
    One {
        #[schemars(with = "String")]
        spec: SpecId,
    }
    Query {
        /// An idea, a bug report or a question, in full sentences.
        query: String,
    }
    Base {
        /// The git revision that the work branched off. Leave it out for uncommitted changes.
        base: Option<String>,
    }
    AnyTask {
        #[schemars(with = "String")]
        spec: SpecId,
        /// A task's id, to get its brief instead of the next one's.
        task: Option<String>,
    }
    Task {
        #[schemars(with = "String")]
        spec: SpecId,
        /// Its id, such as "1.2".
        task: String,
    }
    Step {
        /// Letters, digits, ".", "_" and "-", such as "csv-export".
        #[schemars(with = "String")]
        spec: SpecId,
        #[schemars(with = "String", extend("enum" = Phase::ALL))]
        phase: Phase,
        /// What is to be built. A new spec needs it. Given for an old one, it replaces the idea, and every document goes stale.
        idea: Option<String>,
    }
    Reply {
        #[schemars(with = "String")]
        spec: SpecId,
        #[schemars(with = "String", extend("enum" = Phase::ALL))]
        phase: Phase,
        /// Your whole answer to the phase's prompt.
        text: String,
    }
    Job {
        #[schemars(with = "u64")]
        job_id: JobId,
        /// Stop it. The phases that it has finished are kept.
        #[serde(default)]
        cancel: bool,
    }
}

#[tool_router(vis = "pub(super)")]
impl Server {
    /// Shows which documents each spec has, and which are stale because an earlier one has changed. For one spec, also says what to do next.
    #[tool(annotations(read_only_hint = true))]
    async fn status(&self, Parameters(OneOrAll { spec }): Parameters<OneOrAll>) -> Answer {
        let (daemon, caller) = (&self.session.daemon().await?.client, self.session.caller());
        let Some(spec) = spec else { return Ok(status::all(&daemon.list(caller).await?.read()?)) };
        let found = daemon.status(spec, caller).await?;
        let (progress, folder) = (&found.progress, self.session.app.output.path(&found.spec_path));
        let errors = progress.phase_statuses.iter().filter_map(|phase| {
            Some(format!("{} last failed: {}\n", phase.phase_id, phase.error.as_ref()?))
        });
        Ok(format!(
            "{}{}{}The documents are in {folder}/artifacts.\n{}",
            status::matrix([(progress, None)].into_iter()),
            errors.collect::<String>(),
            jobs::warnings(&progress.warnings),
            jobs::next_step(progress)
        ))
    }

    /// Lists the files and line ranges of this repository that matter most for some work, with the reasons. Use it before searching by hand.
    #[tool(annotations(read_only_hint = true))]
    async fn context(&self, Parameters(Query { query }): Parameters<Query>) -> Answer {
        let daemon = &self.session.daemon().await?.client;
        Ok(packet::describe(&daemon.query_context(query, self.session.caller()).await?, false))
    }

    /// Lints requirements, design and tasks: duplicate ids, broken references, cycles, criteria that no task covers, vague wording. Gives file and line. Free and instant.
    #[tool(annotations(read_only_hint = true))]
    async fn check(&self, Parameters(OneOrAll { spec }): Parameters<OneOrAll>) -> Answer {
        let (daemon, app) = (&self.session.daemon().await?.client, &self.session.app);
        let report = daemon.check(spec.map(|spec| vec![spec]), None, app.caller()).await?;
        Ok(diagnostics::text(&report, &app.location, &app.output))
    }

    /// Gives each acceptance criterion of a spec with its design sections, its tasks, whether those are done, and the latest verdict of its acceptance tests.
    #[tool(annotations(read_only_hint = true))]
    async fn trace(&self, Parameters(One { spec }): Parameters<One>) -> Answer {
        let daemon = &self.session.daemon().await?.client;
        Ok(daemon.trace(spec, self.session.caller()).await?.to_markdown())
    }

    /// Ranks the product's areas by risk, and says which criteria acceptance tests have verified.
    #[tool(annotations(read_only_hint = true))]
    async fn coverage(&self, Parameters(OneOrAll { spec }): Parameters<OneOrAll>) -> Answer {
        let (daemon, is_chosen) = (&self.session.daemon().await?.client, spec.is_some());
        let request = CoverageRequest {
            spec_ids: Vec::from_iter(spec),
            snapshot: Some(false),
            ..Default::default()
        };
        let report = daemon.coverage(Some(request), self.session.caller()).await?;
        Ok(jobs::warnings(&report.warnings) + &coverage::report(&report, is_chosen))
    }

    /// Lists the acceptance scenarios and criteria that your changes to the code endanger. Free and instant.
    #[tool(annotations(read_only_hint = true))]
    async fn impact(&self, Parameters(Base { base }): Parameters<Base>) -> Answer {
        let request = ImpactRequest {
            of: Cause::Diff(base.unwrap_or("HEAD".into())),
            depth: None,
            min_score: None,
        };
        let found =
            self.session.daemon().await?.client.impact(request, self.session.caller()).await?;
        Ok(jobs::warnings(&found.warnings) + &impact::report(&found, None))
    }

    /// Gives the brief of the next task whose dependencies are done: the task, its criteria, its part of the design, and its files. When it is built, call task_done.
    #[tool(annotations(read_only_hint = true))]
    async fn next_task(&self, Parameters(AnyTask { spec, task }): Parameters<AnyTask>) -> Answer {
        let daemon = &self.session.daemon().await?.client;
        let next = daemon.next_task(spec, task, self.session.caller()).await?;
        Ok(jobs::warnings(&next.warnings)
            + next.brief.as_deref().unwrap_or("All of the tasks are done."))
    }

    /// Ticks a task. If the project has a verify command, that runs first, and the task is ticked only if it passes.
    #[tool(annotations(destructive_hint = false))]
    async fn task_done(
        &self,
        Parameters(Task { spec, task }): Parameters<Task>,
        context: Context,
    ) -> Answer {
        let goal = Goal::Task { id: task, state: TaskState::Done, out_of_turn: false };
        // Several agents may be working on one spec.
        jobs::start(
            &self.session,
            RunRequest { wait: true, ..RunRequest::new(spec, goal) },
            &context,
        )
        .await
    }

    /// Gives the instructions and material for writing one phase's document yourself, or for revising it if it is stale. Needs no API key. Hand your answer to submit.
    #[tool(annotations(destructive_hint = false))]
    async fn prompt(&self, Parameters(Step { spec, phase, idea }): Parameters<Step>) -> Answer {
        let daemon = &self.session.daemon().await?.client;
        let prompt = daemon.prompt(spec, phase, idea, None, self.session.caller()).await?;
        Ok(jobs::warnings(&prompt.warnings) + &prompt.prompt)
    }

    /// Takes your answer to prompt, validates it, and stores it with a receipt. The text that it replaces stays in the history.
    #[tool(annotations(destructive_hint = false))]
    async fn submit(
        &self,
        Parameters(Reply { spec, phase, text }): Parameters<Reply>,
        context: Context,
    ) -> Answer {
        if text.trim().is_empty() {
            return Err(Failure::usage("the text is empty")
                .hint("give your answer to the prompt")
                .into());
        }
        jobs::start(&self.session, RunRequest::new(spec, Goal::Reply { phase, text }), &context)
            .await
    }

    /// Has the project's own model write or revise whatever is missing or stale, up to and including a phase. This costs money. A long run returns a job id for the job tool.
    #[tool(annotations(destructive_hint = false))]
    async fn run(
        &self,
        Parameters(Step { spec, phase, idea }): Parameters<Step>,
        context: Context,
    ) -> Answer {
        let request = RunRequest { idea, ..RunRequest::new(spec, Goal::Through(phase)) };
        jobs::start(&self.session, request, &context).await
    }

    /// Waits some more for a job that is still running, and gives its result. Or cancels it.
    #[tool(annotations(destructive_hint = false))]
    async fn job(
        &self,
        Parameters(Job { job_id, cancel }): Parameters<Job>,
        context: Context,
    ) -> Answer {
        let daemon = &self.session.daemon().await?.client;
        if cancel {
            daemon.cancel(job_id).await?;
        }
        jobs::wait(&self.session, daemon, job_id, &context).await
    }
}
