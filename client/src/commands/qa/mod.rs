//! `xc qa`.

mod coverage;
mod dispute;
mod impact;
mod init;
pub mod upkeep;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::TypedValueParser;
use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{Goal, RunReport, RunRequest};
use xchecker_protocol::qa::{Adapter, Category, OperationFilter, QaRequest, QaStep};
use xchecker_protocol::{Failure, SpecId};

use super::{Exit, job};
use crate::app::App;
use crate::render::{self, qa, report};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Set up the tracker, the application and a Playwright project
    Init(Box<init::Args>),
    /// Fetch, write scenarios and tests, run them, heal and report. What is up to date is skipped
    Run {
        #[command(flatten)]
        subject: Subject,
        #[command(flatten)]
        tests: Tests,
        /// Only draft the comment
        #[arg(long)]
        no_post: bool,
        /// Do not first run the other specs' scenarios that this one endangers
        #[arg(long)]
        no_impact: bool,
    },
    /// Read a ticket's story and criteria
    Fetch(Written),
    /// Write a Gherkin scenario for each criterion
    Feature {
        #[command(flatten)]
        written: Written,
        /// Write the story and the scenarios from the OpenAPI document, with no ticket and no model
        #[arg(long, alias = "from-spec")]
        from_openapi: bool,
        /// Take the operations with this tag
        #[arg(long, requires = "from_openapi", value_delimiter = ',')]
        tag: Vec<String>,
        /// Take the operation with this id
        #[arg(long, requires = "from_openapi", value_delimiter = ',', value_name = "ID")]
        operation: Vec<String>,
        /// Take the operations at or under this path
        #[arg(long, requires = "from_openapi")]
        path: Vec<String>,
    },
    /// Write a Playwright test for each scenario
    Script(Written),
    /// Run the tests, and say why each failure has failed
    Exec {
        #[command(flatten)]
        subject: Subject,
        #[command(flatten)]
        tests: Tests,
    },
    /// Put the latest verdicts in one comment on the ticket
    Report {
        #[command(flatten)]
        subject: Subject,
        /// Only draft the comment
        #[arg(long)]
        no_post: bool,
        /// Also write the verdicts there, as JUnit XML
        #[arg(long, value_name = "PATH")]
        junit: Option<PathBuf>,
    },
    /// Run the tests, and mend locators that have drifted if a re-run proves the change
    Heal {
        #[command(flatten)]
        subject: Subject,
        /// Apply the changes to assertions that were proposed
        #[arg(long)]
        approve: bool,
    },
    /// Move a page object to where every spec can use it
    Promote {
        #[command(flatten)]
        subject: Subject,
        /// Its name, such as cart or cart.page.ts
        page_object: String,
    },
    /// Propose scenarios that try to break the feature
    Explore {
        #[command(flatten)]
        subject: Subject,
        /// The kinds to propose [default: negative, boundary, race and security; for an API also error-recovery]
        #[arg(long, value_delimiter = ',', value_parser = one_of::<Category>(CATEGORIES))]
        category: Vec<Category>,
        /// Add these proposals to explore.feature
        #[arg(long, value_name = "N", value_delimiter = ',', conflicts_with = "category")]
        accept: Vec<usize>,
        /// Add all of them
        #[arg(long, conflicts_with_all = ["category", "accept"])]
        accept_all: bool,
    },
    /// Rank the product's areas by risk, and show which criteria are verified
    Coverage(coverage::Args),
    /// Draft scenarios for the criteria that have none
    FillGap(coverage::FillArgs),
    /// Score the scenarios that a ticket or a change of the code endangers
    Impact(impact::Args),
    /// Correct a verdict, now and whenever the scenario fails in the same way
    Dispute(dispute::Args),
    /// List the disputes
    Disputes(dispute::ListArgs),
    /// Add to the event log what the specs' files say and it does not
    Backfill,
    /// Link similar specs, and untagged scenarios to criteria
    Enrich(upkeep::EnrichArgs),
    /// Say why the tests in any Playwright JSON report failed, with no model
    Classify {
        #[arg(value_name = "REPORT.json")]
        report: PathBuf,
    },
    /// Check the calls in any HAR file against an OpenAPI document
    Contract {
        /// A path or a URL [default: the config's]
        #[arg(long, value_name = "FILE")]
        openapi: Option<String>,
        #[arg(value_name = "CALLS.har")]
        har: PathBuf,
    },
}

const CATEGORIES: &[&str] = &[
    "negative",
    "boundary",
    "race",
    "security",
    "state-combination",
    "error-recovery",
    "accessibility",
    "non-functional",
];

/// A word of the protocol's.
fn one_of<T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static>(
    words: &'static [&str],
) -> impl TypedValueParser<Value = T> {
    clap::builder::PossibleValuesParser::new(words)
        .try_map(|word| serde_json::from_value(word.into()))
}

#[derive(Debug, clap::Args)]
pub struct Subject {
    /// A spec, or a ticket such as PROJ-123 or GH-42
    id: SpecId,
    /// The ticket to fetch and report to, if the spec is not named after it
    #[arg(long, value_name = "KEY")]
    ticket: Option<String>,
    /// Test through the browser or through the API. It is remembered
    #[arg(long, value_parser = one_of::<Adapter>(&["web", "http"]))]
    adapter: Option<Adapter>,
    /// If someone holds the spec, queue behind them instead of exiting with 9
    #[arg(long)]
    wait: bool,
    /// Break a stale lease on the spec
    #[arg(long)]
    force: bool,
}

