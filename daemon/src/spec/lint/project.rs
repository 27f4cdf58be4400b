//! Lints specs where they are: against the repository's files, and against each other.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError};

use xchecker_protocol::check::{CheckReport, Diagnostic, Rule, Severity};
use xchecker_protocol::document::Drafts;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::{CHECKED, Finding, Linted, Place, lint};
use crate::config::Project;
use crate::parallel;
use crate::spec::Engine;
use crate::spec::snapshot::Snapshot;
use crate::store::{self, SpecDir, StoreError};

/// A warning names this many of the other specs that plan to change a file.
const NAMED_RIVALS: usize = 3;

pub type Survey = Arc<[(SpecId, Arc<Linted>)]>;

impl Engine {
    /// With no ids, checks every spec.
    pub fn check(
        &self,
        project: &Project,
        ids: Vec<SpecId>,
        disable: &[Rule],
    ) -> Result<CheckReport, Failure> {
        if ids.is_empty() {
            return Ok(report(project, &self.survey(project)?, &[], disable));
        }
        let ids = store::named_or_all(&project.state_dir, ids)?;
        if !is_on(project, disable, Rule::SharedFile) {
            return Ok(report(project, &self.all_linted(project, &ids), &[], disable));
        }
        let all = self.survey(project)?;
        let wanted: Vec<_> =
            all.iter().filter(|(id, _)| ids.binary_search(id).is_ok()).cloned().collect();
        Ok(report(project, &wanted, &all, disable))
    }

    pub fn check_drafts(
        &self,
        project: &Project,
        id: &SpecId,
        drafts: Drafts,
        typing: bool,
    ) -> Result<CheckReport, Failure> {
        let texts = SpecDir::open(&project.state_dir, id)?.with_drafts(drafts, &CHECKED)?;
        let linted = lint(CHECKED.map(|phase| texts.get(&phase).map(String::as_str)));
        let known = self.survey.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let others = known.filter(|_| typing).map_or_else(|| self.survey(project), Ok)?;
        Ok(report(project, &[(id.clone(), Arc::new(linted))], &others, &[]))
    }

    fn survey(&self, project: &Project) -> Result<Survey, StoreError> {
        let ids = store::spec_ids(&project.state_dir)?;
        let survey = self.all_linted(project, &ids);
        *self.survey.lock().unwrap_or_else(PoisonError::into_inner) = Some(survey.clone());
        Ok(survey)
    }

    fn all_linted(&self, project: &Project, ids: &[SpecId]) -> Survey {
        parallel::map(ids, |id| (id.clone(), self.linted(project, id))).into()
    }

    fn linted(&self, project: &Project, id: &SpecId) -> Arc<Linted> {
        let linted = self.lints.get(id, |reads| {
            let dir = SpecDir::open(&project.state_dir, id)
                .map_err(|error| (Phase::Requirements, error))?;
            reads.note(CHECKED.map(|phase| dir.document_file(phase)));
            let [first, second, third] = CHECKED
                .map(|phase| dir.text(&phase.document_path()).map_err(|error| (phase, error)));
            Ok(lint([first?.as_deref(), second?.as_deref(), third?.as_deref()]))
        });
        linted.unwrap_or_else(|(phase, error): (Phase, StoreError)| {
            let place = Place { phase, line: 1, column: 1, end_column: 1 };
            let failure = Failure::from(error);
            let message = project.fit_to_commit(&format!(
                "{}; {}",
                failure.message,
                failure.hint.unwrap_or_default()
            ));
            Arc::new(Linted {
                findings: vec![Finding { place, rule: Rule::Unreadable, message }],
                ..Linted::default()
            })
        })
    }
}

fn is_on(project: &Project, disable: &[Rule], rule: Rule) -> bool {
    !disable.contains(&rule) && !project.config.check.disable.contains(&rule)
}

