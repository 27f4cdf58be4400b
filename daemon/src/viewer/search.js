// The search box, which finds nodes by any of their words.

import { items } from "./model.js";
import { byId, h, KIND_NAMES, kindOf, number, row } from "./widgets.js";

const MOST = 30;
const folded = (/** @type {string} */ text) => text.normalize("NFKC").toLowerCase();
/** @type {string[] | undefined} */
let haystacks;

/** Exact names come first, then names that hold the query, each by kind. @param {string} query */
function find(query) {
  haystacks ??= items.map(({ name, text, status, verdict, ticket, facts }) =>
    folded([name, text, status, verdict, ticket?.name, ...facts.map(([, value]) => value)].join(" ")),
  );
  const words = query.split(/\s+/);
  const found = items.filter((_, place) => words.every((word) => haystacks?.[place].includes(word)));
  const ranked = found.map((item) => {
    const name = folded(item.name);
    return { item, rank: (name === query ? 0 : name.includes(query) ? 100 : 200) + KIND_NAMES.indexOf(item.kind) };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

/** @param {() => void} leave Moves the focus on, once a result is chosen. */
export function startSearch(leave) {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  const results = byId("results");
  /** @type {HTMLElement[]} */
  let options = [];
  let active = 0;
  const open = (/** @type {boolean} */ isOpen) => {
    results.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
  };
  const activate = (/** @type {number} */ place) => {
    active = (place + options.length) % options.length;
    for (const option of options) option.ariaSelected = String(option === options[active]);
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    options[active]?.scrollIntoView({ block: "nearest" });
  };
  input.oninput = input.onfocus = () => {
    const query = folded(input.value).trim();
    const found = query ? find(query) : [];
    options = found.slice(0, MOST).map((item, place) => {
      const where = item.ticket && item.ticket !== item ? ` · ${item.ticket.name}` : "";
      return Object.assign(row(item, kindOf(item) + where), { id: `result-${place}`, role: "option", tabIndex: -1 });
    });
    const count = found.length > MOST ? `The first ${MOST} of ${number(found.length)}` : `${found.length} found`;
    results.replaceChildren(h("h3", count), ...options);
    open(!!query);
    activate(0);
  };
  input.onblur = () => open(false);
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") activate(active + 1);
    else if (event.key === "ArrowUp") activate(active - 1);
    else if (event.key === "Enter") options[active]?.click();
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  };
  // The list would close on the press, before the click.
  results.onmousedown = (event) => event.preventDefault();
  results.onclick = leave;
}
