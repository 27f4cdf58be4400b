//! A spec's `history/`: every version of its files, and every reply that did not become one. A
//! version's name says all that is known of it, as in `10-design-<time>-written.md`.

use jiff::Timestamp;
use jiff::tz::Offset;
use xchecker_protocol::history::Origin;

use super::{
    Hash, IDEA_FILE, LOCK_FILE, PRINCIPLES_FILE, QUESTIONS_FILE, SpecDir, StoreError, files, stamp,
};

#[derive(Debug, Clone)]
pub struct Version {
    /// Within the spec's folder.
    pub path: String,
    /// The name of the file that it is a version of, such as `10-design.md`.
    pub file: String,
    pub at: Timestamp,
    pub origin: Origin,
}

impl Version {
    fn named(name: &str) -> Option<Self> {
        let (rest, extension) = name.rsplit_once('.')?;
        let (rest, origin) = rest.rsplit_once('-')?;
        let (stem, at) = rest.rsplit_once('-')?;
        Some(Self {
            path: format!("history/{name}"),
            file: format!("{stem}.{extension}"),
            at: Offset::UTC.to_timestamp(stamp::parse(at)?).ok()?,
            origin: origin.parse().ok()?,
        })
    }

    /// Where the file is within the spec's folder. The principles are the project's, and so are not.
    pub fn home(&self) -> Option<String> {
        match self.file.as_str() {
            PRINCIPLES_FILE => None,
            IDEA_FILE | LOCK_FILE | QUESTIONS_FILE => Some(self.file.clone()),
            page if page.ends_with(".page.ts") => Some(format!("qa/page-objects/{page}")),
            qa if qa == "story.md" || qa.ends_with(".feature") || qa.ends_with(".ts") => {
                Some(format!("qa/{qa}"))
            }
            document => Some(format!("artifacts/{document}")),
        }
    }
}

pub struct History {
    dir: SpecDir,
    /// Oldest first.
    pub versions: Vec<Version>,
}

impl History {
    pub fn of(dir: &SpecDir) -> Result<Self, StoreError> {
        let names = files::names_in(&dir.path.join("history"))?;
        let mut versions: Vec<Version> =
            names.iter().filter_map(|name| Version::named(name)).collect();
        versions.sort_by(|a, b| (a.at, &a.path).cmp(&(b.at, &b.path)));
        Ok(Self { dir: dir.clone(), versions })
    }

    /// The versions that have been the file at `within`, newest first.
    pub fn accepted(&self, within: &str) -> impl Iterator<Item = &Version> + use<'_> {
        let file = file_name(within).to_owned();
        let versions = self.versions.iter().rev();
        versions.filter(move |version| version.file == file && version.origin.was_accepted())
    }

    /// Empty if it cannot be read.
    pub fn text(&self, version: &Version) -> String {
        self.dir.text(&version.path).ok().flatten().unwrap_or_default()
    }

    /// The newest version of the file that has this [meaning](Hash::of_meaning), with its text.
    pub fn find(&self, within: &str, meaning: Hash) -> Option<(&Version, String)> {
        let mut texts = self.accepted(within).map(|version| (version, self.text(version)));
        texts.find(|(_, text)| Hash::of_meaning(text) == meaning)
    }

    /// Where the next version goes. It sorts after all others, whatever their clocks said.
    pub(super) fn next_path(&self, within: &str, origin: Origin) -> String {
        let file = file_name(within);
        let (stem, extension) = file.rsplit_once('.').unwrap_or((file, "txt"));
        let latest = self.versions.last().map(|version| Offset::UTC.to_datetime(version.at));
        format!("history/{stem}-{}-{origin}.{extension}", stamp::after(latest))
    }
}

fn file_name(within: &str) -> &str {
    within.rsplit('/').next().unwrap_or(within)
}
