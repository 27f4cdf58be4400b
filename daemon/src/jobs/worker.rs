//! A running job: the run, and beside it the renewal of its lease.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use xchecker_protocol::Failure;
use xchecker_protocol::job::{Goal, RunReport};

use super::Work;
use super::events::EventLog;
use crate::qa::graph::Atlas;
use crate::spec::{Engine, Run};
use crate::store::{SpecLock, SpecWriter};
use crate::{qa, trace};

/// Timers stand still while a laptop sleeps and leases do not, so even a long one is renewed often.
const RENEWALS: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(100)..=Duration::from_secs(5);

pub struct Worker {
    pub engine: Arc<Engine>,
    pub atlas: Arc<Atlas>,
    pub work: Box<Work>,
    pub lock: Arc<SpecLock>,
    pub cancel: CancellationToken,
    pub log: EventLog,
}

impl Worker {
    /// Blocks until the job has ended. By then it has let go of the lock.
    pub fn run(self) -> RunReport {
        let crashed = |_| {
            Err(Failure::failed("the job hit a bug in xchecker")
                .hint("`xc daemon logs` has the details; please report them"))
        };
        catch_unwind(AssertUnwindSafe(|| Handle::current().block_on(self.execute())))
            .unwrap_or_else(crashed)
            .unwrap_or_else(|failure| RunReport::failed(self.work.request.spec_id.clone(), failure))
    }

    async fn execute(&self) -> Result<RunReport, Failure> {
        let Work { project, request, .. } = &*self.work;
        let spec = SpecWriter::new(&project.state_dir, self.lock.clone())?;
        let on_event = |kind| self.log.push(kind);
        let (engine, cancel) = (&self.engine, &self.cancel);
        let run = async {
            match &request.goal {
                Goal::Qa(qa) => {
                    qa::Job::new(
                        (engine, &self.atlas),
                        project,
                        &spec,
                        (request, qa),
                        cancel,
                        &on_event,
                    )
                    .execute()
                    .await
                }
                _ => Run::new(engine, project, &spec, request, cancel, &on_event).execute().await,
            }
        };
        let report = tokio::select! {
            report = run => report,
            never = self.keep_renewing() => match never {},
        };
        if let Err(failure) = trace::update_handover(&self.atlas, project, &spec) {
            tracing::warn!(%failure, "cannot put the verdicts in the final document");
        }
        let reruns = report.qa.iter().flat_map(|qa| qa.reruns.keys());
        reruns.for_each(|id| trace::update_handover_of(&self.atlas, project, id));
        Ok(report)
    }

    /// It shares the run's thread, so the lease of a job that is stuck runs out.
    async fn keep_renewing(&self) -> std::convert::Infallible {
        loop {
            tokio::time::sleep((self.lock.ttl() / 3).clamp(*RENEWALS.start(), *RENEWALS.end()))
                .await;
            if let Err(error) = self.lock.renew(None) {
                tracing::warn!(%error, "cannot renew a job's lease");
            }
        }
    }
}
