//! `xc clarify`.

use console::style;
use serde_json::json;
use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::clarify::{Answer, Question};
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::text::count;

use super::{Exit, job};
use crate::app::App;
use crate::input::{self, IdeaArgs};
use crate::interrupts::Interrupts;
use crate::render::{self, inert, report};

const SCHEMA: &str = "clarify-json.v1";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec. A new one takes its idea from --idea, --file or piped input
    id: SpecId,
    #[command(flatten)]
    idea: IdeaArgs,
    /// Answer an open question, in words or with an option's letter: 1=b, "2=Only on Linux"
    #[arg(long = "answer", value_name = "N=TEXT", value_parser = answer, conflicts_with_all = ["idea", "file", "ticket"])]
    answers: Vec<Answer>,
}

fn answer(typed: &str) -> Result<Answer, &'static str> {
    let split =
        typed.split_once('=').and_then(|(number, text)| Some((number.trim().parse().ok()?, text)));
    let (number, text) =
        split.ok_or("give the question's number, '=' and the answer, as in 1=b")?;
    Ok(Answer { number, text: text.into() })
}

pub async fn run(app: &App, Args { id, idea, answers }: Args) -> Exit {
    if !answers.is_empty() {
        let given = answers.len();
        return conclude(app, &id, answers, given).await;
    }
    let idea = job::idea_for(app, &id, &idea).await?;
    let reports =
        job::follow(app, vec![RunRequest { idea, ..RunRequest::new(id.clone(), Goal::Clarify) }])
            .await?;
    let questions: Vec<&Question> = reports.iter().flat_map(|run| &run.questions).collect();
    if app.output.json || input::stdin_is_piped() || questions.is_empty() {
        return job::report(
            app,
            SCHEMA,
            json!({"spec_id": id, "questions": questions}),
            &reports,
            |run| match (&run.failure, &run.progress) {
                (None, Some(progress)) if run.questions.is_empty() => {
                    format!(
                        "The model has no questions about this idea.\n{}",
                        report::next_line(progress)
                    )
                }
                (None, _) => open(&id, &run.questions),
                _ => String::new(),
            },
        );
    }

    // Each answer is stored as it is given, so that Ctrl-C loses none.
    let (daemon, mut interrupts) = (app.daemon().await?, Interrupts::listen()?);
    let mut given = 0;
    render::progress("Answer with a letter or in your own words. Enter skips a question.");
    'questions: for question in questions {
        render::progress(&format!("\n{}", shown(question).trim_end()));
        loop {
            let typed = tokio::select! { typed = input::line("> ") => typed, () = interrupts.next() => None };
            let Some(text) = typed else { break 'questions };
            if text.is_empty() {
                break;
            }
            match daemon
                .answer(id.clone(), vec![Answer { number: question.number, text }], app.caller())
                .await
            {
                Ok(_) => break given += 1,
                Err(error) => render::error(&error.into()),
            }
        }
    }
    render::progress("");
    conclude(app, &id, Vec::new(), given).await
}

async fn conclude(app: &App, id: &SpecId, answers: Vec<Answer>, given: usize) -> Exit {
    let clarified = app.daemon().await?.answer(id.clone(), answers, app.caller()).await?;
    app.output.result(SCHEMA, &clarified, || {
        let left = match clarified.questions.len() {
            0 => String::new(),
            open => format!(" `xc clarify {id}` shows the {} left.", count(open, "question")),
        };
        format!(
            "Added {} to the idea.{left}\n{}",
            count(given, "answer"),
            report::next_line(&clarified.progress)
        )
    })
}

fn shown(Question { number, question, options }: &Question) -> String {
    let options = options
        .iter()
        .zip('a'..)
        .map(|(option, letter)| format!("   {letter}) {}\n", inert(option)));
    format!(
        "{}\n{}",
        style(format!("{number}. {}", inert(question))).bold(),
        options.collect::<String>()
    )
}

fn open(id: &SpecId, questions: &[Question]) -> String {
    let first = questions.first().map_or(1, |question| question.number);
    let listed: String = questions.iter().map(shown).collect();
    format!(
        "{listed}{} xc clarify {id} --answer {first}=a  (a letter or your own words; repeat it for each)\n",
        style("Next:").bold()
    )
}
