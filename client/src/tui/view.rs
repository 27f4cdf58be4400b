//! Draws the board. Its tables are those that `xc status` and `xc jobs` print.

use ansi_to_tui::IntoText;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};

use super::board::{Board, Sheet};
use crate::render::{inert, queue, status};

const KEYS: &str = "←↓↑→  r run to here  c cancel  a approve  o open  d diff  v verdicts  q quit";
/// From this width on, the output is beside the tables.
const WIDE: u16 = 160;

pub fn draw(frame: &mut Frame<'_>, board: &Board<'_>) {
    let message = board.message.as_ref().map(|failure| inert(&failure.with_hint()));
    let keys = if board.sheet.is_some() { "↓↑ scroll  any other key goes back" } else { KEYS };
    let footer = message.map_or(Text::raw(keys).dim(), |text| wrapped(&text, frame.area()).red());
    let [body, bottom] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(footer.height() as u16)])
            .areas(frame.area());
    frame.render_widget(footer, bottom);
    if let Some(Sheet { title, text, first }) = &board.sheet {
        let area = pane(frame, body, title, "");
        let lines: Text<'_> = coloured(text).lines.into_iter().skip(*first).collect();
        return frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }), area);
    }

    let is_wide = body.width >= WIDE;
    let [left, right] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Fill(is_wide.into())]).areas(body);
    // Each has a title and a header, and leaves a line free.
    let fitting =
        |rows: usize, most: u16| Constraint::Length((rows.max(1) + 3).min(most.into()) as u16);
    let most = if is_wide { body.height * 2 / 3 } else { body.height * 2 / 5 };
    let queue =
        if is_wide { Constraint::Fill(1) } else { fitting(board.jobs.len(), body.height / 3) };
    let [top, middle, low] = Layout::vertical([
        fitting(board.specs.len(), most),
        queue,
        Constraint::Fill((!is_wide).into()),
    ])
    .areas(left);
    specs(frame, top, board);
    jobs(frame, middle, board);
    output(
        frame,
        if is_wide { Rect { x: right.x + 2, width: right.width - 2, ..right } } else { low },
        board,
    );
}

/// Draws a title, and returns the room under it.
fn pane(frame: &mut Frame<'_>, area: Rect, title: &str, aside: &str) -> Rect {
    let block = Block::new().borders(Borders::TOP).border_style(Style::new().dim());
    let block = block
        .title(Line::raw(format!("{title} ")).bold().not_dim())
        .title(Line::raw(aside).right_aligned());
    let inner = block.inner(area);
    frame.render_widget(block, area);
    inner
}

fn coloured(text: &str) -> Text<'static> {
    text.replace('\t', "    ").into_text().unwrap_or_default()
}

/// Broken at the area's edge, so that the number of lines is known.
fn wrapped(text: &str, area: Rect) -> Text<'static> {
    let lines = text.lines().flat_map(|line| textwrap::wrap(line, usize::from(area.width.max(1))));
    lines.map(|line| line.replace('\t', " ")).collect()
}

fn specs(frame: &mut Frame<'_>, area: Rect, board: &Board<'_>) {
    let spent = board.spent.map(|spent| format!(" today: {spent}")).unwrap_or_default();
    let (count, unmade) = (board.specs.len(), board.unmade());
    let mut place = format!("Specs {}/{count}", (board.row + 1).min(count));
    if !unmade.is_empty() {
        place += &format!(", and {} not started", unmade.len());
    }
    let area = pane(frame, area, &place, &spent);
    if board.specs.is_empty() {
        let id = unmade.first().unwrap_or(&"my-feature");
        let advice = format!("There are none yet. To start one: xc run {id} --idea \"…\"");
        return frame.render_widget(Text::raw(advice), area);
    }
    let room = usize::from(area.height.saturating_sub(1)).max(1);
    let first = (board.row / room * room).min(board.specs.len().saturating_sub(room));
    let rows = board.specs.iter().skip(first).take(room).map(|spec| {
        let approved = spec
            .phase_statuses
            .iter()
            .filter(|phase| phase.approved)
            .map(|phase| phase.phase_id)
            .next_back();
        (spec, approved.map(|phase| format!("{phase} approved")))
    });
    let table = coloured(&status::matrix(rows));
    let (header, name) = (table.lines[0].to_string(), board.phase.name());
    let column = header.find(name).unwrap_or_default() as u16;
    let width = name.len().max("drifted".len()) as u16;
    let hidden = (column + width + 1).saturating_sub(area.width);
    let is_cut = |line: &Line<'_>| line.width() > (area.width + hidden).into();
    let cut: Vec<bool> = table.iter().map(is_cut).collect();
    frame.render_widget(Paragraph::new(table).scroll((0, hidden)), area);
    for (row, _) in area.rows().zip(cut).filter(|(_, is_cut)| *is_cut) {
        frame.render_widget(Line::raw("…").right_aligned(), row);
    }
    let y = area.y + 1 + (board.row - first) as u16;
    let cursor = Rect::new(area.x + column.saturating_sub(hidden), y, width, 1);
    frame
        .buffer_mut()
        .set_style(Rect { y, height: 1, ..area }.intersection(area), Style::new().bold());
    frame.buffer_mut().set_style(cursor.intersection(area), Style::reset().bold().reversed());
}

fn jobs(frame: &mut Frame<'_>, area: Rect, board: &Board<'_>) {
    let area = pane(frame, Rect { height: area.height.saturating_sub(1), ..area }, "Jobs", "");
    let mut shown = board.jobs.clone();
    shown.sort_by_key(|job| {
        (job.state.has_ended(), job.state.has_ended().then_some(std::cmp::Reverse(job.job_id)))
    });
    shown.truncate(area.height.saturating_sub(1).into());
    shown.sort_by_key(|job| job.job_id);
    frame.render_widget(coloured(&queue::jobs(&shown, true)), area);
}

fn output(frame: &mut Frame<'_>, area: Rect, board: &Board<'_>) {
    let id = board.specs.get(board.row).map(|spec| &spec.spec_id);
    let Some((id, output)) = id.and_then(|id| board.outputs.get_key_value(id)) else {
        let area = pane(frame, area, "Output", "");
        return frame.render_widget(
            Text::raw("What a model writes for this spec appears here.").dim(),
            area,
        );
    };
    let area = pane(frame, area, &format!("{id}: {}", output.activity), "");
    let tail = output.text.rmatch_indices('\n').nth(area.height.into()).map_or(0, |(at, _)| at + 1);
    let mut text = wrapped(output.text[tail..].trim_start_matches('\n'), area);
    let headings = text.lines.iter_mut().filter(|line| line.to_string().starts_with('#'));
    headings.for_each(|line| line.style = Style::new().bold().cyan());
    let above = text.height().saturating_sub(area.height.into());
    frame.render_widget(
        Paragraph::new(text).scroll((above.try_into().unwrap_or(u16::MAX), 0)),
        area,
    );
}
