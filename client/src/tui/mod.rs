//! `xc tui`: the specs, the queue and what the models are writing, on one screen.

mod board;
mod view;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use crossterm::event::{Event as Input, EventStream, KeyCode, KeyEvent, KeyModifiers};
use futures_util::{FutureExt, StreamExt};
use ratatui::DefaultTerminal;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::{Failure, SpecId};

use self::board::Board;
use crate::app::App;
use crate::commands::jobs;

const PAGE: isize = 10;

/// Why the screen is given up.
enum Leave {
    Quit,
    Edit(std::path::PathBuf),
}

/// With `only`, other specs are left out.
pub async fn run(app: &App, only: Option<Vec<SpecId>>) -> Result<ExitCode, Failure> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Failure::usage("there is no terminal to draw on")
            .hint("`xc status` and `xc jobs` print the same"));
    }
    let mut board = Board::new(app, jobs::daemon(app).await?, only);
    loop {
        let mut terminal = ratatui::try_init().map_err(unusable)?;
        let leave = show(&mut terminal, &mut board).await;
        ratatui::restore();
        drop(terminal);
        match leave? {
            Leave::Quit => return Ok(ExitCode::SUCCESS),
            Leave::Edit(file) => board.message = edit(app, &file).await.err(),
        }
    }
}

fn unusable(error: io::Error) -> Failure {
    Failure::failed(format!("cannot use the terminal: {error}"))
}

fn stopped() -> Failure {
    Failure::failed("the daemon has stopped").hint("run the command again")
}

async fn show(terminal: &mut DefaultTerminal, board: &mut Board<'_>) -> Result<Leave, Failure> {
    let (mut inputs, mut queue) = (EventStream::new(), board.daemon.queue().await?);
    let mut specs = board.watch().await?;
    specs.next().await.into_iter().flatten().for_each(|first| board.take_specs(first));
    loop {
        terminal.draw(|frame| view::draw(frame, board)).map_err(unusable)?;
        let outcome = tokio::select! {
            input = inputs.next() => match input.transpose().map_err(unusable)? {
                Some(Input::Key(key)) if key.is_press() => press(board, key).await,
                Some(_) => Ok(None),
                None => return Ok(Leave::Quit),
            },
            watch = specs.next() => {
                match watch {
                    Some(Ok(watch)) if !watch.ended => board.take_specs(watch),
                    // `xc watch --stop` ends every watch.
                    _ => specs = board.watch().await.map_err(|_| stopped())?,
                }
                Ok(None)
            },
            list = queue.next() => match list {
                Some(Ok(list)) => board.take_jobs(list.jobs).await.map(|()| None),
                _ => return Err(stopped()),
            },
            Some(Ok(first)) = board.events.next() => {
                // All that has come is drawn at once.
                let rest = std::iter::from_fn(|| board.events.next().now_or_never()??.ok());
                let events = [first].into_iter().chain(rest).collect();
                board.take_events(events).await.map(|()| None)
            }
        };
        match outcome {
            Ok(Some(leave)) => return Ok(leave),
            Ok(None) => {}
            Err(failure) => board.message = Some(failure),
        }
    }
}

async fn press(board: &mut Board<'_>, key: KeyEvent) -> Result<Option<Leave>, Failure> {
    board.message = None;
    match key.code {
        KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => {
            return Ok(Some(Leave::Quit));
        }
        KeyCode::Up | KeyCode::Char('k') => board.move_down(-1),
        KeyCode::Down | KeyCode::Char('j') => board.move_down(1),
        KeyCode::PageUp => board.move_down(-PAGE),
        KeyCode::PageDown => board.move_down(PAGE),
        _ if board.sheet.take().is_some() => {}
        _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {}
        KeyCode::Char('q') | KeyCode::Esc => return Ok(Some(Leave::Quit)),
        KeyCode::Left | KeyCode::Char('h') => board.move_right(-1),
        KeyCode::Right | KeyCode::Char('l') => board.move_right(1),
        KeyCode::Char('r') => board.run().await?,
        KeyCode::Char('c') => board.cancel().await?,
        KeyCode::Char('a') => board.approve().await?,
        KeyCode::Char('d') => board.show_diff().await?,
        KeyCode::Char('v') => board.show_verdicts().await?,
        KeyCode::Char('o') | KeyCode::Enter => {
            return Ok(Some(Leave::Edit(board.document().await?)));
        }
        _ => {}
    }
    Ok(None)
}

async fn edit(app: &App, file: &std::path::Path) -> Result<(), Failure> {
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| app.caller.env.get(name).filter(|value| !value.trim().is_empty()));
    let mut words = named.unwrap_or("vi").split_whitespace();
    let program = words.next().unwrap_or_default();
    let ended = tokio::process::Command::new(program).args(words).arg(file).status().await;
    ended.map(drop).map_err(|error| {
        Failure::failed(format!("cannot start {program}: {error}")).hint("set EDITOR")
    })
}
