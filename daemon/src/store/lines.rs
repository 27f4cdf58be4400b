//! Files that grow by one line of JSON at a time. A line that a crash tore costs only itself.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Adds a line to a file from [`open_to_append`](super::files::open_to_append).
pub fn append(mut file: &File, value: &impl Serialize) -> io::Result<()> {
    let mut last = *b"\n";
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    let mut line = if last == *b"\n" { Vec::new() } else { vec![b'\n'] };
    line.extend(encode([value])?);
    file.write_all(&line)
}

pub fn encode(values: impl IntoIterator<Item = impl Serialize>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for value in values {
        serde_json::to_writer(&mut bytes, &value)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

/// Each line's value, or the number of a line that has none.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> impl Iterator<Item = Result<T, usize>> {
    let numbered = bytes.split(|&byte| byte == b'\n').zip(1..);
    numbered
        .filter(|(line, _)| !line.trim_ascii().is_empty())
        .map(|(line, number)| serde_json::from_slice(line).map_err(|_| number))
}
