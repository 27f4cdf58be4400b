// Opens pages, so that tests are written for the elements that they really have.

import { test } from "./index";
import { session } from "./session";

for (const { title, path = "/" } of session.scenarios) {
  test(title, async ({ page }) => {
    await page.goto(path);
    await page.waitForLoadState("networkidle", { timeout: 3000 }).catch(() => "it keeps a connection open");
  });
}
