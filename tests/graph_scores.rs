//! Risks and scores, against figures worked out from the formulas in `docs/graph.md`.

use crate::support::*;

#[test]
fn an_areas_risk_is_its_recent_tickets_by_its_boost_plus_its_recent_bugs() {
    let (project, _server, _app) =
        Project::tested("[coverage]\ncritical_areas = [\"checkout\", \"legal\"]");
    for (id, days, area, criteria) in [
        ("A-1", 2, "checkout", 3),
        ("A-2", 20, "checkout", 2),
        ("A-3", 40, "checkout", 0),
        ("A-4", 6, "search", 1),
        ("A-5", 31, "help", 3),
        ("A-6", 0, "admin", 1),
    ] {
        project.add_ticket(id, days, area, criteria, &[]);
    }
    project.add_scenarios("A-1", &[("@AC1", "a"), ("@AC2", "b"), ("@AC2", "c")]);
    for days in [35, 10, 0] {
        project.exec("A-1", &["a", "b", "!c"]);
        project.age_last_job(days);
    }
    project.add_scenarios("A-4", &[("@AC1", "a")]);
    project.exec("A-4", &["!a"]);
    project.add_scenarios("A-5", &[("@AC1", "a")]);
    project.exec("A-5", &["a"]);
    project.age_last_job(30);

    let report = project.xc(&["qa", "coverage", "--json"]).exits(0).json();
    let (areas, specs) = (&report["areas"], &report["specs"]);
    assert_eq!(column(areas, "area"), "checkout search admin legal help");
    // 2 × 2 + 2, 1 × 1 + 1, 1 × 1 + 0, and nothing recent.
    assert_eq!(column(areas, "risk"), "6 2 1 0 0");
    assert_eq!(column(areas, "status"), "COVERED FAILING UNCOVERED UNCOVERED STALE");
    assert_eq!(column(specs, "spec_id"), "A-1 A-2 A-4 A-6 A-5 A-3");
    // 2 × 2, 2 × 1, 1 × 2, 1 × 2, 3 × 0.5, and no criteria.
    assert_eq!(column(specs, "gap"), "4 2 2 2 1.5 0");
    assert_eq!(column(&specs[0]["criteria"], "status"), "VERIFIED BROKEN GAP");
    assert_eq!(report["totals"]["complete"], 0);
    project
        .xc(&["qa", "coverage", "--area", "checkout"])
        .prints("2 × 2 + 2 = 6")
        .prints("A-1 and A-2");
    project.xc(&["qa", "coverage", "--area", "chekout"]).exits(2).says("did you mean checkout?");

    project.add_config("stale_after_days = 60");
    let report = project.xc(&["qa", "coverage", "--json"]).json();
    assert_eq!(column(&report["areas"], "risk"), "9 2 1 1 0");
}

