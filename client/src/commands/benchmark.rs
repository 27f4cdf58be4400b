//! `xc benchmark`.

use std::process::ExitCode;

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::benchmark::{Benchmark, Thresholds, Workload};
use xchecker_protocol::text::count;

use super::Exit;
use crate::app::App;
use crate::connect::Connection;
use crate::render::table::table;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How many files to make a packet from
    #[arg(long, default_value_t = 100, value_name = "N")]
    file_count: usize,
    /// The size of each
    #[arg(long, default_value_t = 1024, value_name = "BYTES")]
    file_size: usize,
    /// How often to time each piece of work
    #[arg(long, default_value_t = 5, value_name = "N")]
    iterations: usize,
    /// Exit 1 if a phase with no files and no model takes longer
    #[arg(long, default_value_t = 5.0, value_name = "SECONDS")]
    max_empty_run_secs: f64,
    /// Exit 1 if a first packet takes longer for each 100 files
    #[arg(long, default_value_t = 200.0, value_name = "MS")]
    max_packetization_ms: f64,
    /// Exit 1 if more memory is resident
    #[arg(long, value_name = "MB")]
    max_rss_mb: Option<f64>,
    /// Exit 1 if more private memory is committed
    #[arg(long, value_name = "MB")]
    max_commit_mb: Option<f64>,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let workload = Workload {
        file_count: args.file_count,
        file_size_bytes: args.file_size,
        iterations: args.iterations,
    };
    let thresholds = Thresholds {
        empty_run_max_secs: args.max_empty_run_secs,
        packetization_max_ms_per_100_files: args.max_packetization_ms,
        max_rss_mb: args.max_rss_mb,
        max_commit_mb: args.max_commit_mb,
    };
    // The project's own daemon has the project in its memory.
    let daemon = Connection::private(app)?;
    let measured = daemon.client.benchmark(workload, thresholds).await;
    daemon.close().await;
    let measured = measured?;
    app.output.print("benchmark-json.v1", &measured, || describe(&measured))?;
    Ok(ExitCode::from(u8::from(!measured.ok)))
}

fn describe(
    Benchmark { timings_ms, rss_mb, commit_mb, violations, config, .. }: &Benchmark,
) -> String {
    let files = format!(
        "{} of {}",
        count(config.file_count, "file"),
        count(config.file_size_bytes, "byte")
    );
    let rows = [
        ("A phase, with no files and no model".into(), Some(timings_ms.empty_run), "ms"),
        (format!("A first packet, from {files}"), Some(timings_ms.packetization), "ms"),
        ("A later one".into(), Some(timings_ms.warm_packetization), "ms"),
        ("Resident memory".into(), *rss_mb, "MB"),
        ("Committed memory".into(), *commit_mb, "MB"),
    ];
    let rows = rows
        .into_iter()
        .filter_map(|(what, figure, unit)| Some([what, format!("{:7.1} {unit}", figure?)]));
    let verdict: String = violations.iter().map(|it| format!("FAIL: {it}\n")).collect();
    let title = format!("Medians of {}", count(config.iterations, "run"));
    table([&title, ""], rows)
        + if verdict.is_empty() { "All are within their limits.\n" } else { &verdict }
}
