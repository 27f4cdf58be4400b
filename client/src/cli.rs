//! The command line. Each command's arguments are beside its code, in `commands/`.

use std::ffi::OsString;

use clap::error::ContextKind;
use clap::{Args, CommandFactory, FromArgMatches, Subcommand};

use crate::commands::{
    approve, attach, benchmark, budget, cancel, check, clarify, clean, context, daemon, demo, diff,
    doctor, export, gate, graph, history, import, init, patch, project, prompt, qa, restore,
    resume, revise, run, shell, spec, status, submit, task, template, trace, trust, undo, verify,
    watch, why,
};
use crate::flags::Flags;
use crate::mcp;

const WIDTH: usize = 100;
const EXAMPLES: &str = "Start with:
  xc demo                                                see a whole run, with no key
  xc run csv-export --idea \"Export the report as CSV\"    write a spec in this repository";

/// Takes an idea through requirements, design, tasks, review, fixup and final.
#[derive(Debug, clap::Parser)]
#[command(name = "xc", version, after_help = EXAMPLES, max_term_width = WIDTH)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub switches: Switches,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Debug, clap::Args)]
pub struct Switches {
    /// Print the result as canonical JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    /// Use a private daemon that ends with this command
    #[arg(long, global = true, display_order = 100)]
    pub no_daemon: bool,
}

impl Cli {
    /// Before it parses, clap copies each setting's flag to every command, which takes longer than
    /// most commands do. So a line is tried against as little of the grammar as it needs.
    pub fn read(words: &[OsString]) -> Result<Self, clap::Error> {
        // Prompts and status bars ask this one all the time, so it does not wait for the others.
        if words.get(1).is_some_and(|word| word == "status")
            && let Some(cli) = Self::without_settings(
                status::Args::augment_args(clap::Command::new("status")),
                words,
            )
        {
            return Ok(cli);
        }
        let all = Command::augment_subcommands(clap::Command::new("xc"));
        let matches = match words.get(1).and_then(|word| all.find_subcommand(word)) {
            Some(named) => match Self::without_settings(named.clone(), words) {
                Some(cli) => return Ok(cli),
                None => Flags::augment_args(alone(named.clone())).try_get_matches_from(words),
            },
            None if words.len() <= 2 => {
                Self::command().mut_args(|flag| flag.global(false)).try_get_matches_from(words)
            }
            None => Self::command().try_get_matches_from(words),
        };
        Self::from_arg_matches(&matches.map_err(advised)?)
    }

    fn without_settings(named: clap::Command, words: &[OsString]) -> Option<Self> {
        let matches = alone(named).try_get_matches_from(words).ok()?;
        let command = Command::from_arg_matches(&matches).ok()?;
        let switches = Switches::from_arg_matches(&matches).ok()?;
        Some(Self { command, switches, flags: Flags::default() })
    }
}

/// An `xc` with no other command.
fn alone(named: clap::Command) -> clap::Command {
    Switches::augment_args(clap::Command::new("xc").max_term_width(WIDTH).subcommand(named))
}

/// For what the xchecker CLI has and xc has not, the nearest spelling would mislead.
fn advised(error: clap::Error) -> clap::Error {
    let unknown = error.get(ContextKind::InvalidArg).or(error.get(ContextKind::InvalidSubcommand));
    let unknown = unknown.map(ToString::to_string).unwrap_or_default();
    let advice = match unknown.as_str() {
        "--allow" | "--deny" | "--dangerously-skip-permissions" => {
            "leave it out; the model gets no tools"
        }
        "test" => "`xc doctor` checks the setup, and `xc qa run` runs acceptance tests",
        _ => return error,
    };
    clap::Error::raw(error.kind(), format!("there is no `{unknown}`\n\nhint: {advice}\n"))
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Bring specs up to date, running every phase that is missing or stale
    Run(run::Args),
    /// Set a spec's idea and write its requirements
    Spec(spec::Args),
    /// Run one phase, even if it is fresh
    Resume(resume::Args),
    /// Ask for a change, and carry it through the documents
    Revise(revise::Args),
    /// Answer a model's questions about the idea
    Clarify(clarify::Args),
    /// Approve a document as it reads now
    Approve(approve::Args),
    /// Keep specs up to date as their files change
    Watch(watch::Args),
    /// Show the state of one spec, or of all
    Status(status::Args),
    /// Show what has changed under a spec's documents
    Why(why::Args),
    /// List every version of a spec's files, or print one
    History(history::Args),
    /// Show the latest changes, or compare versions
    Diff(diff::Args),
    /// Make earlier versions current again
    Restore(restore::Args),
    /// Check documents against their receipts
    Verify(verify::Args),
    /// Find broken references, gaps and vague wording, with no model
    Check(check::Args),
    /// Tie each criterion to its design sections, tasks and latest verdict
    Trace(trace::Args),
    /// List tasks, get the next one's brief, and tick it
    #[command(subcommand)]
    Task(task::Action),
    /// Write and run acceptance tests for a ticket or a spec, and say why they fail
    #[command(subcommand)]
    Qa(qa::Action),
    /// Draw the project, from tickets to verdicts, as one page
    #[command(subcommand)]
    Graph(graph::Action),
    /// Pass or fail specs against a policy, for CI
    Gate(gate::Args),
    /// Take in specs from Kiro, spec-kit, OpenSpec or the xchecker CLI
    Import(import::Args),
    /// Write a spec as one Markdown or HTML document
    Export(export::Args),
    /// Keep a tagged list of specs in workspace.yaml
    #[command(subcommand)]
    Project(project::Action),
    /// Start a spec from a template
    #[command(subcommand)]
    Template(template::Action),
    /// Show what would be sent to the model, and what would be left out
    Context(context::Args),
    /// Print a phase's prompt, to paste into any chat
    Prompt(prompt::Args),
    /// Hand in the chat's reply as a phase's document
    Submit(submit::Args),
    /// Preview or apply the diffs in any model's reply
    Patch(patch::Args),
    /// Revert the latest patch or fixup
    Undo(undo::Args),
    /// Find a usable provider and write a config, or make an empty spec
    Init(init::Args),
    /// Remove a spec's documents and receipts
    Clean(clean::Args),
    /// Check the config, the provider and the state directory
    Doctor(doctor::Args),
    /// List running, queued and recent jobs
    Jobs,
    /// Follow a job from its beginning
    Attach(attach::Args),
    /// Cancel jobs
    Cancel(cancel::Args),
    /// Show who holds which spec
    Locks,
    /// Show what has been spent, and the caps
    Budget(budget::Args),
    /// Allow the hooks, programs, hosts and prices in the project's config
    Trust(trust::Args),
    /// Show the specs, the queue and live output on one screen
    Tui,
    /// Serve spec documents to an editor, by the Language Server Protocol
    Lsp,
    /// Serve tools to a coding agent, by the Model Context Protocol
    Mcp(mcp::Args),
    /// Start, stop or inspect this project's daemon
    #[command(subcommand)]
    Daemon(daemon::Action),
    /// Run the whole pipeline on a sample project, with recorded replies
    Demo(demo::Args),
    /// Time a phase and a packet on this machine, with no model
    Benchmark(benchmark::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(shell::CompletionArgs),
    /// Write the manual pages
    Man(shell::ManArgs),
}
