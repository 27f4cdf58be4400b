// The coverage tab: a map of the areas by risk, and lists of the areas and the specs.

import { areas, byScore, only, sum, tickets, worstFirst } from "./model.js";
import { reveal } from "./state.js";
import { badge, bar, button, chip, describe, h, icon, notice, number, percent, statusOf, table } from "./widgets.js";

const MOST_TILES = 30;
/** The map's shape, near enough to keep the tiles square. */
const [WIDE, HIGH] = [4, 1];
/** An area with little risk still needs a tile that can be read. */
const LEAST = areas.reduce((most, area) => Math.max(most, area.score ?? 0), 1) / 6;
const weight = (/** @type {Item} */ area) => Math.max(area.score ?? 0, LEAST);
const weightOf = (/** @type {Item[]} */ some) => some.reduce((total, area) => total + weight(area), 0);

/**
 * Halves the list by weight, across the longer side.
 * @type {(some: Item[], width: number, height: number) => HTMLElement}
 */
const treemap = (some, width, height) => {
  if (some.length === 1) return tile(some[0]);
  const whole = weightOf(some);
  let cut = 1;
  while (cut < some.length - 1 && weightOf(some.slice(0, cut)) + weight(some[cut]) / 2 < whole / 2) cut++;
  const across = width > height * 1.6;
  const halves = [some.slice(0, cut), some.slice(cut)].map((half) => {
    const share = weightOf(half) / whole;
    const element = across ? treemap(half, width * share, height) : treemap(half, width, height * share);
    element.style.flex = `${share * 100} 0 0`;
    return element;
  });
  return h(across ? "div.split" : "div.split.down", ...halves);
};

/** @param {Item} area */
function tile(area) {
  const specs = only("ticket", area.up);
  const words = [
    h("b", icon(area), h("span", area.name)),
    h("small.line", `${statusOf(area)} · ${specs.length} ${specs.length === 1 ? "spec" : "specs"}`),
    h(
      "span.specs",
      ...specs.slice(0, 6).map((spec) => h("small.key", icon(spec), h("span", `${spec.name} ${spec.text}`))),
    ),
    h("strong", h("small", "risk "), number(area.score)),
  ];
  return Object.assign(
    button(`.tile.${area.tone ?? "plain"}`, () => reveal(area), ...words),
    { title: describe(area) },
  );
}

/** @param {Item[]} ranked */
function areaCards(ranked) {
  const specs = (/** @type {Item} */ area) => only("ticket", area.up).length;
  const some = ranked.length > MOST_TILES ? `The ${MOST_TILES} riskiest. ` : "";
  const heading = h(
    "div.heading",
    h("h2", "Coverage map"),
    h("span.muted", `${some}Size shows risk: recent specs, doubled in a critical area, plus recent bugs`),
  );
  return [
    h("div.card.wide", heading, h("div.map", treemap(ranked.slice(0, MOST_TILES), WIDE, HIGH))),
    table(
      "Areas",
      ranked,
      [
        ["Area", (area) => chip(area), (area) => area.name],
        ["Status", badge, worstFirst],
        ["Specs", (area) => number(specs(area)), specs],
        ["Risk", (area) => number(area.score), (area) => area.score ?? 0],
      ],
      25,
    ),
  ];
}

export function coverageView() {
  const [ranked, specs] = [areas, tickets].map((all) => byScore(all.filter((item) => item.shown)));
  if (!ranked.length && !specs.length)
    return [notice("No coverage to show", "It comes from specs, and from the areas that they modify.")];
  const list = table(
    "Specs",
    specs,
    [
      ["Spec", (spec) => h("div.criterion", chip(spec), h("span.line.muted", spec.text)), (spec) => spec.name],
      ["Status", badge, worstFirst],
      [
        "Verified",
        ({ counts }) => h("div.share", bar(counts), `${counts.good}/${sum(counts)}`),
        ({ counts }) => percent(counts),
      ],
      ["Gap", (spec) => number(spec.score), (spec) => spec.score ?? 0],
    ],
    25,
  );
  list.classList.add("broad");
  return [...(ranked.length ? areaCards(ranked) : []), list];
}
