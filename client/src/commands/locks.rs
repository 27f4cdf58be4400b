//! `xc locks`.

use xchecker_protocol::api::ApiClient;

use super::Exit;
use crate::app::App;
use crate::render;

pub async fn run(app: &App) -> Exit {
    let list = app.daemon().await?.locks().await?;
    app.output.result("locks-json.v1", &list, || render::queue::locks(&list.locks))
}
