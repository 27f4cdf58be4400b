//! Tells a secret from a placeholder, a word or an expression in the same position. The less the
//! surroundings say, the more random the value has to look.

/// Parts of a value, in lower case, that mark it as made up or as published.
const MADE_UP: &[&str] = &[
    "example",
    "placeholder",
    "redacted",
    "changeme",
    "change_me",
    "change-me",
    "replace_",
    "replace-",
    "your_",
    "your-",
    "_here",
    "-here",
    "xxxxxx",
    "0000000000000000",
    "...",
    "…",
    "***",
    // The start of the Azure storage emulator's fixed key, and of jwt.io's sample signature.
    "eby8vdm02xnocqfl",
    "sflkxwrjsmekkf2q",
    // The start of RFC 6749's sample tokens and login.
    "2yotnfzfejr1",
    "tgzv3jokf0xg",
    "czzcagrsa3f0",
];

/// Words that stand for a password, alone or run together. A word precedes its own prefixes.
const STOCK_WORDS: &str = "password passwd passphrase passw0rd p@ssw0rd p@ssword pass pwd pw \
    secret s3cr3t s3cret username user admin root guest testing test development dev demo dummy \
    sample fake default postgres mysql mongodb mongo redis rabbitmq database db app my your the \
    some foo bar baz token api key access personal auth open sesame x-oauth-basic abc \
    anonymous anoncvs pserver";

/// Parts of a name, without separators, under which a random value is no credential.
const PUBLIC_NAMES: &str = "publickey publictoken nextpublic publishable pagetoken nexttoken \
    continuationtoken synctoken idempotency csrftoken xsrftoken example sample dummy fake mock";

/// A value in a vendor's own format, which says enough unless it was filled in with words.
pub(super) fn token(value: &str) -> bool {
    // It takes several words: a single run of capitals, as in an AWS key id, often reads as one.
    let parts = || value.split(['-', '_']);
    let in_words = parts().count() >= 4 && parts().all(is_short_word) && word_share(value) >= 0.5;
    !in_words && !is_placeholder(value)
}

/// A generated value of any format.
pub(super) fn key(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let mixed_case = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let in_alphabet = |b: u8| b.is_ascii_alphanumeric() || b"+/=_.~%|-".contains(&b);
    value.len() >= 16
        && looks_generated(value)
        && (has(u8::is_ascii_digit) || mixed_case)
        && (value.bytes().all(in_alphabet) || !is_expression(value))
}

/// A password, which may be shorter than a key.
pub(super) fn password(value: &str) -> bool {
    let has_digit = value.bytes().any(|b| b.is_ascii_digit());
    key(value) || (has_digit && looks_generated(value) && !is_expression(value))
}

/// Whether a value assigned to this name can be a credential.
pub(super) fn name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    !PUBLIC_NAMES.split(' ').any(|word| name.contains(word))
}

/// The base64 of `user:password`, as in HTTP basic authentication.
pub(super) fn encoded_login(value: &str) -> bool {
    let decoded = String::from_utf8(decode_base64(value)).unwrap_or_default();
    match decoded.trim_end().split_once(':') {
        _ if is_placeholder(value) => false,
        Some((user, "" | "x" | "X")) => key(user),
        Some((user, password)) if !user.contains(char::is_control) => {
            password.len() >= 6 && is_chosen(user, password) && !is_sequence(password)
        }
        _ => key(value),
    }
}

/// A password in a URL. `before` runs from the scheme to the colon after the user.
pub(super) fn url(before: &str, value: &str, host: &str) -> bool {
    let user = before.trim_end_matches(':').rsplit('/').next();
    let fits_url = value.is_ascii() && !value.contains(['[', ']']);
    if value.len() < 5 || !fits_url || !is_chosen(user.unwrap_or(""), value) {
        return false;
    }
    // `host:8080?to=me@there` has a port and a query, not a password.
    let after_port = value.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_port.len() < value.len() && after_port.starts_with(['?', '#', ',', ';']) {
        return false;
    }
    is_real_host(host) || (value.len() >= 8 && password(value))
}

fn is_real_host(host: &str) -> bool {
    let host = host.to_ascii_lowercase();
    let reserved = ["example", "localhost", "test", "invalid"];
    let mut labels = host.trim_end_matches('.').rsplit('.');
    let (top, domain) = (labels.next().unwrap_or(""), labels.next());
    domain.is_some_and(|domain| !["example", "host", "domain"].contains(&domain))
        && !reserved.contains(&top)
        && !host.starts_with("127.")
        && host != "0.0.0.0"
}

/// Whether someone picked this password, as opposed to writing something in its place.
fn is_chosen(user: &str, password: &str) -> bool {
    let is_variable =
        password.contains('_') && password.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    password != user && !is_variable && !is_placeholder(password) && !is_stock(password)
}

fn is_stock(password: &str) -> bool {
    let password = password.to_ascii_lowercase();
    let mut rest = password.trim_end_matches(['1', '2', '3', '4', '5', '6', '!']);
    while let Some(after) = STOCK_WORDS.split(' ').find_map(|it| rest.strip_prefix(it)) {
        rest = after.trim_start_matches(['_', '-', ' ', ':']);
    }
    rest.bytes().all(|b| b == b'x')
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let encloses = |open, close| value.split_once(open).is_some_and(|it| it.1.ends_with(close));
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        let is_name = name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        is_name && (name == name.to_ascii_uppercase() || word_share(name) > 0.5)
    });
    is_variable
        || encloses('<', '>')
        || encloses('{', '}')
        || (value.starts_with('%') && value.ends_with('%'))
        || ["${", "$(", "{{", "%("].iter().any(|it| value.contains(it))
        || MADE_UP.iter().any(|it| lower.contains(it))
}

