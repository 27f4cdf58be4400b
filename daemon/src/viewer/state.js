// What is selected and what is filtered out. Views listen here, and do not know of each other.

import { chainOf, graph, items, neighbourhood } from "./model.js";

export const state = {
  /** @type {Item | undefined} */
  selected: undefined,
  /** @type {Set<Item>} */
  chain: new Set(),
  /** Left out of the graph alone. @type {Set<Kind>} */
  hiddenKinds: new Set(),
};

/** @typedef {"select" | "reveal" | "filter" | "theme"} Change */
const changes = new EventTarget();
export const on = (/** @type {Change} */ change, /** @type {() => void} */ act) =>
  changes.addEventListener(change, act);
export const announce = (/** @type {Change} */ change) => changes.dispatchEvent(new Event(change));
export const isDrawn = (/** @type {Item} */ item) =>
  item === state.selected || (item.shown && !state.hiddenKinds.has(item.kind));

/** @param {Item} [item] */
export function select(item) {
  state.selected = item;
  state.chain = item ? chainOf(item) : new Set();
  announce("select");
}

/** Selects it, and brings it into view. @param {Item} item */
export function reveal(item) {
  select(item);
  announce("reveal");
}

/** @param {FormData} form */
export function filter(form) {
  const tone = /** @type {Tone | ""} */ (form.get("tone"));
  const [days, reach] = [Number(form.get("days")), Number(form.get("reach"))];
  const near = reach && state.selected ? neighbourhood(state.selected, reach - 1) : undefined;
  const since = Date.parse(graph.day) - days * 86_400_000;
  const recent = new Set(items.filter(({ at }) => days && at && Date.parse(at) >= since).map((item) => item.ticket));
  for (const item of items) {
    const { ticket } = item;
    const inScope = !!ticket && (!days || recent.has(ticket)) && (!near || near.has(ticket));
    item.shown =
      inScope && (!tone || (ticket.counts[tone] > 0 && (item === ticket || !item.tone || item.tone === tone)));
  }
  // Areas go last, since a shared page object can lead to one.
  const shared = items.filter((item) => !item.ticket).sort((a, b) => +(a.kind === "area") - +(b.kind === "area"));
  for (const item of shared) item.shown = !(tone || days || near) || item.up.some((user) => user.shown);
  announce("filter");
}
