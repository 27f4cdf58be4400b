// The tree of specs, phases, criteria and tasks.

import {
  EventEmitter,
  Range,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCheckboxState,
  TreeItemCollapsibleState,
  type Uri,
  workspace,
} from "vscode";
import type { PhaseStatus, SpecProgress, TaskInfo, TraceRow } from "./api";
import type { Project } from "./project";
import type { Projects } from "./projects";

export type Phase = PhaseStatus["phase_id"];

/** What a command is about. */
export interface Target {
  project: Project;
  spec: SpecProgress;
  phase?: PhaseStatus;
  task?: TaskInfo;
}

type Node = Partial<Target> & { project: Project; tasks?: TaskInfo[]; criterion?: TraceRow };

const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
/** With more specs than this, each starts folded. */
const FEW = 3;

const ICONS = {
  fresh: new ThemeIcon("pass", new ThemeColor("testing.iconPassed")),
  stale: new ThemeIcon("warning", new ThemeColor("problemsWarningIcon.foreground")),
  drifted: new ThemeIcon("git-compare", new ThemeColor("problemsInfoIcon.foreground")),
  failed: new ThemeIcon("error", new ThemeColor("problemsErrorIcon.foreground")),
  "not written": new ThemeIcon("circle-large-outline", new ThemeColor("disabledForeground")),
  running: new ThemeIcon("loading~spin"),
};

export function documentOf({ project, spec }: Target, phase: Phase): Uri | undefined {
  const artifact = spec.artifacts.find(({ path }) => path.endsWith(`-${phase}.md`));
  return artifact && project.file(spec.spec_id, artifact.path);
}

export class Tree implements TreeDataProvider<Node> {
  private readonly changes = new EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private shown?: string;

  constructor(private readonly projects: Projects) {}

  /** While it redraws, VS Code forgets which row a click is on, so it redraws only for a change. */
  update(): void {
    const state = this.projects.all.map(({ folder, specs, jobs, isConnected }) => [folder, specs, jobs, isConnected]);
    const shown = JSON.stringify(state);
    if (shown !== this.shown) {
      this.shown = shown;
      this.redraw();
    }
  }

  redraw(): void {
    this.changes.fire();
  }

  async getChildren(node?: Node): Promise<Node[]> {
    const [first, second] = this.projects.all;
    if (!node) {
      return second
        ? this.projects.all.map((project) => ({ project }))
        : first
          ? this.getChildren({ project: first })
          : [];
    }
    const { project, spec, phase, task } = node;
    if (!spec) {
      return project.specs.map((spec) => ({ project, spec }));
    }
    if (!phase) {
      return spec.phase_statuses.map((phase) => ({ project, spec, phase }));
    }
    if (!node.tasks && !project.isConnected) {
      return [];
    }
    if (phase.phase_id === "requirements") {
      const { rows } = await project.call("spec.trace", { spec_id: spec.spec_id });
      return rows.map((criterion) => ({ ...node, criterion }));
    }
    const tasks = node.tasks ?? (await project.call("task.list", { spec_id: spec.spec_id })).tasks;
    return tasks.filter(({ parent }) => (parent ?? undefined) === task?.id).map((task) => ({ ...node, task, tasks }));
  }

  getTreeItem({ project, spec, phase, task, tasks = [], criterion }: Node): TreeItem {
    const item = !spec
      ? new TreeItem(project.folder.name, Expanded)
      : !phase
        ? specItem({ project, spec })
        : criterion
          ? criterionItem({ project, spec }, criterion)
          : !task
            ? phaseItem({ project, spec }, phase)
            : taskItem({ project, spec }, task, tasks);
    // Two criteria may have one id.
    item.id = criterion ? undefined : [project.folder.index, spec?.spec_id, phase?.phase_id, task?.line].join("/");
    return item;
  }
}

function stateOf(phase: PhaseStatus): keyof typeof ICONS {
  return phase.status === "failed" ? "failed" : (phase.freshness ?? "not written");
}

function words(flags: Record<string, unknown>, separator: string): string {
  return Object.keys(flags)
    .filter((word) => flags[word])
    .join(separator);
}

