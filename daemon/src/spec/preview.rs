//! Shows what a run would do or send, without calling a model.

use xchecker_protocol::history::Origin;
use xchecker_protocol::job::{Action, Goal, Plan, Prompt, RunRequest, Step};
use xchecker_protocol::packet::{PacketManifest, Priority};
use xchecker_protocol::{Failure, Phase, SpecId};

use super::attempt::only_hook_is_due;
use super::brief::{Brief, Task};
use super::input::Input;
use super::lockfile::Programs;
use super::run::of_step;
use super::snapshot::Snapshot;
use super::{Engine, admit, fixup, goal, idea};
use crate::config::Project;
use crate::context::{Document, Packet};
use crate::llm::{Provider, choose_model};
use crate::store::{IDEA_FILE, SpecWriter};

impl Engine {
    /// Fails as the run would before its first call, and changes nothing.
    pub async fn plan(&self, project: &Project, request: &RunRequest) -> Result<Plan, Failure> {
        let mut snapshot = admit::spec(project, request)?;
        admit::provider(self, project, request, &snapshot)?;
        let phases = goal::phases(&request.goal, &snapshot);
        let first = phases.first().unwrap_or(&Phase::Requirements).name();
        if let Some(idea) =
            idea::after(project, request, &snapshot).map_err(|failure| of_step(first, failure))?
        {
            snapshot.set(Input::Idea, Some(idea));
        }
        let mut plan = Plan {
            spec_id: request.spec_id.clone(),
            provider: project.config.llm.provider.to_string(),
            steps: Vec::new(),
            fixups: None,
            warnings: project.warnings(),
        };
        let drift =
            self.check_lockfile(project, &snapshot.dir, Programs::Trusted, request.strict_lock);
        plan.warnings.extend(drift.await?);
        let mut is_first = true;
        for phase in phases {
            let action = match goal::is_needed(request, &snapshot, phase) {
                false if is_first => Action::Skip,
                _ if snapshot.approval_awaited(project, phase).is_some() => Action::AwaitApproval,
                true => Action::Run,
                false => Action::RunIfChanged,
            };
            let mut step = Step { phase, action, model: None, packet: None };
            if matches!(action, Action::Run | Action::RunIfChanged)
                && goal::calls_a_model(&request.goal, phase)
                && !only_hook_is_due(request, &snapshot, phase)
            {
                step.model = Some(self.plan_model(project, phase, &mut plan)?);
                if is_first {
                    let task = Task::of(request, &snapshot, phase);
                    let brief = Brief::new(self, project, &snapshot, phase, task)?;
                    brief.request().map_err(|failure| of_step(phase.name(), failure))?;
                    plan.warnings.extend(brief.packet.withheld());
                    step.packet = Some(brief.manifest());
                }
            }
            if phase == Phase::Fixup && is_first && (action == Action::Run || request.apply_fixups)
            {
                let fixups = fixup::plan(project, request, &snapshot);
                plan.fixups = Some(fixups.map_err(|failure| failure.meaning("fixup would fail"))?);
            }
            is_first &= action == Action::Skip;
            plan.steps.push(step);
        }
        Ok(plan)
    }

    /// A provider that this machine lacks is a warning here, so that a config can be tried anywhere.
    fn plan_model(
        &self,
        project: &Project,
        phase: Phase,
        plan: &mut Plan,
    ) -> Result<String, Failure> {
        let (model, warning) = match Provider::for_phase(project, &self.clients, phase.into()) {
            Ok(provider) => {
                plan.provider = provider.kind.to_string();
                (provider.model, provider.stands_in)
            }
            Err(failure) => (
                choose_model(project, project.config.llm.provider, phase.into())?,
                Some(project.redacted(failure).message),
            ),
        };
        plan.warnings.extend(warning.filter(|warning| !plan.warnings.contains(warning)));
        Ok(model)
    }

    /// The packet of a phase, by default the next to run.
    pub fn context(
        &self,
        project: &Project,
        id: &SpecId,
        phase: Option<Phase>,
    ) -> Result<PacketManifest, Failure> {
        let snapshot = Snapshot::of_existing(project, id)?;
        let phase = phase.or(snapshot.progress(project).next_phase()).unwrap_or(Phase::Final);
        let request = RunRequest::new(id.clone(), Goal::Phase(phase));
        let task = Task::of(&request, &snapshot, phase);
        Ok(Brief::new(self, project, &snapshot, phase, task)?.packet.manifest)
    }

    /// The repository files that would go with `query`, were it an idea.
    pub fn query_context(
        &self,
        project: &Project,
        query: String,
    ) -> Result<PacketManifest, Failure> {
        let idea = Document { title: String::new(), path: "idea".into(), text: query };
        let mut manifest = Packet::build(project, &self.index, vec![idea])?.manifest;
        manifest.files.retain(|file| file.priority != Priority::Upstream);
        Ok(manifest)
    }

    /// The prompt for a chat window. The request's idea is stored, unless the prompt cannot be made.
    pub fn prompt(
        &self,
        project: &Project,
        request: &RunRequest,
        phase: Phase,
    ) -> Result<Prompt, Failure> {
        let mut snapshot = admit::spec(project, request)?;
        let spec = &SpecWriter::briefly(&project.state_dir, &request.spec_id, "xc prompt")?;
        let new_idea = idea::after(project, request, &snapshot)?;
        let mut warnings = Vec::new();
        if let Some(idea) = &new_idea {
            if snapshot.idea().is_some_and(|old| old != idea) {
                warnings.push(format!(
                    "the idea is replaced; `xc history {}` has the old one",
                    spec.id
                ));
            }
            snapshot.set(Input::Idea, Some(idea.clone()));
        }
        let brief =
            Brief::new(self, project, &snapshot, phase, Task::of(request, &snapshot, phase))?;
        let prompt = brief.request()?.to_text();
        new_idea.map(|idea| spec.replace(IDEA_FILE, &idea, Origin::Written)).transpose()?;
        brief.keep_given(spec)?.save(spec, phase)?;
        brief.keep_excerpts();
        warnings.extend(brief.packet.withheld());
        Ok(Prompt { spec_id: spec.id.clone(), phase, prompt, warnings })
    }
}
