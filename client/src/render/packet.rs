//! What a packet holds and leaves out.

use console::style;
use xchecker_protocol::packet::{PacketManifest, Priority};
use xchecker_protocol::text::count;

use super::inert;

/// Without `--verbose`, how many files are named for each reason.
const NAMED: usize = 5;

pub fn describe(packet: &PacketManifest, verbose: bool) -> String {
    let PacketManifest { used_bytes, max_bytes, used_lines, max_lines, .. } = packet;
    let files = count(packet.distinct_files(), "file");
    let mut lines = vec![format!(
        "Sent: {files}, {used_bytes} of {max_bytes} bytes, {used_lines} of {max_lines} lines"
    )];
    for excerpts in packet.files.chunk_by(|a, b| a.path == b.path) {
        let why = match excerpts[0].priority {
            Priority::Upstream => "spec",
            Priority::High => "named",
            Priority::Medium => "related",
            Priority::Low => "had room",
        };
        let ranges: Vec<&str> =
            excerpts.iter().filter_map(|excerpt| excerpt.range.as_deref()).collect();
        lines.push(format!(
            "  {:8}  {}  {}",
            style(why).dim(),
            inert(&excerpts[0].path),
            ranges.join(" ")
        ));
    }
    if packet.left_out_count > 0 {
        lines.push(format!("Left out: {}", count(packet.left_out_count, "file")));
    }
    for group in packet.left_out.chunk_by(|a, b| a.reason == b.reason) {
        let (named, rest) =
            group.split_at(if verbose { group.len() } else { group.len().min(NAMED) });
        let reason = style(group[0].reason).dim();
        for file in named {
            lines.push(format!(
                "  {reason:15}  {}  {}",
                inert(&file.path),
                file.detail.as_deref().unwrap_or_default()
            ));
        }
        if !rest.is_empty() {
            lines.push(format!("  {reason:15}  and {} more, which --verbose lists", rest.len()));
        }
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}
