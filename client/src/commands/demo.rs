//! `xc demo`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;
use xchecker_protocol::job::Goal;
use xchecker_protocol::location::Location;
use xchecker_protocol::{Caller, Failure};

use super::Exit;
use super::job::{self, JobArgs};
use crate::app::App;
use crate::render::{self, Output, report};

/// A sample project, with recorded replies for one idea.
#[derive(Debug)]
pub struct Demo {
    pub spec_id: &'static str,
    pub idea: &'static str,
    /// Each file's path and text.
    pub files: &'static [(&'static str, &'static str)],
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A new or empty folder for the sample project [default: a temporary one]
    dir: Option<PathBuf>,
}

pub async fn run(app: &App, args: Args, demo: &Demo) -> Exit {
    let root = unpack(app, args.dir, demo).map_err(|error| {
        Failure::usage(format!("cannot set up the demo: {error}"))
            .hint("name a new folder: xc demo DIR")
    })?;
    let (id, idea, folder) = (demo.spec_id, demo.idea, app.output.path(&root));
    render::progress(&format!(
        "Running the idea \"{idea}\" on a sample project, in {folder}\n\
         No model is called: the replies are recorded, and were written by a model. The rest is real.\n"
    ));

    let mut settings = app.caller.settings.clone();
    settings.insert("llm.provider".into(), "replay".into());
    let inner = App {
        location: Location::in_project(root.clone(), None),
        caller: Caller {
            project_root: Some(root.clone()),
            cwd: Some(root.clone()),
            settings,
            ..app.caller.clone()
        },
        output: Output { cwd: root.clone(), ..app.output },
        daemon_path: app.daemon_path.clone(),
        temp_dir: app.temp_dir.clone(),
        no_daemon: true,
        connection: Default::default(),
        ..*app
    };
    let request = JobArgs::default().request(
        id.parse().map_err(Failure::failed)?,
        Goal::default(),
        Some(idea.into()),
    );
    let reports = job::follow(&inner, vec![request]).await?;
    let next = format!(
        "look around, and apply the review's fixes\n  cd {folder}\n  xc status {id}\n  xc resume {id} --phase fixup --apply-fixups\n\n\
         Then try your own idea, in your own repository\n  xc init\n  xc run my-feature --idea \"…\""
    );
    let exit = job::report(&inner, "run-json.v1", json!({"project_root": root}), &reports, |run| {
        report::summary_then(&inner.output, run, &next)
    });
    inner.close().await;
    exit
}

fn unpack(app: &App, dir: Option<PathBuf>, demo: &Demo) -> io::Result<PathBuf> {
    let root = match dir {
        Some(dir) if dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            return Err(io::Error::other(format!("{} is not empty", dir.display())));
        }
        Some(dir) => dir,
        None => tempfile::Builder::new().prefix("xchecker-demo-").tempdir_in(&app.temp_dir)?.keep(),
    };
    for (path, text) in demo.files {
        fs::create_dir_all(root.join(Path::new(path).parent().unwrap_or(Path::new(""))))?;
        fs::write(root.join(path), text)?;
    }
    root.canonicalize()
}
