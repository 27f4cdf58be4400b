//! The daemon's log file.

use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use crate::secrets::Scanner;
use crate::store::{StoreError, files};

pub fn start(path: &Path) -> Result<(), StoreError> {
    files::unlinked(path)?;
    let file = File::options()
        .create(true)
        .append(true)
        .open(path)
        .map_err(StoreError::io("open", path))?;
    tracing_subscriber::fmt().with_writer(Mutex::new(file)).with_target(false).init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{}", Scanner::default().redact(&panic.to_string()))
    }));
    Ok(())
}
