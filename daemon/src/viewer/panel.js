// The side panel: the selected node and its chain, or else what needs attention.

import { areas, byScore, only, sum, tickets, worstFirst } from "./model.js";
import { on, select, state } from "./state.js";
import { badge, bar, button, byId, describe, h, inWords, KIND_NAMES, KINDS, kindOf, number, row } from "./widgets.js";

const KEYS = [
  ["/", "Search"],
  ["1 2 3 4", "Change the view"],
  ["← ↑ ↓ →", "Move between nodes; with Shift, pan"],
  ["Enter", "Zoom to the selection"],
  ["+ − 0", "Zoom in, out, to fit"],
  ["Esc", "Clear the selection"],
];

/** @param {string} title @param {Item[]} all @param {(item: Item) => HTMLElement} toRow */
function group(title, all, toRow = (item) => row(item)) {
  if (!all.length) return null;
  const list = h("div");
  const extend = (/** @type {number} */ by) => {
    const rows = all.slice(list.childElementCount, list.childElementCount + by).map(toRow);
    list.append(...rows);
    more.hidden = list.childElementCount === all.length;
    rows[0].focus();
  };
  const more = button(".more", () => extend(100), "Show more");
  extend(5);
  return h("section", h("h3", title, h("span", number(all.length))), list, more);
}

/** @param {Item} item */
function details(item) {
  const facts = [
    ["Verdict", inWords(item.verdict ?? "")],
    [item.kind === "ticket" ? "Changed" : "Last run", item.at?.slice(0, 10)],
    ...item.facts,
  ].filter(([, value]) => value);
  const link = { href: item.url, target: "_blank", rel: "noreferrer" };
  const chain = [...state.chain].filter((other) => other !== item).sort((a, b) => worstFirst(a) - worstFirst(b));
  // An id such as 1.2 means little without its spec.
  const toRow = (/** @type {Item} */ other) =>
    row(other, other.owner === null || item.ticket ? undefined : other.ticket?.name);
  const close = Object.assign(
    button(".close", () => select(), "×"),
    { ariaLabel: "Clear the selection" },
  );
  return [
    h("div.heading", h("h3", kindOf(item)), badge(item), close),
    h("h2", item.name),
    item.text && h("p.text", item.text),
    sum(item.counts) > 0 &&
      h("p.muted", bar(item.counts), `${item.counts.good} of ${sum(item.counts)} criteria verified`),
    facts.length > 0 && h("dl", ...facts.flatMap(([label, value]) => [h("dt", label), h("dd", value)])),
    /^https?:\/\//i.test(item.url ?? "") && h("p", Object.assign(h("a", "Open the ticket ↗"), link)),
    ...KIND_NAMES.map((kind) => group(KINDS[kind].many, only(kind, chain), toRow)),
  ];
}

function overview() {
  const atRisk = byScore(areas.filter((area) => area.shown && area.tone !== "good"));
  const open = byScore(tickets.filter((ticket) => ticket.shown && ticket.status === "INCOMPLETE"));
  return [
    h("h2", atRisk.length + open.length ? "Needs attention" : "Overview"),
    group("Areas at risk", atRisk, (area) => row(area, `${inWords(area.status ?? "")} · risk ${number(area.score)}`)),
    group("Incomplete specs", open, (ticket) => row(ticket, `${ticket.counts.good}/${sum(ticket.counts)}`)),
    h(
      "section",
      h("h3", "Keys"),
      h("dl", ...KEYS.flatMap(([keys, job]) => [h("dt", h("kbd", keys)), h("dd.muted", job)])),
    ),
  ];
}

export function startPanel() {
  const panel = byId("panel");
  const show = () => {
    const { selected } = state;
    const hadFocus = panel.contains(document.activeElement);
    panel.replaceChildren(h("div", ...(selected ? details(selected) : overview())));
    panel.scrollTop = 0;
    panel.classList.toggle("idle", !selected);
    byId("spoken").textContent = selected ? describe(selected) : "";
    if (hadFocus) panel.focus();
  };
  on("select", show);
  on("filter", show);
  show();
}
