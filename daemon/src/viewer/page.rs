//! Joins the viewer's files and a graph into one page that needs nothing else.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};

/// Each comes after those that it imports, by one line for each. They share one scope.
const MODULES: &[&str] = &[
    include_str!("model.js"),
    include_str!("state.js"),
    include_str!("widgets.js"),
    include_str!("stage.js"),
    include_str!("labels.js"),
    include_str!("paint.js"),
    include_str!("graph.js"),
    include_str!("panel.js"),
    include_str!("search.js"),
    include_str!("matrix.js"),
    include_str!("coverage.js"),
    include_str!("trend.js"),
    include_str!("main.js"),
];

/// The viewer, showing the `Graph` in `json`.
pub fn page(json: &str) -> String {
    let style = joined(include_str!("style.css").lines());
    // They become one module, which has no files to import from.
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let script = joined(lines.filter(|line| !line.starts_with("import ")));
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'; \
         require-trusted-types-for 'script'",
        source(&style),
        source(&script),
    );
    // The data goes in last, so that nothing in it is taken for a placeholder.
    include_str!("page.html")
        .replacen("{policy}", &policy, 1)
        .replacen("/*style*/", &style, 1)
        .replacen("/*script*/", &script, 1)
        .replacen("\"{graph}\"", &json.replace('<', "\\u003c"), 1)
}

/// A browser hashes text with LF line ends, whatever the checkout had.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// How a Content-Security-Policy names exactly this text.
fn source(text: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())))
}