fn looks_generated(value: &str) -> bool {
    let mut seen = [false; 256];
    value.bytes().for_each(|b| seen[usize::from(b)] = true);
    let distinct = seen.iter().filter(|&&seen| seen).count();
    value.is_ascii()
        && distinct >= 7
        && value.matches('%').count() * 6 < value.len()
        && value.bytes().filter(u8::is_ascii_alphabetic).count() >= 3
        && (word_share(value) < 0.6 || is_hex(value))
        && !is_placeholder(value)
        && !is_stock(value)
        && !is_sequence(value)
        && !is_uuid(value)
        && !is_reference(value)
        && !is_identifier(value)
}

/// Code or a regex, where a literal might have stood.
fn is_expression(value: &str) -> bool {
    value.ends_with(['(', '[', '<'])
        || ["::", "->", "]+", "]*", "]{", "(?"].iter().any(|it| value.contains(it))
}

/// Where a secret is kept, or a hash of it.
fn is_reference(value: &str) -> bool {
    let starts = "./ ../ ~/ /run/ /etc/ /var/ /home/ /tmp/ /usr/ /opt/ arn: urn: projects/ ENC[ \
        $1$ $2a$ $2b$ $2y$ $5$ $6$ $argon2 $scrypt $pbkdf2 pbkdf2 sha1 sha256 sha512 \
        pk_live_ pk_test_";
    value.contains("://") || starts.split(' ').any(|start| value.starts_with(start))
}

/// Short parts joined by separators, most of them a word or a number: `self.oauth2_tok`.
fn is_identifier(value: &str) -> bool {
    let parts = || value.split(['_', '.', '-', '/']);
    let plain: usize = parts().filter(|it| is_plain_word(it)).map(|it| it.len() + 1).sum();
    parts().count() > 1 && plain * 4 >= value.len() * 3
}

/// Letters of one case, with at most a number at either end.
fn is_short_word(part: &str) -> bool {
    let letters = part.trim_matches(|c: char| !c.is_ascii_alphabetic());
    let all = |class: fn(&u8) -> bool| letters.as_bytes().iter().all(class);
    part.len() <= 12 && (all(u8::is_ascii_lowercase) || all(u8::is_ascii_uppercase))
}

/// A word, or a few run together.
fn is_plain_word(part: &str) -> bool {
    is_short_word(part) || (word_share(part) >= 0.75 && !is_hex(part))
}

fn is_hex(value: &str) -> bool {
    value.bytes().all(|b| b.is_ascii_hexdigit())
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && value.split('-').all(is_hex)
}

/// Counted off the keyboard, like `abc123def456`.
fn is_sequence(value: &str) -> bool {
    let pairs = value.as_bytes().windows(2);
    let steps = pairs.filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1);
    steps.count() * 2 >= value.len()
}

/// The share of the letters and digits that lie in pronounceable words: near 1 for names and
/// prose, and low for random text, whose entropy is hardly higher at these lengths.
fn word_share(value: &str) -> f32 {
    let mut rest = value.as_bytes();
    // A long number, as in `Ed25519PrivateKey`, is evidence for neither.
    let numbers = rest.split(|b| !b.is_ascii_digit()).map(<[u8]>::len);
    let in_numbers: usize = numbers.filter(|&len| len >= 3).sum();
    let total = rest.iter().filter(|b| b.is_ascii_alphanumeric()).count() - in_numbers;
    let mut in_words = 0;
    while !rest.is_empty() {
        let capitals = rest.iter().take_while(|b| b.is_ascii_uppercase()).count();
        let small = rest[capitals..].iter().take_while(|b| b.is_ascii_lowercase());
        let len = match (capitals, small.count()) {
            (0 | 1, small) => (capitals + small).max(1),
            (_, 0) => capitals,
            // The last capital opens the next word, as in `HTTPServer`.
            _ => capitals - 1,
        };
        let word;
        (word, rest) = rest.split_at(len);
        if is_pronounceable(word) {
            in_words += len;
        }
    }
    in_words as f32 / total.max(1) as f32
}

fn is_pronounceable(word: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let is_rare = |byte: &&u8| b"jqxz".contains(&byte.to_ascii_lowercase());
    (3..=24).contains(&word.len())
        && word.iter().filter(is_rare).count() * 4 <= word.len()
        && word.iter().filter(|&byte| is_vowel(byte)).count() * 6 >= word.len()
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// Decodes up to the first character that is not a base64 digit.
fn decode_base64(text: &str) -> Vec<u8> {
    let digits = text.bytes().map_while(|byte| match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' => Some(62),
        b'/' => Some(63),
        _ => None,
    });
    let (mut decoded, mut pending, mut bits) = (Vec::new(), 0u32, 0);
    for digit in digits {
        pending = pending << 6 | u32::from(digit);
        bits += 6;
        if bits >= 8 {
            bits -= 8;
            decoded.push((pending >> bits) as u8);
        }
    }
    decoded
}
