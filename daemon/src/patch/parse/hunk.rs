//! Reads hunks. Models miscount, so the lines themselves say where a hunk ends, and its counts only
//! settle doubts.

use super::fence::{Fence, Holds};
use super::{Reader, block, header};
use crate::patch::diff::{Hunk, Line, Op, Stated, Unreadable};

/// The lines of context that diff programs put on each side of a change.
const USUAL_CONTEXT: usize = 3;

/// A number for the old side and one for the new.
type Sides = (usize, usize);

pub fn opens(line: &str) -> bool {
    line.strip_prefix("@@").is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '-', '@']))
}

impl<'a> Reader<'a> {
    /// Reads all the hunks that follow, even past one that is at fault.
    pub(super) fn read_hunks(&mut self, margin: &str) -> Result<Vec<Hunk>, Unreadable> {
        let (mut hunks, mut problem) = (Vec::new(), None);
        let lacks_at_signs = self.line(self.at, margin).is_some_and(is_marked)
            && !self.ends_hunk(self.at, margin, false);
        let mut opening = lacks_at_signs.then_some("");
        loop {
            if opening.is_none() {
                let next = self.skip_blank(self.at);
                opening = self.raw(next, margin).filter(|line| opens(line.trim_end()));
                self.at = if opening.is_some() { next + 1 } else { self.at };
            }
            let Some(opening) = opening.take() else { break };
            match self.read_hunk(opening, margin, &hunks) {
                Ok(hunk) => hunks.extend(hunk),
                Err(found) => problem = problem.or(Some(found)),
            }
        }
        doubt_numbers_that_disagree(&mut hunks);
        problem.map_or(Ok(hunks), Err)
    }

    /// `None` for an `@@` that only sets hunks apart.
    fn read_hunk(
        &mut self,
        opening: &str,
        margin: &str,
        earlier: &[Hunk],
    ) -> Result<Option<Hunk>, Unreadable> {
        let (starts, counts) = numbers(opening).unzip();
        let first = self.at;
        let mut body = self.body(margin, counts);
        let is_fenced = self.fences.last().is_some_and(|fence| fence.holds != Holds::Prose);
        let list = if is_fenced { None } else { trim_prose(&mut body, counts) };
        let counted = counted_length(&body, counts);
        body.truncate(counted.unwrap_or_else(|| without_blank_end(&body).len()));
        self.at += body.len();
        let ends_reply = self.at > self.last;

        // In a reply that was saved with CRLF, a carriage return says nothing about the file.
        let is_saved_with_crlf = self.lines[first - 1].ends_with('\r');
        let has_cr = |n: usize| !is_saved_with_crlf && self.lines[first + n].ends_with('\r');
        let mut hunk = hunk_of(&body, has_cr);
        hunk.maybe_prose_from = list.map(|list| body[..list].iter().filter(is_line).count());
        let heading =
            opening.splitn(3, "@@").nth(2).map(str::trim).filter(|heading| !heading.is_empty());
        hunk.heading = heading.map(|heading| Line::new(Op::Keep, heading));
        hunk.stated = starts.zip(counts).map(|((old, new), counts)| {
            // A side with no lines names the line before it.
            let index = |start: usize, count| start.saturating_sub(usize::from(count > 0));
            Stated {
                old: index(old, counts.0),
                new: index(new, counts.1),
                adds_up: counted.is_some(),
            }
        });
        if list.is_some_and(|list| body[list].starts_with('+')) {
            return Err(Unreadable::NoEnd);
        }
        if hunk.changes_nothing() {
            return match (body.is_empty(), starts) {
                _ if ends_reply => Err(Unreadable::CutOff),
                (true, None) => Ok(None),
                (true, Some(_)) => Err(Unreadable::CutOff),
                (false, _) => Err(Unreadable::NoChange),
            };
        }
        let ends_in_a_change = hunk.lines.last().is_some_and(|line| line.op != Op::Keep);
        match counts {
            Some(counts) if ends_reply => self.look_for_cut(&mut hunk, counts, earlier)?,
            None if ends_reply && ends_in_a_change && self.ends_mid_line => {
                return Err(Unreadable::CutOff);
            }
            _ => {}
        }
        Ok(Some(hunk))
    }

