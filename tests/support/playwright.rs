//! Playwright's JSON reports, and a `node` that hands one over.

use super::{Project, Value, json};

/// A test with an attempt for each error. An empty one is a pass, and "skipped" a skip.
pub fn test_case(title: &str, errors: &[&str]) -> Value {
    let attempt = |error: &&str| match *error {
        "" => json!({"status": "passed"}),
        "skipped" => json!({"status": "skipped"}),
        message => json!({"status": "failed", "duration": 1500, "errors": [{"message": message}]}),
    };
    json!({"title": title, "ok": true, "tests": [{"expectedStatus": "passed", "results": errors.iter().map(attempt).collect::<Vec<_>>()}]})
}

pub fn report_of(cases: &[Value]) -> String {
    json!({"suites": [{"title": "a.spec.ts", "suites": [{"title": "group", "specs": cases}]}], "errors": []}).to_string()
}

pub fn mismatch(expected: &str, received: &str) -> String {
    format!(
        "Error: \x1b[2mexpect(\x1b[22mreceived).toBe(expected)\n\nExpected: {expected}\nReceived: {received}\n\n> 4 | expect(it)\n    |  ^"
    )
}

impl Project {
    /// Each run of Playwright gives these cases, and leaves what it was given in `given` beside the project.
    pub fn fake_playwright(&self, cases: &[Value]) {
        for file in ["@playwright/test/cli.js", "@types/node/package.json", "typescript/bin/tsc"] {
            self.write(format!(".xchecker/node_modules/{file}"), "");
        }
        let [report, given, node] =
            ["report.json", "given", "bin/node"].map(|name| self.outside(name));
        self.write(&report, report_of(cases));
        let script = format!(
            "#!/bin/sh\n/bin/cp {report:?} report.json\n{{ echo \"$@\"; export -p; /bin/cat harness/session.json; }} > {given:?}\nexit 0\n"
        );
        if !node.exists() {
            self.write(&node, script);
            std::fs::set_permissions(node, std::os::unix::fs::PermissionsExt::from_mode(0o755))
                .unwrap();
        }
    }
}
