// The trend tab: how the criteria have stood, from snapshot to snapshot.

import { graph, standings, sum } from "./model.js";
import { bar, h, notice, number, percent, STACK, svg, TONE_NAMES, table, toneKey } from "./widgets.js";

const PLOT = { left: 56, right: 1180, top: 14, bottom: 290 };
const dayOf = (/** @type {number} */ time) => new Date(time).toISOString().slice(0, 10);

/** @typedef {{time: number, counts: Counts, totals: Totals}} Sample */

/** @param {Sample[]} samples */
function chart(samples) {
  const [start, end] = [samples[0].time, samples[samples.length - 1].time];
  const most = Math.max(4, ...samples.map(({ counts }) => sum(counts)));
  const unit = 10 ** Math.floor(Math.log10(most / 4));
  const tick = Math.ceil(most / 4 / unit) * unit;
  const x = (/** @type {number} */ time) => PLOT.left + ((time - start) / (end - start)) * (PLOT.right - PLOT.left);
  const y = (/** @type {number} */ count) => PLOT.bottom - (count / (4 * tick)) * (PLOT.bottom - PLOT.top);
  const height = (/** @type {Counts} */ counts, /** @type {number} */ layers) =>
    STACK.slice(0, layers).reduce((total, tone) => total + counts[tone], 0);
  const edge = (/** @type {number} */ layers) =>
    samples.map(({ time, counts }) => `${x(time)},${y(height(counts, layers))}`);
  const last = samples[samples.length - 1].counts;
  let lastLabel = Infinity;
  const bands = STACK.map((tone, layer) => {
    lastLabel = Math.min(y(height(last, layer) + last[tone] / 2) + 4, lastLabel - 16);
    return svg(
      "g",
      { class: tone },
      svg("polygon", { points: [...edge(layer + 1), ...edge(layer).reverse()].join(" ") }),
      svg("text", { x: PLOT.right + 12, y: lastLabel }, `${number(last[tone])} ${TONE_NAMES[tone].toLowerCase()}`),
    );
  });
  const lines = STACK.map((tone, layer) =>
    svg("polyline", { class: tone, points: edge(layer + 1).join(" ") }),
  ).reverse();
  const grid = [0, 1, 2, 3, 4].flatMap((step) => [
    svg("line", { x1: PLOT.left, x2: PLOT.right, y1: y(step * tick), y2: y(step * tick) }),
    svg("text", { x: PLOT.left - 10, y: y(step * tick) + 4, "text-anchor": "end" }, number(step * tick)),
  ]);
  let lastDate = -Infinity;
  const dates = samples.map(({ time }) => {
    if (x(time) - lastDate < 130) return null;
    lastDate = x(time);
    return svg("text", { x: x(time), y: PLOT.bottom + 22, "text-anchor": "middle" }, dayOf(time));
  });
  const attributes = {
    class: "chart",
    viewBox: "0 0 1320 324",
    role: "img",
    "aria-label": "Criteria by status over time",
  };
  return svg("svg", attributes, ...grid, ...bands, ...lines, ...dates);
}

export function trendView() {
  const samples = graph.trend.map(({ at, totals }) => ({ time: Date.parse(at), counts: standings(totals), totals }));
  const hint = "“xc qa coverage” records a snapshot, and a trend takes two.";
  if (!samples.length) return [notice("No trend yet", hint)];
  const [first, last] = [samples[0], samples[samples.length - 1]];
  const ends = [first, last].map(({ counts, time }) => `${percent(counts)}% on ${dayOf(time)}`);
  const heading = h("div.heading", h("h2", `Verified criteria: ${ends.join(", ")}`), ...STACK.map(toneKey));
  /** @type {(tone: Tone) => [string, (sample: Sample) => string]} */
  const column = (tone) => [TONE_NAMES[tone], ({ counts }) => number(counts[tone])];
  return [
    h("div.card", ...(last.time > first.time ? [heading, chart(samples)] : [notice("No trend yet", hint)])),
    table(
      "Snapshots of the whole project",
      samples.toReversed(),
      [
        ["Day", ({ time }) => dayOf(time), ({ time }) => time],
        [
          "Criteria",
          ({ counts }) => h("div.share", bar(counts), `${percent(counts)}%`),
          ({ counts }) => percent(counts),
        ],
        ...STACK.map(column),
        ["Specs complete", ({ totals }) => `${number(totals.complete)} of ${number(totals.specs)}`],
        ["Areas covered", ({ totals }) => `${number(totals.areas.covered)} of ${number(sum(totals.areas))}`],
      ],
      25,
    ),
  ];
}
