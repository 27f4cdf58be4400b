use xchecker_protocol::job::{EventKind, Goal, RunReport};
use xchecker_protocol::{FailureKind, Phase};

use super::*;
use crate::config::Bounded;
use crate::spec::sample;

async fn until<T>(jobs: &Jobs, id: JobId, pick: impl Fn(EventKind) -> Option<T>) -> T {
    let mut events = jobs.follow(id, 0).await.unwrap();
    loop {
        if let Some(found) = pick(events.next().await.unwrap().kind) {
            return found;
        }
    }
}

async fn report(jobs: &Jobs, id: JobId) -> RunReport {
    let finished =
        |event| if let EventKind::Finished(report) = event { Some(*report) } else { None };
    until(jobs, id, finished).await
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_job_whose_lease_has_run_out_is_cancelled_before_the_next_has_the_spec() {
    let (dir, project) = sample::project();
    let location = Location::in_project(dir.path().to_owned(), None);
    let jobs = Jobs::start(Arc::default(), Arc::default(), location, Role::Private);
    let request = RunRequest { goal: Goal::Through(Phase::Requirements), ..sample::request() };

    let mut stuck = project.clone();
    stuck.config.defaults.lock_ttl_seconds = Bounded(0);
    let hook = crate::config::Hook { command: "/bin/sleep 600".into(), ..Default::default() };
    stuck.config.hooks.pre_phase.insert(Phase::Requirements, hook);
    let first = jobs
        .submit(Work { project: stuck, request: request.clone(), provider: None })
        .await
        .unwrap();
    until(&jobs, first, |event| matches!(event, EventKind::PhaseStarted { .. }).then_some(()))
        .await;

    let second = jobs.submit(Work { project, request, provider: None }).await.unwrap();
    let (second, first) = (report(&jobs, second).await, report(&jobs, first).await);
    assert_eq!((first.failure.unwrap().kind, second.failure), (FailureKind::Cancelled, None));
    assert!(first.phases[0].receipt_id < second.phases[0].receipt_id);
}
