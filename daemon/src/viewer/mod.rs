//! The project graph as one page that needs no other file, or as JSON.

mod layout;
mod page;

use xchecker_protocol::Failure;
use xchecker_protocol::graph::{RenderRequest, Rendered};

use crate::config::Project;
use crate::qa::graph::Atlas;
use crate::store::files;

pub fn render(
    atlas: &Atlas,
    project: &Project,
    request: &RenderRequest,
) -> Result<Rendered, Failure> {
    let private = project.state_dir.join("run");
    let path = request.out.as_ref().map_or(private.join("graph.html"), |out| project.cwd.join(out));
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let state_dir = project.state_dir.canonicalize();
    let is_ours =
        path.canonicalize().is_ok_and(|real| state_dir.is_ok_and(|dir| real.starts_with(dir)));
    if !matches!(&*extension, "html" | "htm" | "json") || extension == "json" && is_ours {
        return Err(Failure::usage(format!("the graph cannot be written to {}", path.display()))
            .hint("name a file of your own that ends in .html, or in .json for the data alone"));
    }
    let graph = atlas.whole(project)?;
    let mut view = graph.view(request)?;
    layout::place(&mut view.nodes, &view.edges);
    let json = serde_json::to_string(&view).map_err(|error| Failure::failed(error.to_string()))?;
    if request.out.is_none() {
        files::create_ignored_dir(&private)?;
    }
    files::write(&path, if extension == "json" { json } else { page::page(&json) }.as_bytes())?;
    Ok(Rendered {
        path,
        nodes: view.nodes.len(),
        edges: view.edges.len(),
        warnings: graph.warnings(),
    })
}
