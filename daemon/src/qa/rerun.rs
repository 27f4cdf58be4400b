//! The impact step: runs the other specs' scenarios that this one endangers most.

use xchecker_protocol::Failure;
use xchecker_protocol::FailureKind::Cancelled;
use xchecker_protocol::impact::{Cause, ImpactRequest, Rerun};
use xchecker_protocol::job::Outcome;
use xchecker_protocol::text::count;
use xchecker_protocol::verdict::{Class, TestRun};

use super::step::Step;
use super::suite::Suite;
use super::trial::Trial;
use super::{Job, exec};
use crate::store::{SpecDir, SpecWriter};

/// What reaches the config's threshold.
pub fn due(job: &Job<'_>) -> Result<Vec<Rerun>, Failure> {
    let auto = &job.project.config.run.auto_impact;
    let request = ImpactRequest {
        of: Cause::Spec(job.spec.id.clone()),
        depth: None,
        min_score: Some(auto.threshold),
    };
    Ok(if auto.enabled { job.graph()?.impact(&request)?.reruns } else { Vec::new() })
}

pub async fn rerun(step: &mut Step<'_>, reruns: Vec<Rerun>) -> Result<(), Failure> {
    let (job, mut failed) = (step.job, 0);
    step.receipt.outcome = Outcome::Unchanged;
    for wanted in reruns {
        let (id, run) = (&wanted.spec_id, run(step, &wanted).await);
        let mut run = match run {
            Err(failure) if failure.kind == Cancelled => return Err(failure),
            Err(failure) => {
                step.warn(format!("the tests of {id} were not run: {}", failure.message));
                continue;
            }
            Ok(run) => run,
        };
        run.verdicts.scenarios.retain(|it| it.class != Class::Skipped);
        for test in
            run.verdicts.scenarios.iter().filter(|it| it.class.is_a_failure() && !it.quarantined)
        {
            match test.class {
                Class::TestOutdated => {
                    step.warn(format!("{:?} of {id} is outdated, and needs revising", test.title))
                }
                _ => failed += 1,
            }
        }
        job.found(|report| report.reruns.insert(id.clone(), run));
    }
    let id = &job.spec.id;
    match failed {
        0 => Ok(()),
        _ => Err(Failure::failed(format!(
            "{} that {id} endangers did not pass",
            count(failed, "scenario")
        ))
        .hint(format!(
            "mend that or `xc qa dispute` it; to go on regardless: xc qa run {id} --no-impact"
        ))),
    }
}

async fn run(step: &mut Step<'_>, Rerun { spec_id, grep }: &Rerun) -> Result<TestRun, Failure> {
    let project = step.job.project;
    let suite = Suite::read(project, &SpecDir::open(&project.state_dir, spec_id)?, None)?;
    let trial = Trial::run(step, suite, Some(grep)).await?;
    let run = exec::judge(step, &trial, Vec::new()).await?;
    // Locks are not held for the run, or two specs that endanger each other could not both have one.
    let writer =
        SpecWriter::briefly(&project.state_dir, spec_id, "the impact step of another spec");
    if let Err(failure) = writer.and_then(|writer| exec::save(&writer, &trial, &run)) {
        step.warn(failure.meaning(format!("the verdicts on {spec_id} were not recorded")).message);
    }
    Ok(run)
}