#[derive(Debug, clap::Args)]
pub struct Written {
    #[command(flatten)]
    subject: Subject,
    /// Start over instead of revising. What was there stays in `xc history`
    #[arg(long)]
    fresh: bool,
}

#[derive(Debug, clap::Args)]
pub struct Tests {
    /// Run only the tests whose titles match, or the scenarios with a tag such as @AC1
    #[arg(long, value_name = "PATTERN")]
    grep: Option<String>,
    /// Also write the verdicts there, as JUnit XML
    #[arg(long, value_name = "PATH")]
    junit: Option<PathBuf>,
}

#[derive(Default)]
struct Extras {
    fresh: bool,
    no_post: bool,
    junit: Option<PathBuf>,
}

fn request(id: SpecId, step: QaStep) -> RunRequest {
    RunRequest::new(id, Goal::Qa(QaRequest { step, ticket: None, adapter: None, no_post: false }))
}

pub async fn run(app: &App, action: Action) -> Exit {
    let plain = Extras::default();
    let written =
        |Written { subject, fresh }, step| (subject, step, Extras { fresh, ..Extras::default() });
    let (subject, step, extras) = match action {
        Action::Init(args) => return init::run(app, *args).await,
        Action::Classify { report } => return classify(app, report).await,
        Action::Contract { openapi, har } => return contract(app, har, openapi).await,
        Action::Coverage(args) => return coverage::run(app, args).await,
        Action::FillGap(args) => return coverage::fill(app, args).await,
        Action::Impact(args) => return impact::run(app, args).await,
        Action::Dispute(args) => return dispute::run(app, args).await,
        Action::Disputes(args) => return dispute::list(app, args).await,
        Action::Backfill => return upkeep::backfill(app).await,
        Action::Enrich(args) => return upkeep::enrich(app, args).await,
        Action::Run { subject, tests: Tests { grep, junit }, no_post, no_impact } => {
            (subject, QaStep::Run { grep, no_impact }, Extras { no_post, junit, ..plain })
        }
        Action::Fetch(args) => written(args, QaStep::Fetch),
        Action::Feature {
            written: args,
            from_openapi,
            tag: tags,
            operation: operations,
            path: paths,
        } => written(
            args,
            QaStep::Feature {
                from_openapi: from_openapi.then_some(OperationFilter { tags, operations, paths }),
            },
        ),
        Action::Script(args) => written(args, QaStep::Script),
        Action::Exec { subject, tests: Tests { grep, junit } } => {
            (subject, QaStep::Exec { grep }, Extras { junit, ..plain })
        }
        Action::Report { subject, no_post, junit } => {
            (subject, QaStep::Report, Extras { no_post, junit, ..plain })
        }
        Action::Heal { subject, approve } => (subject, QaStep::Heal { approve }, plain),
        Action::Promote { subject, page_object } => {
            (subject, QaStep::Promote { page_object }, plain)
        }
        Action::Explore { subject, accept: numbers, accept_all, .. }
            if accept_all || !numbers.is_empty() =>
        {
            (subject, QaStep::Accept { numbers }, plain)
        }
        Action::Explore { subject, category: categories, .. } => {
            (subject, QaStep::Explore { categories }, plain)
        }
    };
    let (Subject { id, ticket, adapter, wait, force }, Extras { fresh, no_post, junit }) =
        (subject, extras);
    let request = RunRequest {
        fresh,
        wait,
        force,
        ..RunRequest::new(id, Goal::Qa(QaRequest { step, ticket, adapter, no_post }))
    };
    let reports = job::follow(app, vec![request]).await?;
    let found = reports.first().and_then(|run| run.qa.as_ref());
    let verdicts = found
        .and_then(|found| found.run.as_ref())
        .map_or_else(|| json!({}), |run| json!(run.verdicts));
    let exit = job::report(app, "qa-json.v1", verdicts, &reports, |run: &RunReport| {
        report::summary(&app.output, run)
    })?;
    if let Some((from, to)) = found.and_then(|found| found.junit.as_ref()).zip(junit) {
        let copied = to
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::copy(from, &to));
        copied.map_err(|error| {
            Failure::failed(format!("cannot write {}: {error}", to.display()))
                .hint(format!("it is at {}", from.display()))
        })?;
    }
    Ok(exit)
}

async fn classify(app: &App, report: PathBuf) -> Exit {
    let verdicts = app.daemon().await?.classify(report, app.caller()).await?;
    app.output.print("qa-classify-json.v1", &verdicts, || qa::verdicts(&verdicts))?;
    Ok(ExitCode::from(u8::from(!verdicts.is_a_success())))
}

async fn contract(app: &App, har: PathBuf, openapi: Option<String>) -> Exit {
    let report = app.daemon().await?.contract(har, openapi, app.caller()).await?;
    render::warn_of(&report.warnings);
    app.output.print("qa-contract-json.v1", &report, || qa::contract(&report))?;
    Ok(ExitCode::from(u8::from(report.violation_count > 0)))
}
