//! Runs Playwright and the type checker on a copy of the code, in a folder for its owner alone.
//! Candidates and heals are tried there, so a project's own files change only once they have passed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use xchecker_protocol::Failure;
use xchecker_protocol::caller::Env;

use super::author::Finding;
use super::playwright::Report;
use super::step::Step;
use super::suite::{SHARED, Suite};
use crate::config::Project;
use crate::process::{self, Running};
use crate::store::{StoreError, files};

pub const TYPES: &str = include_str!("harness/qa.d.ts");
pub const TSCONFIG: &str = include_str!("scaffold/tsconfig.json");
const HARNESS: [(&str, &str); 7] = [
    ("harness/calls.ts", include_str!("harness/calls.ts")),
    ("harness/config.ts", include_str!("harness/config.ts")),
    ("harness/index.ts", include_str!("harness/index.ts")),
    ("harness/login.ts", include_str!("harness/login.ts")),
    ("harness/look.ts", include_str!("harness/look.ts")),
    ("harness/session.ts", include_str!("harness/session.ts")),
    ("harness/tsconfig.json", include_str!("harness/tsconfig.json")),
];
/// Where a suite's own files go.
const OWN: &str = "specs/staged/qa/";
/// All that the tests' processes get of the caller's environment.
const PASSED_ON: [&str; 20] = [
    "APPDATA",
    "CI",
    "DISPLAY",
    "HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "LANG",
    "LOCALAPPDATA",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "PATH",
    "Path",
    "PLAYWRIGHT_BROWSERS_PATH",
    "SystemRoot",
    "TEMP",
    "TMPDIR",
    "TZ",
    "USERPROFILE",
    "WAYLAND_DISPLAY",
    "XDG_CACHE_HOME",
];
const MAX_OUTPUT_BYTES: usize = 64 << 20;

pub struct Tools {
    node: PathBuf,
    playwright: PathBuf,
    tsc: PathBuf,
}

impl Tools {
    /// Fails with what to install.
    pub fn find(project: &Project) -> Result<Self, Failure> {
        let state =
            project.state_dir.strip_prefix(&project.cwd).unwrap_or(&project.state_dir).display();
        let install = match project.state_dir.join("package.json").exists() {
            true => format!("cd {state} && npm install && npx playwright install chromium"),
            false => format!(
                "xc qa init, and then: cd {state} && npm install && npx playwright install chromium"
            ),
        };
        let node =
            process::find("node".as_ref(), &project.env, &project.temp_dir).ok_or_else(|| {
                Failure::unavailable("acceptance tests need Node.js, which is not on PATH")
                    .hint(format!("install Node.js 26 or later, then: {install}"))
            })?;
        let module = |name: &str, file: &str| {
            let mut places = project
                .state_dir
                .ancestors()
                .map(|folder| folder.join("node_modules").join(name).join(file));
            places.find(|place| place.exists()).ok_or_else(|| {
                Failure::unavailable(format!(
                    "acceptance tests need {name}, which is not installed"
                ))
                .hint(&install)
            })
        };
        let playwright = module("@playwright/test", "cli.js")?;
        module("@types/node", "package.json")?;
        Ok(Self { node, playwright, tsc: module("typescript", "bin/tsc")? })
    }
}

/// The folder goes with this value, and so do the credentials in it.
pub struct Bench {
    dir: PathBuf,
    tools: Tools,
}

impl Drop for Bench {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.dir);
    }
}

impl Bench {
    /// It is inside the state directory, so that Node finds the packages from there. A spec has one
    /// job at a time, so whatever a crash has left of its last one is removed here.
    pub fn new(step: &Step<'_>) -> Result<Self, Failure> {
        let (project, run) = (step.job.project, step.job.project.state_dir.join("run"));
        files::create_ignored_dir(&run)?;
        let bench = Self {
            dir: run.join(format!("qa-{}", step.job.spec.id)),
            tools: Tools::find(project)?,
        };
        files::if_present(fs::remove_dir_all(&bench.dir))
            .map_err(StoreError::io("remove", &bench.dir))?;
        files::create_private_dir(&bench.dir)?;
        let own = [("package.json", "{}"), ("tsconfig.json", TSCONFIG), ("shared/qa.d.ts", TYPES)];
        own.into_iter().chain(HARNESS).try_for_each(|(name, text)| bench.put(name, text))?;
        Ok(bench)
    }

