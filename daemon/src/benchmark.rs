//! Times real work on a scratch project: a whole phase, and a packet from files never seen before.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use xchecker_protocol::benchmark::{Benchmark, Thresholds, Timings, Workload};
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::location::Location;
use xchecker_protocol::{Caller, Failure, Phase};

use crate::config::{Host, Project};
use crate::jobs::{self, Work};
use crate::memory;
use crate::spec::Engine;
use crate::store::StoreError;

const IDEA: &str = "Export the invoice report, with its totals";
const NOUNS: [&str; 8] =
    ["invoice", "report", "total", "customer", "session", "cache", "export", "order"];
const MAX_FILES: usize = 100_000;
/// A larger file is not indexed.
const MAX_FILE_BYTES: usize = 1_000_000;
const MAX_BYTES: usize = 1 << 30;
const MAX_ITERATIONS: usize = 1000;

pub fn run(host: &Host, config: Workload, thresholds: Thresholds) -> Result<Benchmark, Failure> {
    let Workload { file_count, file_size_bytes, iterations } = config;
    let within =
        [(file_count, MAX_FILES), (file_size_bytes, MAX_FILE_BYTES), (iterations, MAX_ITERATIONS)];
    if within.iter().any(|&(number, most)| !(1..=most).contains(&number))
        || file_count * file_size_bytes > MAX_BYTES
    {
        return Err(Failure::usage("the workload is empty or too large").hint(format!(
            "give up to {MAX_FILES} files of up to {MAX_FILE_BYTES} bytes, 1 GiB in all, and up to {MAX_ITERATIONS} iterations"
        )));
    }
    let scratch =
        tempfile::tempdir_in(&host.temp_dir).map_err(StoreError::io("write in", &host.temp_dir))?;
    let location = Location::in_project(scratch.path().into(), None);
    let project =
        Project::load(&Host { location, user_dirs: None, ..host.clone() }, Caller::default())?;

    let empty_run = median(iterations, |number| phase(&project, number))?;
    write_files(scratch.path(), config).map_err(StoreError::io("write in", scratch.path()))?;
    let (mut engine, packet) = (Engine::default(), |engine: &Engine| {
        engine.query_context(&project, IDEA.into()).map(drop)
    });
    let packetization = median(iterations, |_| {
        engine = Engine::default();
        packet(&engine)
    })?;
    let warm_packetization = median(iterations, |_| packet(&engine))?;
    let (resident, committed) = memory::in_use();
    let [rss_mb, commit_mb] =
        [resident, committed].map(|bytes| bytes.map(|it| (it as f64 / 1e5).round() / 10.0));

    let per_100_files = packetization * 100.0 / file_count.max(100) as f64;
    let limits = [
        ("an empty run", Some(empty_run / 1e3), Some(thresholds.empty_run_max_secs), "s"),
        (
            "a packet from up to 100 files",
            Some(per_100_files),
            Some(thresholds.packetization_max_ms_per_100_files),
            "ms",
        ),
        ("resident memory", rss_mb, thresholds.max_rss_mb, "MB"),
        ("committed memory", commit_mb, thresholds.max_commit_mb, "MB"),
    ];
    let violations =
        limits.into_iter().filter_map(|(what, measured, most, unit)| match (measured, most?) {
            (None, _) => Some(format!("{what} cannot be measured on this system")),
            (Some(it), most) => {
                (it > most).then(|| format!("{what} is {it:.3} {unit}, over the limit of {most}"))
            }
        });
    let (violations, timings_ms) =
        (violations.collect::<Vec<_>>(), Timings { empty_run, packetization, warm_packetization });
    Ok(Benchmark {
        ok: violations.is_empty(),
        timings_ms,
        rss_mb,
        commit_mb,
        violations,
        config,
        thresholds,
    })
}

/// In milliseconds.
fn median(
    iterations: usize,
    mut work: impl FnMut(usize) -> Result<(), Failure>,
) -> Result<f64, Failure> {
    let timed = |number| {
        let started = Instant::now();
        work(number).map(|()| started.elapsed())
    };
    let mut times = (0..iterations).map(timed).collect::<Result<Vec<_>, _>>()?;
    times.sort();
    Ok(times[iterations / 2].as_micros() as f64 / 1e3)
}

fn phase(project: &Project, number: usize) -> Result<(), Failure> {
    let criteria: String =
        (1..=30).map(|it| format!("{it}. WHEN asked THE tool SHALL print row {it}\n")).collect();
    let text =
        format!("# Requirements\n\n## Functional Requirements\n\n### Requirement 1\n\n{criteria}");
    let id = format!("spec-{number}").parse().map_err(Failure::failed)?;
    let request = RunRequest {
        idea: Some(IDEA.into()),
        ..RunRequest::new(id, Goal::Reply { phase: Phase::Requirements, text })
    };
    let engine = Arc::new(Engine::default());
    let work = Work::admit(&engine, project.clone(), request)?;
    jobs::run_alone(engine, work, "xc benchmark")?.failure.map_or(Ok(()), Err)
}

/// Functions whose names share words with the idea, so that all of them are ranked.
fn write_files(
    root: &Path,
    Workload { file_count, file_size_bytes, .. }: Workload,
) -> std::io::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..file_count {
        let mut text = String::new();
        while text.len() < file_size_bytes {
            let [a, b, c] = [(); 3].map(|()| NOUNS[random.usize(..NOUNS.len())]);
            text += &format!(
                "fn {a}_{b}_{}({c}: &Row) -> u64 {{\n    {c}.{a}() + {c}.{b}()\n}}\n\n",
                random.u16(..)
            );
        }
        let folder = root.join(format!("src/part{}", number / 100));
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("file{number}.rs")), &text[..file_size_bytes])?;
    }
    Ok(())
}
