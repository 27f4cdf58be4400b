//! `xc why`.

use console::style;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::audit::{ChangeKind, Explanation, InputChange};
use xchecker_protocol::status::{Freshness, PhaseStatus};
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use crate::app::App;
use crate::flags::phases;
use crate::render::{diff, inert, listed, report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// Only what has changed under this phase's document
    #[arg(long, value_parser = phases(), ignore_case = true)]
    phase: Option<Phase>,
}

pub async fn run(app: &App, Args { id, phase }: Args) -> Exit {
    let explanation = app.daemon().await?.why(id, phase, app.caller()).await?;
    app.output.result("why-json.v1", &explanation, || describe(&explanation, phase))
}

fn describe(Explanation { progress, changes }: &Explanation, only: Option<Phase>) -> String {
    let id = &progress.spec_id;
    let mut text: String = changes.iter().map(change).collect();
    let phases = progress
        .phase_statuses
        .iter()
        .filter(|phase| only.is_none_or(|only| only == phase.phase_id));
    let having = |wanted: &dyn Fn(&PhaseStatus) -> bool| -> Vec<Phase> {
        phases.clone().filter(|phase| wanted(phase)).map(|phase| phase.phase_id).collect()
    };
    let is_explained =
        |phase: &PhaseStatus| changes.iter().any(|change| change.phases.contains(&phase.phase_id));
    let others = [
        (
            having(&|phase| phase.freshness == Some(Freshness::Stale) && !is_explained(phase)),
            "Stale, with no receipt to say what from",
        ),
        (having(&|phase| phase.freshness == Some(Freshness::Fresh)), "Fresh"),
        (having(&|phase| phase.edited), "Edited by hand"),
        (having(&|phase| phase.freshness.is_none()), "Not written"),
    ];
    for (phases, state) in others.iter().filter(|(phases, _)| !phases.is_empty()) {
        text += &format!("{state}: {}.\n", listed(phases));
    }
    if let Some(drifted) = having(&|phase| phase.freshness == Some(Freshness::Drifted)).first() {
        text += &format!(
            "`xc run` leaves drift alone. To revise for it: xc resume {id} --phase {drifted}\n"
        );
    }
    text + &report::next_line(progress)
}

fn change(InputChange { input, path, change, phases, diff }: &InputChange) -> String {
    let verb = match change {
        ChangeKind::Changed => "has changed",
        ChangeKind::Added => "is new",
        ChangeKind::Removed => "is gone",
    };
    let effect =
        if input == "repository" { style("Drifted").cyan() } else { style("Stale").yellow() };
    let difference = match (diff, change) {
        (_, ChangeKind::Removed) => "\n".into(),
        (Some(diff), _) => diff::coloured(diff.split_at(diff.find("@@").unwrap_or(0)).1),
        (None, _) => {
            "The text that was sent is not kept here, so the difference cannot be shown.\n\n".into()
        }
    };
    format!(
        "{}: {}, because {} {verb}.\n{difference}",
        effect.bold(),
        listed(phases),
        style(inert(path)).bold()
    )
}
