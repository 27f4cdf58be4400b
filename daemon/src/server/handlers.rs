//! The API's methods. Each runs on a thread that may block, and does no more than route.

use std::sync::Arc;

use jiff::Timestamp;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use tokio::runtime::Handle;
use xchecker_protocol::api::{ApiServer, openrpc};
use xchecker_protocol::daemon::{DaemonStatus, Hello, StopMode};
use xchecker_protocol::endpoint::Endpoint;
use xchecker_protocol::job::{Plan, Prompt, RunRequest, Submitted};
use xchecker_protocol::packet::PacketManifest;
use xchecker_protocol::project::{CleanScope, Cleaned, Diagnosis, ProjectSetup, SpecSetup};
use xchecker_protocol::status::{SpecList, SpecStatus};
use xchecker_protocol::{Caller, Failure, JobId, Phase, SpecId};

use crate::config::{Host, Project};
use crate::jobs::{Jobs, Work};
use crate::spec::{self, Engine};
use crate::{doctor, setup};

pub struct Handlers {
    pub host: Host,
    pub hello: Hello,
    pub is_private: bool,
    pub started_at: Timestamp,
    pub engine: Arc<Engine>,
    pub jobs: Jobs,
}

impl Handlers {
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

#[async_trait]
impl ApiServer for Handlers {
    fn hello(&self) -> Result<Hello, Failure> {
        Ok(self.hello.clone())
    }

    fn daemon_status(&self) -> Result<DaemonStatus, Failure> {
        let load = *self.jobs.load.borrow();
        let recorded = Endpoint::recorded(&self.host.location).filter(|_| !self.is_private);
        Ok(DaemonStatus {
            hello: self.hello.clone(),
            endpoint: recorded.map(|recorded| recorded.endpoint),
            started_at: self.started_at,
            jobs_running: load.running,
            jobs_queued: load.queued,
        })
    }

    fn stop(&self, mode: Option<StopMode>) -> Result<usize, Failure> {
        wait(self.jobs.stop(mode.unwrap_or_default()))
    }

    fn init_project(&self, caller: Option<Caller>) -> Result<ProjectSetup, Failure> {
        self.with_project(caller, |project| setup::project(&self.engine, project))
    }

    fn doctor(&self, caller: Option<Caller>) -> Result<Diagnosis, Failure> {
        let project = Project::load(&self.host, caller.unwrap_or_default());
        Ok(wait(doctor::diagnose(&self.engine, &self.host.location.state_dir, project)))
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
        self.with_project(caller, |project| spec::status(project, &spec_id))
    }

    fn init_spec(&self, spec_id: SpecId, caller: Option<Caller>) -> Result<SpecSetup, Failure> {
        self.with_project(caller, |project| setup::spec(project, spec_id))
    }

    fn clean(
        &self,
        spec_id: SpecId,
        scope: Option<CleanScope>,
        dry_run: Option<bool>,
        caller: Option<Caller>,
    ) -> Result<Cleaned, Failure> {
        self.with_project(caller, |project| {
            setup::clean(project, spec_id, scope.unwrap_or_default(), dry_run.unwrap_or_default())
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
        caller: Option<Caller>,
    ) -> Result<Prompt, Failure> {
        self.with_project(caller, |project| self.engine.prompt(project, spec_id, phase, idea))
    }

    fn plan(&self, request: RunRequest, caller: Option<Caller>) -> Result<Plan, Failure> {
        self.with_project(caller, |project| self.engine.plan(project, &request))
    }

    fn submit(&self, request: RunRequest, caller: Option<Caller>) -> Result<Submitted, Failure> {
        self.with_project(caller, |project| {
            self.engine.admit(project, &request)?;
            let job_id = wait(self.jobs.submit(Work { project: project.clone(), request }))?;
            Ok(Submitted { job_id })
        })
    }

    fn cancel(&self, job_id: JobId) -> Result<bool, Failure> {
        wait(self.jobs.cancel(job_id))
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
        let mut events = match self.jobs.follow(job_id, from.unwrap_or(0)).await {
            Ok(events) => events,
            Err(failure) => {
                pending.reject(failure).await;
                return Ok(());
            }
        };
        let sink = pending.accept().await?;
        loop {
            let event =
                tokio::select! { event = events.next() => event, () = sink.closed() => None };
            let Some(event) = event else { return Ok(()) };
            sink.send(serde_json::value::to_raw_value(&event)?).await?;
        }
    }
}