function open(document: Uri | undefined, line?: number): TreeItem["command"] {
  const options = line ? { selection: new Range(line - 1, 0, line - 1, 0) } : {};
  return document && { command: "vscode.open", title: "Open", arguments: [document, options] };
}

function specItem({ project, spec }: Target): TreeItem {
  const item = new TreeItem(spec.spec_id, project.specs.length > FEW ? Collapsed : Expanded);
  const job = project.jobs.find(({ spec_id }) => spec_id === spec.spec_id);
  const states = ["failed", "stale", "not written", "drifted"] as const;
  const first = (state: string): PhaseStatus | undefined =>
    spec.phase_statuses.find((phase) => stateOf(phase) === state);
  const worst = states.find(first);
  const isUnreadable = spec.phase_statuses.length === 0;
  item.iconPath = ICONS[job ? "running" : isUnreadable ? "failed" : (worst ?? "fresh")];
  item.description =
    job?.state ??
    (spec.awaiting_approval
      ? `${spec.awaiting_approval} awaits approval`
      : worst
        ? `${first(worst)?.phase_id} ${worst}`
        : (spec.warnings[0] ?? (spec.pending_fixups ? "fixups pending" : "up to date")));
  item.tooltip = spec.warnings.join("\n") || undefined;
  const due = !job && worst && worst !== "drifted";
  item.contextValue = words({ busy: job, due, revisable: !job, fixups: spec.pending_fixups }, " ");
  return item;
}

function phaseItem(target: Target, phase: PhaseStatus): TreeItem {
  const { project, spec } = target;
  const { phase_id, freshness, edited, approved } = phase;
  const item = new TreeItem(phase_id, ["requirements", "tasks"].includes(phase_id) && freshness ? Collapsed : None);
  const job = project.jobs.find(({ spec_id }) => spec_id === spec.spec_id);
  const state = job?.phase === phase_id ? "running" : stateOf(phase);
  const fixups = phase_id === "fixup" && spec.pending_fixups > 0;
  const pending = `${spec.pending_fixups} ${spec.pending_fixups === 1 ? "file" : "files"} to change`;
  item.iconPath = ICONS[state];
  item.description = words({ [state]: true, edited, approved, [pending]: fixups }, ", ");
  item.tooltip = phase.error ?? undefined;
  item.command = open(documentOf(target, phase_id));
  const isWritten = !job && freshness && phase_id !== "fixup";
  const due = !job && state !== "fresh" && state !== "drifted";
  const approvable = isWritten && !approved && ["requirements", "design", "tasks"].includes(phase_id);
  item.contextValue = words({ busy: state === "running", due, fixups, revisable: isWritten, approvable }, " ");
  return item;
}

function criterionItem(target: Target, { criterion, text, proof }: TraceRow): TreeItem {
  const verdicts = proof.scenarios.map(({ reason, verdict }) => reason ?? verdict);
  const item = new TreeItem(`${criterion} ${verdicts[0] ?? "no scenario"}`, None);
  const icons = { VERIFIED: ICONS.fresh, BROKEN: ICONS.failed, STALE: ICONS.stale, GAP: ICONS["not written"] };
  item.iconPath = icons[proof.status];
  item.description = text;
  item.tooltip = [text, ...proof.scenarios.map(({ title }, place) => `${title}: ${verdicts[place]}`)].join("\n");
  item.command = open(documentOf(target, "requirements"));
  return item;
}

function taskItem(target: Target, task: TaskInfo, all: TaskInfo[]): TreeItem {
  const hasParts = all.some(({ parent }) => parent === task.id);
  const item = new TreeItem(`${task.id} ${task.title.replaceAll("`", "")}`, hasParts ? Expanded : None);
  const { Checked, Unchecked } = TreeItemCheckboxState;
  const waiting = `waits for ${task.blocked_by.join(", ")}`;
  const isDone = task.state === "done";
  if (hasParts || !workspace.isTrusted) {
    item.iconPath = isDone ? ICONS.fresh : undefined;
  } else {
    item.checkboxState = isDone ? Checked : Unchecked;
  }
  item.description = words(
    {
      started: task.state === "started",
      optional: task.optional,
      "its criterion has changed": task.flagged,
      [waiting]: !isDone && task.blocked_by.length,
    },
    ", ",
  );
  item.command = open(documentOf(target, "tasks"), task.line);
  return item;
}
