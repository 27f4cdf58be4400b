use std::collections::BTreeSet;
use std::ops::Deref;

use super::samples::{SAMPLES, fill};
use super::*;

fn scanner(extra: &[&str], ignore: &[&str], keys: &[(&str, &str)]) -> Scanner {
    let owned = |list: &[&str]| list.iter().map(|&it| it.to_owned()).collect::<Vec<_>>();
    let keys: Vec<_> = keys.iter().map(|&(k, v)| (k.into(), v.into())).collect();
    Scanner::new(&owned(extra), &owned(ignore), &keys).expect("valid patterns")
}

fn kinds_in(scanner: &Scanner, text: &str) -> Vec<String> {
    scanner.find(text).into_iter().map(|it| it.kind).collect()
}

/// Each sample amid other lines, and what redaction must make of it.
fn cases() -> impl Iterator<Item = (String, String)> {
    SAMPLES.iter().zip(0..).map(|((kind, template), seed)| {
        let marked = format!("naïve\r\n{}\r\nthe end\n", fill(template, seed));
        let (before, rest) = marked.split_once('«').expect("an opening mark");
        let (secret, after) = rest.split_once('»').expect("a closing mark");
        let redacted = format!("{before}[REDACTED:{kind}]{after}");
        (format!("{before}{secret}{after}"), redacted)
    })
}

fn streamed<'t>(scanner: &Scanner, deltas: impl IntoIterator<Item = &'t str>) -> String {
    let mut stream = scanner.stream();
    let shown: String = deltas.into_iter().map(|it| stream.push(it)).collect();
    shown + &stream.finish()
}

#[test]
fn every_kind_has_a_sample_and_its_own_id() {
    let sampled: BTreeSet<_> = SAMPLES.iter().map(|sample| sample.0).collect();
    assert_eq!(sampled, KINDS.iter().map(|kind| kind.id).collect());
    assert_eq!(sampled.len(), KINDS.len());
}

#[test]
fn every_sample_is_redacted_exactly_and_for_good() {
    let scanner = Scanner::default();
    for (text, redacted) in cases() {
        assert_eq!(scanner.redact(&text), redacted);
        assert_eq!(scanner.find(&redacted), []);
    }
}

#[test]
fn random_vendor_tokens_do_not_pass_for_words() {
    let scanner = Scanner::default();
    for template in ["AKIA{U16}", "glpat-{u20}", "AIza{u35}", "sk_live_{a24}", "dapi{h32}"] {
        for text in (0..1000).map(|seed| fill(template, seed)) {
            assert_eq!(scanner.find(&text).len(), 1, "{text}");
        }
    }
}

#[test]
fn placeholders_prose_and_code_pass() {
    let filled = [
        "checksum = \"{h64}\"",
        "\"integrity\": \"sha512-{b86}==\"",
        "commit {h40}",
        "token: {h8}-{h4}-{h4}-{h4}-{h12}",
        "next_page_token = \"{a40}\"",
        "PublicKeyToken={h16}",
        "password: $2b$12${a53}",
        "task-{h32} cache-key-{h32}",
        "-----BEGIN RSA {P}-----",
        "-----BEGIN {P}-----\n...\n-----END {P}-----",
        "-----BEGIN {P}-----\n{b50}...\n-----END {P}-----",
        "A file that opens with -----BEGIN {P}----- is refused. Its digest is\n{b64}",
        "-----BEGIN CERTIFICATE-----\n{b64}\n-----END CERTIFICATE-----",
    ];
    let plain = [
        "ANTHROPIC_API_KEY=sk-ant-...",
        "ANTHROPIC_API_KEY=sk-ant-api03-put-the-real-value-in-this-place",
        "x-api-key: <your-key>",
        "Authorization: Bearer ${GITHUB_TOKEN_V2}",
        "password: \"{{ secret }}\"",
        "password = changeme",
        "password = \"password123\"",
        "api_key = \"abc123def456ghi789\"",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        concat!("AKIA", "IOSFODNN7", "EXAMPLE"),
        concat!("aws_secret_access_key=wJalrXUtnFEMI/K7MDENG/", "bPxRfiCYEXAMPLEKEY"),
        "postgres://user:password@localhost/db",
        "postgres://postgres:postgres@db.acme.io/db",
        "postgres://app:${DB_PASSWORD}@db.acme.io/db",
        "mysql://app:$DB_PASS@db.acme.io",
        "amqp://app:my_secret_password@mq.acme.io",
        "https://acme.io:8443?to=me@acme.io",
        "Basic create/read/update/delete operations",
        "Authorization: Basic dXNlcjpwYXNzd29yZA==",
        "Bearer authentication/authorization for OAuth2",
        "password = request.form[\"password\"]",
        "password = base64.b64decode(raw)",
        "token: Option<String>,",
        "secret = self.x509_ctx.sha256_hmac",
        "private_key: Ed25519PrivateKey,",
        "password: /run/secrets/db_pw_1",
        "password = \"[REDACTED:password_assignment]\"",
    ];
    let scanner = Scanner::default();
    let filled = filled.map(|template| fill(template, 1));
    for text in filled.iter().map(String::as_str).chain(plain) {
        assert_eq!(scanner.find(text), [], "{text}");
        assert!(matches!(scanner.redact(text), Cow::Borrowed(_)));
    }
}

