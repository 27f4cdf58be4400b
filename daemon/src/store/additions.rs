//! Text that is added to a file of the user's.

/// `added` with the line endings of `text`.
pub fn like(text: &str, added: &str) -> String {
    added.replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" })
}

/// `text`, an empty line, and `added`.
pub fn appended(text: &str, added: &str) -> String {
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    text.to_owned() + &like(text, &format!("{gap}{added}"))
}
