//! `xc qa classify` and `xc qa contract`, on files from anywhere.

use crate::support::*;

#[test]
fn any_report_is_classified_with_no_config_and_no_provider() {
    let project = Project::new();
    let mut renamed = test_case(
        "renamed",
        &[
            "TimeoutError: locator.click: Timeout 600ms exceeded.\nCall log:\n  - waiting for getByRole('button', { name: 'Save' })",
        ],
    );
    renamed["tests"][0]["results"][0]["attachments"] =
        json!([{"name": "error-context", "path": "/ci/job/test-results/a/error-context.md"}]);
    project.write(
        "ci/test-results/a/error-context.md",
        "# Page snapshot\n\n```yaml\n- button \"Save changes\" [ref=e1]\n```\n",
    );
    let mut marked = test_case("marked", &[&mismatch("1", "2")]);
    marked["tests"][0]["expectedStatus"] = "failed".into();
    let limited = "Error: expect(response).toBeOK() failed\nCall log:\n→ GET http://a/b\n  Authorization: Bearer zq81zq81\n← 429 Too Many Requests";
    let cases = [
        test_case("fine", &[""]),
        test_case("total", &[&mismatch("30", "27")]),
        test_case("limited", &[limited]),
        test_case("flaky", &["Error: slow", ""]),
        test_case("thrown", &["TypeError: x is not a function"]),
        test_case("slow", &["Test timeout of 30000ms exceeded."]),
        test_case("skipped", &["skipped"]),
        renamed,
        marked,
    ];
    project.write("ci/report.json", format!("\u{feff}{}", report_of(&cases)));
    let ran = project.xc(&["qa", "classify", "ci/report.json", "--json"]).exits(1);
    assert_eq!(
        column(&ran.json()["scenarios"], "class"),
        "PASS REAL_BUG RATE_LIMITED FLAKY TEST_BUG UNCLASSIFIED SKIPPED SELECTOR_DRIFT SKIPPED"
    );
    assert_eq!(
        (&ran.json()["verdict"], &ran.json()["scenarios"][1]["title"]),
        (&json!("REAL_BUG"), &json!("total"))
    );
    assert!(!ran.stdout.contains("zq81") && !ran.stdout.contains("u001b"), "{}", ran.stdout);

    project.write(".xchecker/config.toml", "ai.confidence_threshold = \"high\"");
    project.xc(&["qa", "classify", "ci/report.json"]).prints("Perhaps REAL_BUG");
}

#[test]
fn a_report_in_which_nothing_ran_is_never_a_pass() {
    let project = Project::new();
    let failing =
        |message: &str| json!({"suites": [], "errors": [{"message": message}]}).to_string();
    for (report, verdict) in [
        (failing("SyntaxError: a.spec.ts: Unexpected token"), "TEST_BUG"),
        (failing("Error: No tests found"), "UNCLASSIFIED"),
        (report_of(&[]), "UNCLASSIFIED"),
        (report_of(&[test_case("listed", &[]), test_case("skipped", &["skipped"])]), "SKIPPED"),
    ] {
        project.write("report.json", report);
        assert_eq!(
            project.xc(&["qa", "classify", "report.json", "--json"]).exits(1).json()["verdict"],
            verdict
        );
    }
    project.write("report.json", report_of(&[test_case("fine", &[""])]));
    project.xc(&["qa", "classify", "report.json"]).exits(0);
    project.xc(&["qa", "classify", "README.md"]).exits(2).says("--reporter=json");
}

#[test]
fn any_har_is_held_against_a_document_in_several_files_or_at_a_url() {
    let project = Project::new();
    let paths = "openapi: 3.1.0\npaths:\n  /pets:\n    get:\n      responses:\n        200:\n          content:\n            application/json:\n              schema: {$ref: 'parts/pet.yaml#/List'}\n";
    project.write("api/openapi.yaml", paths);
    project.write(
        "api/parts/pet.yaml",
        "List: {items: {$ref: '#/Pet'}}\nPet: {properties: {land: {enum: [NO, SE]}}}\n",
    );
    let har = |text: &str| {
        let response = json!({"status": 200, "content": {"mimeType": "application/json; charset=utf-8", "encoding": "base64", "text": text}});
        json!({"log": {"entries": [{"request": {"method": "GET", "url": "http://a/pets?token=zq81"}, "response": response}]}}).to_string()
    };
    let check = |document: &str| {
        project.xc(&["qa", "contract", "--openapi", document, "calls.har", "--json"])
    };
    // [{"land":"NO"}], and then with {"land":"DK"} after it.
    project.write("calls.har", har("W3sibGFuZCI6Ik5PIn1d"));
    assert_eq!(check("api/openapi.yaml").exits(0).json()["checked"], 1);
    project.write("calls.har", har("W3sibGFuZCI6Ik5PIn0seyJsYW5kIjoiREsifV0="));
    let found = &check("api/openapi.yaml").exits(1).json()["violations"][0];
    assert_eq!(
        [&found["method"], &found["url"], &found["pointer"]],
        ["GET", "http://a/pets?token=[scrubbed]", "/1/land"]
    );

    let served = Tracker::start(
        json!({"swagger": "2.0", "paths": {"/pets": {"get": {"responses": {"200": {"schema": {"type": "object"}}}}}}}),
    );
    check(&served.url).exits(1).prints("is not of type");
    check("README.md").exits(2).says("not an OpenAPI document");
}
