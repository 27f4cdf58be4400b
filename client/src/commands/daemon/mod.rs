//! `xc daemon`.

mod service;

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::daemon::StopMode;

use super::Exit;
use crate::app::App;
use crate::connect::{self, IfBusy};
use crate::transport::Client;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Start it, unless it is running
    Start,
    /// Stop it, once its jobs have ended
    Stop {
        /// Cancel its jobs instead of waiting for them
        #[arg(long)]
        force: bool,
    },
    /// Show its process, endpoint and load, without starting it
    Status,
    /// Print the end of its log
    Logs {
        /// How many lines
        #[arg(short = 'n', long, default_value_t = 100)]
        lines: usize,
    },
    /// Write a systemd user unit or a launchd agent that keeps it running from each login
    Install(service::Args),
    /// Remove that
    Uninstall(service::Args),
}

const SCHEMA: &str = "daemon-json.v1";

pub async fn run(app: &App, action: Action) -> Exit {
    let not_running = |text: &str| {
        app.output.result(SCHEMA, &json!({"running": false, "pid": null, "endpoint": null}), || {
            format!("{text}\n")
        })
    };
    match action {
        Action::Install(args) => service::install(app, args),
        Action::Uninstall(args) => service::uninstall(app, args),
        Action::Start => describe(app, app.daemon_or(IfBusy::Wait).await?).await,
        Action::Status => match connect::running(&app.location).await {
            Some((daemon, _)) => describe(app, &daemon).await,
            None => not_running(
                "No daemon is running for this project. Any command that needs one starts it.",
            ),
        },
        Action::Stop { force } => match connect::running(&app.location).await {
            Some((daemon, hello)) => {
                connect::stop(
                    &daemon,
                    if force { StopMode::CancelJobs } else { StopMode::FinishJobs },
                )
                .await;
                not_running(&format!("Stopped the daemon (process {}).", hello.pid))
            }
            None => not_running("No daemon is running for this project."),
        },
        Action::Logs { lines } => {
            let log = app
                .location
                .log_files()
                .map(|file| std::fs::read(file).unwrap_or_default())
                .concat();
            let log = String::from_utf8_lossy(&log);
            let all: Vec<&str> = log.lines().collect();
            let last = &all[all.len().saturating_sub(lines)..];
            app.output.result("daemon-logs-json.v1", &json!({"lines": last}), || {
                last.iter().map(|line| format!("{line}\n")).collect()
            })
        }
    }
}

async fn describe(app: &App, daemon: &Client) -> Exit {
    let status = daemon.daemon_status().await?;
    let mut fields = json!(status);
    fields["running"] = true.into();
    app.output.result(SCHEMA, &fields, || {
        let endpoint = status.endpoint.as_ref().map_or("none (private)".into(), |path| path.display().to_string());
        format!(
            "xcheckerd {}, process {}, since {:.0}\nstate     {}\nendpoint  {endpoint}\njobs      {} running, {} queued\nwatches   {}\n",
            status.hello.version,
            status.hello.pid,
            status.started_at,
            status.hello.state_dir.display(),
            status.jobs_running,
            status.jobs_queued,
            status.watches,
        )
    })
}
