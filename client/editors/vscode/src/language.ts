// The client of `xc lsp`.

import { commands, workspace } from "vscode";
import { LanguageClient, type Middleware } from "vscode-languageclient/node";
import { targetOf } from "./commands";
import type { Output } from "./output";
import { findXc } from "./program";
import type { Projects } from "./projects";
import { report, requireTrustedWorkspace } from "./refusal";

export async function startLanguageClient(projects: Projects, output: Output): Promise<LanguageClient> {
  const executeCommand: Middleware["executeCommand"] = async (command, args, next) => {
    const target = targetOf(projects, args[0]?.uri);
    if (command === "xchecker.previewFixups" && target) {
      return commands.executeCommand("xchecker.showFixups", target);
    }
    try {
      requireTrustedWorkspace();
      await workspace.saveAll();
      output.awaitJob();
      await next(command, args);
    } catch (error) {
      void report(error);
    }
  };
  const client = new LanguageClient(
    "xchecker",
    "xchecker language server",
    { command: await findXc(), args: ["lsp"] },
    {
      documentSelector: [{ scheme: "file", pattern: "**/specs/*/artifacts/*.md" }],
      // The status bar has every job already.
      middleware: { executeCommand, handleWorkDoneProgress: () => {} },
    },
  );
  await client.start();
  return client;
}