#[test]
fn a_score_is_the_sum_of_its_terms_by_the_nearest_route() {
    let (project, server, _app) = Project::tested("");
    let links = [
        ("blocks", "B-2"),
        ("blocks", "B-1"),
        ("duplicate", "B-3"),
        ("relates", "B-3"),
        ("cloners", "B-5"),
    ];
    project.add_ticket("A-1", 0, "cart", 1, &links);
    project.add_scenarios("A-1", &[("@AC1", "own")]);
    project.add_ticket("B-1", 9, "cart", 1, &[]);
    project.add_scenarios(
        "B-1",
        &[
            ("@AC1", "Pays by card"),
            ("@AC1", "plain"),
            ("@AC1 @p2", "Logs in prettily"),
            ("@AC1 @skip", "off"),
        ],
    );
    for number in 2..=7 {
        let (id, links) = (format!("B-{number}"), [("relates", "a-1")]);
        project.add_ticket(
            &id,
            9,
            &format!("other{number}"),
            1,
            if number == 4 { &links } else { &[] },
        );
        project.add_scenarios(&id, &[(if number == 5 { "@AC1 @p2" } else { "@AC1" }, "s")]);
    }
    for (id, days) in [("B-2", 12), ("B-3", 200)] {
        project.exec(id, &["s"]);
        project.age_last_job(days);
    }
    project.exec("B-2", &["!s"]);
    for id in ["A-1", "B-7"] {
        project.write(Project::qa_path(id, "page-objects/x.page.ts"), "");
        let tests = Project::qa_path(id, "tests.spec.ts");
        project.edit(
            &tests,
            "\ntest(",
            "\nimport { Nav } from '@shared/page-objects/nav.page';\ntest(",
        );
        project.edit(&tests, "(data)", "(new Nav())");
    }
    server.script([Reply::Whole(
        r#"{"similar": {"B-6": 0.8, "B-2": 0.9, "B-5": 0.69, "Z-9": 1}}"#.into(),
    )]);
    project.xc(&["qa", "enrich", "A-1"]).exits(0).prints("B-2 (0.9) and B-6 (0.8)");

    let scores = |depth: &str| {
        let found = &project
            .xc(&["qa", "impact", "A-1", "--depth", depth, "--json"])
            .exits(0)
            .json()["scenarios"];
        ["spec_id", "score", "level"].map(|field| column(found, field))
    };
    // 9 + 5, 6 + 5, 6 + 4 for the page object, and 3 + 5.
    assert_eq!(scores("1")[..2], ["B-1 B-1 B-7 B-1", "14 11 10 8"]);
    // B-3 is 6 + 3 + 3, B-2 is 6 + 4 + 1.2, B-6 is 6 + 0.8 + 1.6, B-4 is 6 + 2, and B-5 is 3 + 1.
    assert_eq!(
        scores("3"),
        [
            "B-1 B-3 B-2 B-1 B-7 B-6 B-1 B-4 B-5",
            "14 12 11.2 11 10 8.4 8 8 4",
            "high high high high high high high high medium"
        ]
    );
    let ran = project.xc(&["qa", "impact", "A-1", "--min-score", "11.1"]).prints("6 + 4 + 0 + 1.2");
    assert_lacks(&ran.prints("linked to A-1 (blocks)").stdout, "plain");
}

#[test]
fn a_test_is_in_the_areas_of_the_routes_that_it_and_its_page_objects_use() {
    let (project, _server, _app) = Project::tested("[graph.areas]\n\"/shop/basket\" = \"cart\"");
    project.add_ticket("A-1", 0, "own", 1, &[]);
    project.add_scenarios("A-1", &[("@AC1", "web"), ("@AC1", "api")]);
    project.write(
        Project::qa_path("A-1", "page-objects/a.page.ts"),
        "import { B } from './b.page';\nexport class A extends B {}",
    );
    project.write(
        Project::qa_path("A-1", "page-objects/b.page.ts"),
        "export class B { open(p) { p.goto('/shop/basket?x=1'); } }",
    );
    project.write(
        Project::qa_path("A-1", "tests.spec.ts"),
        "import { A } from './page-objects/a.page';\ntest('web', () => new A());\ntest('api', (r) => r.delete(`/api/v1/orders/${1}`));",
    );
    let areas = &project.xc(&["qa", "coverage", "--json"]).json()["areas"];
    assert_eq!(column(areas, "area"), "own cart orders");
    assert_eq!([0, 1, 2].map(|place| &areas[place]["scenarios"]["stale"]), [2, 1, 1]);
    let names = column(&project.graph(&[])["nodes"], "name");
    assert_eq!(
        names,
        "A-1 AC1 web a.page.ts b.page.ts cart own api DELETE /api/v1/orders/{} orders"
    );
}

