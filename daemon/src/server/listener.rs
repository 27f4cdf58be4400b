//! Becoming the one daemon of a state directory, and listening as it.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::Listener;
use same_file::Handle;
use xchecker_protocol::Failure;
use xchecker_protocol::endpoint::Endpoint;
use xchecker_protocol::location::Location;

use crate::store::{StoreError, files};

pub const KNOCK_FILE: &str = "knock";

/// The lock that makes this process the daemon. It is held for life, and only its holder unlinks
/// or binds the socket.
pub struct Claim {
    lock: Handle,
    location: Location,
    socket_homes: Vec<PathBuf>,
    pub endpoint: Option<Endpoint>,
}

impl Claim {
    /// `None` if another daemon has it. `socket_homes` are the folders to try for the socket.
    pub fn take(
        location: &Location,
        socket_homes: Vec<PathBuf>,
    ) -> Result<Option<Self>, StoreError> {
        let path = location.daemon_lock();
        let file = files::open_to_append(&path)?;
        match file.try_lock() {
            Ok(()) => {
                let lock = Handle::from_file(file).map_err(StoreError::io("open", &path))?;
                Ok(Some(Self { lock, location: location.clone(), socket_homes, endpoint: None }))
            }
            Err(TryLockError::WouldBlock) => {
                // Someone could not reach the holder. A file event makes it check itself.
                let knock = location.run_dir().join(KNOCK_FILE);
                let _ = File::create_new(&knock);
                let _ = fs::remove_file(&knock);
                Ok(None)
            }
            Err(TryLockError::Error(error)) => Err(StoreError::io("lock", &path)(error)),
        }
    }

    /// False once the state directory has been deleted or moved.
    pub fn stands(&self) -> bool {
        Handle::from_path(self.location.daemon_lock()).is_ok_and(|found| found == self.lock)
    }

    /// False if a cleaner of temporary files has taken the socket, or someone its record.
    pub fn is_reachable(&self) -> bool {
        let recorded = Endpoint::recorded(&self.location).map(|recorded| recorded.endpoint);
        recorded.as_ref() == self.endpoint.as_ref().map(|own| &own.endpoint)
            && recorded.is_some_and(|path| cfg!(windows) || path.exists())
    }

    /// Binds the socket and records its address.
    pub fn listen(&mut self) -> Result<Listener, Failure> {
        // The lock file's identity keeps this name apart from that of a daemon whose state
        // directory, at the same path, has just been deleted.
        let identity = BuildHasherDefault::<DefaultHasher>::new()
            .hash_one((&self.lock, &self.location.state_dir));
        let name = format!("{identity:016x}");

        let mut problem = io::Error::other("there is no folder for it");
        for home in &self.socket_homes {
            match bind(home, &name) {
                Ok((listener, endpoint)) => {
                    files::write_unsynced(
                        &Endpoint::file(&self.location),
                        serde_json::json!(endpoint).to_string().as_bytes(),
                    )?;
                    self.endpoint = Some(endpoint);
                    return Ok(listener);
                }
                Err(error) => problem = error,
            }
        }
        Err(Failure::failed(format!("cannot create the daemon's socket: {problem}"))
            .hint("set XDG_RUNTIME_DIR to a short path that you own, or pass --no-daemon"))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(own) = &self.endpoint {
            let _ = fs::remove_file(&own.endpoint);
            if self.stands() {
                let _ = fs::remove_file(Endpoint::file(&self.location));
            }
        }
    }
}

#[cfg(unix)]
fn bind(home: &Path, name: &str) -> io::Result<(Listener, Endpoint)> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    let me = rustix::process::geteuid().as_raw();
    let dir = home.join(format!("xchecker-{me}"));
    let created = fs::DirBuilder::new().mode(0o700).create(&dir);
    let metadata = dir.symlink_metadata().map_err(|error| created.err().unwrap_or(error))?;
    if !metadata.is_dir() || metadata.uid() != me || metadata.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("{} is not private to this user", dir.display())));
    }
    let endpoint = Endpoint::new(dir.join(format!("{name}.sock")), std::process::id());
    files::if_present(fs::remove_file(&endpoint.endpoint))?;
    let listener =
        ListenerOptions::new().name(endpoint.name()?).reclaim_name(false).create_tokio()?;
    Ok((listener, endpoint))
}

#[cfg(windows)]
fn bind(_: &Path, name: &str) -> io::Result<(Listener, Endpoint)> {
    use interprocess::os::windows::local_socket::ListenerOptionsExt;
    use interprocess::os::windows::security_descriptor::SecurityDescriptor;

    let owner_only = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
    let endpoint = Endpoint::new(format!(r"\\.\pipe\xchecker-{name}").into(), std::process::id());
    let listener = ListenerOptions::new()
        .name(endpoint.name()?)
        .security_descriptor(owner_only)
        .create_tokio()?;
    Ok((listener, endpoint))
}
