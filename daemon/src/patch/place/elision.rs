//! Notices a remark such as `// ... existing code ...` in the place of code that was meant to stay.

use std::sync::LazyLock;

use regex::Regex;

use super::Unplaced;
use super::source::has_words;
use crate::patch::diff::{Hunk, Line, Op};

static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) ^\s* (?: (?://|\#|/\*|<!--|--|\{/\*) \s* | \[ )? (?:
        (?:\.\.\.|…) \s* \(? (?:the\s)? (?:existing|rest\sof|remaining|unchanged|same\sas|previous\scode)\b
      | \( (?:unchanged|same\sas\sbefore) \)
      | \(? (?:the\s)? (?:rest\sof|existing\scode) [\w\s]{0,30} (?:unchanged|the\ssame|\.\.\.|…) \W*$ )";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn refuse(hunk: &Hunk) -> Result<(), Unplaced> {
    for change in hunk.lines.split(|line| line.op == Op::Keep) {
        let is_remark = |line: &&Line| REMARK.is_match(&line.text);
        let mut removed = change.iter().filter(|line| line.op == Op::Remove);
        if removed.any(|line| has_words(&line.text))
            && let Some(remark) = change.iter().find(is_remark).filter(|line| line.op == Op::Add)
        {
            return Err(Unplaced::Elided { remark: remark.text.trim().chars().take(80).collect() });
        }
    }
    Ok(())
}