    /// The lines up to the first that cannot belong to the hunk.
    fn body(&self, margin: &str, counts: Option<Sides>) -> Vec<&'a str> {
        let (mut body, mut seen) = (Vec::new(), (0, 0));
        while let Some(line) = self.line(self.at + body.len(), margin) {
            let lacks_one_each = counts == Some((seen.0 + 1, seen.1 + 1));
            if self.ends_hunk(self.at + body.len(), margin, lacks_one_each) {
                break;
            }
            let (old, new) = tally(&[line]);
            seen = (seen.0 + old, seen.1 + new);
            body.push(line);
        }
        body
    }

    fn ends_hunk(&self, at: usize, margin: &str, lacks_one_each: bool) -> bool {
        let [line, next, third] = [0, 1, 2].map(|n| self.line(at + n, margin).unwrap_or_default());
        let could_be_header = line.starts_with("--- ") && next.starts_with("+++ ") && opens(third);
        opens(line)
            || header::is_pair(line, next)
            || (could_be_header && !lacks_one_each)
            || ["diff -", "Index: ", "rename from "].iter().any(|start| line.starts_with(start))
            || (line.starts_with('<') && block::opens(line))
            || (!is_marked(line) && Fence::on(line).is_some())
    }

    /// With no fence to leave open, a cut shows only as a last hunk that falls short of its counts.
    fn look_for_cut(
        &self,
        hunk: &mut Hunk,
        counts: Sides,
        earlier: &[Hunk],
    ) -> Result<(), Unreadable> {
        let old_lack = counts.0.checked_sub(hunk.before().count());
        let Some((old_lack, new_lack)) = old_lack.zip(counts.1.checked_sub(hunk.after().count()))
        else {
            return Ok(());
        };
        let is_context = |line: &&Line| line.op == Op::Keep;
        let leading = hunk.lines.iter().take_while(is_context).count();
        let trailing = hunk.lines.iter().rev().take_while(is_context).count();
        let is_inside_change = trailing == 0 && self.ends_mid_line;
        let lacks_only_context = old_lack == new_lack && old_lack + trailing <= USUAL_CONTEXT;
        if (old_lack, new_lack) == (0, 0) || (lacks_only_context && !is_inside_change) {
            return Ok(());
        }
        let others_are_counted = !earlier.is_empty()
            && earlier.iter().all(|hunk| hunk.stated.is_some_and(|stated| stated.adds_up));
        if others_are_counted || self.ends_mid_line || (trailing == 0 && old_lack == 0) {
            return Err(Unreadable::CutOff);
        }
        hunk.stops_short = trailing < leading.clamp(1, USUAL_CONTEXT);
        Ok(())
    }
}

/// The starts and the counts in `@@ -1,2 +3,4 @@`.
fn numbers(opening: &str) -> Option<(Sides, Sides)> {
    let ranges = opening.trim_start_matches('@').split('@').next()?;
    let side = |sign| -> Option<Sides> {
        let range = ranges.split_whitespace().find_map(|word| word.strip_prefix::<char>(sign))?;
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        let number = |digits: &str| digits.parse::<u32>().ok().map(|number| number as usize);
        number(start).zip(number(count))
    };
    let (old, new) = (side('-')?, side('+')?);
    Some(((old.0, new.0), (old.1, new.1)))
}

/// A program's new start is the old one, moved by what the hunks above it add and remove.
fn doubt_numbers_that_disagree(hunks: &mut [Hunk]) {
    let mut in_order: Vec<&mut Hunk> = hunks.iter_mut().collect();
    in_order.sort_by_key(|hunk| hunk.stated.map(|stated| stated.old));
    let (mut added, mut removed) = (0, 0);
    for hunk in in_order {
        if let Some(stated) = &mut hunk.stated {
            stated.adds_up &= stated.old + added == stated.new + removed;
        }
        added += hunk.count(Op::Add);
        removed += hunk.count(Op::Remove);
    }
}

