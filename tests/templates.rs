//! Ideas from templates, and the project's own wording of prompts.

use crate::support::*;

#[test]
fn a_template_becomes_the_idea_of_a_new_spec_and_never_of_an_old_one() {
    let (project, server) = Project::served();
    project.write(".xchecker/templates/cli.md", "# A command\r\n\r\n{{idea}}\r\n\r\nMARK_own\r\n");
    let list = project.xc(&["template", "list", "--json"]).exits(0).json();
    assert_eq!(
        column(&list["templates"], "id"),
        "cli docs-refactor fullstack-nextjs python-fastapi rust-microservice"
    );
    project.xc(&["template", "init", "cli", "csv", "--idea", IDEA]).exits(0);
    project.xc(&["template", "init", "python-fastapi", "csv"]).exits(1).says("exists already");
    assert_eq!(project.read(IDEA_PATH), format!("# A command\n\n{IDEA}\n\nMARK_own\n"));

    project.xc(&["template", "init", "rust", "api"]).exits(2).says("rust-microservice");
    project
        .xc(&["template", "init", "rust-microservice", "api"])
        .exits(0)
        .prints("problem_statement.txt");
    project.xc(&["resume", "api", "--phase", "requirements"]).exits(0);
    assert_has(&server.take_calls()[0].prompt(), "A feature of a Rust service");
}

#[test]
fn a_prompt_can_be_added_to_or_replaced_and_its_text_stays_text() {
    let (project, _server) = Project::through("requirements");
    project.write(
        ".xchecker/templates/prompts/design.md",
        "{{ default }}\n\nAdd a threat model. {% if %}\n",
    );
    project.write(".xchecker/templates/prompts/system.md", "You are terse.\n");
    let prompt =
        project.xc(&["prompt", "csv", "--phase", "design"]).exits(0).prints("Write the design:");
    assert!(
        prompt.stdout.starts_with("You are terse.\n\n")
            && prompt.stdout.contains("Add a threat model. {% if %}")
    );
    assert_lacks(&project.xc(&["prompt", "csv", "--phase", "requirements"]).stdout, "threat model");

    project.write(".xchecker/templates/prompts/design.md", github_token());
    project.xc(&["prompt", "csv", "--phase", "design"]).exits(8);
}
