// The project's own settings for the browser, under ours for what is run and what is kept.

import { existsSync } from "node:fs";
import { chromium, defineConfig, type PlaywrightTestConfig } from "@playwright/test";
import { session } from "./session";

const own: PlaywrightTestConfig = session.config ? require(session.config).default : {};
const { browserName = "chromium", channel, launchOptions } = own.use ?? {};
const lacksItsOwn = browserName === "chromium" && !channel && !existsSync(chromium.executablePath());

export default defineConfig({
  timeout: own.timeout,
  expect: own.expect,
  workers: own.workers,
  fullyParallel: own.fullyParallel,
  testDir: "..",
  testMatch: session.file,
  respectGitIgnore: false,
  tsconfig: "./tsconfig.json",
  outputDir: "../results",
  reporter: [["json", { outputFile: "../report.json" }]],
  use: {
    actionTimeout: 10_000,
    ...own.use,
    launchOptions: { executablePath: (lacksItsOwn && session.browser) || undefined, ...launchOptions },
    baseURL: session.login?.baseURL ?? session.web?.baseURL,
    screenshot: session.login ? "off" : "only-on-failure",
    // Both hold every credential that was used.
    trace: "off",
    video: "off",
  },
});
