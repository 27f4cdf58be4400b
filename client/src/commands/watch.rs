//! `xc watch`.

use std::collections::HashSet;
use std::process::ExitCode;

use futures_util::StreamExt;
use futures_util::stream::SelectAll;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::watch::{Activity, WatchRequest, WatchStatus};
use xchecker_protocol::{Failure, SpecId};

use super::Exit;
use crate::app::App;
use crate::connect::IfBusy;
use crate::interrupts::Interrupts;
use crate::render::watch::{self, Board};

const SCHEMA: &str = "watch-json.v1";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The specs [default: all, also those that are made later]
    #[arg(value_name = "ID")]
    ids: Vec<SpecId>,
    /// Only show freshness as it changes; run nothing and spend nothing
    #[arg(long)]
    mark_only: bool,
    /// Leave the watch to the daemon, and return at once
    #[arg(long)]
    detach: bool,
    /// List the watches
    #[arg(long, conflicts_with_all = ["ids", "mark_only", "detach", "stop"])]
    list: bool,
    /// End each watch that covers one of these specs, or every watch
    #[arg(long, conflicts_with_all = ["mark_only", "detach"])]
    stop: bool,
}

pub async fn run(app: &App, Args { ids, mark_only, detach, list, stop }: Args) -> Exit {
    if app.no_daemon && (detach || list || stop) {
        return Err(Failure::usage(
            "a watch that outlives a command belongs to the project's daemon",
        )
        .hint("leave out --no-daemon"));
    }
    if list || stop {
        let daemon = app.daemon_or(IfBusy::UseIt).await?;
        let watches =
            if stop { daemon.stop_watches(Some(ids)).await? } else { daemon.watches().await? };
        return app.output.result("watch-list-json.v1", &watches, || match &watches.watches[..] {
            [] if stop => "There was no watch to end.\n".into(),
            [] => "Nothing is being watched. `xc watch --detach` starts one.\n".into(),
            watches => watches.iter().map(watch::summary).collect::<Vec<_>>().join("\n"),
        });
    }
    let request = WatchRequest { spec_ids: ids, mark_only };
    if !detach {
        return show(app, request).await;
    }
    let status =
        app.daemon_or(IfBusy::Wait).await?.start_watch(Some(request), app.caller()).await?;
    app.output.result(SCHEMA, &status, || {
        let ids: String = status.request.spec_ids.iter().map(|id| format!(" {id}")).collect();
        let flag = if mark_only { " --mark-only" } else { "" };
        format!("The daemon is watching {}.\nTo see it: xc watch{ids}{flag}. To end it: xc watch --stop{ids}\n", watch::scope(&status))
    })
}

/// Shows the watch and its runs until it ends or the user interrupts.
async fn show(app: &App, request: WatchRequest) -> Exit {
    let daemon = app.daemon().await?;
    let mut interrupts = Interrupts::listen()?;
    let mut states = daemon.watch(Some(request), app.caller()).await?;
    let (mut events, mut followed) = (SelectAll::new(), HashSet::new());
    let mut last: Option<WatchStatus> = None;
    let mut board = Board::new(&app.output);
    loop {
        let status = tokio::select! {
            biased;
            () = interrupts.next() => break,
            Some(Ok(event)) = events.next(), if !events.is_empty() => {
                board.live.show(&event);
                continue;
            }
            status = states.next() => status,
        };
        let Some(Ok(status)) = status else {
            return Err(Failure::failed("the daemon went away, and the watch with it")
                .hint("run the command again"));
        };
        for spec in &status.specs {
            let is_news = last.is_some() || spec.activity == Activity::Running;
            if let Some(job) = spec.job_id.filter(|&job| followed.insert(job) && is_news) {
                events.push(daemon.follow(job, None).await?);
            }
        }
        let changes = board.show(last.as_ref(), &status);
        app.output.print(SCHEMA, &status, || changes)?;
        if last.insert(status).ended {
            break;
        }
    }
    last.inspect(|last| board.finish(last));
    Ok(ExitCode::SUCCESS)
}
