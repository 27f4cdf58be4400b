// The commands of the tree and the palette.

import { window } from "vscode";
import type { RunRequest } from "./api";
import type { Fixups } from "./fixups";
import type { Output } from "./output";
import type { Project } from "./project";
import type { Projects } from "./projects";
import { plain, Refusal, requireTrustedWorkspace } from "./refusal";
import type { Target } from "./tree";

type Command = (...clicked: (Target | undefined)[]) => unknown;

/** The spec, and the phase if any, whose file this is. */
export function targetOf(projects: Projects, uri?: string): Target | undefined {
  for (const project of projects.all) {
    const spec = project.specs.find(({ spec_id }) => uri?.startsWith(project.file(spec_id, "/").toString()));
    if (spec) {
      return { project, spec, phase: spec.phase_statuses.find(({ phase_id }) => uri?.endsWith(`0-${phase_id}.md`)) };
    }
  }
  return undefined;
}

export function commandsOf(projects: Projects, output: Output, fixups: Fixups): Record<string, Command> {
  /** From the palette, a command is about the active document, or else a spec that the user picks. */
  const onSpec =
    (command: (target: Target) => unknown): Command =>
    async (...given) => {
      const [clicked] = given;
      // To take the active document for a row that VS Code has forgotten could run the wrong spec.
      if (given.length > 0 && !clicked) {
        throw new Refusal({ message: "the list changed just as you clicked", hint: "click again" });
      }
      const known = clicked?.spec ? clicked : targetOf(projects, window.activeTextEditor?.document.uri.toString());
      const specs = projects.all.flatMap((project) =>
        project.specs.map((spec) => ({ label: spec.spec_id, description: project.folder.name, project, spec })),
      );
      const target = known ?? (await window.showQuickPick(specs, { title: "Which spec?" }));
      return target && command(target);
    };

  const onProject =
    (command: (project: Project) => unknown): Command =>
    async () => {
      const project = await projects.pick();
      return project && command(project);
    };

  const write = async (project: Project, request: RunRequest): Promise<void> => {
    output.awaitJob();
    const { phases, progress } = await project.run(request);
    const notes = phases.flatMap(({ phase, warnings }) => warnings.map((warning) => `${phase}: ${warning}`));
    if (progress?.awaiting_approval) {
      notes.push(`${progress.awaiting_approval} awaits your approval`);
    } else if (phases.every(({ outcome }) => outcome === "up_to_date")) {
      notes.push(`it was up to date through ${phases.at(-1)?.phase}`);
    }
    if (notes.length > 0) {
      void window.showInformationMessage(plain(`${request.spec_id}: ${notes.join("; ")}.`));
    }
  };

  return {
    newSpec: onProject(async (project) => {
      const validateInput = (id: string): Promise<string> =>
        project.call("spec.status", { spec_id: id.trim() }).then(
          () => "There is a spec of that name already.",
          // A name that the daemon cannot even read fails with no kind.
          (error: unknown) => (error instanceof Refusal && !error.failure.kind ? error.failure.message : ""),
        );
      const id = await window.showInputBox({ title: "The spec's name", placeHolder: "csv-export", validateInput });
      const idea = id && (await window.showInputBox({ title: "What is to be built?", ignoreFocusOut: true }));
      return idea && write(project, { spec_id: id.trim(), idea, goal: { through: "requirements" } });
    }),
    update: onSpec(({ project, spec, phase }) =>
      write(project, { spec_id: spec.spec_id, goal: { through: phase?.phase_id ?? "final" } }),
    ),
    change: onSpec(async ({ project, spec, phase }) => {
      const title = `What should change in ${phase?.phase_id ?? spec.spec_id}?`;
      const instruction = await window.showInputBox({ title, ignoreFocusOut: true });
      return (
        instruction &&
        write(project, { spec_id: spec.spec_id, goal: { revise: { phase: phase?.phase_id, instruction } } })
      );
    }),
    accept: onSpec(({ project, spec, phase }) => {
      requireTrustedWorkspace();
      const document = phase?.phase_id ?? spec.awaiting_approval;
      if (!document) {
        throw new Refusal({
          message: `nothing in ${spec.spec_id} awaits approval`,
          hint: "open a document to approve it",
        });
      }
      return project.call("spec.approve", { spec_id: spec.spec_id, phase: document });
    }),
    stop: onSpec(({ project, spec }) => {
      const own = project.jobs.filter(({ spec_id }) => spec_id === spec.spec_id);
      return Promise.all(own.map(({ job_id }) => project.call("job.cancel", { job_id })));
    }),
    showFixups: onSpec((target) => fixups.preview(target)),
    writeFixups: onSpec((target) => fixups.apply(target)),
    startWatch: () => Promise.all(projects.all.filter(({ watch }) => !watch).map((project) => project.startWatch())),
    stopWatch: () => projects.all.map((project) => project.stopWatch()),
    trust: onProject(trust),
    showOutput: () => output.reveal(),
    connect: () => projects.discover(),
  };
}

async function trust(project: Project): Promise<unknown> {
  requireTrustedWorkspace();
  const asked = async (): Promise<string> => {
    const { permissions } = await project.call("trust.status", {});
    return permissions.map(({ setting, value }) => `${setting}: ${value}`).join("\n");
  };
  const detail = await asked();
  if (!detail) {
    return window.showInformationMessage("This project's config asks for nothing that needs trust.");
  }
  if (await window.showWarningMessage("Let this project run and reach these?", { modal: true, detail }, "Trust")) {
    return (await asked()) === detail ? project.call("trust.grant", {}) : trust(project);
  }
  return undefined;
}
