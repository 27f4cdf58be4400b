//! What every command works with.

use std::path::PathBuf;

use tokio::sync::OnceCell;
use xchecker_protocol::location::Location;
use xchecker_protocol::{Caller, Failure};

use crate::connect::{Connection, IfBusy};
use crate::render::Output;
use crate::transport::Client;

pub struct App {
    pub location: Location,
    pub caller: Caller,
    pub output: Output,
    /// The `xcheckerd` that was installed with this `xc`.
    pub daemon_path: PathBuf,
    pub temp_dir: PathBuf,
    pub no_daemon: bool,
    pub verbose: bool,
    pub connection: OnceCell<Connection>,
}

impl App {
    /// The project's daemon, started if need be.
    pub async fn daemon(&self) -> Result<&Client, Failure> {
        self.daemon_or(IfBusy::StandIn).await
    }

    /// As [`Self::daemon`], for a command that a private daemon is no use to.
    pub async fn daemon_or(&self, if_busy: IfBusy) -> Result<&Client, Failure> {
        Ok(&self.connection.get_or_try_init(|| Connection::open(self, if_busy)).await?.client)
    }

    pub fn caller(&self) -> Option<Caller> {
        Some(self.caller.clone())
    }

    pub async fn close(mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close().await;
        }
    }
}
