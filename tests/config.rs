//! Where settings come from, and what is said about bad ones.

use crate::support::*;

const CONFIG: &str = ".xchecker/config.toml";

fn with_spec() -> Project {
    let project = Project::new();
    project.xc(&["init", "csv"]).exits(0);
    project
}

#[track_caller]
fn setting(project: &Project, flags: &[&str], key: &str) -> String {
    let status = project.xc(&[&["status", "csv", "--json"], flags].concat()).exits(0).json();
    let setting = &status["effective_config"][key];
    format!("{} from {}", setting["value"], setting["source"]).replace('"', "")
}

#[test]
fn each_source_overrides_the_one_before() {
    let mut project = with_spec();
    project.set("XDG_CONFIG_HOME", project.outside("config").to_str().unwrap());
    assert_eq!(setting(&project, &[], "provider"), "claude-cli from default");
    project.write(project.outside("config/xchecker/config.toml"), "llm.provider = \"anthropic\"");
    assert_eq!(setting(&project, &[], "provider"), "anthropic from user_config");
    project.write(CONFIG, "llm.provider = \"gemini-cli\"");
    assert_eq!(setting(&project, &[], "provider"), "gemini-cli from config");
    project.write("other.toml", "llm.provider = \"replay\"");
    assert_eq!(setting(&project, &["--config", "other.toml"], "provider"), "replay from config");
    project.write(".env", "# One of each line ending\r\nOWN=1\rXCHECKER_LLM_PROVIDER=openrouter\n");
    assert_eq!(setting(&project, &[], "provider"), "openrouter from dotenv");
    project.set("XCHECKER_LLM_PROVIDER", "replay");
    assert_eq!(setting(&project, &[], "provider"), "replay from env");
    assert_eq!(
        setting(&project, &["--llm-provider", "anthropic"], "provider"),
        "anthropic from cli"
    );
}

#[test]
fn every_variable_and_flag_sets_its_key() {
    let mut project = with_spec();
    for (variable, value, key) in [
        ("XCHECKER_LLM_FALLBACK_PROVIDER", "anthropic", "fallback_provider"),
        ("XCHECKER_LLM_PROMPT_TEMPLATE", "claude-optimized", "prompt_template"),
        ("XCHECKER_LLM_GEMINI_DEFAULT_MODEL", "pro", "llm.gemini.default_model"),
        ("XCHECKER_EXECUTION_STRATEGY", "controlled", "execution_strategy"),
        ("XCHECKER_OPENROUTER_BUDGET", "50", "llm.openrouter.budget"),
    ] {
        project.set(variable, value);
        assert_eq!(setting(&project, &[], key), format!("{value} from env"));
    }
    for (flag, value, key) in [
        ("--llm-fallback-provider", "replay", "fallback_provider"),
        ("--llm-gemini-default-model", "flash", "llm.gemini.default_model"),
        ("--llm-gemini-binary", "g", "llm.gemini.binary"),
        ("--execution-strategy", "controlled", "execution_strategy"),
        ("--output-format", "text", "output_format"),
        ("--runner-mode", "native", "runner.mode"),
        ("--runner-distro", "Debian", "runner.distro"),
        ("--lock-ttl-seconds", "1800", "lock_ttl_seconds"),
    ] {
        assert_eq!(setting(&project, &[flag, value], key), format!("{value} from cli"));
    }
}

#[test]
fn the_model_comes_from_the_flag_the_phase_the_provider_and_the_defaults_in_turn() {
    let (project, server) = Project::served();
    let model = |flags: &[&str]| {
        project.xc(&[&["spec", "csv", "--idea", IDEA], flags].concat()).exits(0);
        server.take_calls()[0].body["model"].clone()
    };
    let base =
        format!("llm.provider = \"openai-compatible\"\nllm.openai.base_url = \"{}\"\n", server.url);
    project.write(CONFIG, &base);
    project.xc(&["spec", "csv", "--idea", IDEA]).exits(2).says("set model in [llm.openai]");
    assert!(!project.has(".xchecker/specs"));
    for key in ["defaults.model", "llm.openai.model", "phases.requirements.model"] {
        project.write(CONFIG, format!("{}{key} = \"{key}\"\n", project.read(CONFIG)));
        assert_eq!(model(&[]), key);
    }
    assert_eq!(model(&["--model", "flag"]), "flag");
}

#[test]
fn a_default_model_of_claudes_does_not_go_to_another_provider() {
    let (mut project, server) = Project::served();
    project.set("OPENROUTER_API_KEY", "dummy");
    let run = ["spec", "csv", "--idea", IDEA, "--llm-provider", "openrouter"];
    project.configure(&server, &format!("openrouter.base_url = \"{}\"", server.url));
    project.add_config("[defaults]\nmodel = \"haiku\"");
    project.xc(&run).exits(2).says("set model in [llm.openrouter]");
}

