// The window's projects.

import { type Disposable, EventEmitter, Uri, type WorkspaceFolder, window, workspace } from "vscode";
import type { Event } from "./api";
import type { Output } from "./output";
import { type Observer, Project } from "./project";
import { report } from "./refusal";

export class Projects implements Observer, Disposable {
  all: Project[] = [];
  private readonly changes = new EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  constructor(private readonly output: Output) {}

  /** A folder with no state directory is left alone until the user starts a spec in it. */
  async discover(): Promise<void> {
    const folders = workspace.workspaceFolders ?? [];
    for (const gone of this.all.filter(({ folder }) => !folders.includes(folder))) {
      gone.dispose();
    }
    this.all = this.all.filter(({ folder }) => folders.includes(folder));
    this.changed();
    for (const folder of folders) {
      const state = workspace.fs.stat(Uri.joinPath(folder.uri, ".xchecker"));
      if (await state.then(Boolean, () => false)) {
        await this.of(folder).daemon().catch(report);
      }
    }
  }

  of(folder: WorkspaceFolder): Project {
    const project = this.all.find((known) => known.folder === folder) ?? new Project(folder, this);
    this.all = [...new Set([...this.all, project])];
    return project;
  }

  async pick(): Promise<Project | undefined> {
    const folders = workspace.workspaceFolders ?? [];
    const folder = folders.length > 1 ? await window.showWorkspaceFolderPick() : folders[0];
    return folder && this.of(folder);
  }

  changed(): void {
    this.changes.fire();
  }

  heard(project: Project, specId: string, event: Event): void {
    this.output.show(project, specId, event);
  }

  dispose(): void {
    for (const project of this.all) {
      project.dispose();
    }
  }
}
