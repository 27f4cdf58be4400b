//! What the HTTP providers send, and how they tell failure from success.

use std::time::Duration;

use crate::support::*;

const DESIGN: [&str; 4] = ["resume", "csv", "--phase", "design"];

/// A project that has a good design, and uses `provider` from now on.
fn with_provider(provider: &str, more: &str) -> (Project, Server) {
    let (mut project, server) = Project::through("design");
    let url = &server.url;
    let tables = format!(
        "anthropic.base_url = \"{url}\"\nopenrouter.base_url = \"{url}/api/v1\"\nopenrouter.model = \"a/b\""
    );
    project.configure(&server, &format!("{tables}\n{more}"));
    project.set("XCHECKER_LLM_PROVIDER", provider);
    project.set("ANTHROPIC_API_KEY", &noise(3, 24));
    project.set("OPENROUTER_API_KEY", &noise(4, 24));
    (project, server)
}

#[test]
fn anthropic_gets_a_full_model_id_and_no_sampling_settings() {
    let (project, server) = with_provider(
        "anthropic",
        "anthropic.model = \"sonnet\"\nanthropic.temperature = 0.2\nanthropic.effort = \"low\"",
    );
    project.xc(&DESIGN).exits(0).says("refuses a temperature");
    let Call { path, headers, body, .. } = server.take_calls().remove(0);
    assert_eq!(
        (&*path, &headers["x-api-key"], &*headers["anthropic-version"]),
        ("/v1/messages", &noise(3, 24), "2026-10-21")
    );
    assert_eq!(
        body.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["max_tokens", "messages", "model", "output_config", "stream", "system"]
    );
    assert_eq!(
        (&body["model"], &body["max_tokens"]),
        (&json!("claude-sonnet-5-6"), &json!(32_000))
    );

    let receipt = project.receipt("design");
    assert_eq!(
        (&receipt["model_full_name"], &receipt["model_alias"]),
        (&json!("claude-sonnet-5-6"), &json!("sonnet"))
    );
    assert_eq!(
        (&receipt["llm"]["tokens_input"], &receipt["llm"]["tokens_output"]),
        (&json!(1000), &json!(200))
    );
}

#[test]
fn openrouter_gets_its_key_and_settings() {
    let settings = "openrouter.max_tokens = 9000\nopenrouter.temperature = 0.7\nopenrouter.max_tokens_field = \"max_completion_tokens\"";
    let (project, server) = with_provider(
        "openrouter",
        &format!("{settings}\n[prices.\"a/b\"]\ninput = 2\noutput = 10"),
    );
    project.xc(&DESIGN).exits(0).prints("1.0k tokens in, 200 out, $0.0040");
    let Call { path, headers, body, .. } = server.take_calls().remove(0);
    assert_eq!(
        (&*path, &headers["authorization"]),
        ("/api/v1/chat/completions", &format!("Bearer {}", noise(4, 24)))
    );
    assert_eq!((&body["max_completion_tokens"], &body["temperature"]), (&json!(9000), &json!(0.7)));
    assert_eq!(
        (&body["stream"], &body["stream_options"]["include_usage"]),
        (&json!(true), &json!(true))
    );
}

#[test]
fn no_bad_reply_replaces_a_good_document() {
    let half = || "# Design\n\n## Overview\n\nHalf of i".to_owned();
    let error_after_200 = json!({"type": "error", "error": {"type": "overloaded_error", "code": 502, "message": "Overloaded"}});
    for provider in ["anthropic", "openrouter"] {
        let (project, server) =
            with_provider(provider, "max_retries = 0\n[defaults]\nmax_turns = 1");
        let good = project.document("design");
        for (reply, complaint) in [
            (Reply::Truncated(half()), "cut off at the output limit"),
            (Reply::Whole(" \n".into()), "the reply is empty"),
            (Reply::Refused(half()), "refused"),
            (Reply::Whole("I can't help with that.".into()), "refused"),
            (Reply::Broken(half()), "ended before the reply did"),
            (Reply::Raw(200, String::new(), error_after_200.to_string()), "Overloaded"),
            (Reply::Raw(200, String::new(), format!("data: {error_after_200}\n\n")), "Overloaded"),
            (
                Reply::Raw(200, String::new(), "<html>Please log in</html>".into()),
                "ended before the reply did",
            ),
            (Reply::Whole("x".repeat(3 << 20)), "stdout_cap_bytes"),
        ] {
            server.script([reply]);
            project.fails(&DESIGN, "design", 70).says(complaint);
            assert_eq!(project.document("design"), good);
        }
        assert_has(&project.history(), "Half of i");
        assert_eq!(project.phases("freshness"), "fresh fresh null null null null");
    }
}

