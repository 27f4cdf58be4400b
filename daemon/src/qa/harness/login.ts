// Runs the project's login script for one role. No generated code is loaded beside it.

import { expect, type TestInfo, test } from "@playwright/test";
import { session } from "./session";

const { script = "", adapter, role, name, secret: password, baseURL = "" } = session.login ?? {};

function handOver(info: TestInfo, login: object): Promise<void> {
  return info.attach("xchecker", { body: JSON.stringify({ login: JSON.stringify(login) }) });
}

if (adapter === "web") {
  test("login", async ({ page }, info) => {
    const visited: string[] = [];
    page.on("domcontentloaded", () => visited.push(new URL(page.url()).pathname));
    await require(script).default({ page, role, email: name, password });
    const isStillThere = (): boolean => new URL(page.url()).pathname === visited[0];
    const isAsking = async (): Promise<boolean> =>
      isStillThere() && page.locator("[type=password]").first().isVisible();
    await expect.poll(isAsking, "the login page still asks for a password").toBe(false);
    // A page that serves those who are signed in too says nothing of a session.
    const loginPath = isStillThere() || visited[0] === "/" ? null : visited[0];
    await handOver(info, { storageState: await page.context().storageState({ indexedDB: true }), loginPath });
  });
} else {
  test("login", async ({ request }, info) => {
    const given = { request, baseURL: baseURL.replace(/\/$/, ""), role, user: name, password };
    await handOver(info, { storageState: null, ...(await require(script).default(given)) });
  });
}