#[test]
fn all_of_it_works_on_specs_alone_before_any_setup() {
    let (project, server) = Project::with_the_demos_spec();
    for (path, text) in project.files(".xchecker/specs/csv") {
        project.write(path.to_str().unwrap().replace("/csv/", "/tsv/"), text);
    }
    project
        .xc(&["qa", "coverage"])
        .exits(0)
        .prints("timesheet  UNCOVERED")
        .prints("GAP")
        .prints("0 of 2 specs");
    project
        .xc(&["qa", "impact", "csv"])
        .exits(0)
        .prints("no scenario guards")
        .prints("tsv   timesheet/__main__.py");
    let kinds = column(&project.graph(&[])["nodes"], "kind");
    ["ticket", "requirement", "criterion", "task", "file", "area"]
        .iter()
        .for_each(|kind| assert_has(&kinds, kind));
    project.xc(&["qa", "impact", "cvs"]).exits(2).says("did you mean csv?");
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_run_first_runs_what_it_endangers_and_stops_if_that_fails() {
    let (project, server, _app) = Project::tested("");
    for id in ["old", "new"] {
        project.add_ticket(id, 0, "cart", 1, &[]);
        project.write(
            Project::qa_path(id, "meta.json"),
            r#"{"schema_version": "1", "areas": ["cart"]}"#,
        );
        project.add_scenarios(id, &[("@AC1", "s")]);
    }
    project.exec("old", &["s"]);
    project.will_end(&["!s"]);
    project.xc(&["qa", "run", "new"]).exits(1).prints("Endangered by new").says("--no-impact");
    assert_eq!(
        (project.verdicts("old"), project.verdicts("new")),
        ("REAL_BUG".into(), "not run".into())
    );
    project.xc(&["qa", "report", "old"]).prints("Verdict: REAL_BUG");
    project.xc(&["qa", "run", "new", "--no-impact"]).exits(1).says("1 of 1 scenario failed");

    project.will_end(&["s"]);
    project.add_config("[run.auto_impact]\nthreshold = 11.5");
    assert_lacks(&project.xc(&["qa", "run", "new"]).exits(0).stdout, "Endangered");
    project.edit(".xchecker/config.toml", "threshold = 11.5", "enabled = false");
    assert_lacks(&project.xc(&["qa", "run", "new"]).exits(0).stdout, "Endangered");
    project
        .xc(&["qa", "impact", "new", "--run"])
        .exits(0)
        .prints("6 + 5 + 0 + 0")
        .prints("Verdict: PASS");
    assert_has(&project.read(project.outside("given")), "--grep=s$");
    assert_eq!((project.verdicts("old"), server.calls()), ("PASS".into(), 0));
}

#[test]
fn a_failure_that_a_later_ticket_has_asked_for_is_outdated_and_stops_nothing() {
    let (project, server, _app) = Project::tested("");
    project.add_ticket("A-1", 5, "cart", 1, &[]);
    project.add_scenarios("A-1", &[("@AC1", "s")]);
    project.will_end(&["s"]);
    project.xc(&["qa", "script", "A-1"]).exits(0);
    project.add_ticket("A-2", -1, "cart", 1, &[]);
    project.add_ticket("A-3", -1, "search", 1, &[]);
    project.add_ticket("A-4", 3, "cart", 1, &[]);
    let opinion = json!([{"number": 1, "class": "TEST_OUTDATED", "confidence": 0.8, "rationale": "r", "changed_by": "A-2"}]);
    server.script([Reply::Whole(opinion.to_string())]);
    project.exec("A-1", &["!s"]).prints("TEST_OUTDATED").prints("changed by A-2");
    let prompt = server.take_calls()[0].prompt();
    assert!(
        prompt.contains("About A-2") && !prompt.contains("A-3") && !prompt.contains("A-4"),
        "{prompt}"
    );

    project.write(Project::qa_path("new", "story.md"), "AC:\n- It holds");
    project.add_scenarios("new", &[("@AC1 @area:cart", "s")]);
    server.answer_with(|_| Reply::Whole(r#"[{"number": 1, "class": "TEST_OUTDATED", "confidence": 0.8, "rationale": "r", "changed_by": "new"}]"#.into()));
    project.xc(&["qa", "run", "new"]).says("of A-1 is outdated").says("script:");
}