#[test]
fn a_name_that_only_resembles_a_public_one_is_reported() {
    for name in ["NEXTAUTH_SECRET", "PAGERDUTY_TOKEN", "CSRF_SECRET"] {
        let text = format!("{name}={}", fill("{h40}", 1));
        assert_eq!(kinds_in(&Scanner::default(), &text), ["secret_assignment"]);
    }
}

#[test]
fn findings_come_in_order_with_their_lines() {
    let text = fill("é\r\nnpm_{a36} [REDACTED:jwt_token] ghp_{a36}\n\nAKIA{U16}", 1);
    let findings = Scanner::default().find(&text);
    let found: Vec<_> = findings.iter().map(|it| (it.line, &*it.description)).collect();
    let expected = [(2, "an npm token"), (2, "a GitHub token"), (4, "an AWS access key id")];
    assert_eq!(found, expected);
}

#[test]
fn a_false_mark_hides_nothing() {
    let text = fill("[REDACTED:ghp_{a36}]", 1);
    assert_eq!(kinds_in(&Scanner::default(), &text), ["github_pat"]);
}

#[test]
fn an_ignored_secret_does_not_return_as_a_broader_kind() {
    let text = fill("GITHUB_TOKEN=ghp_{a36}\nnpm_{a36}", 1);
    for entry in ["github_pat", "ghp_", "^ghp_"] {
        assert_eq!(kinds_in(&scanner(&[], &[entry], &[]), &text), ["npm_token"]);
    }
}

#[test]
fn an_ignore_pattern_sees_the_name_and_the_host() {
    let text = fill("CI_SECRET={a32}\nredis://:{a20}@ci.acme.io\nSECRET={a32}", 1);
    let findings = scanner(&[], &["^CI_", r"@ci\.acme"], &[]).find(&text);
    assert_eq!(findings.iter().map(|it| it.line).collect::<Vec<_>>(), [3]);
}

#[test]
fn a_key_in_use_is_found_anywhere_and_cannot_be_ignored() {
    let key = fill("ghp_{a36}", 1);
    let keys = [("MY_KEY", &*format!("{key}\n")), ("SHORT", "short")];
    let scanner = scanner(&[], &[".", "key_in_use", "github_pat"], &keys);
    let findings = scanner.find(&format!("short x{key}x"));
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0].description, "the value of MY_KEY");
    assert!(!format!("{scanner:?} {findings:?}").contains(&key));
}

#[test]
fn extra_patterns_match_lines_but_not_marks() {
    let scanner = scanner(&["[A-Z]{8}", r"^pin \d+$", r"\b"], &[], &[]);
    let redacted = scanner.redact("a ABCDEFGH\r\npin 12\r\n");
    assert_eq!(redacted, "a [REDACTED:extra_pattern]\r\n[REDACTED:extra_pattern]\r\n");
    assert_eq!(scanner.find(&redacted), []);
}

#[test]
fn redaction_also_takes_what_it_uncovers() {
    let scanner = scanner(&[r"\bab"], &[], &[]);
    let redacted = scanner.redact(&format!("{}\nrest", "ab".repeat(100_000))).into_owned();
    assert_eq!(redacted, "[REDACTED:extra_pattern]\nrest");
}

#[test]
fn a_bad_pattern_is_named_with_its_cause() {
    let message = |extra: &[String], ignore: &[String]| {
        Scanner::new(extra, ignore, &[]).expect_err("a refusal").to_string()
    };
    let unclosed = "the secret pattern `a(` cannot be used: unclosed group";
    assert_eq!(message(&["a(".into()], &[]), unclosed);
    assert_eq!(message(&[], &["a(".into()]), unclosed);
    assert!(message(&["a*".into()], &[]).ends_with("it matches the empty string"));
}

