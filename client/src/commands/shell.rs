//! `xc completions` and `xc man`.

use std::path::PathBuf;

use clap::CommandFactory;
use serde_json::json;
use xchecker_protocol::Failure;

use super::Exit;
use crate::app::App;
use crate::cli::Cli;

#[derive(Debug, clap::Args)]
pub struct CompletionArgs {
    /// The shell that is to load it
    shell: clap_complete::Shell,
}

pub fn completions(app: &App, CompletionArgs { shell }: CompletionArgs) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "xc", &mut script);
    let script = String::from_utf8_lossy(&script);
    app.output.result("completions-json.v1", &json!({"script": script}), || script.to_string())
}

#[derive(Debug, clap::Args)]
pub struct ManArgs {
    /// The folder for them, such as ~/.local/share/man/man1
    dir: PathBuf,
}

pub fn man(app: &App, ManArgs { dir }: ManArgs) -> Exit {
    // The flags that every command takes are described once, on the first page.
    let command = Cli::command().mut_args(|flag| flag.global(false).hide_short_help(false));
    let written =
        std::fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(command, &dir));
    written.map_err(|error| {
        Failure::failed(format!("cannot write in {}: {error}", dir.display()))
            .hint("check the path and its permissions")
    })?;
    app.output.result("man-json.v1", &json!({"path": dir}), || {
        format!("Wrote a page for each command in {}\n", dir.display())
    })
}
