//! What is being looked for: the words, phrases and file names of an idea and its documents.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::segment::Indexed;
use super::terms::{self, Term, Token};

/// Of each kind of term, only the weightiest count. A long document has thousands.
const MAX_TERMS: usize = 300;
/// Many more buckets than terms, which still fit in the processor's nearest cache.
const BUCKET_BITS: u32 = 14;
/// The weight of a word of the idea's first line, and of any other line of it.
const TITLE: f32 = 1.0;
const DETAIL: f32 = 0.45;
/// The weight of a word of a document written from the idea.
const DERIVED: f32 = 0.25;
/// Words that say nothing of where a change goes, however rare they are in code.
const FILLER: &str = "a about after also an and are as at be because been but by can could did do does \
    fix fixes closes for from had has have how if in instead into is it its just more no not now of on \
    only or our should so some such than that the their them then there these they this those to too us \
    was we were what when which while who why will with would you your feat chore shall https github com";

static FILLER_TERMS: LazyLock<FxHashSet<(Kind, Term)>> = LazyLock::new(|| {
    let words = &terms::words(FILLER);
    let pairs = |&word: &Term| words.iter().map(move |&next| (Kind::Pair, word.then(next)));
    words.iter().flat_map(pairs).chain(words.iter().map(|&word| (Kind::Word, word))).collect()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Word,
    /// Two words in a row, in an identifier or in prose.
    Pair,
    /// A whole identifier.
    Compound,
}

#[derive(Debug, Clone, Copy)]
pub struct Sought {
    pub term: Term,
    pub kind: Kind,
    pub weight: f32,
}

#[derive(Debug)]
pub struct Query {
    pub sought: Vec<Sought>,
    /// Each term's place in `sought`.
    places: FxHashMap<Term, usize>,
    /// Set for the [`bucket`] of each of them. Most terms that are looked up are none.
    is_occupied: Box<[bool]>,
    mentions: Mentions,
    text: String,
}

/// Words that could be paths or file names, by their last part.
type Mentions = FxHashMap<String, BTreeSet<String>>;

/// The words, pairs and compounds of one line.
pub fn scan_line(line: &str, mut on_term: impl FnMut(Term, Kind)) {
    let mut previous: Option<Term> = None;
    terms::scan(line, |token| match token {
        Token::Word(word) => {
            on_term(word, Kind::Word);
            previous.replace(word).inspect(|previous| on_term(previous.then(word), Kind::Pair));
        }
        Token::Compound(compound) => on_term(compound, Kind::Compound),
    });
}

impl Query {
    pub fn new(idea: &str, documents: &[&str]) -> Self {
        let mut idea_lines = idea.trim().lines();
        let title = idea_lines.next().map(|line| (line, TITLE));
        let derived = documents.iter().flat_map(|text| text.lines()).map(|line| (line, DERIVED));
        let mut found: BTreeMap<(Kind, Term), (f32, f32)> = BTreeMap::new();
        for (line, weight) in
            title.into_iter().chain(idea_lines.map(|line| (line, DETAIL))).chain(derived)
        {
            scan_line(line, |term, kind| {
                let (greatest, count) = found.entry((kind, term)).or_default();
                (*greatest, *count) = (greatest.max(weight), *count + 1.0);
            });
        }
        found.retain(|term, _| !FILLER_TERMS.contains(term));

        let weigh = |((kind, term), (weight, count)): (_, (f32, f32))| Sought {
            term,
            kind,
            weight: weight * (1.0 + 0.5 * count.ln()),
        };
        let mut all: Vec<Sought> = found.into_iter().map(weigh).collect();
        all.sort_by(|a, b| a.kind.cmp(&b.kind).then(b.weight.total_cmp(&a.weight)));
        let sought: Vec<Sought> = all
            .chunk_by(|a, b| a.kind == b.kind)
            .flat_map(|kind| kind.iter().take(MAX_TERMS))
            .copied()
            .collect();
        let text = [idea]
            .iter()
            .chain(documents)
            .copied()
            .collect::<Vec<_>>()
            .join("\n")
            .replace('\\', "/");
        let mut is_occupied = vec![false; 1 << BUCKET_BITS].into_boxed_slice();
        sought.iter().for_each(|sought| is_occupied[bucket(sought.term)] = true);
        Self {
            is_occupied,
            places: sought.iter().enumerate().map(|(place, sought)| (sought.term, place)).collect(),
            sought,
            mentions: mentions(&text),
            text,
        }
    }

    pub fn place_of(&self, term: Term) -> Option<usize> {
        self.is_occupied[bucket(term)].then(|| self.places.get(&term).copied())?
    }

    /// The fullest words by which the text names this file: its path, the end of that, or an
    /// address that ends in it.
    pub fn naming<'a>(&'a self, file: &'a Indexed) -> Option<&'a str> {
        if self.mentions.is_empty() {
            return None;
        }
        let (path, name) = (&*file.path, file.name());
        let mentions = self.mentions.get(last_word(name))?;
        if last_word(name) != name {
            return self.text.contains(name).then_some(name);
        }
        if path.contains(|c| !is_in_path(c)) && self.text.contains(path) {
            return Some(path);
        }
        let is_end_of = |whole: &str, end: &str| {
            whole.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
        };
        // A traceback has the file where it was installed, where only its last folder is the same.
        let last_two = path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..]);
        let fits = |mention: &&str| {
            is_end_of(path, mention) || (mention.starts_with('/') && is_end_of(mention, last_two))
        };
        mentions.iter().map(String::as_str).filter(fits).max_by_key(|mention| mention.len())
    }

    /// The lines, counted from 0, that the text points to right after naming this file.
    pub fn cited_lines(&self, file: &Indexed) -> Vec<Range<usize>> {
        static CITATION: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r#"^["'`,]*(?::|#L| \(?(?:[Ll]ines? |L))([0-9]{1,8})(?:-L?([0-9]{1,8}))?"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        let Some(mention) = self.naming(file) else { return Vec::new() };
        let cited = |(at, _): (usize, &str)| {
            let found = CITATION.captures(&self.text[at + mention.len()..])?;
            let number = |group| found.get(group)?.as_str().parse::<usize>().ok();
            Some(number(1)?.saturating_sub(1)..number(2).or(number(1))?)
        };
        self.text.match_indices(mention).filter_map(cited).collect()
    }
}

