//! Checks that a run could work, without making a paid call.

use std::net::TcpStream;
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use tokio::runtime::Handle;
use xchecker_protocol::project::{Check, CheckStatus, Diagnosis};
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, SpecId, Stage};

use crate::config::{Project, ProviderKind, Url};
use crate::llm::{self, Program, Provider, Wsl};
use crate::qa::{self, graph::Atlas};
use crate::spec::Engine;
use crate::store::{StoreError, files, ledger};

/// The share of a daily cap from which `doctor` warns.
const NEAR_THE_CAP: f64 = 0.8;

/// It blocks, on a thread that has a runtime.
pub fn diagnose(
    engine: &Engine,
    atlas: &Atlas,
    state_dir: &Path,
    project: Result<Project, Failure>,
    torn_journal_lines: &[String],
    (strict, id): (bool, Option<SpecId>),
) -> Diagnosis {
    // Much of the time goes in waiting for the disk and for programs.
    let mut checks = thread::scope(|scope| {
        let mut others = vec![scope.spawn(|| {
            vec![
                check("write_permissions", write_permissions(state_dir)),
                check("atomic_rename", atomic_rename(state_dir)),
                torn("journal", "the journal of jobs can be read", torn_journal_lines),
            ]
        })];
        let mut checks = match &project {
            Err(failure) => vec![check("config_parse", Err(failure.clone()))],
            Ok(project) => {
                others.push(scope.spawn(|| vec![receipts(engine, project)]));
                others.push(scope.spawn(|| vec![graph(atlas, project)]));
                Handle::current().block_on(of_the_settings(engine, project, strict, id.as_ref()))
            }
        };
        checks.extend(
            others
                .into_iter()
                .flat_map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))),
        );
        checks
    });
    if let Ok(project) = &project {
        checks
            .iter_mut()
            .for_each(|it| it.details = project.scanner.redact(&it.details).into_owned());
    }
    checks.sort_by(|a, b| a.name.cmp(&b.name));
    let ok = checks.iter().all(|check| check.status != CheckStatus::Fail);
    Diagnosis { emitted_at: Timestamp::now(), ok, checks }
}

async fn of_the_settings(
    engine: &Engine,
    project: &Project,
    strict: bool,
    id: Option<&SpecId>,
) -> Vec<Check> {
    let mut checks = provider(engine, project).await;
    checks.extend([
        unless_any("config_parse", "the config is valid", &project.warnings()),
        check("runner_selection", runner(project)),
        budget(project),
        ledger(project),
        trust(project),
    ]);
    for (name, outcome) in qa::health::examine(project, &engine.clients, strict, id).await {
        // All else works without what the tests need.
        let is_excused = outcome.is_err() && !strict;
        let check = check(&name, outcome);
        checks.push(Check {
            status: if is_excused { CheckStatus::Warn } else { check.status },
            ..check
        });
    }
    checks
}

fn check(name: &str, outcome: Result<String, Failure>) -> Check {
    match outcome {
        Ok(details) => Check { name: name.into(), status: CheckStatus::Pass, details, hint: None },
        Err(failure) => Check {
            name: name.into(),
            status: CheckStatus::Fail,
            details: failure.to_string(),
            hint: failure.hint,
        },
    }
}

/// Passes with `fine`, or warns of `problems`.
fn unless_any(name: &str, fine: &str, problems: &[String]) -> Check {
    match problems {
        [] => check(name, Ok(fine.into())),
        _ => Check { status: CheckStatus::Warn, ..check(name, Ok(problems.join("; "))) },
    }
}

fn write_permissions(state_dir: &Path) -> Result<String, Failure> {
    files::create_ignored_dir(&state_dir.join("run"))?;
    tempfile::tempfile_in(state_dir).map_err(StoreError::io("write in", state_dir))?;
    Ok(format!("{} is writable", state_dir.display()))
}

fn atomic_rename(state_dir: &Path) -> Result<String, Failure> {
    let dir = tempfile::tempdir_in(state_dir.join("run"))
        .map_err(StoreError::io("write in", state_dir))?;
    files::write(&dir.path().join("probe"), b"probe")?;
    Ok("files can be replaced atomically".into())
}

/// Those that the documents count from. `xc verify` reads them all.
fn receipts(engine: &Engine, project: &Project) -> Check {
    let problems: Vec<String> = match engine.list(project).and_then(|list| list.read()) {
        Ok(specs) => specs.into_iter().flat_map(|spec| spec.warnings).collect(),
        Err(failure) => vec![failure.message],
    };
    let hint = (!problems.is_empty())
        .then(|| "the rest still works; restore a corrupt file from git, or delete it".into());
    Check { hint, ..unless_any("receipts", "the latest receipts can be read", &problems) }
}

