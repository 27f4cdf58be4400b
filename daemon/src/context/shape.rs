//! Where a file's definitions are, in any language, and the pieces that it may be cut into.

use std::ops::Range;

/// A definition shorter than this shares a piece with the next.
const MIN_PIECE_LINES: usize = 5;
const MAX_PIECE_LINES: usize = 16;
/// A longer line is data.
const MAX_DEFINITION_BYTES: usize = 240;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Blank,
    /// Attributes and decorators too: whatever belongs to the definition below it.
    Comment,
    Import,
    Other,
}

fn split_word(text: &str) -> (&str, &str) {
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
    text.split_at(text.bytes().position(|byte| !is_in_word(byte)).unwrap_or(text.len()))
}

fn indent(line: &str) -> usize {
    let width = |byte| match byte {
        b' ' => Some(1),
        b'\t' => Some(4),
        _ => None,
    };
    line.bytes().map_while(width).sum()
}

fn is_branch(word: &str) -> bool {
    matches!(
        word,
        "if" | "else"
            | "elif"
            | "elsif"
            | "unless"
            | "for"
            | "while"
            | "match"
            | "switch"
            | "case"
            | "when"
            | "return"
            | "try"
            | "catch"
            | "except"
            | "rescue"
            | "raise"
            | "throw"
            | "with"
            | "await"
    )
}

impl LineKind {
    pub fn of(line: &str) -> Self {
        let text = line.trim_ascii();
        match (text.as_bytes(), split_word(text.strip_prefix("pub ").unwrap_or(text)).0) {
            ([], _) => Self::Blank,
            (_, "import" | "use" | "using" | "from" | "require") => Self::Import,
            ([b'#', b'i', b'n', b'c', ..], _) => Self::Import,
            (_, "const" | "var" | "local") if text.contains("= require(") => Self::Import,
            ([b'#', b'a'..=b'z', ..], _) => Self::Other,
            (
                [b'/', b'/' | b'*', ..]
                | [b'#' | b'@', ..]
                | [b'*']
                | [b'*', b' ' | b'/', ..]
                | [b'-', b'-', ..],
                _,
            ) => Self::Comment,
            _ => Self::Other,
        }
    }
}

/// The name that a line of code defines.
pub fn defined_name(line: &str) -> Option<&str> {
    // Most lines are statements or comments, and are told at a glance.
    let whole = line.trim_ascii();
    let is_statement = whole.ends_with(';') && line.starts_with([' ', '\t']);
    if is_statement || !whole.starts_with(|c: char| c.is_ascii_alphabetic() || "#_$".contains(c)) {
        return None;
    }
    let depth = indent(line);
    if depth > 8 || whole.len() > MAX_DEFINITION_BYTES {
        return None;
    }
    let mut text =
        whole.strip_prefix('#').filter(|rest| rest.starts_with("define ")).unwrap_or(whole);
    loop {
        let (word, rest) = split_word(text);
        // `pub(crate) fn`, `func (receiver) Name`, `impl<T> Name`, `def self.name`.
        let after = |closing| rest.split_once(closing).map_or("", |(_, after): (&str, &str)| after);
        let next = match (word, rest.trim_start().as_bytes().first()) {
            ("pub" | "func", Some(b'(')) => after(')'),
            ("impl", _) if rest.contains(" for ") => rest.split_once(" for ")?.1,
            ("impl", Some(b'<')) => after('>'),
            _ => rest
                .strip_prefix(" self.")
                .or(rest.strip_prefix([' ', '\t', '!', '*']))
                .unwrap_or_default(),
        }
        .trim_start();
        let name = Some(split_word(next).0).filter(|name| !name.is_empty());
        match word {
            "pub" | "export" | "default" | "async" | "static" | "public" | "private"
            | "protected" | "internal" | "final" | "abstract" | "sealed" | "unsafe"
            | "override" | "typedef" | "data" | "open"
                if name.is_some() =>
            {
                text = next
            }
            "const" if name == Some("fn") => text = next,
            "fn" | "def" | "defp" | "func" | "fun" | "function" | "class" | "trait" | "impl"
            | "interface" | "module" | "defmodule" | "mod" | "macro_rules" | "define"
            | "object" | "protocol" => return name,
            "struct" | "enum" | "union" if whole.ends_with('{') && !whole.contains('=') => {
                return name;
            }
            "type" | "const" | "let" | "var" | "val"
                if depth == 0 && !whole.contains("require(") =>
            {
                return name;
            }
            _ if word.is_empty() || is_branch(word) => return None,
            _ => return function_without_keyword(text, depth),
        }
    }
}

