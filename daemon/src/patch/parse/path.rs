//! File names as headers, captions and fences give them.

use std::path::Path;

/// The name on a `---`, `+++` or `rename` line. `None` is `/dev/null`.
pub fn in_header(text: &str) -> Option<String> {
    let name = text.trim_start().split('\t').next().unwrap_or_default().trim().trim_matches('`');
    let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    let name = quoted.and_then(unescaped).unwrap_or_else(|| name.to_owned());
    (!matches!(name.as_str(), "/dev/null" | "dev/null" | "a/dev/null" | "b/dev/null"))
        .then_some(name)
}

/// The name in `a/NAME b/NAME`. Only equal halves can be told apart when names hold spaces.
pub fn in_git_line(names: &str) -> Option<String> {
    let (old, new) = names.trim().split_at_checked(names.trim().len() / 2)?;
    let (old, new) = (without(&in_header(old)?, "a/"), without(&in_header(new)?, "b/"));
    (old == new).then_some(new)
}

pub fn without(name: &str, side: &str) -> String {
    name.strip_prefix(side).unwrap_or(name).to_owned()
}

/// Undoes git's quoting, which is C's.
fn unescaped(quoted: &str) -> Option<String> {
    let (mut bytes, mut name) = (quoted.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        name.push(match byte {
            b'\\' => match bytes.next()? {
                b't' => b'\t',
                b'n' => b'\n',
                first @ b'0'..=b'3' => {
                    let digits = [first, bytes.next()?, bytes.next()?];
                    u8::from_str_radix(str::from_utf8(&digits).ok()?, 8).ok()?
                }
                other => other,
            },
            plain => plain,
        });
    }
    String::from_utf8(name).ok()
}

/// The file that a line of prose names: as all that it says, or in its one code span that looks
/// like a path.
pub fn in_caption(line: &str) -> Option<String> {
    let bare = |text: &'_ str| text.trim_matches(['#', '*', '`', ':', '"', ' ', '\t']).to_owned();
    let unlabelled = match line.split_once(':') {
        Some((label, rest)) if ["file", "path"].contains(&&*bare(label).to_lowercase()) => rest,
        _ => line.strip_prefix("// ").or(line.strip_prefix("- ")).unwrap_or(line),
    };
    let whole = bare(unlabelled);
    // "Makefile" is a name, "Then:" and "## Changes" are not.
    let is_bare_word = whole == line.trim()
        && whole.starts_with(char::is_alphanumeric)
        && whole.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let is_phrase = whole.split('/').next().is_some_and(|first| first.split(' ').count() > 2)
        || (whole.contains(' ') && line.trim_end().ends_with(':') && !line.contains('`'));
    if is_bare_word || (is_path(&whole) && !is_phrase) {
        return Some(whole);
    }
    let spans = line.split('`').skip(1).step_by(2);
    let mut paths = spans.filter(|span| is_path(span) && !span.contains(' '));
    // `self.options` is not a file.
    let is_file = |path: &str| {
        path.contains('/') || path.rsplit('.').next().is_some_and(|end| end.len() <= 4)
    };
    paths.next().filter(|path| is_file(path) && paths.next().is_none()).map(str::to_owned)
}

/// Whether a line of prose has a file name like `previous`, that is not it.
pub fn mentions_another(line: &str, previous: &str) -> bool {
    let extension = |path| Path::new(path).extension();
    let words = line.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c));
    words.map(|word| word.trim_end_matches('.').trim_start_matches("./")).any(|word| {
        let is_like_it = extension(word)
            .is_some_and(|own| word.contains('/') || Some(own) == extension(previous));
        is_like_it && !Path::new(previous).ends_with(word)
    })
}

/// The name in ```` ```rust src/lib.rs ```` or ```` ```rust:src/lib.rs ````.
pub fn in_fence_info(info: &str) -> Option<String> {
    info.split([' ', ':', '=', '"']).find(|word| is_path(word)).map(str::to_owned)
}

fn is_path(text: &str) -> bool {
    let name = text.rsplit('/').next().unwrap_or(text);
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
        !extension.is_empty() && extension.chars().all(char::is_alphanumeric)
    });
    (has_extension || (text.contains('/') && !name.is_empty() && !text.contains(' ')))
        && !text.contains(['`', '*', ':', ',', ';', '<', '>', '=', '"'])
}
