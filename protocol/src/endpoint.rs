//! Where a project's daemon listens, and who may talk to it.
//!
//! The daemon records its address in the state directory, because an editor and a shell may
//! disagree on where the runtime directory is.

use std::path::PathBuf;
use std::{fs, io};

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::{GenericFilePath, Name, ToFsName};
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::location::Location;

/// The content of `.xchecker/run/endpoint.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Endpoint {
    pub schema_version: String,
    /// The path of a Unix socket or a named pipe.
    pub endpoint: PathBuf,
    pub pid: u32,
}

impl Endpoint {
    pub fn new(endpoint: PathBuf, pid: u32) -> Self {
        Self { schema_version: "1".into(), endpoint, pid }
    }

    pub fn file(location: &Location) -> PathBuf {
        location.run_dir().join("endpoint.json")
    }

    /// The address that the project's last daemon recorded. It may be gone.
    pub fn recorded(location: &Location) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::file(location)).ok()?).ok()
    }

    pub fn name(&self) -> io::Result<Name<'_>> {
        self.endpoint.as_path().to_fs_name::<GenericFilePath>()
    }
}

/// The one line that a starting daemon writes to its standard output.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Startup {
    Listening,
    /// Another daemon holds this state directory. It may be starting or stopping.
    Taken,
    Failed(Failure),
}

/// Whether the other end of a connection runs as this user. Both sides ask: the daemon acts with
/// the user's rights, and the client hands over its keys.
#[cfg(unix)]
pub fn peer_is_this_user(stream: &Stream) -> bool {
    use interprocess::local_socket::traits::StreamCommon;
    let me = rustix::process::geteuid().as_raw();
    stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(me))
}

/// A named pipe's access list has already kept other users out.
#[cfg(not(unix))]
pub fn peer_is_this_user(_: &Stream) -> bool {
    true
}
