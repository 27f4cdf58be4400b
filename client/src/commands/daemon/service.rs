//! `xc daemon install` and `uninstall`: a service that keeps the project's daemon warm.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use xchecker_protocol::Failure;

use crate::app::App;
use crate::commands::Exit;

const SCHEMA: &str = "daemon-service-json.v1";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// [default: launchd on macOS, else systemd]
    #[arg(long, value_enum)]
    manager: Option<Manager>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Manager {
    Systemd,
    Launchd,
}

struct Service {
    manager: Manager,
    /// It has no character that means anything to a shell, to systemd or in XML.
    name: String,
    file: PathBuf,
}

impl Service {
    fn of(app: &App, Args { manager }: Args) -> Result<Self, Failure> {
        let usual = cfg_select! {
            windows => None,
            target_os = "macos" => Some(Manager::Launchd),
            _ => Some(Manager::Systemd),
        };
        let manager = manager.or(usual).ok_or_else(|| {
            Failure::usage("there is no service for Windows")
                .hint("none is needed: any command starts the daemon")
        })?;
        let home = app.caller.env.home().map(Path::new);
        let home =
            home.ok_or_else(|| Failure::usage("there is no home directory").hint("set HOME"))?;
        let folder = app.location.project_root.file_name().unwrap_or_default().to_string_lossy();
        let folder: String = folder.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        let hash = blake3::hash(app.location.state_dir.as_os_str().as_encoded_bytes());
        let name = format!("xchecker-{folder}-{}", &hash.to_hex()[..8]);
        let config =
            app.caller.env.get("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
        let file = match manager {
            Manager::Systemd => config.join(format!("systemd/user/{name}.service")),
            Manager::Launchd => home.join(format!("Library/LaunchAgents/{name}.plist")),
        };
        Ok(Self { manager, name, file })
    }

    fn text(&self, app: &App) -> String {
        let [program, root, state] =
            [&app.daemon_path, &app.location.project_root, &app.location.state_dir]
                .map(|it| it.to_string_lossy());
        let words = [&program, "--resident", "--project-root", &root, "--state-dir", &state];
        let (template, command) = match self.manager {
            Manager::Systemd => {
                (include_str!("systemd.service"), words.map(systemd_word).join(" "))
            }
            Manager::Launchd => (include_str!("launchd.plist"), words.map(plist_string).concat()),
        };
        template.replace("{name}", &self.name).replace("{command}", &command)
    }

    fn failure(&self, verb: &str, error: &std::io::Error) -> Failure {
        Failure::failed(format!("cannot {verb} {}: {error}", self.file.display()))
            .hint("check the folder's permissions")
    }

    /// The service manager is the user's to command.
    fn report(&self, app: &App, done: &str, next: &str) -> Exit {
        let fields = json!({"name": self.name, "path": self.file, "next": next});
        app.output
            .result(SCHEMA, &fields, || format!("{done} {}\nNext: {next}\n", self.file.display()))
    }
}

/// Its quoting is JSON's, and `%` and `$` are doubled.
fn systemd_word(word: &str) -> String {
    json!(word).to_string().replace('%', "%%").replace('$', "$$")
}

fn plist_string(word: &str) -> String {
    format!(
        "<string>{}</string>",
        word.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    )
}

pub fn install(app: &App, args: Args) -> Exit {
    let service = Service::of(app, args)?;
    let (name, file) = (&service.name, &service.file);
    let made = file.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(file, service.text(app)))
        .map_err(|error| service.failure("write", &error))?;
    let start = match service.manager {
        Manager::Systemd => format!("systemctl --user enable --now {name}"),
        Manager::Launchd => {
            format!("launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{name}.plist")
        }
    };
    service.report(app, "Wrote", &format!("xc daemon stop && {start}"))
}

pub fn uninstall(app: &App, args: Args) -> Exit {
    let service = Service::of(app, args)?;
    let (name, file) = (&service.name, &service.file);
    if !file.exists() {
        return Err(
            Failure::usage("this project has no service").hint("`xc daemon install` writes one")
        );
    }
    fs::remove_file(file).map_err(|error| service.failure("remove", &error))?;
    let stop = match service.manager {
        Manager::Systemd => {
            // What `enable` has made.
            let _ = fs::remove_file(
                file.with_file_name(format!("default.target.wants/{name}.service")),
            );
            "xc daemon stop && systemctl --user daemon-reload".into()
        }
        Manager::Launchd => format!("launchctl bootout gui/$(id -u)/{name}"),
    };
    service.report(app, "Removed", &stop)
}
