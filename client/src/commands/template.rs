//! `xc template`.

use console::style;
use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::exchange::TemplateInfo;

use super::Exit;
use crate::app::App;
use crate::input::IdeaArgs;
use crate::render::{inert, table::table};

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// List the built-in templates, and those in .xchecker/templates/
    List,
    /// Start a spec whose idea is a template, filled in with yours
    Init {
        /// A name from `xc template list`
        template: String,
        /// The new spec
        id: SpecId,
        #[command(flatten)]
        idea: IdeaArgs,
    },
}

pub async fn run(app: &App, action: Action) -> Exit {
    let daemon = app.daemon().await?;
    let Action::Init { template, id, idea } = action else {
        let list = daemon.templates(app.caller()).await?;
        let row = |info: &TemplateInfo| {
            [
                inert(&info.id),
                inert(&info.description),
                if info.built_in { "" } else { "the project's own" }.into(),
            ]
        };
        return app.output.result("templates-json.v1", &list, || {
            table(["template", "for", ""], list.templates.iter().map(row))
        });
    };
    let idea = super::job::idea_for(app, &id, &idea).await?;
    let first = if idea.is_some() { "" } else { "say in it what you want, then: " };
    let started = daemon.init_from_template(template, id.clone(), idea, app.caller()).await?;
    app.output.result("template-json.v1", &started, || {
        format!(
            "Wrote {}\n{} {first}xc run {id}\n",
            app.output.path(&started.idea_path),
            style("Next:").bold()
        )
    })
}