#[test]
fn a_truncated_reply_is_continued_without_a_prefill() {
    for provider in ["anthropic", "openrouter"] {
        let (project, server) = with_provider(provider, "");
        let whole = documents::for_phase("design") + "The end.\n";
        server.script([Reply::Truncated(whole[..30].into()), Reply::Whole(whole[30..].into())]);
        project.xc(&DESIGN).exits(0);
        assert_eq!(project.document("design"), whole);
        assert_eq!(project.receipt("design")["llm"]["tokens_output"], 400);

        let messages = server.take_calls().remove(1).body["messages"].as_array().unwrap().clone();
        let [.., partial, last] = &messages[..] else { panic!("too few messages") };
        assert_eq!((&partial["content"], &last["role"]), (&json!(whole[..30]), &json!("user")));
    }
}

#[test]
fn transient_failures_are_retried_after_the_wait_that_is_asked_for() {
    let (project, server) = with_provider("anthropic", "");
    server.script([
        Reply::error(429, "retry-after: 1\r\n", "slow down"),
        Reply::error(529, "retry-after-ms: 1\r\n", "busy"),
        Reply::Broken("# Des".into()),
    ]);
    project.xc(&DESIGN).exits(0).says("HTTP 429: slow down; asking again in 1.0 s");
    let calls = server.take_calls();
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(1));
    assert_eq!((calls.len(), &project.receipt("design")["llm"]["calls"]), (4, &json!(4)));
    assert_eq!(project.document("design"), documents::for_phase("design"));
}

#[test]
fn failures_that_will_not_pass_are_not_retried() {
    let (project, server) = with_provider("anthropic", "");
    let capped = json!({"error": {"message": "cap", "details": {"error_code": "enforced_spend_limit_reached"}}});
    for (reply, hint) in [
        (Reply::error(401, "", "bad key"), "check the key"),
        (Reply::error(402, "", "no credit"), "add credit"),
        (Reply::error(404, "", "no model"), "model's name"),
        (Reply::Raw(429, String::new(), capped.to_string()), "spending limit"),
        (Reply::error(500, "x-should-retry: false\r\n", "down"), "again"),
        (Reply::error(429, "retry-after: 9000\r\n", "tomorrow"), "in 9000 s"),
        (
            Reply::error(307, &format!("location: {}/elsewhere\r\n", server.url), "moved"),
            "redirects are not followed",
        ),
        (
            Reply::Raw(400, String::new(), FakeProgram::sample("llama-context-overflow-400.json")),
            "--packet-max-bytes",
        ),
    ] {
        server.script([reply]);
        project.fails(&DESIGN, "design", 70).says(hint);
        assert_eq!(server.take_calls().len(), 1);
    }
}

#[test]
fn the_streams_of_llama_cpp_are_read() {
    let (project, server) = Project::served();
    let stream = |name| Reply::Raw(200, String::new(), FakeProgram::sample(name));
    server.script([stream("llama-stream-length-no-usage.sse"), stream("llama-stream-stop.sse")]);
    project.xc(&["spec", "csv", "--idea", IDEA]).exits(0).prints("$0.00");
    assert_has(&project.document("requirements"), "The capital of France is Paris.");
    assert!(!server.take_calls()[0].headers.contains_key("authorization"));
}

#[test]
fn the_fallback_stands_in_only_when_the_provider_cannot_be_set_up() {
    let (project, server) = with_provider("claude-cli", "fallback_provider = \"openrouter\"");
    project.xc(&DESIGN).exits(0).says("claude was not found; using openrouter instead");
    assert_eq!(project.receipt("design")["llm"]["fallback_from"], "claude-cli");
    assert_eq!(server.take_calls()[0].body["model"], "a/b");

    FakeProgram::install(&project, "claude").script(&[FakeProgram::play("claude-auth-401.jsonl")]);
    project.fails(&DESIGN, "design", 70);
    assert_eq!(server.take_phases(), "");
}

#[test]
fn a_missing_key_is_named_and_may_come_from_dotenv() {
    let (mut project, server) = with_provider("openrouter", "");
    project.env.remove("OPENROUTER_API_KEY");
    project.fails(&DESIGN, "design", 70).says("OPENROUTER_API_KEY is not set");
    project.write(
        ".env",
        format!("not a line of ours\r\nexport OPENROUTER_API_KEY=\"{}\" # mine\r\n", noise(5, 24)),
    );
    project.xc(&DESIGN).exits(0);
    assert_eq!(server.take_calls()[0].headers["authorization"], format!("Bearer {}", noise(5, 24)));
}