#[test]
fn approval_reads_every_text() {
    #[derive(Debug)]
    struct Messages([String; 2]);
    impl Outgoing for Messages {
        fn texts(&self) -> impl Iterator<Item = &str> {
            self.0.iter().map(String::as_str)
        }
    }
    let approve = |last| Scanner::default().approve(Messages(["hello".into(), fill(last, 1)]));
    assert_eq!(approve("bye").expect("no secret").deref().0[1], "bye");
    assert_eq!(approve("\nghp_{a36}").expect_err("a secret").line, 2);
}

#[test]
fn a_stream_is_redacted_wherever_it_is_split() {
    let scanner = Scanner::default();
    for (text, redacted) in cases() {
        assert_eq!(streamed(&scanner, text.split_inclusive(|_| true)), redacted);
        for (at, _) in text.char_indices() {
            assert_eq!(streamed(&scanner, [&text[..at], &text[at..]]), redacted);
        }
    }
}

#[test]
fn a_stream_agrees_with_whole_text_on_jumbled_input() {
    let pieces = [
        "-----BEGIN {P}-----",
        "-----END {P}-----",
        "Private-Lines: 2",
        "Private-MAC:",
        "{b64}",
        "{b9}",
        "\n",
        "\n",
        "\r\n",
        " ",
        "é",
        "…",
        "\"",
        "token=",
        "redis://:",
        "@a.io",
        "{d300}",
        "ghp_{a36}",
        "[REDACTED:jwt_token]",
    ];
    let scanner = Scanner::default();
    for seed in 0..2000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let template: String = (0..24).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let text = fill(&template, seed);
        let shown = streamed(&scanner, text.split_inclusive('\n'));
        assert_eq!(shown, scanner.redact(&text), "{text:?}");
    }
}

#[test]
fn a_stream_releases_lines_and_resumes_after_a_mentioned_header() {
    let mut stream = Scanner::default().stream();
    assert_eq!(stream.push("one\ntw"), "one\n");
    assert_eq!(stream.push(&fill("o -----BEGIN {P}-----\n", 1)), "");
    assert!(stream.push(&"more prose\n".repeat(50)).starts_with("two"));
    assert_eq!(stream.finish(), "");
}

#[test]
fn a_stream_holds_back_custom_secrets_of_several_lines() {
    let by_pattern = scanner(&["(?s)first.*second"], &[], &[]);
    let by_value = scanner(&[], &[], &[("KEY", "first\nsecond")]);
    for scanner in [by_pattern, by_value] {
        assert!(streamed(&scanner, ["first\n", "second\n"]).starts_with("[REDACTED:"));
    }
}

/// Quadratic work on any of these would outlast the test run.
#[test]
fn long_repetitive_input_takes_linear_time() {
    let scanner = Scanner::default();
    let line = "abc".repeat(700_000);
    assert!(streamed(&scanner, line.split_inclusive('c')) == line);
    for unit in ["token=", "a://b:", "sk-", "eyJ.eyJ", "[REDACTED:", "-----BEGIN {P}-----\n"] {
        let text = fill(unit, 1).repeat(30_000);
        assert!(streamed(&scanner, text.split_inclusive('\n')) == text, "{unit}");
    }
}

#[test]
fn the_manual_lists_exactly_the_kinds() {
    let manual = include_str!("../../../docs/secrets.md");
    let table = manual.lines().skip_while(|line| !line.starts_with("| Group"));
    let rows = table.take_while(|line| line.starts_with('|'));
    let listed: Vec<_> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    assert_eq!(listed, ids().collect::<Vec<_>>());
}

#[test]
fn the_scanner_finds_nothing_in_its_own_files() {
    let files = [
        include_str!("builtin.rs"),
        include_str!("custom.rs"),
        include_str!("key_block.rs"),
        include_str!("kinds.rs"),
        include_str!("mod.rs"),
        include_str!("plausible.rs"),
        include_str!("samples.rs"),
        include_str!("scanned.rs"),
        include_str!("stream.rs"),
        include_str!("tests.rs"),
        include_str!("../../../docs/secrets.md"),
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(Scanner::default().find(file), [], "file {index}");
    }
}
