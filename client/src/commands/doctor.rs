//! `xc doctor`.

use std::process::ExitCode;

use console::style;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::project::{Check, CheckStatus};

use super::Exit;
use crate::app::App;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Exit 1 on warnings too
    #[arg(long)]
    strict_exit: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let diagnosis = app.daemon().await?.doctor(app.caller()).await?;
    app.output.result("1", &diagnosis, || diagnosis.checks.iter().map(line).collect())?;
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
