// What went wrong, and how the user is told.

import { commands, window, workspace } from "vscode";
import type { Failure } from "./api";

export class Refusal extends Error {
  constructor(readonly failure: Partial<Failure> & { message: string }) {
    const { message, location, hint } = failure;
    super(plain(`${message}${location ? ` (${location})` : ""}.${hint ? ` Hint: ${hint}` : ""}`));
  }
}

/** A notification makes a link of `[text](command:…)`, and ours quote files and models. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (");
}

export function requireTrustedWorkspace(): void {
  if (!workspace.isTrusted) {
    throw new Refusal({ message: "nothing is run in Restricted Mode", hint: "trust this folder first" });
  }
}

export async function report(error: unknown): Promise<void> {
  const failure = error instanceof Refusal ? error.failure : undefined;
  if (failure?.kind === "cancelled") {
    return;
  }
  const actions = failure?.hint?.includes("`xc trust`") ? ["Review and Trust"] : [];
  if (await window.showErrorMessage(error instanceof Error ? error.message : String(error), ...actions)) {
    await commands.executeCommand("xchecker.trust");
  }
}
