//! A fake `claude` or `gemini` on the project's `PATH`, which plays back what the real one prints.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Project, Value, documents, eventually, json};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

pub struct FakeProgram {
    name: &'static str,
    dir: PathBuf,
}

impl FakeProgram {
    pub fn install(project: &Project, name: &'static str) -> Self {
        let path = project.outside("bin").join(name);
        // A link, because executing a file that another thread has just written can fail.
        std::os::unix::fs::symlink(Path::new(TESTS).join("support/fake-program.sh"), &path)
            .unwrap();
        let program = Self { name, dir: path.with_added_extension("d") };
        fs::create_dir(&program.dir).unwrap();
        program.set_version("2.1.358 (Claude Code)");
        program
    }

    pub fn set_version(&self, version: &str) {
        fs::write(self.dir.join("version"), version).unwrap();
    }

    pub fn calls(&self) -> usize {
        (1..).take_while(|n| self.dir.join(format!("call-{n}")).exists()).count()
    }

    /// Sets what the next calls do, as shell commands. The last goes for all after it.
    pub fn script(&self, steps: &[String]) {
        let done = self.calls();
        for (n, step) in steps.iter().enumerate() {
            fs::write(self.dir.join(format!("step-{}", done + n + 1)), step).unwrap();
        }
        fs::write(self.dir.join("step-last"), steps.last().unwrap()).unwrap();
    }

    /// Answers the five phases that call a model.
    pub fn script_a_run(&self) {
        self.script(
            &["requirements", "design", "tasks", "review", "final"]
                .map(|phase| self.answer(&documents::for_phase(phase))),
        );
    }

    /// A step that prints a captured output, and exits as the real program did.
    pub fn play(sample: &str) -> String {
        let codes = Self::sample("exit-codes.tsv");
        let code =
            codes.lines().find_map(|line| line.strip_prefix(sample)?.strip_prefix('\t')).unwrap();
        let stream = if sample.contains("stderr") { 2 } else { 1 };
        format!(
            "cat >\"$call/stdin\"; cat '{TESTS}/provider-output/{sample}' >&{stream}; exit {code}"
        )
    }

    pub fn sample(name: &str) -> String {
        fs::read_to_string(format!("{TESTS}/provider-output/{name}")).unwrap()
    }

    /// A step that prints `output`.
    pub fn print(output: &str) -> String {
        format!(
            "cat >\"$call/stdin\"; cat <<'END_OF_OUTPUT'\n{}\nEND_OF_OUTPUT\n",
            output.trim_end()
        )
    }

    /// A step that prints the captured success, with `text` as the model's reply.
    pub fn answer(&self, text: &str) -> String {
        let inner = |text: &str| Value::to_string(&json!(text)).trim_matches('"').to_owned();
        let (sample, text) = match self.name {
            "claude" => ("claude-success-partial-messages.jsonl", text.to_owned()),
            _ => {
                ("gemini-success.jsonl", format!("<<<BEGIN DOCUMENT>>>\n{text}<<<END DOCUMENT>>>"))
            }
        };
        Self::print(
            &Self::sample(sample).replace("# Title\\n", "").replace("Hello.", &inner(&text)),
        )
    }

    /// A step that never reads its input, ignores `SIGTERM`, and has a child that does the same.
    pub fn hang() -> String {
        "trap '' TERM; sleep 600 & echo \"$$ $!\" >\"$call/pids.tmp\"; mv \"$call/pids.tmp\" \"$call/pids\"; wait".into()
    }

    /// The processes of call `n`, once it hangs.
    pub fn hanging(&self, n: usize) -> Vec<i32> {
        eventually("the program hangs", || self.dir.join(format!("call-{n}/pids")).exists());
        self.seen(n, "pids").split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    /// `args`, `env`, `cwd`, `cwd-content` or `stdin` of call `n`, counted from 1.
    pub fn seen(&self, n: usize, what: &str) -> String {
        fs::read_to_string(self.dir.join(format!("call-{n}/{what}"))).unwrap()
    }
}
