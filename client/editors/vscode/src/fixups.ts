// The review's pending fixups in the diff editor.

import { commands, type TextDocumentContentProvider, Uri, window, workspace } from "vscode";
import type { FixupTexts } from "./api";
import { plain } from "./refusal";
import type { Target } from "./tree";

export class Fixups implements TextDocumentContentProvider {
  static readonly scheme = "xchecker-fixup";
  /** Of the latest preview. */
  private readonly texts = new Map<string, string>();
  private previews = 0;

  provideTextDocumentContent(uri: Uri): string {
    return this.texts.get(uri.toString()) ?? "";
  }

  async preview(target: Target): Promise<void> {
    const { project, spec } = target;
    const { spec_id } = spec;
    const isOutdated = spec.phase_statuses.some((phase) => phase.phase_id === "fixup" && phase.freshness === "stale");
    if (isOutdated && workspace.isTrusted) {
      await project.run({ spec_id, goal: { phase: "fixup" } });
    }
    const shown = await project.call("spec.fixups", { spec_id });
    await this.open(target, shown);
    if (shown.refusals.length > 0) {
      await window.showWarningMessage(
        plain(`${shown.refusals.join("; ")}. Correct or delete it in the fixup document.`),
      );
    } else if (shown.files.length === 0) {
      await window.showInformationMessage(`${spec_id} has no pending fixups.`);
    } else if (
      workspace.isTrusted &&
      (await window.showInformationMessage(`Apply these fixups to ${spec_id}?`, "Apply"))
    ) {
      // The question may have been on show for hours.
      const now = await project.call("spec.fixups", { spec_id });
      await (JSON.stringify(now) === JSON.stringify(shown) ? this.apply(target) : this.preview(target));
    }
  }

  async apply({ project, spec }: Target): Promise<void> {
    const { fixups } = await project.run({ spec_id: spec.spec_id, goal: { phase: "fixup" }, apply_fixups: true });
    const paths = fixups?.applied_earlier ? [] : (fixups?.files ?? []).map(({ path }) => path.split("/").at(-1));
    const outcome =
      paths.length > 0 ? `Changed ${paths.join(", ")}. \`xc undo\` reverts that.` : "Nothing was pending.";
    void window.showInformationMessage(plain(outcome));
  }

  private async open({ project, spec }: Target, { files }: FixupTexts): Promise<void> {
    this.texts.clear();
    this.previews += 1;
    const side = (path: string, name: string, text?: string | null): Uri | undefined => {
      const uri = Uri.from({ scheme: Fixups.scheme, path: `/${path}`, query: `${name}-${this.previews}` });
      this.texts.set(uri.toString(), text ?? "");
      return text == null ? undefined : uri;
    };
    const changes = files.map(({ path, before, after }) => [
      Uri.joinPath(project.folder.uri, path),
      side(path, "before", before),
      side(path, "after", after),
    ]);
    if (changes.length > 0) {
      await commands.executeCommand("vscode.changes", `Fixups for ${spec.spec_id}`, changes);
    }
  }
}
