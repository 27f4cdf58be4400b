// Logs one role in. Fit it to your login page. The browser's cookies and storage are then cached, encrypted.

import type { WebLogin } from "@xchecker/qa";

const logIn: WebLogin = async ({ page, email, password }) => {
  await page.goto("/login");
  const form = page.url();
  await page.getByRole("textbox", { name: /e-?mail|user/i }).fill(email);
  await page.getByLabel(/^password/i).fill(password);
  await page
    .getByRole("button", { name: /log ?in|sign ?in/i })
    .first()
    .click();
  await page.waitForURL((url) => url.href !== form, { timeout: 10_000 });
};

export default logIn;
