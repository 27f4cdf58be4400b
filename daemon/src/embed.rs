//! The engine inside another program, with no daemon. It takes the same locks and counts against the
//! same budgets. Like the daemon's `main`, it is an entry point, and reads the process's environment.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::runtime::Runtime;
use xchecker_protocol::caller::{Env, UserDirs};
use xchecker_protocol::job::{Goal, RunReport, RunRequest};
use xchecker_protocol::location::Location;
use xchecker_protocol::status::SpecProgress;
use xchecker_protocol::{Caller, Failure, Phase, SpecId};

use crate::config::{Host, Project};
use crate::jobs::{self, Work};
use crate::spec::{Engine, Snapshot};

/// Where a project is, and the settings that override its files.
#[derive(Debug, Clone)]
pub struct Config {
    host: Host,
    caller: Caller,
}

/// What is left unset is found as `xc` would find it.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ConfigBuilder {
    state_dir: Option<PathBuf>,
    cwd: Option<PathBuf>,
    caller: Caller,
    needs_trust: bool,
}

impl Config {
    pub fn builder() -> ConfigBuilder {
        ConfigBuilder::default()
    }
}

impl ConfigBuilder {
    /// Where specs are kept, in place of `XCHECKER_HOME` or the project's `.xchecker`.
    pub fn state_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { state_dir: Some(dir.into()), ..self }
    }

    /// The folder to find the project from, in place of the working directory.
    pub fn working_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(dir.into()), ..self }
    }

    /// Overrides a key of the config, as a flag does: `.set("defaults.model", "sonnet")`.
    pub fn set(mut self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        self.caller.settings.insert(key.into(), value.into());
        self
    }

    /// For a project that may be anyone's: its hooks and programs then run only after `xc trust`.
    pub fn require_trust(self) -> Self {
        Self { needs_trust: true, ..self }
    }

    /// Fails if the settings cannot be read.
    pub fn build(self) -> Result<Config, Failure> {
        let cwd = std::path::absolute(self.cwd.unwrap_or_else(|| ".".into())).map_err(|error| {
            Failure::failed(format!("cannot find the working directory: {error}"))
        })?;
        let state_dir =
            self.state_dir.or_else(|| std::env::var_os("XCHECKER_HOME").map(PathBuf::from));
        let location =
            Location::discover(&cwd, state_dir.as_deref(), std::env::home_dir().as_deref());
        let host = Host {
            location,
            user_dirs: UserDirs::of_this_process(),
            temp_dir: std::env::temp_dir(),
        };
        let caller = Caller {
            cwd: Some(cwd),
            env: Env::of_this_process(),
            attended: !self.needs_trust,
            ..self.caller
        };
        Project::load(&host, caller.clone())?;
        Ok(Config { host, caller })
    }
}

/// One spec. Every method blocks, and may be called from async code too.
#[derive(Debug)]
pub struct OrchestratorHandle {
    spec_id: SpecId,
    config: Config,
    /// Waits for the next run to store it.
    idea: Option<String>,
    engine: Arc<Engine>,
    /// `None` only while it is being dropped.
    runtime: Option<Runtime>,
}

impl OrchestratorHandle {
    /// For the project around the working directory. It changes nothing, and takes no lock.
    pub fn new(spec_id: &str) -> Result<Self, Failure> {
        Self::from_config(spec_id, Config::builder().build()?)
    }

    pub fn from_config(spec_id: &str, config: Config) -> Result<Self, Failure> {
        let spec_id = spec_id.parse().map_err(Failure::usage)?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|error| Failure::failed(format!("cannot start: {error}")))?;
        Ok(Self { spec_id, config, idea: None, engine: Arc::default(), runtime: Some(runtime) })
    }

    /// The next run gives the spec this idea. A spec that is given none has its id for one.
    pub fn set_idea(&mut self, idea: impl Into<String>) {
        self.idea = Some(idea.into());
    }

    /// Runs one phase, even if it is fresh, as `xc resume` does.
    pub fn run_phase(&mut self, phase: Phase) -> Result<RunReport, Failure> {
        self.run(Goal::Phase(phase))
    }

    /// Runs what is missing or stale up to a phase, as `xc run` does.
    pub fn run_through(&mut self, phase: Phase) -> Result<RunReport, Failure> {
        self.run(Goal::Through(phase))
    }

    pub fn status(&self) -> Result<SpecProgress, Failure> {
        let project = self.project()?;
        Ok(Snapshot::of(&project, &self.spec_id)?.progress(&project))
    }

    fn project(&self) -> Result<Project, Failure> {
        Project::load(&self.config.host, self.config.caller.clone())
    }

    fn run(&mut self, goal: Goal) -> Result<RunReport, Failure> {
        let project = self.project()?;
        let is_new = Snapshot::of(&project, &self.spec_id)?.idea().is_none();
        let idea = self
            .idea
            .clone()
            .or_else(|| is_new.then(|| self.spec_id.as_str().replace(['-', '_'], " ")));
        let request = RunRequest { idea, ..RunRequest::new(self.spec_id.clone(), goal) };
        let work = || {
            let _inside = self.runtime.as_ref().map(Runtime::enter);
            let work = Work::admit(&self.engine, project.clone(), request);
            let work = work.map_err(|failure| project.redacted(failure))?;
            jobs::run_alone(self.engine.clone(), work, "an embedding program")
        };
        // The caller's thread may belong to a runtime, and none can be entered from within another.
        let report = std::thread::scope(|scope| scope.spawn(work).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        report.failure.clone().map_or(Ok(()), Err)?;
        self.idea = None;
        Ok(report)
    }
}

impl Drop for OrchestratorHandle {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
