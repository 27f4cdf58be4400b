//! Text as a stream of words: identifiers split into theirs, case and endings dropped.

use unicode_normalization::UnicodeNormalization;

/// Longer runs of letters are hashes and encoded data.
const MAX_WORD_BYTES: usize = 24;

/// The hash of a word, or of several in a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub u32);

impl Term {
    fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let fnv = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self(bytes.into_iter().fold(0x811c_9dc5, fnv))
    }

    /// The term for this one followed by `next`.
    pub fn then(self, next: Self) -> Self {
        Self((self.0.rotate_left(11) ^ next.0).wrapping_mul(0x9e37_79b1))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Word(Term),
    /// An identifier of several words, after those words. Its style does not count: `max_depth`,
    /// `maxDepth` and `--max-depth` are one.
    Compound(Term),
}

/// By byte, 1 if it can be part of an identifier.
const IN_RUN: [u8; 256] = {
    let (mut table, mut byte) = ([1; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = (byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-') as u8;
        byte += 1;
    }
    table
};

/// Each identifier, or stretch of text beyond ASCII. Indexing spends its time here, so the edges
/// are found 64 bytes at a time, with no branch for each byte to mispredict.
pub fn runs<'a>(text: &'a str, mut on_run: impl FnMut(&'a str)) {
    let (mut start, mut carry) = (0, 0);
    for (block, bytes) in text.as_bytes().chunks(64).enumerate() {
        let inside = bytes
            .iter()
            .rfold(0_u64, |bits, &byte| bits << 1 | u64::from(IN_RUN[usize::from(byte)]));
        let mut edges = inside ^ (inside << 1 | carry);
        while edges != 0 {
            let bit = edges.trailing_zeros() as usize;
            match inside >> bit & 1 {
                1 => start = block * 64 + bit,
                _ => on_run(&text[start..block * 64 + bit]),
            }
            edges &= edges - 1;
        }
        carry = inside >> 63;
    }
    if carry == 1 {
        on_run(&text[start..]);
    }
}

pub fn scan_run(run: &str, on_token: &mut impl FnMut(Token)) {
    if run.is_ascii() { identifier(run.as_bytes(), on_token) } else { beyond_ascii(run, on_token) }
}

pub fn scan(text: &str, mut on_token: impl FnMut(Token)) {
    runs(text, |run| scan_run(run, &mut on_token));
}

/// The words of a text, in order.
pub fn words(text: &str) -> Vec<Term> {
    let mut words = Vec::new();
    scan(text, |token| words.extend(if let Token::Word(word) = token { Some(word) } else { None }));
    words
}

/// `parseHTTPReply_v2` is `parse`, `HTTP`, `Reply` and `v2`.
fn identifier(mut rest: &[u8], on_token: &mut impl FnMut(Token)) {
    let (mut whole, mut parts) = (Term::default(), 0);
    while let Some(start) = rest.iter().position(u8::is_ascii_alphanumeric) {
        rest = &rest[start..];
        let capitals = rest.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        let is_tail = |byte: &&u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let length = match rest[capitals..] {
            // `URLs` is one word, and the last capital of `HTTPReply` starts the next.
            [b'a'..=b'z', b'a'..=b'z', ..] if capitals > 1 => capitals - 1,
            _ => capitals + rest[capitals..].iter().take_while(is_tail).count(),
        };
        if let Some(word) = stem(&rest[..length]) {
            on_token(Token::Word(word));
            (whole, parts) = (whole.then(word), parts + 1);
        }
        rest = &rest[length..];
    }
    if parts > 1 {
        on_token(Token::Compound(whole));
    }
}

/// One term for `parse`, `parses`, `parsed`, `parser` and `parsing`. Of numbers, only those that
/// could be status codes are words.
fn stem(word: &[u8]) -> Option<Term> {
    let is_a_word = if word[0].is_ascii_digit() {
        word.len() == 3 && word.iter().all(u8::is_ascii_digit)
    } else {
        (2..=MAX_WORD_BYTES).contains(&word.len())
    };
    if !is_a_word {
        return None;
    }
    let mut lower = [0; MAX_WORD_BYTES];
    lower.iter_mut().zip(word).for_each(|(lower, byte)| *lower = byte | 0x20);
    let word = &lower[..word.len()];
    let singular = match word {
        [stem @ .., b's'] if stem.len() > 2 && !stem.ends_with(b"s") => stem,
        _ => word,
    };
    let root = match singular {
        [root @ .., b'i', b'n', b'g'] | [root @ .., b'e', b'd'] if root.len() > 2 => root,
        [root @ .., b'i', b'o', b'n'] | [root @ .., b'e' | b'o', b'r'] if root.len() > 3 => root,
        [root @ .., b'e'] if root.len() > 2 => root,
        _ => singular,
    };
    Some(Term::of(
        match root {
            [stem @ .., b'y' | b'i'] if stem.len() > 2 => stem,
            [.., before, last] if before == last && root.len() > 3 => &root[..root.len() - 1],
            _ => root,
        }
        .iter()
        .copied(),
    ))
}

/// Scripts that put no space between words go by pairs of characters.
fn beyond_ascii(run: &str, on_token: &mut impl FnMut(Token)) {
    let is_unspaced = |c: char| c >= '\u{2e80}' || ('\u{e00}'..'\u{f00}').contains(&c);
    let characters: Vec<char> = run.nfc().collect();
    let pieces = characters
        .split(|c| !c.is_alphanumeric() && !"_-".contains(*c))
        .flat_map(|piece| piece.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)));
    for piece in pieces {
        if piece.iter().all(char::is_ascii) {
            identifier(String::from_iter(piece).as_bytes(), on_token);
            continue;
        }
        let length = if is_unspaced(piece[0]) { piece.len().min(2) } else { piece.len() };
        for word in piece.windows(length) {
            on_token(Token::Word(Term::of(String::from_iter(word).to_lowercase().bytes())));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(text: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        scan(text, |token| tokens.push(token));
        tokens
    }

    #[test]
    fn an_identifier_is_its_words_whatever_its_style() {
        assert_eq!(words("parseHTTPReply_v2(URLs)"), words("parse http reply v2 url"));
        assert_eq!(tokens("--max-depth"), tokens("MAX_DEPTH"));
        assert_eq!(tokens("maxDepth").len(), 3);
    }

    #[test]
    fn a_run_is_found_wherever_it_lies_in_a_block() {
        for padding in 0..130 {
            let (text, mut found) = (format!("{}é_1 b", " ".repeat(padding)), Vec::new());
            runs(&text, |run| found.push(run));
            assert_eq!(found, ["é_1", "b"]);
        }
    }

    #[test]
    fn forms_of_a_word_are_one_term() {
        for forms in [
            "parse parses parsed parser Parsing",
            "query queries queried",
            "map maps mapped",
            "class classes",
        ] {
            assert!(words(forms).windows(2).all(|pair| pair[0] == pair[1]), "{forms}");
        }
    }

    #[test]
    fn any_script_has_words_however_it_was_saved() {
        assert_eq!(words("“Cafe\u{301}”\u{a0}menu"), words("café menu"));
        assert!(words("レポートをCSVで出力する").contains(&words("出力")[0]));
        assert!(words("レポートをCSVで出力する").contains(&words("csv")[0]));
    }
}
