// `@xchecker/qa`: Playwright's `test`, signed in as each scenario's role and kept to its origins.

import { type BrowserContext, test as base, type Page, type TestInfo } from "@playwright/test";
import { Calls } from "./calls";
import type { Fixtures } from "./qa";
import { type Login, type Scenario, scenarioOf, session, type Target } from "./session";

export { expect } from "@playwright/test";

// Any function leads to a constructor that compiles text, and so past every check of the source.
for (const sample of [() => {}, async () => {}, function* () {}, async function* () {}]) {
  const refusal = (): never => {
    throw new Error("tests may not compile text");
  };
  Object.defineProperty(refusal, "name", { value: sample.constructor.name });
  Object.defineProperty(Object.getPrototypeOf(sample), "constructor", { value: refusal });
}

interface Run {
  scenario: Scenario;
  calls: Calls;
  /** The role that it starts as. */
  role: string | null;
  page: { url?: string; snapshot?: string };
  secrets: string[];
}

function loginOf({ scenario }: Run, target: Target | undefined, role: string | null): Login | undefined {
  if (role !== null && !scenario.roles.includes(role)) {
    throw new Error(`the scenario is not tagged @role:${role}`);
  }
  return role === null ? undefined : target?.roles[role];
}

async function describe(page: Page): Promise<[snapshot: string, passwords: string[]]> {
  const tree = await page.locator("body").ariaSnapshot({ timeout: 2000 });
  const ids = await page.locator("[data-testid]").evaluateAll((all) => all.map((it) => it.dataset.testid));
  const fields = page.locator("input[type=password]");
  const passwords = await fields.evaluateAll((all: HTMLInputElement[]) => all.map((it) => it.value));
  return [[tree, ...[...new Set(ids)].map((id) => `- testid ${JSON.stringify(id)}`)].join("\n"), passwords];
}

async function lookAt(context: BrowserContext, run: Run, { status }: TestInfo): Promise<void> {
  const page = context.pages().at(-1);
  if (page && (status !== "passed" || run.scenario.path) && !run.page.snapshot) {
    const [snapshot, passwords] = await describe(page).catch((): [string, string[]] => ["", []]);
    run.page = { url: page.url(), snapshot };
    run.secrets.push(...passwords);
  }
  const cookies = await context.cookies().catch(() => []);
  run.secrets.push(...cookies.map(({ value }) => value).filter((value) => value.length >= 12));
}

export const test = base.extend<Pick<Fixtures, "pageAs" | "requestAs"> & { data: unknown; run: Run }>({
  run: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from its pattern
    async ({}, use, info) => {
      const scenario = scenarioOf(info.title);
      info.skip(scenario.isSkipped === true);
      const role = scenario.isSignedOut ? null : (scenario.roles[0] ?? null);
      const run: Run = { scenario, role, calls: new Calls(), page: {}, secrets: [] };
      await use(run);
      const seen = { log: await run.calls.log(), blocked: [...run.calls.blocked], secrets: run.secrets, ...run.page };
      await info.attach("xchecker", { body: JSON.stringify(seen), contentType: "application/json" });
    },
    { auto: true },
  ],

  data: ({ run }: { run: Run }, use: (data: unknown) => Promise<void>) => use(run.scenario.data),

  context: async ({ context, run }, use, info) => {
    const login = loginOf(run, session.web, run.role);
    if (login?.storageState) {
      await context.setStorageState(login.storageState);
    }
    await run.calls.guardBrowser(context, login);
    await use(context);
    await lookAt(context, run, info);
  },

  pageAs: async ({ browser, run }, use, info) => {
    const opened: BrowserContext[] = [];
    await use(async (role) => {
      const login = loginOf(run, session.web, role);
      const context = await browser.newContext({ storageState: login?.storageState ?? undefined });
      opened.unshift(context);
      await run.calls.guardBrowser(context, login);
      return context.newPage();
    });
    for (const context of opened) {
      await lookAt(context, run, info);
      await context.close();
    }
  },

  requestAs: async ({ playwright, run }, use) => {
    const target = session.http ?? session.web;
    await use(async (role) => {
      const login = loginOf(run, target, role);
      const client = await playwright.request.newContext({ storageState: login?.storageState ?? undefined });
      run.calls.guardClient(client, target?.baseURL, login);
      return client;
    });
  },

  request: async ({ requestAs, run }, use) => use(await requestAs(run.role)),
});
