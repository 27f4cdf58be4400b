//! Takes credentials and personal data out of what a test has seen, before anyone else sees it.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex, RegexSet};

use crate::config::Project;
use crate::secrets::Scanner;

const MARK: &str = "[scrubbed]";
/// A shorter value would take unrelated words and numbers with it.
const SHORTEST: usize = 4;

const NAMES: &str = r"pass(?:word|wd|phrase|code)|pwd|mật khẩu|token|secret|(?:api|access|private|secret)[_-]?key|authorization|credential|cookie|session|csrf|xsrf|signature|card[_ -]?n(?:umber|o)|cvv|cvc";

/// In each, the last group that has matched is what goes.
static PATTERNS: LazyLock<(RegexSet, Vec<Regex>)> = LazyLock::new(|| {
    let name = format!(r"(?i:[\w-]*(?:{NAMES})[\w-]*|\bkey|\bcard|\bpin)");
    let patterns = [
        r"(?im)^[\s>-]*(?:(?:proxy-)?authorization|(?:set-)?cookie|x-[a-z-]*(?:key|token|auth|csrf|xsrf)[a-z-]*): *(\S.*)$".to_owned(),
        format!(r#"\\?["']{name}\\?["']\s*:\s*(\\"[^"]*\\"|"(?:[^"\\\n]|\\.)*"|\d+|\[[^\]]*\]|\{{[^}}]*\}})"#),
        format!(r#"(?m)(?:[?&;\s"]|^)(?:{name}|code|sig)=([^&\s"'<>]+)"#),
        format!(r#"(?im)textbox "[^"\n]*(?:{NAMES})[^"\n]*"[^:\n]*: *(\S.*)$"#),
        r#"(?i)<input[^>]*type="password"[^>]*value="([^"]+)"|<input[^>]*value="([^"]+)"[^>]*type="password""#.into(),
        r#"\b(?:fill|pressSequentially|type)\("((?:[^"\\\n]|\\.)+)"\)"#.into(),
        r"(?i)\b(?:bearer|basic) +([\w.~+/-]{12,}=*)".into(),
        r"\b(eyJ[\w-]+\.[\w-]+\.[\w-]*)".into(),
        r"\b([3-6]\d{3}[ -]?\d{4}[ -]?\d{4}[ -]?\d{4})\b".into(),
        r"\b([\w.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})\b".into(),
        r"(?:^|[^\w+])(\+\d{1,3}[ .-]?\(?\d{2,4}\)?(?:[ .-]?\d{2,4}){2,3}|\(\d{3}\) ?\d{3}-\d{4}|\d{3}-\d{3}-\d{4})\b".into(),
    ];
    let compiled =
        patterns.iter().map(|pattern| Regex::new(pattern).expect("the pattern is valid"));
    (RegexSet::new(&patterns).expect("the patterns are valid"), compiled.collect())
});

/// Whether a field of this name holds a secret.
pub fn is_sensitive(name: &str) -> bool {
    pattern!(&format!("(?i){NAMES}|^(?:key|card|pin)$")).is_match(name)
}

#[derive(Clone, Default)]
pub struct Scrubber {
    scanner: Scanner,
    /// The longest first, since one may hold another.
    known: Vec<String>,
}

impl Scrubber {
    /// It knows the secrets of all roles.
    pub fn new(project: &Project) -> Self {
        let mut scrubber = Self { scanner: project.scanner.clone(), known: Vec::new() };
        for variables in
            project.config.web.all_variables().chain(project.config.http.all_variables())
        {
            let [name, secret] =
                [variables.name, variables.secret].map(|variable| project.keys.get(&variable?));
            scrubber.learn(secret);
            scrubber.learn(name.zip(secret).map(|(name, secret)| format!("{name}:{secret}")));
        }
        scrubber
    }

    /// Each value goes wherever it stands, also as a URL, a form, JSON, HTML or Base64 has it.
    pub fn learn(&mut self, values: impl IntoIterator<Item = impl AsRef<str>>) {
        for value in values.into_iter().filter(|value| value.as_ref().len() >= SHORTEST) {
            let value = value.as_ref();
            let strict = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
            let spared = |text: &str, kept: &str| {
                kept.chars().fold(text.to_owned(), |text, c| {
                    text.replace(&format!("%{:02X}", c as u8), &c.to_string())
                })
            };
            let quoted = serde_json::json!(value).to_string();
            self.known.extend([
                value.to_owned(),
                spared(&strict, "-_.!~*'()"),
                spared(&strict, "-_.*").replace("%20", "+"),
                quoted[1..quoted.len() - 1].to_owned(),
                value
                    .replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;")
                    .replace('"', "&quot;"),
                BASE64_STANDARD_NO_PAD.encode(value),
                strict,
            ]);
        }
        self.known.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.known.dedup();
    }

    /// For stories and code, which need their sample addresses and numbers.
    pub fn without_credentials(&self, text: &str) -> String {
        // A test password such as "admin" is a word of the story too, and gives nothing away there.
        let distinctive = self
            .known
            .iter()
            .filter(|value| value.len() >= 8 && !value.bytes().all(|b| b.is_ascii_alphabetic()));
        self.scanner.redact(&replaced(text, distinctive)).into_owned()
    }

    pub fn scrub(&self, text: &str) -> String {
        let (set, patterns) = &*PATTERNS;
        let mut text = replaced(text, self.known.iter());
        for place in set.matches(&text.clone()) {
            let masked = |found: &Captures<'_>| {
                let (all, secret) =
                    (found.get_match(), found.iter().flatten().last().unwrap_or(found.get_match()));
                format!(
                    "{}{MARK}{}",
                    &text[all.start()..secret.start()],
                    &text[secret.end()..all.end()]
                )
            };
            text = patterns[place].replace_all(&text, masked).into_owned().into();
        }
        self.scanner.redact(&text).into_owned()
    }
}

fn replaced<'t, 'v>(text: &'t str, values: impl Iterator<Item = &'v String>) -> Cow<'t, str> {
    values.fold(text.into(), |text, value| {
        if text.contains(value) { text.replace(value, MARK).into() } else { text }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_looks_like_a_credential_goes() {
        let jwt = ["eyJhbGciOi", "eyJzdWIiOi", "zq81"].join(".");
        for text in [
            "  Authorization: Token zq81",
            "    - set-cookie: a=zq81; Path=/",
            "X-Api-Key: zq81",
            r#"{"user":{"newPassword":"zq81","n":1}}"#,
            r#"Received: "{\"access_token\":\"zq81\"}""#,
            r#"{"tokens": ["a", "zq81"]}"#,
            "GET /a?page=2&access_token=zq81",
            "user=a&password=zq81",
            r#"- textbox "Password *" [ref=e4]: zq81"#,
            r#"resolved to <input disabled type="password" value="zq81"/>"#,
            r#"- fill("zq81")"#,
            "write to zq81@mail.example",
            &jwt,
        ] {
            assert!(!Scrubber::default().scrub(text).contains("zq81"), "{text}");
        }
        for text in ["4111 1111 1111 1111", "+84 912 345 678", "(555) 010-1234"] {
            assert_eq!(Scrubber::default().scrub(text), MARK);
        }
    }

    #[test]
    fn dates_ids_and_amounts_stay() {
        let text = r#"2027-01-02T10:00:00+07:00 1767348000000000 order 12345678901 {"total": 30.5, "monkey": "x"} /a?page=2 1.2.3"#;
        assert_eq!(Scrubber::default().scrub(text), text);
    }

    #[test]
    fn a_known_value_goes_in_every_encoding() {
        let mut scrubber = Scrubber::default();
        scrubber.learn(["p@ss w\"rd!"]);
        let scrubbed = scrubber
            .scrub(r#"p@ss w"rd! p%40ss%20w%22rd! p%40ss+w%22rd%21 p@ss w\"rd! cEBzcyB3InJkIQ"#);
        assert_eq!(scrubbed, [MARK; 5].join(" "));
    }
}
