//! Asks a model what an idea leaves open, and adds the answers to the idea.

use serde::{Deserialize, Serialize};
use xchecker_protocol::clarify::{Answer, Clarified, Question};
use xchecker_protocol::history::Origin;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::brief::{Brief, Task};
use super::desk::Desk;
use super::input::Input;
use super::run::Run;
use super::snapshot::Snapshot;
use super::{idea, validate};
use crate::config::Project;
use crate::llm::Conversation;
use crate::store::receipt::Receipt;
use crate::store::{Hash, IDEA_FILE, QUESTIONS_FILE, SchemaVersion, SpecDir, SpecWriter};

const MAX_QUESTIONS: usize = 5;
/// Each has a letter.
const MAX_OPTIONS: usize = 26;

/// The content of `questions.json`.
#[derive(Serialize, Deserialize)]
struct Asked {
    schema_version: SchemaVersion,
    /// The idea that they are about, by [`Hash::of_meaning`].
    idea: Option<Hash>,
    /// Those that have no answer.
    questions: Vec<Question>,
}

impl Asked {
    fn text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

/// The questions that have been asked of the idea as it is now.
pub fn standing(snapshot: &Snapshot) -> Option<Vec<Question>> {
    let asked: Asked = snapshot.dir.json(QUESTIONS_FILE).ok()??;
    (asked.idea == snapshot.meaning_of(Input::Idea)).then_some(asked.questions)
}

pub async fn ask(
    run: &Run<'_>,
    snapshot: &Snapshot,
    receipt: &mut Receipt,
) -> Result<Vec<Question>, Failure> {
    let brief = Brief::new(run.engine, run.project, snapshot, Phase::Requirements, Task::Clarify)?;
    let desk = &mut Desk { run, receipt, within: QUESTIONS_FILE.into() };
    let talk = async |_: &mut Desk<'_>, conversation: &mut Conversation<'_>, request| {
        conversation.ask(&request).await
    };
    let reply = desk.consult(&brief, talk).await?;
    desk.require_an_attempt(&reply)?;
    let Some(questions) = questions_in(&validate::document_in(&reply)) else {
        let failure = Failure::failed("the reply is not a list of questions")
            .hint("run the command again, or choose a stronger model with --model");
        return Err(desk.set_aside(&reply, Origin::Rejected, failure));
    };
    let asked = Asked {
        schema_version: SchemaVersion::One,
        idea: snapshot.meaning_of(Input::Idea),
        questions,
    };
    desk.keep(&asked.text(), Origin::Written)?;
    run.spec.write(QUESTIONS_FILE, asked.text().as_bytes())?;
    Ok(asked.questions)
}

/// `None` if the reply neither asks anything nor says that there is nothing to ask.
fn questions_in(reply: &str) -> Option<Vec<Question>> {
    let (mut questions, mut has_moved_on) = (Vec::<Question>::new(), false);
    for line in reply.lines().filter(|line| !line.trim().is_empty()) {
        let line = line.replace("**", "");
        let text = line.trim().trim_start_matches(['#', ' ']);
        let (label, rest) = text.split_once(' ').unwrap_or_default();
        let is_number =
            label.trim_start_matches('Q').trim_end_matches(['.', ')', ':']).parse::<u8>().is_ok();
        let is_option = matches!(label.as_bytes(), [b'-' | b'*' | b'+'] | [b'a'..=b'z' | b'A'..=b'Z', b')' | b'.']);
        let is_nested = line.starts_with("  ") || line.starts_with('\t');
        if (is_number || is_option) && !is_nested && rest.contains(['?', '？', '؟']) {
            let (number, question) = (questions.len() + 1, rest.trim().to_owned());
            questions.push(Question { number, question, options: Vec::new() });
            has_moved_on = false;
        } else if let Some(question) = questions.last_mut().filter(|_| !has_moved_on) {
            if is_option || (is_number && is_nested) {
                question.options.push(rest.trim().to_owned());
            } else {
                has_moved_on = !is_nested && !question.options.is_empty();
            }
        }
    }
    questions.truncate(MAX_QUESTIONS);
    questions.iter_mut().for_each(|question| question.options.truncate(MAX_OPTIONS));
    (!questions.is_empty() || reply.to_ascii_lowercase().contains("no questions"))
        .then_some(questions)
}

pub fn answer(project: &Project, id: &SpecId, answers: &[Answer]) -> Result<Clarified, Failure> {
    SpecDir::existing(&project.state_dir, id)?;
    let spec = SpecWriter::briefly(&project.state_dir, id, "xc clarify")?;
    let mut snapshot = Snapshot::read(&project.state_dir, &spec)?;
    let to_ask = format!("`xc clarify {id}` shows the open questions");
    let asked = spec
        .json::<Asked>(QUESTIONS_FILE)
        .map_err(|problem| Failure::failed(problem).hint(&to_ask))?;
    let mut asked = asked.unwrap_or(Asked {
        schema_version: SchemaVersion::One,
        idea: None,
        questions: Vec::new(),
    });

    let mut idea = snapshot.idea().unwrap_or_default().to_owned();
    for Answer { number, text } in answers {
        let Some(place) = asked.questions.iter().position(|open| open.number == *number) else {
            return Err(Failure::usage(format!("{id} has no open question {number}")).hint(to_ask));
        };
        let Question { question, options, .. } = asked.questions.remove(place);
        let text = idea::checked(project, "answer", &chosen(*number, text.trim(), &options)?)?;
        idea = idea::with_paragraph(&idea, &format!("Question: {question}\nAnswer: {text}"));
    }
    if !answers.is_empty() {
        spec.replace_seen(IDEA_FILE, snapshot.idea(), &idea, Origin::Written)?;
        snapshot.set(Input::Idea, Some(idea.clone()));
        // Once all are answered, the new idea may raise new ones.
        asked.idea = snapshot.meaning_of(Input::Idea).filter(|_| !asked.questions.is_empty());
        spec.write(QUESTIONS_FILE, asked.text().as_bytes())?;
    }
    Ok(Clarified { idea, questions: asked.questions, progress: snapshot.progress(project) })
}

/// The options that letters stand for, or else the text itself. The idea will not have the options.
fn chosen(number: usize, text: &str, options: &[String]) -> Result<String, Failure> {
    if text.is_empty() {
        return Err(Failure::usage(format!("the answer to question {number} is empty"))
            .hint("leave out a question to skip it"));
    }
    // Where the options are amounts, a digit is one too.
    let counts_options =
        !options.iter().any(|option| option.contains(|c: char| c.is_ascii_digit()));
    let index = |label: &str| match label.to_ascii_lowercase().as_bytes() {
        [letter @ b'a'..=b'z'] => Some(usize::from(letter - b'a')),
        [digit @ b'1'..=b'9'] if counts_options => {
            Some(usize::from(digit - b'1')).filter(|&at| at < options.len())
        }
        _ => None,
    };
    let labels =
        text.split([',', ' ', ')', '.', '+', '&']).filter(|label| !matches!(*label, "" | "and"));
    let indices: Option<Vec<usize>> = labels.map(index).collect();
    let Some(indices) = indices.filter(|indices| !indices.is_empty() && !options.is_empty()) else {
        return Ok(text.to_owned());
    };
    let picked: Option<Vec<&str>> =
        indices.into_iter().map(|at| Some(options.get(at)?.as_str())).collect();
    picked.map(|picked| picked.join("; and ")).ok_or_else(|| {
        Failure::usage(format!("question {number} has no option {text}"))
            .hint("give one of its letters, or the answer in words")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_stored_in_words() {
        let of = |text, options: [&str; 2]| chosen(1, text, &options.map(str::to_owned)).unwrap();
        assert_eq!([of("B)", ["No", "Yes"]), of("2", ["No", "Yes"])], ["Yes", "Yes"]);
        assert_eq!(of("a, b", ["CSV", "TSV"]), "CSV; and TSV");
        assert_eq!([of("2", ["3 tries", "5 tries"]), of("a tab", ["No", "Yes"])], ["2", "a tab"]);
    }

    #[test]
    fn questions_are_found_however_a_model_lays_them_out() {
        let options = vec!["Comma".to_owned(), "Tab".to_owned()];
        let expected =
            Some(vec![Question { number: 1, question: "Which delimiter?".into(), options }]);
        for reply in [
            "1. Which delimiter?\n   - Comma\n   - Tab\n",
            "Sure:\n\n**1. Which delimiter?**\n* Comma\n* Tab\n\nAnything else?\n- I can draft it\n",
            "### Q1: Which delimiter?\n\na) Comma\nb) Tab\n",
            "- Which delimiter?\n  1. Comma\n  2. Tab\n",
        ] {
            assert_eq!(questions_in(reply), expected, "{reply}");
        }
        assert_eq!(questions_in(&"1. Why?\n".repeat(9)).unwrap().len(), MAX_QUESTIONS);
        assert_eq!(questions_in("NO QUESTIONS\n"), Some(Vec::new()));
        assert_eq!(questions_in("# Requirements\n\n1. It SHALL work\n"), None);
    }
}
