//! Random edits, runs, restores and restarts, against a model that keeps whole texts and no hashes.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;

use crate::support::*;

const PRINCIPLES: &str = ".xchecker/principles.md";
const SOURCE: &str = "src/report.rs";

/// What a document was written from, and as.
#[derive(Clone, PartialEq)]
struct Making {
    inputs: Vec<Option<String>>,
    source: Option<String>,
    document: Option<String>,
}

struct World {
    project: Project,
    server: Server,
    random: Rng,
    /// By phase. The last counts, unless an earlier one fits the files as they are.
    makings: BTreeMap<usize, Vec<Making>>,
    /// What the user has done, for the message of a failure.
    steps: Vec<String>,
}

/// A new text, the same text or "no change", as the prompt happens to have it.
fn answer(call: &Call) -> Reply {
    let (prompt, phase) = (call.prompt(), call.phase());
    let document = if phase == "review" {
        "# Review\n\nFIXUP PLAN: none\n".into()
    } else {
        documents::for_phase(phase)
    };
    match blake3::hash(prompt.as_bytes()).as_bytes()[0] % 4 {
        0 if prompt.contains("exists already") => Reply::no_change(),
        variant => Reply::Whole(format!("{document}\nVariant {variant}\n")),
    }
}

impl World {
    fn text(&self, path: &str) -> Option<String> {
        let text = fs::read_to_string(self.project.root.join(path)).ok()?;
        Some(text.replace("[x]", "[ ]").split_whitespace().collect())
    }

    fn making(&self, phase: usize) -> Making {
        let earlier = PHASES[..phase].iter().map(|earlier| Project::document_path(earlier));
        let inputs = [IDEA_PATH.into(), PRINCIPLES.into()].into_iter().chain(earlier);
        Making {
            inputs: inputs.map(|path| self.text(&path)).collect(),
            source: self.text(SOURCE).filter(|_| PHASES[phase] != "fixup"),
            document: self.text(&Project::document_path(PHASES[phase])),
        }
    }

    /// A phase's freshness, and whether it is edited.
    fn expected(&self, phase: usize, now: &Making) -> (&str, bool) {
        let all = self.makings.get(&phase).map_or(&[][..], Vec::as_slice);
        let fitting =
            all.iter().rfind(|then| (&then.inputs, &then.document) == (&now.inputs, &now.document));
        let Some(then) = fitting.or(all.last()).filter(|_| now.document.is_some()) else {
            return ("null", false);
        };
        let freshness = match (then.inputs == now.inputs, then.source == now.source) {
            (false, _) => "stale",
            (true, false) => "drifted",
            (true, true) => "fresh",
        };
        (freshness, then.document != now.document)
    }

    fn note_made(&mut self, phase: usize) {
        let making = self.making(phase);
        self.makings.entry(phase).or_default().push(making);
    }

    fn run(&mut self, last: usize) {
        let before: Vec<Making> = (0..=last).map(|phase| self.making(phase)).collect();
        self.project.xc(&["run", "csv", "--through", PHASES[last]]).exits(0);
        let is_due = |&phase: &usize| {
            let at_its_turn =
                Making { document: before[phase].document.clone(), ..self.making(phase) };
            matches!(self.expected(phase, &at_its_turn).0, "null" | "stale")
        };
        let due: Vec<usize> = (0..=last).filter(is_due).collect();
        let called: Vec<&str> =
            due.iter().map(|&phase| PHASES[phase]).filter(|&name| name != "fixup").collect();
        assert_eq!(self.server.take_phases(), called.join(" "), "{:#?}", self.steps);
        due.into_iter().for_each(|phase| self.note_made(phase));
    }

