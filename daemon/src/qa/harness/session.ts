// What the daemon has written for this run.

import { readFileSync } from "node:fs";
import type { BrowserContextOptions } from "@playwright/test";

export interface Login {
  headers: Record<string, string>;
  storageState: BrowserContextOptions["storageState"] | null;
}

export interface Target {
  baseURL: string;
  roles: Record<string, Login>;
}

export interface Scenario {
  title: string;
  roles: string[];
  isOutline?: boolean;
  isSignedOut?: boolean;
  isSkipped?: boolean;
  data?: unknown;
  /** For a look at a page. */
  path?: string;
}

interface Session {
  /** The file to run. */
  file: string;
  /** The project's own Playwright config, and a browser that is on PATH. */
  config: string | null;
  browser: string | null;
  origins: string[];
  web?: Target;
  http?: Target;
  scenarios: Scenario[];
  login?: { script: string; adapter: "web" | "http"; role: string; name: string; secret: string; baseURL: string };
}

export const session: Session = JSON.parse(readFileSync(`${__dirname}/session.json`, "utf8"));

export function scenarioOf(title: string): Scenario {
  const outlines = session.scenarios.filter((it) => it.isOutline && title.startsWith(it.title));
  const [longest] = outlines.sort((a, b) => b.title.length - a.title.length);
  return session.scenarios.find((it) => it.title === title) ?? longest ?? { title, roles: [] };
}
