// The graph as linked items, and the questions that the views ask of it.

/** @type {Graph} */
export const graph = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Record<string, Tone>} */
const TONE_OF = {
  VERIFIED: "good",
  COVERED: "good",
  COMPLETE: "good",
  BROKEN: "bad",
  FAILING: "bad",
  STALE: "stale",
  GAP: "gap",
  UNCOVERED: "gap",
};

/** Worst first. @type {Tone[]} */
export const TONES = ["bad", "gap", "stale", "good"];

/** @type {Item[]} */
export const items = graph.nodes.map((node) => {
  const tone = node.kind === "failure" ? "bad" : TONE_OF[node.status ?? ""];
  const counts = { good: 0, bad: 0, stale: 0, gap: 0 };
  return Object.assign(node, { tone, counts, up: [], down: [], peers: [], extent: 0, shown: true });
});

export const only = (/** @type {Kind} */ kind, among = items) => among.filter((item) => item.kind === kind);
export const tickets = only("ticket");
export const areas = only("area");

/** Each runs from the ticket's side to the verdict's. */
export const links = graph.edges.map(([from, to, edge]) => {
  const [a, b] = edge === "implements" || edge === "satisfies" ? [items[to], items[from]] : [items[from], items[to]];
  const level = edge === "linked" || edge === "similar";
  (level ? a.peers : a.down).push(b);
  (level ? b.peers : b.up).push(a);
  return { a, b, edge, length: distance(a, b) };
});

for (const item of items) item.ticket = item.kind === "ticket" ? item : items[item.owner ?? -1];
for (const item of items) {
  // As in the layout, what only one ticket uses lies on that ticket's disc.
  const users = new Set(item.kind === "area" ? [] : item.up.map((user) => user.ticket));
  item.disc = item.ticket ?? (users.size === 1 ? [...users][0] : undefined);
  if (item.disc) item.disc.extent = Math.max(item.disc.extent, 34, distance(item, item.disc) + 14);
  if (item.kind === "criterion" && item.ticket && item.tone) item.ticket.counts[item.tone]++;
}
for (const ticket of tickets) ticket.tone ??= TONES.find((tone) => ticket.counts[tone]) ?? "gap";

/** @param {{x: number, y: number}} a @param {{x: number, y: number}} b */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** @param {Item} item @param {"up" | "down"} way */
function follow(item, way) {
  const found = new Set([item]);
  for (const each of found) for (const next of each[way]) found.add(next);
  return found;
}

export const chainOf = (/** @type {Item} */ item) =>
  new Set([...follow(item, "up"), ...follow(item, "down"), ...item.peers]);
export const ticketsOf = (/** @type {Item} */ item) =>
  item.ticket ? [item.ticket] : only("ticket", [...follow(item, "up")]);
export const worstFirst = (/** @type {Item} */ item) => (item.tone ? TONES.indexOf(item.tone) : TONES.length);
export const byScore = (/** @type {Item[]} */ among) => among.toSorted((a, b) => (b.score ?? 0) - (a.score ?? 0));
export const sum = (/** @type {Record<string, number>} */ counts) => Object.values(counts).reduce((a, b) => a + b, 0);

/** @param {Totals} totals @returns {Counts} */
export function standings({ criteria }) {
  return { good: criteria.verified, bad: criteria.broken, stale: criteria.stale, gap: criteria.gap };
}

/** The item's tickets, and those within `steps` links or shared nodes. @param {Item} item @param {number} steps */
export function neighbourhood(item, steps) {
  const found = new Set(ticketsOf(item));
  for (let step = 0; step < steps; step++) {
    const near = new Set([...found].flatMap((ticket) => [...chainOf(ticket)]));
    for (const each of near) for (const ticket of ticketsOf(each)) found.add(ticket);
  }
  return found;
}