fn bucket(term: Term) -> usize {
    (term.0 >> (u32::BITS - BUCKET_BITS)) as usize
}

fn is_in_path(c: char) -> bool {
    (c.is_alphanumeric() && c < '\u{2e80}') || "/._-+".contains(c)
}

fn last_word(name: &str) -> &str {
    name.rsplit(|c| !is_in_path(c)).next().unwrap_or(name)
}

/// A bare word counts only if it looks like `Makefile`, or every `install` script would be named.
fn mentions(text: &str) -> Mentions {
    let mut mentions = Mentions::default();
    for word in text.split(|c| !is_in_path(c)) {
        let word =
            word.trim_start_matches("../").trim_start_matches("./").trim_end_matches(['.', '-']);
        if word.contains(['.', '/'])
            || (word.ends_with("file") && word.starts_with(char::is_uppercase))
        {
            let name = word.rsplit('/').next().unwrap_or(word);
            mentions.entry(name.to_owned()).or_default().insert(word.to_owned());
        }
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::context::role::Role;

    #[test]
    fn a_file_is_named_however_people_write_its_name() {
        let idea = "In `./src/a.rs:12`, b.py, (util\\c.go), the Makefile, \"my notes.md\", 見て設定.toml and \
                    https://example.com/o/r/blob/main/lib/d.js#L3. Then install e.rs.";
        let query = Query::new(idea, &[]);
        let is_named =
            |path: &str| query.naming(&Indexed::unread(path.into(), Role::Source)).is_some();
        for path in [
            "src/a.rs",
            "x/b.py",
            "pkg/util/c.go",
            "Makefile",
            "docs/my notes.md",
            "設定.toml",
            "lib/d.js",
            "e.rs",
        ] {
            assert!(is_named(path), "{path}");
        }
        for path in ["other/a.rs", "a.rs", "ab.py", "your notes.md", "bin/install"] {
            assert!(!is_named(path), "{path}");
        }
    }

    #[test]
    fn lines_are_cited_as_editors_links_tracebacks_and_people_do() {
        let idea = "a.rs:12, b.rs#L3-L5, `c.rs` lines 7-9, File \"/venv/pkg/d.py\", line 40, app/[id]/e.ts:2 and f.rs";
        let query = Query::new(idea, &[]);
        let cited =
            |path: &str| query.cited_lines(&Indexed::unread(path.into(), Role::Source)).pop();
        let paths = ["a.rs", "b.rs", "c.rs", "src/pkg/d.py", "app/[id]/e.ts", "f.rs"];
        assert_eq!(
            paths.map(cited),
            [Some(11..12), Some(2..5), Some(6..9), Some(39..40), Some(1..2), None]
        );
    }
}
