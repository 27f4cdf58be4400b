//! The jobs of the specs that are open, whoever has started them.

use std::collections::HashSet;
use std::rc::Rc;

use futures_util::stream::{LocalBoxStream, SelectAll};
use futures_util::{StreamExt, stream};
use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{Event, EventKind, RunReport};
use xchecker_protocol::queue::JobList;
use xchecker_protocol::{Failure, FailureKind, JobId, Phase};

use super::Server;
use super::commands::Command;
use super::diagnostics::Due;
use super::documents::Document;
use crate::render::{live, report};
use crate::session::Session;

#[derive(Default)]
pub struct Jobs {
    pub running: Vec<Running>,
    pub news: SelectAll<LocalBoxStream<'static, News>>,
    /// The tokens of all that have been heard of.
    known: HashSet<String>,
    /// The projects whose queues are listened to.
    heard: Vec<Rc<Session>>,
}

pub struct Running {
    pub token: String,
    pub document: Document,
    job_id: JobId,
    /// If this editor has started it.
    command: Option<Command>,
}

/// With `None`, the stream has ended.
pub enum News {
    Job(String, Option<Event>),
    Queue(Rc<Session>, Option<JobList>),
}

fn token(session: &Session, job_id: JobId) -> String {
    format!("{}#{job_id}", session.app.location.state_dir.display())
}

impl Server<'_> {
    pub async fn listen_to(&mut self, session: &Rc<Session>) -> Result<(), Failure> {
        if !self.jobs.heard.iter().any(|heard| Rc::ptr_eq(heard, session)) {
            let lists = session.daemon().await?.client.queue().await?.map(Result::ok);
            let session = self.jobs.heard.push_mut(session.clone()).clone();
            let news = lists
                .chain(stream::iter([None]))
                .map(move |list| News::Queue(session.clone(), list));
            self.jobs.news.push(news.boxed_local());
        }
        Ok(())
    }

    pub async fn follow(
        &mut self,
        document: Document,
        job_id: JobId,
        command: Option<Command>,
    ) -> Result<(), Failure> {
        let token = token(&document.session, job_id);
        let events = document.session.daemon().await?.client.follow(job_id, None).await?;
        let events =
            stream::repeat(token.clone()).zip(events.map(Result::ok).chain(stream::iter([None])));
        self.jobs.news.push(events.map(|(token, event)| News::Job(token, event)).boxed_local());
        self.editor.begin(&token, document.spec_id.as_str());
        self.editor.refresh();
        self.jobs.known.insert(token.clone());
        self.jobs.running.push(Running { token, document, job_id, command });
        Ok(())
    }

    pub async fn cancel(&self, is_meant: impl Fn(&Running) -> bool) -> Result<(), Failure> {
        for job in self.jobs.running.iter().filter(|job| is_meant(job)) {
            job.document.session.daemon().await?.client.cancel(job.job_id).await?;
        }
        Ok(())
    }

    pub async fn take_news(&mut self, news: News) -> Result<(), Failure> {
        match news {
            News::Job(token, event) => self.pass_on(&token, event),
            News::Queue(session, None) => {
                self.jobs.heard.retain(|heard| !Rc::ptr_eq(heard, &session))
            }
            News::Queue(session, Some(list)) => {
                for job in list.jobs {
                    let mut open = self.documents.open.iter().map(|buffer| &buffer.document);
                    let open = open.find(|open| {
                        open.spec_id == job.spec_id && Rc::ptr_eq(&open.session, &session)
                    });
                    match open
                        .filter(|_| self.jobs.known.insert(token(&session, job.job_id)))
                        .cloned()
                    {
                        Some(document) if job.state.has_ended() => self.owe(document, Due::All),
                        Some(document) => self.follow(document, job.job_id, None).await?,
                        None => {}
                    }
                }
            }
        }
        Ok(())
    }

    fn pass_on(&mut self, token: &str, event: Option<Event>) {
        let Some(place) = self.jobs.running.iter().position(|job| job.token == token) else {
            return;
        };
        let job = &self.jobs.running[place];
        let event = event.unwrap_or_else(|| {
            let report = RunReport::failed(job.document.spec_id.clone(), Failure::daemon_gone());
            Event { job_id: job.job_id, seq: 0, kind: EventKind::Finished(Box::new(report)) }
        });
        if self.editor.has("/initializationOptions/events") {
            let mut params = json!(event);
            params["own"] = job.command.is_some().into();
            self.editor.notify("xchecker/event", params);
        }
        if let Some(message) = live::activity(&event.kind) {
            self.editor.progress(token, json!({"kind": "report", "message": message}));
        } else if let EventKind::Finished(run) = event.kind {
            let Running { document, command, .. } = self.jobs.running.remove(place);
            self.editor.progress(token, json!({"kind": "end"}));
            command.inspect(|&command| self.conclude(command, &document, &run));
            self.owe(document, Due::All);
        }
    }

    fn conclude(&self, command: Command, document: &Document, run: &RunReport) {
        let fixed =
            run.fixups.iter().flat_map(|fixups| &fixups.files).map(|file| file.path.as_str());
        match (&run.failure, command) {
            (Some(failure), _) if failure.kind != FailureKind::Cancelled => {
                self.editor.warn(failure)
            }
            (None, Command::PreviewFixups) => self.editor.show(&document.sibling(Phase::Fixup)),
            (None, Command::ApplyFixups) if fixed.clone().next().is_some() => {
                self.editor
                    .tell(&format!("The fixups are in {}", fixed.collect::<Vec<_>>().join(", ")));
            }
            (None, Command::FinishTask | Command::ReopenTask) => {
                let now = if command == Command::FinishTask { "done" } else { "open" };
                run.tasks
                    .first()
                    .inspect(|task| self.editor.tell(&format!("Task {} is {now}", task.id)));
            }
            _ => self.editor.tell(report::brief(run).trim_end()),
        }
    }
}