#[test]
fn an_empty_list_of_exclusions_keeps_the_usual_ones() {
    let project = Project::new();
    project.write("node_modules/a/report.md", "A report");
    project.write(CONFIG, "selectors.exclude = []");
    assert_lacks(&project.pipe("report", &["context"]).exits(0).stdout, "node_modules");
}

#[test]
fn a_phases_own_max_turns_bounds_its_continuations() {
    let (project, server) = Project::served();
    project.configure(&server, "[phases.requirements]\nmax_turns = 2");
    server.script(vec![Reply::Truncated("more ".into()); 6]);
    project.fails(&["spec", "csv", "--idea", IDEA], "requirements", 70);
    assert_eq!(server.take_calls().len(), 2);
}

#[test]
fn an_unknown_key_names_its_line_and_the_nearest_real_key() {
    let project = with_spec();
    for (text, line, nearest) in [
        ("[defaults]\n\nmax_turn = 3", 3, "defaults.max_turns"),
        ("# mine\n[defualts]\nmodel = \"x\"", 2, "defaults.model"),
        ("[defaults]\nprovider = \"anthropic\"", 2, "llm.provider"),
        ("[phases.desing]\nmodel = \"x\"", 1, "phases.design.model"),
        (
            "[hooks.pre_phase.design]\ncommand = \"x\"\nonfail = \"warn\"",
            3,
            "hooks.pre_phase.design.on_fail",
        ),
        ("[lm]\nmax_retry = 1", 1, "llm.max_retries"),
        ("[debug]\nverbos = true", 1, "debug.verbose"),
    ] {
        project.write(CONFIG, text);
        project
            .xc(&["status", "csv"])
            .exits(2)
            .says(&format!("--> {CONFIG}:{line}\n"))
            .says(&format!("the nearest key is {nearest}\n"));
    }
}

#[test]
fn a_bad_value_names_its_place_and_what_is_allowed() {
    let project = with_spec();
    for (text, complaint) in [
        ("\nrunner.phase_timeout = 4", "4 is not a whole number from 5 to 7200"),
        ("\ndefaults.runner_mode = \"docker\"", "`auto`, `native`, `wsl`"),
        ("\nllm.execution_strategy = \"externaltool\"", "`controlled`"),
        ("\nselectors.include = [\"[a\"]", "unclosed character class"),
        ("\nllm.openai.base_url = \"localhost:11434\"", "http://"),
        (
            "llm.provider = \"openrouter\"\nllm.prompt_template = \"claude-optimized\"",
            "does not suit the provider openrouter",
        ),
        ("\nmodel = “haiku”", "curly quotes"),
    ] {
        project.write(CONFIG, text);
        project.xc(&["status", "csv"]).exits(2).says(&format!("--> {CONFIG}:2\n")).says(complaint);
    }
    project.xc(&["doctor"]).exits(1).prints("fail  config_parse");
    project.write(CONFIG, "");
    project.xc(&["status", "csv", "--max-turns", "99"]).exits(2).says("from 1 to 50");
    project.xc(&["status", "csv", "--config", "none.toml"]).exits(2).says("no config file");
    project
        .xc(&["run", "csv", "--idea", IDEA, "--runner-mode", "wsl"])
        .exits(2)
        .says("WSL runner was requested");
}

#[test]
fn a_config_of_the_xchecker_cli_loads_however_it_was_saved() {
    let project = with_spec();
    let text = "[packet]\n[defaults]\nrunner_mode = \"auto\"\nrunner_distro = \"Ubuntu\"\nclaude_path = \"a\"\n\
                [runner]\nmode = \"native\"\nphase_timeout = 30\n[selectors]\ninclude = [\"*.md\"]\n\
                [llm]\nfallback_provider = \"anthropic\"\nprompt_template = \"claude-optimized\"\n[llm.claude]\nbinary = \"b\"\n";
    project.write(CONFIG, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    for (key, value) in [
        ("runner.mode", "native"),
        ("runner.distro", "Ubuntu"),
        ("phase_timeout", "30"),
        ("llm.claude.binary", "b"),
    ] {
        assert_eq!(setting(&project, &[], key), format!("{value} from config"));
    }
    project
        .xc(&["prompt", "csv", "--phase", "requirements", "--idea", IDEA])
        .exits(0)
        .prints("<file path=\"README.md\">");
}

#[test]
fn every_example_in_the_manual_loads() {
    let project = with_spec();
    let docs = project.files(concat!(env!("CARGO_MANIFEST_DIR"), "/docs"));
    let examples: Vec<&str> = docs
        .values()
        .flat_map(|page| page.split("```toml\n").skip(1))
        .filter_map(|rest| rest.split("```").next())
        .collect();
    assert!(!examples.is_empty());
    for example in examples {
        if example.starts_with("# .xchecker/policy.toml") {
            // The spec has no documents, so a policy that loads turns it down.
            project.write(".xchecker/policy.toml", example);
            project.xc(&["gate", "csv"]).exits(1);
        } else {
            project.write(CONFIG, example);
            project.xc(&["status", "csv"]).exits(0);
        }
    }
}
