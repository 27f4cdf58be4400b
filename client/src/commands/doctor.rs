//! `xc doctor`.

use std::process::ExitCode;

use console::style;
use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::project::{Check, CheckStatus};

use super::Exit;
use crate::app::App;
use crate::render::qa;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Exit 1 on warnings too
    #[arg(long)]
    strict_exit: bool,
    /// Fail on what acceptance tests lack, and call the application. With an id, check its story and tests too
    #[arg(long, value_name = "ID", num_args = 0..=1)]
    strict: Option<Option<SpecId>>,
    /// Instead, show what each qa step of this spec has done
    #[arg(long, value_name = "ID", conflicts_with_all = ["strict", "strict_exit"])]
    logs: Option<SpecId>,
    /// Instead, do as `xc qa enrich` does: backfill the event log, and link similar specs
    #[arg(long, conflicts_with_all = ["strict", "strict_exit", "logs"])]
    auto_enrich: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    if args.auto_enrich {
        return super::qa::upkeep::enrich(app, Default::default()).await;
    }
    let daemon = app.daemon().await?;
    if let Some(id) = args.logs {
        let log = daemon.qa_log(id, app.caller()).await?;
        return app.output.result("qa-log-json.v1", &log, || qa::log(&log));
    }
    let diagnosis =
        daemon.doctor(Some(args.strict.is_some()), args.strict.flatten(), app.caller()).await?;
    app.output.print("1", &diagnosis, || diagnosis.checks.iter().map(line).collect())?;
    let has_warnings = diagnosis.checks.iter().any(|check| check.status == CheckStatus::Warn);
    Ok(if !diagnosis.ok || (args.strict_exit && has_warnings) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn line(check: &Check) -> String {
    let status = match check.status {
        CheckStatus::Pass => style("pass").green(),
        CheckStatus::Warn => style("warn").yellow(),
        CheckStatus::Fail => style("fail").red(),
    };
    let hint =
        check.hint.as_ref().map(|hint| format!("{:25}hint: {hint}\n", "")).unwrap_or_default();
    format!("{status}  {:18} {}\n{hint}", check.name, check.details)
}
