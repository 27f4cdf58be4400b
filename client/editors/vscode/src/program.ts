// Finds and runs `xc`.

import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { workspace } from "vscode";
import which from "which";
import type { DaemonStatus, Failure } from "./api";
import { Refusal } from "./refusal";

/** It runs in the project, where a relative entry of PATH would find the project's own files. */
export async function findXc(): Promise<string> {
  const name = workspace.getConfiguration("xchecker").get("path", "xc");
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
  const found = await which(name, { path: folders.join(path.delimiter), nothrow: true });
  if (!found) {
    throw new Refusal({ message: `cannot find ${name}`, hint: "install xchecker, or set xchecker.path" });
  }
  return path.resolve(found);
}

/** `xc` checks that the daemon is this user's and this project's, so its word is taken for the address. */
export async function startDaemon(cwd: string): Promise<DaemonStatus> {
  const started = promisify(execFile)(await findXc(), ["daemon", "start", "--json"], { cwd });
  const { stdout } = await started.catch((error: Error & { stdout?: string }) => {
    throw error.stdout ? new Refusal((JSON.parse(error.stdout) as { failure: Failure }).failure) : error;
  });
  return JSON.parse(stdout) as DaemonStatus;
}
