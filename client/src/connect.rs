//! Finds the project's daemon, starting or replacing it as needed.

use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use tokio::process::Child;
use tokio::time::{Instant, sleep};
use xchecker_protocol::Failure;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::daemon::{Hello, StopMode};
use xchecker_protocol::endpoint::{Endpoint, Startup, peer_is_this_user};
use xchecker_protocol::location::Location;
use xchecker_protocol::text::count;

use crate::app::App;
use crate::transport::Client;
use crate::{render, spawn};

/// How long a daemon may hold the state directory without answering.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Connection {
    pub client: Client,
    /// The daemon of a `--no-daemon` command.
    private: Option<Child>,
}

/// What a command does while an older daemon finishes the work that has been paid for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfBusy {
    /// Uses a private daemon.
    StandIn,
    Wait,
    /// Talks to the older one, whose jobs it is about.
    UseIt,
}

impl Connection {
    pub async fn open(app: &App, if_busy: IfBusy) -> Result<Self, Failure> {
        if app.no_daemon {
            return Self::private(app);
        }
        let mut deadline = Instant::now() + PATIENCE;
        let mut pause = Duration::from_millis(2);
        while Instant::now() < deadline {
            match running(&app.location).await {
                Some((client, hello)) if hello.is_older_than(&app.daemon_path) => {
                    let is_busy = client
                        .daemon_status()
                        .await
                        .is_ok_and(|status| status.jobs_running + status.jobs_queued > 0);
                    match if_busy {
                        IfBusy::StandIn if is_busy => return Self::private(app),
                        IfBusy::UseIt if is_busy => return Ok(Self { client, private: None }),
                        _ => stop(&client, StopMode::FinishJobs).await,
                    }
                    deadline = Instant::now() + PATIENCE;
                }
                Some((client, _)) => return Ok(Self { client, private: None }),
                None => {
                    if let Startup::Taken = spawn::shared(app).await? {
                        sleep(pause).await;
                        pause = (pause * 2).min(Duration::from_millis(250));
                    }
                }
            }
        }
        let pid = Endpoint::recorded(&app.location)
            .map(|recorded| format!(" (process {})", recorded.pid))
            .unwrap_or_default();
        Err(Failure::failed(format!(
            "a daemon{pid} holds {} but does not answer",
            app.location.state_dir.display()
        ))
        .hint("it may be stopped, or another user's; end it, or pass --no-daemon"))
    }

    pub fn private(app: &App) -> Result<Self, Failure> {
        let mut child = spawn::private(app)?;
        let pipes = child.stdout.take().zip(child.stdin.take());
        let (input, output) = pipes.ok_or_else(|| Failure::failed("the daemon has no pipes"))?;
        Ok(Self { client: Client::over(input, output), private: Some(child) })
    }

    pub async fn close(self) {
        drop(self.client);
        if let Some(mut child) = self.private {
            let _ = child.wait().await;
        }
    }
}

/// The daemon that is serving this state directory now, if any.
pub async fn running(location: &Location) -> Option<(Client, Hello)> {
    let endpoint = Endpoint::recorded(location)?;
    let greet = async {
        let stream = Stream::connect(endpoint.name().ok()?).await.ok().filter(peer_is_this_user)?;
        let (input, output) = tokio::io::split(stream);
        let client = Client::over(input, output);
        let hello = client.hello().await.ok()?;
        Some((client, hello))
    };
    let (client, hello) = tokio::time::timeout(PATIENCE, greet).await.ok()??;
    // A copy of a project carries the address of the original's daemon.
    (location.state_dir.canonicalize().ok()? == hello.state_dir).then_some((client, hello))
}

/// Stops a daemon, and waits until it has let go of the state directory.
pub async fn stop(client: &Client, mode: StopMode) {
    if client.daemon_status().await.is_ok_and(|status| status.watches > 0) {
        render::note("the daemon's watches end with it; `xc watch` starts one again");
    }
    if let Ok(jobs @ 1..) = client.stop(Some(mode)).await
        && mode == StopMode::FinishJobs
    {
        render::note(&format!("waiting for the running daemon to finish {}", count(jobs, "job")));
    }
    client.on_disconnect().await;
}
