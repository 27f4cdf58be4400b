// What the models are writing: an output channel for each spec, with its current phase.

import { type Disposable, type OutputChannel, window, workspace } from "vscode";
import type { Event } from "./api";
import type { Project } from "./project";

export class Output implements Disposable {
  private readonly channels = new Map<string, OutputChannel>();
  private latest?: OutputChannel;
  private isAwaited = false;

  /** Only a job that is started in this window may take over the panel. */
  awaitJob(): void {
    this.isAwaited = workspace.getConfiguration("xchecker").get("showOutput", true);
  }

  reveal(): void {
    if (this.latest) {
      this.latest.show(true);
    } else {
      void window.showInformationMessage("No model has written anything since this window was opened.");
    }
  }

  show(project: Project, specId: string, event: Event): void {
    switch (event.type) {
      case "packet_built":
        this.channel(project, specId).replace(`<!-- ${specId}: ${event.phase} -->\n`);
        if (this.isAwaited) {
          this.isAwaited = false;
          this.reveal();
        }
        break;
      case "retry":
        this.channel(project, specId).replace(`<!-- ${specId}: ${event.phase} again, because ${event.reason} -->\n`);
        break;
      case "text":
        this.channel(project, specId).append(event.delta);
        break;
      case "finished":
        this.isAwaited = false;
        break;
    }
  }

  private channel(project: Project, specId: string): OutputChannel {
    const folder = (workspace.workspaceFolders?.length ?? 0) > 1 ? `${project.folder.name}/` : "";
    const name = `xchecker: ${folder}${specId}`;
    this.latest = this.channels.get(name) ?? window.createOutputChannel(name, "markdown");
    this.channels.set(name, this.latest);
    return this.latest;
  }

  dispose(): void {
    for (const channel of this.channels.values()) {
      channel.dispose();
    }
  }
}
