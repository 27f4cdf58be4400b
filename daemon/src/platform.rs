//! The small things that Unix and Windows do differently. The large ones are in `process`,
//! `server::listener` and `store::swap`.

pub use self::native::*;

#[cfg(unix)]
mod native {
    use std::fs::{DirBuilder, Metadata};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    use std::path::Path;
    use std::time::{Duration, SystemTime};

    use tokio::signal::ctrl_c;
    use tokio::signal::unix::{SignalKind, signal};

    /// Leaves the terminal's session, so that closing it does not end this process.
    pub fn detach() {
        let _ = rustix::process::setsid();
    }

    /// Resolves on `SIGTERM` or Ctrl-C.
    pub async fn terminated() {
        match signal(SignalKind::terminate()) {
            Ok(mut terminate) => tokio::select! { _ = terminate.recv() => {}, _ = ctrl_c() => {} },
            Err(_) => drop(ctrl_c().await),
        }
    }

    pub fn create_private_dir(dir: &Path) -> io::Result<()> {
        DirBuilder::new().mode(0o700).recursive(true).create(dir)
    }

    pub fn link_or_copy(original: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(original, link)
    }

    pub fn is_hard_link(metadata: &Metadata) -> bool {
        metadata.is_file() && metadata.nlink() > 1
    }

    /// Unlike the time of modification, no program can set this one back.
    pub fn changed_at(metadata: &Metadata) -> SystemTime {
        let since = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH + since
    }
}

#[cfg(windows)]
mod native {
    use std::fs::{self, Metadata};
    use std::io;
    use std::path::Path;
    use std::time::SystemTime;

    /// The client has started this process with no console.
    pub fn detach() {}

    pub async fn terminated() {
        let _ = tokio::signal::ctrl_c().await;
    }

    /// It inherits the permissions of the folder that it is in.
    pub fn create_private_dir(dir: &Path) -> io::Result<()> {
        fs::create_dir_all(dir)
    }

    /// A link would need privileges.
    pub fn link_or_copy(original: &Path, link: &Path) -> io::Result<()> {
        fs::copy(original, link).map(drop)
    }

    pub fn is_hard_link(_: &Metadata) -> bool {
        false
    }

    pub fn changed_at(metadata: &Metadata) -> SystemTime {
        metadata.modified().unwrap_or_else(|_| SystemTime::now())
    }
}
