//! Gives a packet its share of the repository, and accounts for the rest.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use xchecker_protocol::Failure;
use xchecker_protocol::packet::{LeftOut, Omission, PacketFile, Priority, Reason};

use super::candidates::{self, Candidate, Candidates};
use super::choose::{Choice, choose};
use super::for_idea::ForIdea;
use super::query::Query;
use super::rank::files::Ranking;
use super::room::{self, Size};
use super::{Excerpt, FALSE_ALARM, Index, Packet, secret_in};
use crate::config::Project;
use crate::secrets::Finding;

/// The rest of the room follows what the documents have come to be about.
const TENTHS_FOR_THE_IDEA: usize = 7;
/// The most files that a manifest names as left out for any one reason.
const NAMED_PER_REASON: usize = 200;

/// All that is needed of the index, so that others can have it while files are read.
struct Look {
    for_idea: Arc<ForIdea>,
    for_documents: Option<Ranking>,
    omitted: Vec<(Arc<str>, Omission)>,
    files: usize,
}

impl Packet {
    pub(super) fn fill(
        &mut self,
        project: &Project,
        index: &Index,
        room: Size,
    ) -> Result<(), Failure> {
        let texts: Vec<&str> =
            self.documents.iter().map(|document| document.text.as_str()).collect();
        let (idea, later) = texts.split_first().unwrap_or((&"", &[]));
        let full_query = (!later.is_empty()).then(|| Query::new(idea, later));
        // Under limits that the user has set, the room shrinks from phase to phase. The shared part
        // goes by the first phase's for as long as it fits.
        let first_room = room::limit(&project.config.defaults, Size::of(idea)).less(Size::of(idea));
        let base =
            if first_room.tenths(TENTHS_FOR_THE_IDEA).fits(room) { first_room } else { room };

        let look = index.with_tree(project, |tree| Look {
            for_idea: ForIdea::of(tree, project, idea, base),
            for_documents: full_query
                .as_ref()
                .map(|query| candidates::shortlist(tree, query, base)),
            omitted: tree.omitted.iter().map(|(path, &reason)| (path.clone(), reason)).collect(),
            files: tree.indexed().count() + tree.omitted.len(),
        })?;
        self.map = project.scanner.redact(&look.for_idea.map).into_owned();
        let map_size = Size::of(&self.map);
        let for_idea = look.for_idea.candidates(project, &index.layouts);
        let mut secrets: BTreeMap<Arc<str>, Finding> = BTreeMap::new();
        let mut is_clean = |file: &Candidate| {
            let secret = file.secret(&project.scanner);
            secrets.extend(secret.map(|finding| (file.path().clone(), finding.clone())));
            secret.is_none()
        };

        let mut shared = choose(&for_idea, base.less(map_size), &[], &mut is_clean);
        let used = keep_what_fits(&mut shared, map_size, base.tenths(TENTHS_FOR_THE_IDEA));
        let for_documents = look.for_documents.as_ref().zip(full_query.as_ref());
        let for_documents = for_documents.map(|(ranking, query)| {
            Candidates::read(&project.root, &index.layouts, &for_idea.files, ranking, query, room)
        });
        let further =
            choose(for_documents.as_ref().unwrap_or(&for_idea), room.less(used), &shared, is_clean);

        self.count(map_size);
        self.excerpts = self.list(&shared);
        self.further_excerpts = self.list(&further);
        secrets.iter().for_each(|(path, finding)| self.withhold(project, path, finding));
        self.account_for_the_rest(&look, &for_idea.unread);
        Ok(())
    }

    fn list(&mut self, choices: &[Choice<'_>]) -> Vec<Excerpt> {
        let mut excerpts = Vec::new();
        for choice @ Choice { file, ranges } in choices {
            let (hash, reasons) = (file.hash().to_string(), file.reasons());
            self.count(choice.size());
            for lines in ranges {
                let path = file.path().to_string();
                let part = (lines.len() < file.lines()).then_some([lines.start + 1, lines.end]);
                let range = part.map(|[first, last]| format!("L{first}-L{last}"));
                self.manifest.files.push(PacketFile {
                    path: path.clone(),
                    range: range.clone(),
                    blake3_pre_redaction: hash.clone(),
                    priority: match reasons.first() {
                        Some(Reason::Named) => Priority::High,
                        Some(_) => Priority::Medium,
                        None => Priority::Low,
                    },
                    reasons: reasons.clone(),
                });
                excerpts.push(Excerpt {
                    path,
                    range,
                    text: file.excerpt(lines.clone()).to_owned(),
                    lines: part,
                    file: file.hash(),
                });
            }
        }
        excerpts
    }

    fn withhold(&mut self, project: &Project, path: &str, finding: &Finding) {
        let mut detail = format!("{} on line {}", finding.description, finding.line);
        if !may_be_withheld(project, path) {
            detail.push_str(", which blocks a run");
            let hint = format!(
                "remove it, or add \"{path}\" to [selectors] exclude; {FALSE_ALARM} \"{}\"",
                finding.kind
            );
            self.blocker.get_or_insert_with(|| secret_in(path, finding).hint(hint));
        }
        self.manifest.left_out.push(LeftOut {
            path: path.into(),
            reason: Omission::Secret,
            detail: Some(detail),
        });
    }

    fn account_for_the_rest(&mut self, look: &Look, unread: &[(Arc<str>, Omission)]) {
        let manifest = &mut self.manifest;
        let sent = manifest.files.iter().filter(|file| file.priority != Priority::Upstream);
        let mut listed: HashSet<String> = sent.map(|file| file.path.clone()).collect();
        let shortlist = &look.for_documents.as_ref().unwrap_or(&look.for_idea.ranking).shortlist;
        manifest.left_out_count = look.files.saturating_sub(listed.len());
        listed.extend(manifest.left_out.iter().map(|file| file.path.clone()));

        let why = |lines| if lines == 0 { Omission::Empty } else { Omission::NoRoom };
        let no_room = shortlist.iter().map(|ranked| (&ranked.file.path, why(ranked.file.lines)));
        let unsendable = unread.iter().chain(&look.omitted).map(|(path, reason)| (path, *reason));
        let mut named: HashMap<Omission, usize> = HashMap::new();
        for (path, reason) in unsendable.chain(no_room) {
            let count = named.entry(reason).or_default();
            if *count < NAMED_PER_REASON && listed.insert(path.to_string()) {
                *count += 1;
                manifest.left_out.push(LeftOut { path: path.to_string(), reason, detail: None });
            }
        }
        manifest.left_out.sort_by_key(|file| file.reason);
    }
}

/// Keeps each file's excerpts together or not at all, those with a claim first. Returns the room used.
fn keep_what_fits(choices: &mut Vec<Choice<'_>>, mut used: Size, room: Size) -> Size {
    for has_claim in [true, false] {
        choices.retain(|choice| {
            if choice.file.claim.is_some() != has_claim {
                return true;
            }
            let fits = (used + choice.size()).fits(room);
            used = if fits { used + choice.size() } else { used };
            fits
        });
    }
    used
}

/// A test fixture in a source file that nobody asked for must not stop every run.
fn may_be_withheld(project: &Project, path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    project.config.selectors.include.is_empty()
        && !matches!(&*extension, "md" | "markdown" | "yaml" | "yml")
}
