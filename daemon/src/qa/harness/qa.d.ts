import type { APIRequestContext, BrowserContext, Page, TestType } from "@playwright/test";

export type { APIRequestContext, APIResponse, Locator, Page } from "@playwright/test";
export { expect } from "@playwright/test";

export interface Fixtures {
  /** Signed in as the scenario's first role, unless it is tagged @signed-out. */
  page: Page;
  context: BrowserContext;
  /** Likewise. A path that starts with "/" counts from the API's base URL. */
  request: APIRequestContext;
  /** For another role that the scenario is tagged with, or with null for someone who is signed out. */
  pageAs: (role: string | null) => Promise<Page>;
  requestAs: (role: string | null) => Promise<APIRequestContext>;
  /** The config's test_data. */
  // biome-ignore lint/suspicious/noExplicitAny: the config gives its shape
  data: any;
}

export const test: TestType<Fixtures, object>;

/** For login scripts, and not for tests. */
export type WebLogin = (given: { page: Page; role: string; email: string; password: string }) => Promise<unknown>;
export type HttpLogin = (given: {
  request: APIRequestContext;
  baseURL: string;
  role: string;
  user: string;
  password: string;
}) => Promise<{ headers: Record<string, string>; expiresAt?: Date }>;
