//! The daemon, as a server for an editor or an agent needs it: for hours, and across restarts.

use std::sync::Arc;

use tokio::sync::Mutex;
use xchecker_protocol::location::Location;
use xchecker_protocol::{Caller, Failure};

use crate::app::App;
use crate::connect::{Connection, IfBusy};

pub struct Session {
    pub app: App,
    connection: Mutex<Option<Arc<Connection>>>,
}

impl Session {
    /// No one has typed its requests, so the project's own commands run only with trust.
    pub fn unattended(app: &App, location: Location) -> Self {
        let app = App {
            caller: Caller {
                attended: false,
                project_root: Some(location.project_root.clone()),
                ..app.caller.clone()
            },
            location,
            output: app.output.clone(),
            daemon_path: app.daemon_path.clone(),
            temp_dir: app.temp_dir.clone(),
            connection: Default::default(),
            ..*app
        };
        Self { app, connection: Mutex::default() }
    }

    /// Connects again if the daemon has gone, starting one if need be.
    pub async fn daemon(&self) -> Result<Arc<Connection>, Failure> {
        let mut held = self.connection.lock().await;
        if let Some(connection) = held.as_ref().filter(|held| held.client.is_connected()) {
            return Ok(connection.clone());
        }
        let connection = Connection::open(&self.app, IfBusy::UseIt).await?;
        Ok(held.insert(Arc::new(connection)).clone())
    }

    pub fn caller(&self) -> Option<Caller> {
        self.app.caller()
    }
}
