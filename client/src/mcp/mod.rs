//! `xc mcp`: the daemon's API as tools and resources for a coding agent, over standard input and output.

mod jobs;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use rmcp::handler::server::tool::IntoCallToolResult;
use rmcp::model::{
    CallToolResponse, CallToolResult, ContentBlock, Implementation, ListResourcesResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Resource, ResourceContents, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, tool_handler};
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::{Failure, FailureKind, SpecId, VERSION};

use crate::app::App;
use crate::session::Session;

const SPECS: &str = "xchecker://specs/";
const MARKDOWN: &str = "text/markdown";
/// Of an id's characters, only those outside ASCII cannot stand in a URI.
const ESCAPED: &AsciiSet = CONTROLS;

type Context = RequestContext<RoleServer>;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A folder of the project [default: the working directory]
    #[arg(value_name = "DIR")]
    pub project: Option<PathBuf>,
}

pub async fn serve(app: &App) -> Result<ExitCode, Failure> {
    console::set_colors_enabled(false);
    let broken = |error: &dyn std::error::Error| {
        Failure::failed(format!("the MCP connection failed: {error}"))
            .hint("an agent starts this command; `xc init --editor all` tells them how")
    };
    let server = Server { session: Session::unattended(app, app.location.clone()) };
    let running = server.serve(rmcp::transport::stdio()).await.map_err(|error| broken(&error))?;
    running.waiting().await.map_err(|error| broken(&error))?;
    Ok(ExitCode::SUCCESS)
}

struct Server {
    session: Session,
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
            .with_server_info(Implementation::new("xchecker", VERSION))
            .with_instructions(include_str!("instructions.md"))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let resource = |id: SpecId| {
            let uri = format!("{SPECS}{}", utf8_percent_encode(id.as_str(), ESCAPED));
            Resource::new(uri, id.as_str()).with_mime_type(MARKDOWN)
        };
        let specs = self.specs().await?.into_iter();
        Ok(ListResourcesResult::with_all_items(specs.map(resource).collect()))
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let contents =
            ResourceContents::text(self.spec_at(&uri).await?, uri).with_mime_type(MARKDOWN);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}

impl Server {
    async fn specs(&self) -> Result<Vec<SpecId>, Refusal> {
        let list = self.session.daemon().await?.client.list(self.session.caller()).await?;
        Ok(list.read()?.into_iter().map(|spec| spec.spec_id).collect())
    }

    async fn spec_at(&self, uri: &str) -> Result<String, Refusal> {
        let id = uri
            .strip_prefix(SPECS)
            .and_then(|id| percent_decode_str(id).decode_utf8_lossy().parse().ok());
        let id = id.ok_or_else(|| Failure::usage(format!("{uri} is not {SPECS}<id>")))?;
        Ok(self.session.daemon().await?.client.export(id, None, self.session.caller()).await?.text)
    }
}

/// A failure, in the form in which the agent can read it and try something else.
struct Refusal(Failure);

impl<E: Into<Failure>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoCallToolResult for Refusal {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::error(vec![ContentBlock::text(self.0.with_hint())]).into())
    }
}

impl From<Refusal> for ErrorData {
    fn from(refusal: Refusal) -> Self {
        match refusal.0.kind {
            FailureKind::Usage => Self::invalid_params(refusal.0.with_hint(), None),
            _ => Self::internal_error(refusal.0.with_hint(), None),
        }
    }
}
