//! A spec as one document.

use crate::support::*;

#[test]
fn markdown_has_every_document_one_level_down_and_says_which_are_stale() {
    let (project, _server) = Project::through("final");
    project.edit(Project::document_path("tasks"), "MARK_tasks", "```sh\n# A comment\n```");
    let text = project.xc(&["export", "csv"]).exits(0).stdout;
    for part in [
        "# csv\n\n## Idea\n\n",
        IDEA,
        "\n## Design: CSV\n\n### Overview",
        "\n# A comment\n",
        "MARK_final",
        "The review document is stale",
        "| uncovered |",
    ] {
        assert_has(&text, part);
    }
    assert_lacks(&text, "design document is stale");
}

#[test]
fn in_html_the_documents_text_stays_text() {
    let (project, _server) = Project::through("tasks");
    let hostile = format!(
        "<script>a()</script>\n\n<b onclick=c>d</b> [e](JavaScript:f) ![g](https://example.com/h.png) {{title}} {}",
        github_token()
    );
    project.edit(Project::document_path("design"), "MARK_design", &hostile);
    project.xc(&["export", "csv", "-o", "spec.html"]).exits(0).prints("Wrote spec.html");
    let page = project.read("spec.html");
    for part in
        ["<title>csv</title>", "&lt;script&gt;a()", "<table>", "type=\"checkbox\"", "{title}"]
    {
        assert_has(&page, part);
    }
    for part in ["<script", "<b ", "Script:f", "<img", &github_token()] {
        assert_lacks(&page, part);
    }
}

#[test]
fn an_export_never_replaces_a_document() {
    let (project, _server) = Project::through("requirements");
    let (path, before) = (Project::document_path("requirements"), project.document("requirements"));
    project.xc(&["export", "csv", "-o", &path]).exits(2).says("own files");
    assert_eq!(project.document("requirements"), before);
    project.xc(&["export", "csv", "-o", "-"]).exits(0).prints(IDEA);
}