fn torn(name: &str, fine: &str, lines: &[String]) -> Check {
    let problems: Vec<String> = lines.iter().map(|line| format!("{line} is torn")).collect();
    let hint = (!lines.is_empty()).then(|| "a torn line is passed over; it can be deleted".into());
    Check { hint, ..unless_any(name, fine, &problems) }
}

fn graph(atlas: &Atlas, project: &Project) -> Check {
    match atlas.warnings(project) {
        Ok(warnings) => {
            unless_any("graph", "the event log and the scenarios can be read", &warnings)
        }
        Err(failure) => check("graph", Err(failure)),
    }
}

fn ledger(project: &Project) -> Check {
    let today = ledger::day_of(Timestamp::now());
    let lines = project.user_data_dir().and_then(|dir| {
        let file = ledger::file(dir, today);
        let torn = ledger::read(dir, today)?.into_iter().filter_map(Result::err);
        Ok(torn.map(|number| format!("{}:{number}", file.display())).collect::<Vec<_>>())
    });
    match lines {
        Ok(lines) => torn("ledger", "today's ledger can be read", &lines),
        Err(failure) => check("ledger", Err(failure)),
    }
}

fn budget(project: &Project) -> Check {
    let spending = match llm::spending(project, 1) {
        Ok(spending) => spending,
        Err(failure) => return check("budget", Err(failure)),
    };
    let (whose, gauge) = match spending.today_here.share() > spending.today.share() {
        true => ("this project has", spending.today_here),
        false => ("your projects have", spending.today),
    };
    let summary = check("budget", Ok(format!("{whose} used {gauge} today")));
    if gauge.share() < NEAR_THE_CAP {
        return summary;
    }
    let hint = Some("at the cap, calls are refused; see `xc budget`".into());
    Check { status: CheckStatus::Warn, hint, ..summary }
}

/// Never a warning: a project that is only run by hand needs no trust.
fn trust(project: &Project) -> Check {
    let permissions = project.trust().permissions;
    let details = match permissions.iter().filter(|permission| !permission.trusted).count() {
        _ if permissions.is_empty() => "the project's config needs none".into(),
        0 => "the project's config is trusted".into(),
        untrusted => format!("{} not trusted; see `xc trust --show`", count(untrusted, "setting")),
    };
    check("trust", Ok(details))
}

fn runner(project: &Project) -> Result<String, Failure> {
    Ok(match Wsl::if_chosen(project)? {
        Some(wsl) => format!("the Claude CLI runs in WSL, through {}", wsl.launcher.display()),
        None => format!("{}: programs run natively", project.config.runner.mode),
    })
}

async fn provider(engine: &Engine, project: &Project) -> Vec<Check> {
    let provider = match Provider::for_phase(project, &engine.clients, Stage::Requirements) {
        Ok(provider) => provider,
        Err(failure) => return vec![check("llm_provider", Err(failure))],
    };
    let address = provider.url().map(|url| format!(" at {}", url.0)).unwrap_or_default();
    let summary = match provider.recordings() {
        Some(folder) => format!("{} from {}", provider.kind, folder.display()),
        None => format!("{} with the model {}{address}", provider.kind, provider.model),
    };
    let is_down = provider.url().is_some_and(|url| url.is_loopback() && !is_listening(url));
    let down = is_down.then(|| format!("{summary}, where nothing is listening"));
    let absent = provider.recordings().filter(|folder| !folder.is_dir());
    let absent = absent.map(|folder| format!("there are no recordings in {}", folder.display()));
    let problems: Vec<_> =
        [provider.stands_in.clone(), down, absent].into_iter().flatten().collect();
    let mut checks = vec![unless_any("llm_provider", &summary, &problems)];
    if let Some(program) = provider.program() {
        let trusted = provider.require_trusted_program(project);
        checks.extend(program_checks(provider.kind, program, trusted).await);
    }
    checks
}

fn is_listening(url: &Url) -> bool {
    let addresses = url.0.socket_addrs(|| None).unwrap_or_default();
    addresses
        .iter()
        .any(|address| TcpStream::connect_timeout(address, Duration::from_secs(1)).is_ok())
}

async fn program_checks(
    kind: ProviderKind,
    program: &Program,
    trusted: Result<(), Failure>,
) -> [Check; 2] {
    let name = if kind == ProviderKind::ClaudeCli { "claude" } else { "gemini" };
    let version = match trusted {
        Ok(()) => check(&format!("{name}_version"), program.version().await),
        Err(untrusted) => Check {
            status: CheckStatus::Warn,
            ..check(&format!("{name}_version"), Err(untrusted.meaning("not checked")))
        },
    };
    [check(&format!("{name}_path"), Ok(program.path.display().to_string())), version]
}