/// `wanted` is sorted by id. Where `others` has one of those too, it is passed over.
fn report(
    project: &Project,
    wanted: &[(SpecId, Arc<Linted>)],
    others: &[(SpecId, Arc<Linted>)],
    disable: &[Rule],
) -> CheckReport {
    let others =
        others.iter().filter(|(id, _)| wanted.binary_search_by_key(&id, |(id, _)| id).is_err());
    let mut planners: HashMap<&str, Vec<&SpecId>> = HashMap::new();
    for (id, linted) in wanted.iter().chain(others) {
        linted.planned.iter().for_each(|(path, _)| planners.entry(path).or_default().push(id));
    }
    let missing = missing_files(project, wanted.iter().map(|(_, linted)| &**linted));
    let diagnostics = parallel::map(wanted, |(id, linted)| {
        let spec = SpecDir::at(&project.state_dir, id);
        let mut findings = linted.in_repository(&spec, &missing);
        let planned = linted.planned.iter();
        findings.extend(
            planned.filter_map(|(path, place)| shared(path, *place, id, &planners[&**path])),
        );
        diagnosed(project, &spec, findings, disable)
    });
    let diagnostics: Vec<Diagnostic> = diagnostics.into_iter().flatten().collect();
    let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
    CheckReport { specs: wanted.len(), errors, warnings: diagnostics.len() - errors, diagnostics }
}

impl Snapshot {
    /// What this spec has to answer for by itself.
    pub fn diagnostics(&self, project: &Project) -> Vec<Diagnostic> {
        let linted = lint(CHECKED.map(|phase| self.document(phase)));
        report(project, &[(self.dir.id.clone(), Arc::new(linted))], &[], &[]).diagnostics
    }
}

/// Each file is looked for once, however many specs cite it.
fn missing_files<'a>(
    project: &Project,
    specs: impl IntoIterator<Item = &'a Linted>,
) -> HashSet<&'a str> {
    let cited = specs.into_iter().flat_map(|linted| &linted.cited);
    let mut paths: HashSet<&str> = cited.map(|(path, _)| path.as_str()).collect();
    paths.retain(|path| !project.root.join(path).exists());
    paths
}

impl Linted {
    fn in_repository(&self, spec: &SpecDir, missing: &HashSet<&str>) -> Vec<Finding> {
        let is_missing = |(path, _): &&(String, Place)| {
            missing.contains(&**path) && !spec.path.join(store::IMPORTED).join(path).exists()
        };
        let missing = self.cited.iter().filter(is_missing).map(|(path, place)| Finding {
            place: *place,
            rule: Rule::MissingFile,
            message: format!("{path} does not exist; if it is to be made, mark it (new)"),
        });
        self.findings.iter().cloned().chain(missing).collect()
    }
}

fn shared(path: &str, place: Place, own: &SpecId, planners: &[&SpecId]) -> Option<Finding> {
    let rivals = planners.iter().filter(|&&id| id != own).take(NAMED_RIVALS);
    let mut rivals = rivals.map(|id| id.as_str()).collect::<Vec<_>>().join(", ");
    if let Some(more @ 1..) = planners.len().checked_sub(NAMED_RIVALS + 1) {
        rivals += &format!(" and {more} more");
    }
    let message = format!("{path} is also to be changed by open tasks of {rivals}");
    (planners.len() > 1).then_some(Finding { place, rule: Rule::SharedFile, message })
}

fn diagnosed(
    project: &Project,
    spec: &SpecDir,
    mut findings: Vec<Finding>,
    disable: &[Rule],
) -> Vec<Diagnostic> {
    findings.retain(|finding| is_on(project, disable, finding.rule));
    findings.sort_by_key(|finding| (finding.place, finding.rule));
    let paths = CHECKED.map(|phase| spec.public_path(&phase.document_path()));
    let diagnostic = |mut finding: Finding| {
        // Only a task with no number is named by its words.
        if finding.message.contains("the task \"") {
            finding.message = project.scanner.redact(&finding.message).into_owned();
        }
        let path = paths[finding.place.phase as usize].clone();
        finding.in_spec(&spec.id, path)
    };
    findings.into_iter().map(diagnostic).collect()
}
