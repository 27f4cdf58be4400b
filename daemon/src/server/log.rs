//! The daemon's log: the current file, and the one before it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use crate::secrets::Scanner;
use crate::store::{StoreError, files};

const MAX_FILE_BYTES: u64 = 2 << 20;

pub fn start([previous, current]: [PathBuf; 2]) -> Result<(), StoreError> {
    let log = Rotating { file: files::open_to_append(&current)?, previous, current };
    tracing_subscriber::fmt().with_writer(Mutex::new(log)).with_target(false).init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{}", Scanner::default().redact(&panic.to_string()))
    }));
    Ok(())
}

struct Rotating {
    file: File,
    previous: PathBuf,
    current: PathBuf,
}

impl Write for Rotating {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.file.metadata()?.len() >= MAX_FILE_BYTES {
            files::if_present(fs::rename(&self.current, &self.previous))?;
            self.file = files::open_to_append(&self.current).map_err(io::Error::other)?;
        }
        self.file.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
