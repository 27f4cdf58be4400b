// Puts the parts together. Each is a view of the daemon, with no logic of its own.

import { commands, type ExtensionContext, TreeItemCheckboxState, window, workspace } from "vscode";
import { commandsOf } from "./commands";
import { Fixups } from "./fixups";
import { startLanguageClient } from "./language";
import { Output } from "./output";
import { Projects } from "./projects";
import { report } from "./refusal";
import { showStatus } from "./status";
import { Tree } from "./tree";

export async function activate({ subscriptions }: ExtensionContext): Promise<void> {
  const output = new Output();
  const fixups = new Fixups();
  const projects = new Projects(output);
  const tree = new Tree(projects);
  const view = window.createTreeView("xchecker.specs", {
    treeDataProvider: tree,
    manageCheckboxStateManually: true,
    showCollapseAll: true,
  });

  view.onDidChangeCheckboxState(async ({ items }) => {
    for (const [{ project, spec, task }, box] of items) {
      const state = box === TreeItemCheckboxState.Checked ? "done" : "open";
      if (spec && task) {
        await project
          .run({ spec_id: spec.spec_id, goal: { task: { id: task.id, state } }, wait: true })
          .catch((error: unknown) => {
            tree.redraw();
            void report(error);
          });
      }
    }
  });

  const named = Object.entries(commandsOf(projects, output, fixups));
  subscriptions.push(
    output,
    projects,
    view,
    showStatus(projects),
    projects.onDidChange(() => {
      tree.update();
      view.message = projects.all.find(({ problem }) => problem)?.problem;
    }),
    workspace.registerTextDocumentContentProvider(Fixups.scheme, fixups),
    workspace.onDidChangeWorkspaceFolders(() => projects.discover()),
    workspace.onDidGrantWorkspaceTrust(() => tree.redraw()),
    ...named.map(([name, command]) =>
      commands.registerCommand(
        `xchecker.${name}`,
        (...clicked) => void (async () => command(...clicked))().catch(report),
      ),
    ),
  );

  try {
    subscriptions.push(await startLanguageClient(projects, output));
    void projects.discover();
  } catch (error) {
    void report(error);
  }
}
