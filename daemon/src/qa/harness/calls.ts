// Keeps a test to its origins, and records its calls as a HAR log.

import { setTimeout } from "node:timers/promises";
import type { APIRequestContext, BrowserContext, Page, Request } from "@playwright/test";
import { type Login, session } from "./session";

const MAX_BODY_BYTES = 2_000_000;
const RECORDED = ["document", "xhr", "fetch"];

interface Answer {
  status(): number;
  headers(): Record<string, string>;
  body(): Promise<Buffer>;
}

const listed = (headers: Record<string, string>): { name: string; value: string }[] =>
  Object.entries(headers).map(([name, value]) => ({ name, value }));

const isAllowed = (url: URL): boolean => session.origins.includes(url.origin.replace(/^ws/, "http"));

const isForeign = (url: URL): boolean => /^(http|ws)s?:$/.test(url.protocol) && !isAllowed(url);

export class Calls {
  readonly blocked = new Set<string>();
  private readonly entries: Promise<object>[] = [];

  /** A body that is still streaming is left out. */
  async log(): Promise<object> {
    const late = setTimeout(1000, undefined, { ref: false });
    const entries = await Promise.all(this.entries.map((entry) => Promise.race([entry, late])));
    return { entries: entries.filter(Boolean) };
  }

  async guardBrowser(context: BrowserContext, login?: Login): Promise<void> {
    const isChromium = context.browser()?.browserType().name() === "chromium";
    if (!isChromium && Object.keys(login?.headers ?? {}).length > 0) {
      throw new Error("a token can be kept to its own origin only in Chromium");
    }
    await context.route(isForeign, (route) => {
      this.blocked.add(new URL(route.request().url()).origin);
      return route.abort("blockedbyclient");
    });
    await context.routeWebSocket(isForeign, (socket) => socket.close());
    const record = (request: Request, answer?: Answer): void => {
      if (RECORDED.includes(request.resourceType()) && isAllowed(new URL(request.url()))) {
        this.record(request.method(), request.url(), request.headers(), answer, request.resourceType());
      }
    };
    context.on("response", (response) => record(response.request(), response));
    context.on("requestfailed", (request) => request.failure()?.errorText.includes("ABORTED") || record(request));
    context.on("page", (page) => {
      const frame = page.mainFrame();
      const goto = frame.goto.bind(frame);
      const guarded = isChromium && this.guardHops(page, login).catch(() => "the page has closed");
      frame.goto = async (url, options) => {
        await guarded;
        // A route never sees `file:`.
        return goto(this.permit(new URL(url, session.web?.baseURL)), options);
      };
    });
    this.guardClient(context.request, session.web?.baseURL, login);
  }

  /** A route sees no redirect, and the headers that it adds would follow one anywhere. */
  private async guardHops(page: Page, login?: Login): Promise<void> {
    const devtools = await page.context().newCDPSession(page);
    const own = new URL(session.web?.baseURL ?? "about:blank").origin;
    devtools.on("Fetch.requestPaused", async ({ requestId, request }) => {
      const url = new URL(request.url);
      const isSigned = url.origin === own && Object.keys(login?.headers ?? {}).length > 0;
      const headers = isSigned ? listed({ ...login?.headers, ...request.headers }) : undefined;
      if (isForeign(url)) {
        this.blocked.add(url.origin);
      }
      const answered = isForeign(url)
        ? devtools.send("Fetch.failRequest", { requestId, errorReason: "BlockedByClient" })
        : devtools.send("Fetch.continueRequest", { requestId, headers });
      await answered.catch(() => "the page has closed");
    });
    await devtools.send("Fetch.enable");
  }

  guardClient(client: APIRequestContext, baseURL: string | undefined, login?: Login): void {
    const fetch = client.fetch.bind(client);
    const base = new URL(baseURL ?? "about:blank");
    const prefix = base.pathname.replace(/\/$/, "");
    client.fetch = async (target, options = {}) => {
      const path = typeof target === "string" ? target : target.url();
      const isUnderBase = /^\/(?!\/)/.test(path) && !path.startsWith(`${prefix}/`);
      let url = new URL(isUnderBase ? prefix + path : path, `${base.origin}${prefix}/`);
      // Redirects are followed here, so that each is held to the origins too.
      for (let left = options.maxRedirects ?? 20, sent = options; ; left--) {
        const headers = { ...(url.origin === base.origin ? login?.headers : {}), ...sent.headers };
        const method = sent.method ?? "GET";
        const answer = await fetch(this.permit(url), { ...sent, headers, maxRedirects: 0 });
        this.record(method, answer.url(), headers, answer);
        const { location } = answer.headers();
        if (left === 0 || !location || ![301, 302, 303, 307, 308].includes(answer.status())) {
          return answer;
        }
        url = new URL(location, answer.url());
        sent =
          answer.status() >= 307 ? { ...sent, params: undefined } : { headers: sent.headers, timeout: sent.timeout };
      }
    };
  }

  private permit(url: URL): string {
    if (!isAllowed(url) && url.href !== "about:blank") {
      this.blocked.add(url.origin);
      throw new Error(`${url.protocol}//${url.host} is not an origin that tests may reach`);
    }
    return url.href;
  }

  private record(method: string, url: string, headers: Record<string, string>, answer?: Answer, type?: string): void {
    const entry = async (): Promise<object> => {
      const isJson = answer?.headers()["content-type"]?.includes("json");
      const body = isJson ? await answer?.body().catch(() => undefined) : undefined;
      const text = body && body.length <= MAX_BODY_BYTES ? body.toString() : undefined;
      const response = answer && { status: answer.status(), headers: listed(answer.headers()), content: { text } };
      return { request: { method, url, headers: listed(headers) }, response, _resourceType: type };
    };
    this.entries.push(entry());
  }
}
