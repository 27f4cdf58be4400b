//! Progress while the daemon reads a large repository for the first time.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::daemon::Indexing;

use crate::transport::Client;

const POLL: Duration = Duration::from_millis(200);
/// Without a terminal, a line is printed for each of this many parts of the work.
const STEPS: usize = 4;

/// Awaits `work`, and shows any indexing that goes on meanwhile.
pub async fn during<T>(daemon: &Client, work: impl Future<Output = T>) -> T {
    tokio::select! {
        result = work => result,
        never = show(daemon) => match never {},
    }
}

async fn show(daemon: &Client) -> std::convert::Infallible {
    let (mut bar, mut last_step) = (None, None);
    loop {
        tokio::time::sleep(POLL).await;
        let Some(Indexing { done, total }) =
            daemon.daemon_status().await.ok().and_then(|status| status.indexing)
        else {
            bar = None;
            continue;
        };
        let bar = bar.get_or_insert_with(|| {
            let look = ProgressStyle::with_template("indexing {bar:30.cyan} {pos} of {len} files");
            ProgressBar::new(total as u64).with_style(look.expect("the template is valid"))
        });
        bar.set_position(done as u64);
        if bar.is_hidden() && last_step.replace(done * STEPS / total) != Some(done * STEPS / total)
        {
            super::progress(&format!("indexing: {done} of {total} files"));
        }
    }
}