/// `int name(…) {`, `name(…) {` and `a.name = function (…) {`.
fn function_without_keyword(text: &str, depth: usize) -> Option<&str> {
    let opens_body = text.ends_with('{') || (depth == 0 && text.ends_with([')', ',', '(']));
    if !opens_body {
        return None;
    }
    let (head, parameters) = text.split_once('(')?;
    let head = match head.split_once(['=', ':']).filter(|_| !head.contains("::")) {
        Some((target, value)) if value.contains("function") || parameters.ends_with("=> {") => {
            target
        }
        None if !head.contains('.')
            && !parameters.contains(['"', '\'', '|'])
            && !parameters.contains("=>") =>
        {
            head
        }
        _ => return None,
    };
    let name = head.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
    name.filter(|name| !name.is_empty())
}

/// A definition with the comments above it, up to the next one. What comes before the first is a
/// block too.
#[derive(Debug, PartialEq, Eq)]
pub struct Block<'a> {
    pub lines: Range<usize>,
    pub names: Vec<&'a str>,
    /// The class or module that it is in.
    pub parent: Option<&'a str>,
}

/// In prose, headings stand for definitions.
pub fn blocks<'a>(lines: &[&'a str], kinds: &[LineKind], is_prose: bool) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    let mut open = Block { lines: 0..0, names: Vec::new(), parent: None };
    let mut enclosing: Vec<(usize, &str)> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let name =
            if is_prose { line.strip_prefix('#').map(str::trim) } else { defined_name(line) };
        let Some(name) = name else { continue };
        enclosing.retain(|&(depth, _)| depth < indent(line));
        let comments =
            kinds[open.lines.end..at].iter().rev().take_while(|&&kind| kind == LineKind::Comment);
        let start = at - comments.count();
        if start - open.lines.start >= MIN_PIECE_LINES {
            open.lines.end = start;
            let parent = enclosing.last().map(|&(_, name)| name);
            blocks.push(std::mem::replace(
                &mut open,
                Block { lines: start..at, names: Vec::new(), parent },
            ));
        }
        open.lines.end = at + 1;
        open.names.push(name);
        enclosing.push((indent(line), name));
    }
    open.lines.end = lines.len();
    blocks.push(open);
    blocks
}

/// Cuts a long block at blank lines where it can, and leaves no stub at its end.
pub fn pieces(block: Range<usize>, kinds: &[LineKind]) -> impl Iterator<Item = Range<usize>> {
    let mut start = block.start;
    std::iter::from_fn(move || {
        let mut end = block.end;
        if end - start > MAX_PIECE_LINES {
            let latest = (start + MAX_PIECE_LINES).min(end - MIN_PIECE_LINES);
            let mut allowed = start + MIN_PIECE_LINES..=latest;
            end = allowed.rfind(|&cut| kinds[cut - 1] == LineKind::Blank).unwrap_or(latest);
        }
        (start < end).then(|| std::mem::replace(&mut start, end)..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_found_in_many_languages_and_calls_are_not() {
        for line in [
            "    pub(crate) async fn render<T>(x: T) {",
            "impl<'a> Display for render<'a> {",
            "func (r *Report) render(w io.Writer) error {",
            "  def self.render(rows)",
            "class render(Base):",
            "export const render = (rows) => {",
            "Report.prototype.render = function (rows) {",
            "    public static List<Row> render(Report report) throws IOException {",
            "static struct row *render(struct report *r,",
            "#define render(x) (x)",
        ] {
            assert_eq!(defined_name(line), Some("render"), "{line}");
        }
        for line in [
            "    if (render(x)) {",
            "    render(x);",
            "    let x = render(y);",
            "it('renders', () => {",
            "// fn render",
        ] {
            assert_eq!(defined_name(line), None, "{line}");
        }
    }

    #[test]
    fn a_block_starts_at_the_comments_above_its_definition_and_its_pieces_cover_it() {
        let text = format!(
            "use a;\n\n\n\n\n/// Doc.\n#[inline]\nfn long() {{\n{}}}\n",
            "    work();\n".repeat(30)
        );
        let lines: Vec<&str> = text.lines().collect();
        let kinds: Vec<_> = lines.iter().map(|line| LineKind::of(line)).collect();
        let blocks = blocks(&lines, &kinds, false);
        assert_eq!(blocks[1], Block { lines: 5..39, names: vec!["long"], parent: None });
        assert_eq!(pieces(5..39, &kinds).collect::<Vec<_>>(), [5..21, 21..34, 34..39]);
    }
}
