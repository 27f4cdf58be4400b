//! One JSON-RPC message a line.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    Message(Vec<u8>),
    /// The line passed the limit. The rest of it is unread.
    TooLong,
    Closed,
}

/// Reads the next line that is not blank. The last one needs no line ending.
pub async fn read(reader: &mut (impl AsyncBufRead + Unpin), max_bytes: usize) -> io::Result<Frame> {
    loop {
        let mut line = Vec::new();
        let mut limited = (&mut *reader).take(max_bytes as u64 + 1);
        match limited.read_until(b'\n', &mut line).await? {
            0 => return Ok(Frame::Closed),
            read if read > max_bytes => return Ok(Frame::TooLong),
            _ if line.trim_ascii().is_empty() => {}
            _ => return Ok(Frame::Message(line)),
        }
    }
}

pub async fn write(writer: &mut (impl AsyncWrite + Unpin), mut message: String) -> io::Result<()> {
    message.push('\n');
    writer.write_all(message.as_bytes()).await?;
    writer.flush().await
}
