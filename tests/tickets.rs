//! Tickets as ideas.

use crate::support::*;

fn jira(project: &mut Project, fields: Value) -> Tracker {
    let tracker = Tracker::start(json!({"fields": fields}));
    project.set("JIRA_API_TOKEN", "dummy-token-7");
    project.add_config(&format!("[jira]\nbase_url = \"{}\"\nproject_keys = [\"PROJ\"]\nfields.acceptance_criteria = \"customfield_1\"", tracker.url));
    tracker
}

#[test]
fn jira_cloud_gives_its_documents_as_markdown() {
    let (mut project, _server) = Project::served();
    let node = |kind: &str, content: Value| json!({"type": kind, "content": content});
    let paragraph = |text: &str| node("paragraph", json!([{"type": "text", "text": text}]));
    let story = node(
        "doc",
        json!([
            node("newKindOfPanel", json!([paragraph("As a clerk")])),
            node("paragraph", json!([{"type": "mention", "attrs": {"text": "@sales"}}]))
        ]),
    );
    let criteria = node(
        "doc",
        json!([node("orderedList", json!([node("listItem", json!([paragraph("It adds up")]))]))]),
    );
    let tracker = jira(
        &mut project,
        json!({"summary": "Totals", "description": story, "customfield_1": criteria}),
    );
    project.set("JIRA_EMAIL", "a@b.example");

    project.xc(&["run", "--ticket", "PROJ-1", "--through", "requirements"]).exits(0);
    assert_eq!(
        project.read(".xchecker/specs/PROJ-1/problem_statement.txt"),
        "# Totals\n\nAs a clerk\n\n@sales\n\n## Acceptance Criteria\n\n1. It adds up\n"
    );
    let call = &tracker.board().calls[0];
    assert!(
        call.path.starts_with("/rest/api/3/issue/PROJ-1?") && call.path.ends_with(",customfield_1"),
        "{}",
        call.path
    );
    assert_eq!(call.headers["authorization"], "Basic YUBiLmV4YW1wbGU6ZHVtbXktdG9rZW4tNw==");
}

#[test]
fn jira_data_center_gives_wiki_markup_to_a_personal_token() {
    let (mut project, _server) = Project::served();
    let story = "h2. Why\r\n# first\r\n## second\r\n{code:sh}\r\n# no list\r\n{code}";
    let tracker = jira(
        &mut project,
        json!({"summary": "Totals", "description": story, "customfield_1": null}),
    );
    project.xc(&["spec", "csv", "--ticket", "proj-1"]).exits(0);
    assert_eq!(
        project.read(IDEA_PATH),
        "# Totals\n\n## Why\n- first\n  - second\n```\n# no list\n```\n"
    );
    assert!(tracker.board().calls[0].path.starts_with("/rest/api/2/"));
    assert_eq!(tracker.board().calls[0].headers["authorization"], "Bearer dummy-token-7");
    project.xc(&["spec", "csv", "--ticket", "OTHER-1"]).exits(2).says("project_keys PROJ");
}

#[test]
fn a_rate_limit_is_waited_out_and_other_refusals_are_explained() {
    let (mut project, _server) = Project::served();
    let tracker = Tracker::github(&mut project, "Add them up", "");
    tracker.board().refusals = vec![(429, "retry-after: 0\r\n"), (403, "retry-after: 0\r\n")];
    project.xc(&["spec", "fix-7", "--source", "gh", "--gh", "other/repo"]).exits(0);
    assert_eq!(tracker.board().calls[2].path, "/repos/other/repo/issues/7");
    for (status, hint) in [(401, "expired"), (404, "check the key"), (301, "moved")] {
        tracker.board().refusals = vec![(status, "")];
        project.xc(&["qa", "fetch", "GH-8"]).exits(69).says(hint);
    }
    tracker.board().ticket["pull_request"] = json!({});
    project.xc(&["run", "--ticket", "GH-8"]).exits(2).says("pull request");
    assert!(!project.has(".xchecker/specs/GH-8"));
}

#[test]
fn a_token_goes_to_no_host_that_only_the_project_names() {
    let (mut project, _server) = Project::served();
    project.set("JIRA_API_TOKEN", "dummy-token-7");
    project.add_config("[jira]\nbase_url = \"https://jira.invalid\"");
    project.xc(&["run", "--ticket", "PROJ-1"]).exits(2).says("xc trust");
}

#[test]
fn an_idea_can_come_from_a_folder() {
    let (project, _server) = Project::served();
    project.write("ideas/csv.md", IDEA);
    project.xc(&["spec", "csv", "--source", "fs", "--repo", "ideas"]).exits(0);
    assert_eq!(project.read(IDEA_PATH).trim(), IDEA);
    project.xc(&["spec", "other", "--source", "fs", "--repo", "ideas"]).exits(2).says("other.md");
    project.xc(&["spec", "csv", "--repo", "ideas"]).exits(2).says("--source fs");
}
