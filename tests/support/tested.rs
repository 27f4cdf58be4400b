//! Specs with scenarios and verdicts, for the tests of the graph.

use jiff::{SignedDuration, Timestamp};

use super::{Project, Ran, Server, Tracker, Value, json, mismatch, test_case};

pub fn days_ago(days: i64) -> String {
    (Timestamp::now() - SignedDuration::from_hours(24 * days + 1)).to_string()
}

impl Project {
    /// With an application to test in the environments `staging` and `local`.
    pub fn tested(tables: &str) -> (Self, Server, Tracker) {
        let ((project, server), application) = (Self::served(), Tracker::start(json!({})));
        project.add_config(&format!(
            "[http]\nbase_url = {{ staging = \"{0}\", local = \"{0}\" }}\ndefault_env = \"staging\"\n{tables}",
            application.url
        ));
        (project, server, application)
    }

    pub fn qa_path(id: &str, name: &str) -> String {
        format!(".xchecker/specs/{id}/qa/{name}")
    }

    /// A ticket as it was fetched `days` ago. `links` are each a kind and a key.
    pub fn add_ticket(
        &self,
        id: &str,
        days: i64,
        area: &str,
        criteria: usize,
        links: &[(&str, &str)],
    ) {
        let listed: String =
            (1..=criteria).map(|n| format!("- AC{n}: Rule {n} of {id} holds\n")).collect();
        self.write(
            Self::qa_path(id, "story.md"),
            format!("# About {id}\n\n## Acceptance Criteria\n\n{listed}"),
        );
        let links: Vec<Value> =
            links.iter().map(|(kind, key)| json!({"kind": kind, "key": key})).collect();
        let ticket = json!({"key": id, "url": "https://t.example/", "links": links, "text": "0".repeat(64), "changed_at": days_ago(days)});
        let meta = json!({"schema_version": "1", "areas": [area], "ticket": ticket});
        self.write(Self::qa_path(id, "meta.json"), meta.to_string());
    }

    /// Each is its tags and its title, and has a test.
    pub fn add_scenarios(&self, id: &str, scenarios: &[(&str, &str)]) {
        let (mut feature, mut tests) = (
            "Feature: f\n".to_owned(),
            "import { test, expect } from '@xchecker/qa';\n".to_owned(),
        );
        for ((tags, title), number) in scenarios.iter().zip(1..) {
            feature += &format!("  {tags}\n  Scenario: {title}\n    Then step {number} gives 30\n");
            tests +=
                &format!("test('{title}', async ({{ data }}) => {{ expect(data).toBe(30); }});\n");
        }
        self.write(Self::qa_path(id, "test.feature"), feature);
        self.write(Self::qa_path(id, "tests.spec.ts"), tests);
    }

    /// From now on these tests pass or, if their titles follow a `!`, show a real bug.
    pub fn will_end(&self, titles: &[&str]) {
        let case = |title: &&str| match title.strip_prefix('!') {
            Some(title) => test_case(title, &[&mismatch("30", "27")]),
            None => test_case(title, &[""]),
        };
        self.fake_playwright(&titles.iter().map(case).collect::<Vec<_>>());
    }

    #[track_caller]
    pub fn exec(&self, id: &str, titles: &[&str]) -> Ran {
        self.will_end(titles);
        self.xc(&["qa", "exec", id]).exits(titles.iter().any(|it| it.starts_with('!')).into())
    }

    pub fn events(&self) -> Vec<Value> {
        let text: String = self.files(".xchecker/graph/events").into_values().collect();
        text.lines().flat_map(serde_json::from_str).collect()
    }

    /// Dates the latest job's events back.
    pub fn age_last_job(&self, days: i64) {
        let (path, text) = self.files(".xchecker/graph/events").pop_last().unwrap();
        let aged = text.lines().map(|line| {
            let mut event: Value = serde_json::from_str(line).unwrap();
            event["at"] = days_ago(days).into();
            format!("{event}\n")
        });
        self.write(path, aged.collect::<String>());
    }

    /// How each criterion stands, joined by commas.
    #[track_caller]
    pub fn verdicts(&self, id: &str) -> String {
        let trace = self.xc(&["trace", id, "--format", "md"]).exits(0).stdout;
        let cells = trace.lines().skip(2).map(|row| row.rsplit('|').nth(1).unwrap().trim());
        cells.collect::<Vec<_>>().join(", ")
    }

    #[track_caller]
    pub fn graph(&self, flags: &[&str]) -> Value {
        let out = self.outside("graph.json");
        self.xc(&[&["graph", "render", "--out", out.to_str().unwrap()], flags].concat()).exits(0);
        serde_json::from_str(&self.read(out)).unwrap()
    }
}