fn hunk_of(body: &[&str], has_cr: impl Fn(usize) -> bool) -> Hunk {
    let mut hunk = Hunk::default();
    let (mut old_is_open, mut new_is_open) = (false, false);
    for (n, line) in body.iter().enumerate() {
        let (op, text) = match line.split_at_checked(1) {
            Some(("+", text)) => (Op::Add, text),
            Some(("-", text)) => (Op::Remove, text),
            Some((" ", text)) => (Op::Keep, text),
            _ if !is_line(&line) => {
                let op = hunk.lines.last().map(|line| line.op);
                old_is_open |= op != Some(Op::Add);
                new_is_open |= op != Some(Op::Remove);
                continue;
            }
            _ => {
                hunk.unsure_of_context |= !line.is_empty();
                (Op::Keep, *line)
            }
        };
        hunk.lines.push(Line { crlf: has_cr(n), ..Line::new(op, text) });
    }
    hunk.final_newline = (old_is_open != new_is_open).then_some(old_is_open);
    hunk
}

fn is_marked(line: &str) -> bool {
    line.starts_with([' ', '+', '-'])
}

/// False for `\ No newline at end of file`, which git translates.
fn is_line(line: &&&str) -> bool {
    !line.starts_with("\\ ")
}

fn tally(body: &[&str]) -> Sides {
    let without = |mark| body.iter().filter(is_line).filter(|line| !line.starts_with(mark)).count();
    (without('+'), without('-'))
}

fn without_blank_end<'a, 'b>(body: &'a [&'b str]) -> &'a [&'b str] {
    &body[..body.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)]
}

/// The length at which the body meets its counts, if only blank lines come after that.
fn counted_length(body: &[&str], counts: Option<Sides>) -> Option<usize> {
    let (counts, solid) = (counts?, without_blank_end(body));
    let (old, new) = tally(solid);
    let blanks = counts.0.checked_sub(old)?;
    (counts.1 == new + blanks && solid.len() + blanks <= body.len()).then_some(solid.len() + blanks)
}

/// Takes the prose off the end of a hunk that no fence ends. If a list is left that could be either
/// prose or changes, returns where it starts.
fn trim_prose(body: &mut Vec<&str>, counts: Option<Sides>) -> Option<usize> {
    let is_prose = |line: &&str| !line.is_empty() && !is_marked(line) && is_line(&line);
    let prose_from = |at: usize| at + body[at..].iter().take_while(|line| !is_prose(line)).count();
    let mut end = prose_from(0);
    if counted_length(&body[..end], counts).is_none() {
        // Changes further on show that the line was context that lost its space.
        let is_change = |line: &&str| line.starts_with(['+', '-']) && !is_list_item(line);
        end = body.iter().rposition(is_change).map_or(end, prose_from);
    }
    body.truncate(end);
    if counted_length(body, counts).is_some() {
        return None;
    }
    let fits_a_list =
        |line: &&&str| line.is_empty() || is_list_item(line) || line.starts_with("  ");
    let tail = body.len() - body.iter().rev().take_while(fits_a_list).count();
    let first_change = body.iter().position(|line| line.starts_with(['+', '-']))?;
    let mut items = (tail.max(first_change + 1)..body.len()).filter(|&at| is_list_item(body[at]));
    let first = items.clone().next()?;
    let list = items.find(|&at| body[at - 1].is_empty());
    match [Some(first), list]
        .into_iter()
        .flatten()
        .find_map(|at| counted_length(&body[..at], counts))
    {
        Some(length) => body.truncate(length),
        None => return list,
    }
    None
}

/// A bullet, a rule or a mail's signature line, but not the ` * …` of a block comment.
fn is_list_item(line: &str) -> bool {
    let words = line.strip_prefix("- ").or_else(|| line.strip_prefix("+ "));
    let is_bullet = words.is_some_and(|words| {
        words.starts_with("**") || words.starts_with(|c: char| c != '*' && !c.is_whitespace())
    });
    is_bullet || matches!(line, "---" | "-- ")
}
