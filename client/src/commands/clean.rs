//! `xc clean`.

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::project::CleanScope;

use super::Exit;
use crate::app::App;
use crate::input;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// Remove the whole spec, with its idea and history, without asking
    #[arg(long)]
    hard: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Only list what would be removed
    #[arg(long)]
    dry_run: bool,
    /// Break a stale lease on the spec
    #[arg(long)]
    force: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = app.daemon().await?;
    let scope = if args.hard { CleanScope::Everything } else { CleanScope::Outputs };
    let clean = |dry_run| {
        daemon.clean(args.id.clone(), Some(scope), Some(dry_run), Some(args.force), app.caller())
    };
    let mut cleaned = clean(true).await?;
    if !args.dry_run && !cleaned.removed.is_empty() {
        let question = format!("Remove the documents and receipts of {}?", args.id);
        if args.hard || args.yes || input::confirm(&question, "--yes")? {
            cleaned = clean(false).await?;
        } else {
            cleaned.removed.clear();
        }
    }
    let verb = if args.dry_run { "Would remove" } else { "Removed" };
    app.output.result("clean-json.v1", &cleaned, || match &cleaned.removed[..] {
        [] => format!("{verb} nothing\n"),
        paths => paths.iter().map(|path| format!("{verb} {}\n", app.output.path(path))).collect(),
    })
}
