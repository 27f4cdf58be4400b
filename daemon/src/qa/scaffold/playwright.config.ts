// `xc qa` takes `use`, `timeout`, `expect`, `workers` and `fullyParallel` from here. It sets the rest itself.

import { defineConfig } from "@playwright/test";

export default defineConfig({
  timeout: 30_000,
  expect: { timeout: 5_000 },
  use: { browserName: "chromium", actionTimeout: 10_000 },
});
