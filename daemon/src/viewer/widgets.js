// The marks and elements that the views share. Text only ever enters the page as text nodes.

import { sum } from "./model.js";
import { reveal } from "./state.js";

const CIRCLE = "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0";

/**
 * A shape tells the kind. `size` is its radius in the layout's unit.
 * @type {Record<Kind, {many: string, size: number, shape: string}>}
 */
export const KINDS = {
  ticket: { many: "Specs", size: 20, shape: CIRCLE },
  requirement: { many: "Requirements", size: 6, shape: "M0-1.1 1.05-.35.65.9H-.65L-1.05-.35Z" },
  criterion: { many: "Criteria", size: 9, shape: CIRCLE },
  task: { many: "Tasks", size: 7.5, shape: "M-.9-.9H.9V.9H-.9Z" },
  file: { many: "Files", size: 6.5, shape: "M-.75-1H.2L.75-.45V1H-.75Z" },
  scenario: { many: "Scenarios", size: 9, shape: "M0-1.15 1.15 0 0 1.15-1.15 0Z" },
  failure: { many: "Failures", size: 8.5, shape: "M0-1.25 1.2.85H-1.2Z" },
  page: { many: "Pages", size: 7, shape: "M-1.1-.75H1.1V.75H-1.1Z" },
  operation: { many: "Operations", size: 7, shape: "M-1-.75H.4L1.15 0 .4.75H-1Z" },
  area: { many: "Areas", size: 22, shape: "M0-1.1.95-.55V.55L0 1.1-.95.55V-.55Z" },
};
export const KIND_NAMES = /** @type {Kind[]} */ (Object.keys(KINDS));

/** So that colour alone never tells a status. A gap, or an open task, is hollow. @type {Record<string, string>} */
export const MARKS = { good: "M-.42.02-.12.32.42-.3", bad: "M-.3-.3.3.3M.3-.3-.3.3", stale: "M0-.42V.05L.32.25" };
export const TONE_NAMES = { good: "Verified", bad: "Broken", stale: "Stale", gap: "No scenario" };
/** In the order in which charts stack them. */
export const STACK = /** @type {Tone[]} */ (Object.keys(TONE_NAMES));

/** @typedef {{kind: Kind, tone?: Tone, status?: string | null}} Marked */
/** @param {Marked} item */
export function looks({ kind, tone, status }) {
  const mark = status === "done" ? "good" : status === "started" ? "stale" : tone;
  const colour = tone ?? (kind === "task" ? "task" : kind === "page" || kind === "operation" ? "code" : "plain");
  return { colour, mark: MARKS[mark ?? ""], hollow: tone === "gap" || status === "open" };
}

/** @typedef {Node | string | null | undefined | false} Child */
/**
 * @template {Element} E
 * @param {E} element @param {Record<string, string | number>} attributes @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @type {(tagAndClasses: string, ...children: Child[]) => HTMLElement} */
export const h = (tagAndClasses, ...children) => {
  const [tag, ...classes] = tagAndClasses.split(".");
  return filled(document.createElement(tag), classes.length ? { class: classes.join(" ") } : {}, children);
};

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(classes: string, onclick: () => void, ...children: Child[]) => HTMLElement} */
export const button = (classes, onclick, ...children) => Object.assign(h(`button${classes}`, ...children), { onclick });

/** SHOP-2 comes before SHOP-10. */
export const { compare } = new Intl.Collator("en", { numeric: true });
export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const number = (/** @type {number | null} */ value) => value?.toLocaleString("en") ?? "";
export const percent = (/** @type {Counts} */ counts) => Math.floor((100 * counts.good) / (sum(counts) || 1));
export const inWords = (/** @type {string} */ word) =>
  word.charAt(0).toUpperCase() + word.slice(1).toLowerCase().replaceAll("_", " ");
export const kindOf = (/** @type {Item} */ item) => (item.kind === "ticket" ? "Spec" : inWords(item.kind));
export const statusOf = (/** @type {Item} */ { status }) => (status === "GAP" ? TONE_NAMES.gap : inWords(status ?? ""));
export const describe = (/** @type {Item} */ item) =>
  [`${kindOf(item)} ${item.name}`, item.text, statusOf(item)].filter(Boolean).join(" · ");
export const notice = (/** @type {string} */ title, /** @type {string} */ hint) =>
  h("div.notice", h("h2", title), h("p.muted", hint));

/** @param {Marked} item */
export function icon(item) {
  const { colour, mark, hollow } = looks(item);
  const attributes = {
    class: `icon ${colour}${hollow ? " hollow" : ""}`,
    viewBox: "-1.3 -1.3 2.6 2.6",
    "aria-hidden": "true",
  };
  return svg(
    "svg",
    attributes,
    svg("path", { d: KINDS[item.kind].shape }),
    mark && svg("path", { d: mark, class: "mark" }),
  );
}

export const toneKey = (/** @type {Tone} */ tone) => h("span.key", icon({ kind: "criterion", tone }), TONE_NAMES[tone]);
export const badge = (/** @type {Item} */ item) =>
  item.status && h(`span.badge.${looks(item).colour}`, icon(item), statusOf(item));

/** @param {Item} item */
export function chip(item, name = item.name) {
  return Object.assign(
    button(".chip", () => reveal(item), icon(item), h("span", name)),
    { title: describe(item) },
  );
}

/** @param {Item} item @param {string} [aside] */
export function row(item, aside = statusOf(item)) {
  const words = h("span.words", h("b", item.name), " ", h("span.muted", item.text));
  return Object.assign(
    button(".row", () => reveal(item), icon(item), words, h("small.muted", aside)),
    { title: describe(item) },
  );
}

/** @param {Counts} counts */
export function bar(counts) {
  const tones = STACK.filter((tone) => counts[tone]);
  const parts = tones.map((tone) => h(`i.${tone}`));
  for (const [place, part] of parts.entries()) part.style.flexGrow = String(counts[tones[place]]);
  const title = tones.map((tone) => `${TONE_NAMES[tone]}: ${counts[tone]}`).join(", ");
  return Object.assign(h("span.bar", ...parts), { role: "img", title });
}

/**
 * A table in pages, which a column with a key can sort.
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {[heading: string, cell: (row: Row) => Child | Child[], key?: (row: Row) => number | string][]} columns
 * @param {number} size
 */
export function table(title, rows, columns, size) {
  const [body, place] = [h("tbody"), h("span.muted")];
  let [sorted, first] = [rows, 0];
  const turn = (/** @type {number} */ to) => {
    if (to < 0 || to >= rows.length) return;
    first = to;
    const page = sorted.slice(first, first + size);
    body.replaceChildren(...page.map((each) => h("tr", ...columns.map(([, cell]) => h("td", ...[cell(each)].flat())))));
    place.textContent = `${number(first + 1)}–${number(first + page.length)} of ${number(rows.length)}`;
  };
  const heads = columns.map(([heading, , key]) => {
    if (!key) return h("th", heading);
    const sort = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      sorted = rows.toSorted((a, b) => {
        const [x, y] = [key(a), key(b)];
        return sign * (typeof x === "number" ? x - Number(y) : compare(x, String(y)));
      });
      turn(0);
    };
    /** @type {HTMLElement} */
    const head = h("th", button("", sort, heading));
    return head;
  });
  turn(0);
  const pager =
    rows.length > size
      ? [button(".tool", () => turn(first - size), "Previous"), button(".tool", () => turn(first + size), "Next")]
      : [];
  const grid = Object.assign(h("table", h("thead", h("tr", ...heads)), body), { ariaLabel: title });
  return h("div.card", h("div.heading", h("h2", title), place, ...pager), grid);
}