    fn restore(&mut self) {
        let versions =
            self.project.xc(&["history", "csv", "--json"]).exits(0).json()["versions"].take();
        let numbered: Vec<&Value> =
            versions.as_array().unwrap().iter().filter(|it| !it["number"].is_null()).collect();
        let Some(version) = self.random.choice(numbered) else { return };
        self.steps.push(version.to_string());
        self.project.xc(&["restore", "csv", &version["number"].to_string()]).exits(0);
        let file = version["file"].as_str().unwrap();
        let Some(phase) = PHASES.iter().position(|phase| file.ends_with(&format!("-{phase}.md")))
        else {
            return;
        };
        let now = self.making(phase);
        let makings = self.makings.entry(phase).or_default();
        let same = makings.iter().filter(|making| making.document == now.document);
        makings.extend(same.max_by_key(|making| making.inputs == now.inputs).cloned());
    }

    fn step(&mut self) {
        let (phase, variant, action) =
            (self.random.usize(..6), self.random.u8(..2), self.random.u8(..14));
        self.steps.push(format!("action {action}, phase {phase}, variant {variant}"));
        let (project, path) = (&self.project, Project::document_path(PHASES[phase]));
        let document = fs::read_to_string(project.root.join(&path));
        match (action, document) {
            (0, _) => project.write(IDEA_PATH, format!("{IDEA} {variant}\n")),
            (1, _) if variant == 0 => drop(fs::remove_file(project.root.join(PRINCIPLES))),
            (1, _) => project.write(PRINCIPLES, "Keep it small.\n"),
            (2, _) => project.write(SOURCE, format!("pub fn render_report() {{ {variant} }}\n")),
            (3, Ok(text)) if text.contains("By hand\n") => {
                project.write(path, text.replace("By hand\n", ""))
            }
            (3, Ok(text)) => project.save_by_rename(&path, &format!("{text}By hand\n")),
            (4, Ok(text)) => project.write(
                path,
                text.replace('\r', "").replace('\n', ["\n", "\r\n"][usize::from(variant)]),
            ),
            (5, Ok(text)) => project.write(path, text.replacen("[ ]", "[x]", 1)),
            (6, Ok(_)) => fs::remove_file(project.root.join(path)).unwrap(),
            (7, _) if variant == 0 => drop(project.xc(&["daemon", "stop"]).exits(0)),
            (7, _) => {
                let daemon = project.daemon_pid();
                signal(daemon, rustix::process::Signal::KILL);
                eventually("the daemon is dead", || !is_alive(daemon));
            }
            (8, _) if PHASES[phase] != "fixup" => {
                if project.xc(&["resume", "csv", "--phase", PHASES[phase]]).code == Some(0) {
                    assert_eq!(self.server.take_phases(), PHASES[phase]);
                    self.note_made(phase);
                }
            }
            (9 | 10, _) => self.restore(),
            _ => self.run(phase),
        }
    }

    fn check(&self, project: &Project, flags: &[&str]) {
        let status = project.xc(&[&["status", "csv", "--json"], flags].concat()).exits(0).json();
        let expected = (0..6).map(|phase| self.expected(phase, &self.making(phase)));
        let (freshness, edited): (Vec<_>, Vec<_>) =
            expected.map(|(state, edited)| (state, edited.to_string())).unzip();
        let found = ["freshness", "edited"].map(|field| column(&status["phase_statuses"], field));
        assert_eq!(found, [freshness.join(" "), edited.join(" ")], "{:#?}", self.steps);
    }
}

#[test]
fn freshness_is_always_what_a_computation_from_scratch_gives() {
    let seeds = std::env::var("SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (project, server) = Project::served();
        server.answer_with(answer);
        project.write(IDEA_PATH, format!("{IDEA}\n"));
        let steps = vec![format!("seed {seed}")];
        let mut world = World {
            project,
            server,
            random: Rng::with_seed(seed),
            makings: BTreeMap::new(),
            steps,
        };
        for step in 0..60 {
            world.step();
            world.check(&world.project, &[]);
            if step % 10 == 9 {
                world.check(&world.project.cloned(), &["--no-daemon"]);
            }
        }
    }
}
