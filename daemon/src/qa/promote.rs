//! The promote step: moves a page object to where every spec can use it.

use xchecker_protocol::Failure;
use xchecker_protocol::history::Origin;
use xchecker_protocol::job::Outcome;

use super::bench::Bench;
use super::folder;
use super::step::Step;
use super::suite::{self, PAGES, SHARED, Suite};
use crate::patch;
use crate::store::{Hash, files};

/// `typed` is the file's name, with or without its folder and ending.
pub async fn promote(step: &mut Step<'_>, typed: &str) -> Result<(), Failure> {
    let (job, before) = (step.job, Suite::of_job(step.job)?);
    let stem = typed
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(typed)
        .trim_end_matches(".ts")
        .trim_end_matches(".page");
    let (own, shared) =
        (format!("{PAGES}{stem}.page.ts"), format!("{SHARED}{PAGES}{stem}.page.ts"));
    let mut after = before.clone();
    let text = after.code.remove(&own).ok_or_else(|| {
        let known: Vec<&str> =
            before.code.keys().filter_map(|name| name.strip_prefix(PAGES)).collect();
        Failure::usage(format!("{} has no page object {typed}", job.spec.id)).hint(format!(
            "it has: {}",
            if known.is_empty() { "none".into() } else { known.join(", ") }
        ))
    })?;
    let namesake = before.code.get(&shared);
    if let Some(namesake) = namesake.filter(|it| Hash::of_markdown(it) != Hash::of_markdown(&text))
    {
        let diff = patch::between(&before.public_path(&shared), Some(namesake), Some(&text)).diff;
        return Err(Failure::failed(format!(
            "a shared page object of that name differs:\n{}",
            diff.trim_end()
        ))
        .hint("merge the two by hand, or rename this one"));
    }
    for (name, code) in after.code.iter_mut().filter(|(name, _)| !name.starts_with(SHARED)) {
        let relative = if name.starts_with(PAGES) {
            format!("./{stem}.page")
        } else {
            format!("./{PAGES}{stem}.page")
        };
        *code = code.replace(&relative, shared.trim_end_matches(".ts"));
    }
    after.code.insert(shared, text.clone());
    after
        .runnable(job.project)
        .map_err(|failure| failure.hint("promote the page objects that it imports first"))?;
    after.unless_any(&Bench::new(step)?.typecheck(step, &after).await?)?;

    if namesake.is_none() {
        files::write_seen(&suite::shared_dir(job.project).join(&own), None, text.as_bytes())?;
    }
    for (name, code) in after.own_code() {
        step.write(&name, Some(&before.code[&name]), &code, Origin::Patched)?;
    }
    let (within, path) = (folder::path(&own), job.spec.path.join(folder::path(&own)));
    job.spec.keep(&within, Origin::Edited, &files::read(&path)?.unwrap_or_default())?;
    step.receipt.outcome = Outcome::Written;
    Ok(files::remove(&path)?)
}