    fn put(&self, name: &str, text: &str) -> Result<(), Failure> {
        let path = self.dir.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(&self.dir))
            .and_then(|()| fs::write(&path, text));
        Ok(written.map_err(StoreError::io("write", &path))?)
    }

    fn stage(&self, suite: &Suite) -> Result<(), Failure> {
        for folder in ["specs", "shared/page-objects"].map(|name| self.dir.join(name)) {
            files::if_present(fs::remove_dir_all(&folder))
                .map_err(StoreError::io("remove", &folder))?;
        }
        let place = |name: &str| {
            name.strip_prefix(SHARED)
                .map_or_else(|| format!("{OWN}{name}"), |shared| format!("shared/{shared}"))
        };
        suite.used_code().iter().try_for_each(|(name, text)| self.put(&place(name), text))
    }

    /// What a suite calls the file that a tool has named.
    pub fn name_of(path: &Path) -> Option<String> {
        let path = path.to_string_lossy().replace('\\', "/");
        let own = path.rsplit_once(OWN).map(|(_, name)| name.to_owned());
        own.or_else(|| {
            Some(format!("{SHARED}page-objects/{}", path.rsplit_once("shared/page-objects/")?.1))
        })
    }

    pub async fn typecheck(&self, step: &Step<'_>, suite: &Suite) -> Result<Vec<Finding>, Failure> {
        step.doing("checking types");
        self.stage(suite)?;
        let (has_passed, printed) =
            self.node(step, &self.tools.tsc, &["--pretty", "false"]).await?;
        let errors = pattern!(r"(?m)^(.+)\((\d+),\d+\): error (TS\d+: .*(?:\n  .*)?)")
            .captures_iter(&printed);
        let finding = |error: regex::Captures<'_>| {
            Some(Finding::new(
                &Self::name_of(error[1].as_ref())?,
                error[2].parse().ok()?,
                &error[3],
            ))
        };
        match errors.filter_map(finding).collect::<Vec<_>>() {
            findings if findings.is_empty() && !has_passed => {
                Err(self.fault("the type checker", &printed))
            }
            findings => Ok(findings),
        }
    }

    pub async fn test(
        &self,
        step: &Step<'_>,
        suite: &Suite,
        session: &Value,
        arguments: &[String],
    ) -> Result<Report, Failure> {
        self.stage(suite)?;
        self.playwright(step, &format!("{OWN}{}", super::folder::TESTS), session, arguments).await
    }

    /// `session` is what `harness/session.ts` describes, less what is added here.
    pub async fn playwright(
        &self,
        step: &Step<'_>,
        file: &str,
        session: &Value,
        arguments: &[String],
    ) -> Result<Report, Failure> {
        let (project, mut session, report) =
            (step.job.project, session.clone(), self.dir.join("report.json"));
        let mut browsers = ["chromium", "chromium-browser", "google-chrome"].into_iter();
        session["browser"] =
            json!(browsers.find_map(|name| process::find(name.as_ref(), &project.env, &self.dir)));
        session["config"] = json!(
            Some(project.state_dir.join("playwright.config.ts")).filter(|file| file.exists())
        );
        session["file"] = file.into();
        self.put("harness/session.json", &session.to_string())?;
        files::remove(&report)?;
        let arguments: Vec<&str> = ["test", "--config", "harness/config.ts"]
            .into_iter()
            .chain(arguments.iter().map(String::as_str))
            .collect();
        let (_, printed) = self.node(step, &self.tools.playwright, &arguments).await?;
        let parsed =
            super::read_input(&report).ok().and_then(|text| Report::parse(&text, &self.dir).ok());
        parsed.ok_or_else(|| self.fault("Playwright", &printed))
    }

    async fn node(
        &self,
        step: &Step<'_>,
        script: &Path,
        arguments: &[&str],
    ) -> Result<(bool, String), Failure> {
        let (project, patience) = (step.job.project, step.job.project.config.run.timeout);
        let env = Env(PASSED_ON
            .into_iter()
            .filter_map(|name| Some((name.into(), project.env.get(name)?.into())))
            .collect());
        let mut command = process::command(&self.tools.node, &env, &self.dir);
        command.arg(script).args(arguments);
        let run = async {
            Running::spawn(command, String::new(), MAX_OUTPUT_BYTES)?.finish(MAX_OUTPUT_BYTES).await
        };
        let timed = async {
            let ended = tokio::time::timeout(patience.seconds(), run).await.map_err(|_| {
                Failure::new(
                    xchecker_protocol::FailureKind::PhaseTimeout,
                    format!("the tests did not end within {} s", patience.0),
                )
                .hint("raise [run] timeout")
            })?;
            ended.map_err(|error| {
                Failure::unavailable(format!("node {error}"))
                    .hint("check that `node --version` works")
            })
        };
        let (printed, exit) = step.unless_cancelled(timed).await?;
        Ok((exit.status.success(), printed + &exit.stderr))
    }

    fn fault(&self, tool: &str, printed: &str) -> Failure {
        let lines = printed.lines().filter(|line| !line.trim_start().starts_with("at "));
        Failure::unavailable(format!(
            "{tool} did not run{}",
            process::quote(&lines.collect::<Vec<_>>().join("\n"))
        ))
        .hint("check playwright.config.ts in the state directory, and run `npm install` there")
    }
}
