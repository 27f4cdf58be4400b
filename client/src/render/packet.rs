//! What a packet holds and leaves out.

use console::style;
use xchecker_protocol::packet::{PacketFile, PacketManifest, Priority, Reason};
use xchecker_protocol::text::count;

use super::inert;
use super::table::table;

/// Without `--verbose`, how many files are named for each reason.
const NAMED: usize = 5;

pub fn describe(packet: &PacketManifest, verbose: bool) -> String {
    let PacketManifest { used_bytes, max_bytes, used_lines, max_lines, .. } = packet;
    let files = count(packet.distinct_files(), "file");
    let mut text = format!(
        "In the packet: {files}, {used_bytes} of {max_bytes} bytes, {used_lines} of {max_lines} lines\n"
    );
    let mut by_file = packet.files.clone();
    by_file
        .sort_by_cached_key(|file| packet.files.iter().position(|first| first.path == file.path));
    let excerpts = by_file.chunk_by(|a, b| a.path == b.path);
    if !packet.files.is_empty() {
        text += &table(["file", "why", "lines"], excerpts.map(sent));
    }
    if packet.left_out_count == 0 {
        return text;
    }
    let tells_of_the_idea =
        |reason: &Reason| !matches!(reason, Reason::Introduction | Reason::History);
    if !packet.files.iter().flat_map(|file| &file.reasons).any(tells_of_the_idea) {
        text += "No file has the idea's words. Name a file, or use the code's own terms.\n";
    }
    let groups = packet.left_out.chunk_by(|a, b| a.reason == b.reason);
    let named = groups
        .flat_map(|group| &group[..if verbose { group.len() } else { group.len().min(NAMED) }]);
    let rows: Vec<_> = named
        .map(|file| {
            [
                inert(&file.path),
                style(file.reason).dim().to_string(),
                file.detail.clone().unwrap_or_default(),
            ]
        })
        .collect();
    let more = match (packet.left_out_count.saturating_sub(rows.len()), verbose) {
        (0, _) => String::new(),
        (more, true) => format!("and {more} more\n"),
        (more, false) => format!("and {more} more; --verbose names the nearest\n"),
    };
    format!(
        "{text}\nLeft out: {}\n{}{more}",
        count(packet.left_out_count, "file"),
        table(["file", "why", ""], rows)
    )
}

fn sent(excerpts: &[PacketFile]) -> [String; 3] {
    let file = &excerpts[0];
    let why = match file.priority {
        Priority::Upstream => "spec".into(),
        Priority::Low => "had room".into(),
        _ => file.reasons.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
    };
    let ranges: Vec<&str> =
        excerpts.iter().map(|excerpt| excerpt.range.as_deref().unwrap_or("all")).collect();
    [inert(&file.path), style(why).dim().to_string(), ranges.join(" ")]
}
