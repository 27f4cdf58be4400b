//! A scratch repository, with a home of its own, in which `xc` runs with a cleared environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::{PHASES, Server, Value, assert_has, column};

pub const IDEA: &str = "Export the report as CSV";
pub const IDEA_PATH: &str = ".xchecker/specs/csv/problem_statement.txt";

pub struct Project {
    pub root: PathBuf,
    pub env: BTreeMap<String, String>,
    scratch: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self::at("repo")
    }

    pub fn at(folder: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        let dir = |name: &str| {
            fs::create_dir_all(base.join(name)).unwrap();
            base.join(name).to_str().unwrap().to_owned()
        };
        let env = [("HOME", dir("home")), ("TMPDIR", dir("tmp")), ("PATH", dir("bin"))];
        let project = Self {
            root: dir(folder).into(),
            env: env.map(|(name, value)| (name.into(), value)).into(),
            scratch,
        };
        project.write(".git/HEAD", "ref: refs/heads/main\n");
        project.write("README.md", "# Reports\n");
        project.write("src/report.rs", "pub fn render_report() {} // MARK_code\n");
        project
    }

    /// A project whose provider is a new loopback server.
    pub fn served() -> (Self, Server) {
        let (project, server) = (Self::new(), Server::start());
        project.configure(&server, "");
        (project, server)
    }

    /// As [`Self::served`], with the spec `csv` run through `phase`.
    pub fn through(phase: &str) -> (Self, Server) {
        let (project, server) = Self::served();
        project.xc(&["run", "csv", "--idea", IDEA, "--through", phase]).exits(0);
        server.take_calls();
        (project, server)
    }

    /// `more` goes on inside `[llm]`.
    pub fn configure(&self, server: &Server, more: &str) {
        let openai = format!("openai.base_url = \"{}/v1\"\nopenai.model = \"local\"", server.url);
        self.write(
            ".xchecker/config.toml",
            format!("[llm]\nprovider = \"openai-compatible\"\n{openai}\n{more}\n"),
        );
    }

    pub fn add_config(&self, tables: &str) {
        let path = ".xchecker/config.toml";
        self.write(path, format!("{}\n{tables}\n", self.read(path)));
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.into(), value.into());
    }

    /// A path beside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// As many editors save.
    pub fn save_by_rename(&self, path: &str, content: &str) {
        self.write(format!("{path}.tmp"), content);
        fs::rename(self.root.join(format!("{path}.tmp")), self.root.join(path)).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, path: impl AsRef<Path>, old: &str, new: &str) {
        let text = self.read(&path);
        assert_has(&text, old);
        self.write(path, text.replace(old, new));
    }

    /// What a commit of all that git does not ignore, checked out elsewhere, would hold.
    pub fn cloned(&self) -> Self {
        let clone = Self::at("clone");
        for (path, text) in self.files("") {
            if !path.iter().any(|part| part == "context" || part == "undo") {
                clone.write(path.strip_prefix(&self.root).unwrap(), text);
            }
        }
        clone
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).exists()
    }

    pub fn document_path(phase: &str) -> String {
        let number = PHASES.iter().position(|&name| name == phase).unwrap();
        format!(".xchecker/specs/csv/artifacts/{number}0-{phase}.md")
    }

    #[track_caller]
    pub fn document(&self, phase: &str) -> String {
        self.read(Self::document_path(phase))
    }

    /// Every file under `dir` but the daemon's own, by path.
    pub fn files(&self, dir: impl AsRef<Path>) -> BTreeMap<PathBuf, String> {
        let mut files = self.all_files(dir);
        files.retain(|path, _| !path.starts_with(self.root.join(".xchecker/run")));
        files
    }

    pub fn all_files(&self, dir: impl AsRef<Path>) -> BTreeMap<PathBuf, String> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.root.join(dir)).into_iter().flatten().flatten() {
            if entry.file_type().unwrap().is_dir() {
                files.extend(self.all_files(entry.path()));
            } else if let Ok(bytes) = fs::read(entry.path()) {
                files.insert(entry.path(), String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        files
    }

    /// The text of all that is in `csv`'s history.
    pub fn history(&self) -> String {
        self.files(".xchecker/specs/csv/history").into_values().collect()
    }

    /// The receipts of one of `csv`'s phases, oldest first.
    pub fn receipts(&self, phase: &str) -> Vec<Value> {
        let all = self
            .files(".xchecker/specs/csv/receipts")
            .into_values()
            .flat_map(|text| serde_json::from_str::<Value>(&text));
        all.filter(|receipt| receipt["phase"] == phase).collect()
    }

    #[track_caller]
    pub fn receipt(&self, phase: &str) -> Value {
        self.receipts(phase).pop().expect("the phase has a receipt")
    }

    /// Checks that a run ended with `code`, and that the phase's receipt says the same.
    #[track_caller]
    pub fn fails(&self, args: &[&str], phase: &str, code: i32) -> Ran {
        let ran = self.xc(args).exits(code);
        assert_eq!(self.receipt(phase)["exit_code"], code);
        ran
    }

    /// Each phase's value of `field` in `csv`'s status, joined by spaces.
    #[track_caller]
    pub fn phases(&self, field: &str) -> String {
        column(&self.xc(&["status", "csv", "--json"]).exits(0).json()["phase_statuses"], field)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xc"));
        command.args(args).env_clear().envs(&self.env).current_dir(&self.root);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The spec `csv` with the demo's first three documents, and no receipts.
    pub fn with_the_demos_spec() -> (Self, Server) {
        let (project, server) = Self::served();
        let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("packaging/demo");
        for (path, text) in project.all_files(demo.join("project")) {
            project.write(path.strip_prefix(demo.join("project")).unwrap(), text);
        }
        for path in PHASES[..3].iter().map(|phase| Self::document_path(phase)) {
            project.write(
                &path,
                project.read(demo.join("replies").join(path.rsplit('/').next().unwrap())),
            );
        }
        project.write(IDEA_PATH, IDEA);
        (project, server)
    }

    pub fn start(&self, args: &[&str]) -> Started {
        Started::from(&mut self.command(args))
    }

    pub fn xc(&self, args: &[&str]) -> Ran {
        self.start(args).wait()
    }

    pub fn xc_in(&self, dir: impl AsRef<Path>, args: &[&str]) -> Ran {
        Started::from(self.command(args).current_dir(self.root.join(dir))).wait()
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, args: &[&str]) -> Ran {
        let mut started = Started::from(self.command(args).stdin(Stdio::piped()));
        let _ = started.0.stdin.take().unwrap().write_all(input.as_ref());
        started.wait()
    }

    /// Gives each id an idea, and runs nothing.
    pub fn add_specs(&self, ids: impl IntoIterator<Item = impl std::fmt::Display>) {
        for id in ids {
            self.write(
                format!(".xchecker/specs/{id}/problem_statement.txt"),
                format!("{IDEA} for {id}\n"),
            );
        }
    }

    /// Each job's value of `field`, oldest first, joined by spaces.
    #[track_caller]
    pub fn jobs(&self, field: &str) -> String {
        column(&self.xc(&["jobs", "--json"]).exits(0).json()["jobs"], field)
    }

    pub fn write_user_config(&self, text: &str) {
        self.write(self.outside("home/.config/xchecker/config.toml"), text);
    }

    pub fn daemon_pid(&self) -> i32 {
        self.xc(&["daemon", "start", "--json"]).exits(0).json()["pid"].as_i64().unwrap() as i32
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        let _ = self.command(&["daemon", "stop", "--force"]).output();
    }
}

pub struct Started(Child);

impl From<&mut Command> for Started {
    fn from(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }
}

impl Started {
    pub fn pid(&self) -> i32 {
        self.0.id() as i32
    }

    /// Reads standard error up to a line that has `part`.
    #[track_caller]
    pub fn await_line(&mut self, part: &str) {
        let lines = BufReader::with_capacity(1, self.0.stderr.as_mut().unwrap()).lines();
        assert!(
            lines.map_while(Result::ok).any(|line| line.contains(part)),
            "it never said {part:?}"
        );
    }

    /// As [`Self::await_line`], for standard output.
    #[track_caller]
    pub fn await_output(&mut self, part: &str) {
        let lines = BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap()).lines();
        assert!(
            lines.map_while(Result::ok).any(|line| line.contains(part)),
            "it never printed {part:?}"
        );
    }

    pub fn wait(self) -> Ran {
        let output = self.0.wait_with_output().unwrap();
        Ran {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, part: &str) -> Self {
        assert_has(&self.stdout, part);
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert_has(&self.stderr, part);
        self
    }

    /// The check of this name, in the output of `xc doctor --json`.
    #[track_caller]
    pub fn check(&self, name: &str) -> Value {
        self.json()["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["name"] == name)
            .unwrap()
            .clone()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let value: Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!(self.stdout.trim_end(), serde_json_canonicalizer::to_string(&value).unwrap());
        assert!(value["schema_version"].is_string());
        value
    }
}
