// Paints one frame of the graph: from afar each ticket is a donut, and from near a disc of nodes.

import { writeLabels } from "./labels.js";
import { areas, byScore, items, links, sum, tickets } from "./model.js";
import { camera, inView, isLandmark, isNear, opacityOf, palette, pen, radiusOf, screenX, screenY } from "./stage.js";
import { isDrawn, state } from "./state.js";
import { KINDS, looks, MARKS, STACK } from "./widgets.js";

/** In a big graph, longer links would hide the rest. They are drawn for the selection. */
const LONGEST = items.length > 1500 ? 700 : Infinity;
const landmarks = [...byScore(tickets), ...byScore(areas)];
const outlines = [...Object.values(KINDS).map(({ shape }) => shape), ...Object.values(MARKS)];
const PATHS = Object.fromEntries(outlines.map((outline) => [outline, new Path2D(outline)]));

/** `from` and `to` are in turns from the top. @param {Item} item @param {number} radius */
function circle(item, radius, from = 0, to = 1) {
  pen.beginPath();
  pen.arc(screenX(item), screenY(item), radius, (2 * from - 0.5) * Math.PI, (2 * to - 0.5) * Math.PI);
}

/** @param {string} colour @param {number} width @param {string} [outline] */
function stroke(colour, width, outline) {
  pen.strokeStyle = palette[colour];
  pen.lineWidth = width;
  if (outline) pen.stroke(PATHS[outline]);
  else pen.stroke();
}

/** @param {Item} item @param {number} radius @param {string} colour */
function plate(item, radius, colour) {
  pen.globalAlpha = 1;
  pen.fillStyle = palette[colour];
  circle(item, radius);
  pen.fill();
}

/** @param {typeof links} some @param {string} colour @param {number} opacity */
function wires(some, colour, opacity, width = 1) {
  pen.globalAlpha = opacity;
  for (const { a, b } of some) {
    pen.setLineDash(a.kind === b.kind ? [5, 5] : []);
    pen.beginPath();
    pen.moveTo(screenX(a), screenY(a));
    pen.lineTo(screenX(b), screenY(b));
    stroke(colour, width);
  }
  pen.setLineDash([]);
}

/** @param {Item} ticket @param {number} radius */
function donut(ticket, radius) {
  const all = sum(ticket.counts);
  circle(ticket, radius);
  if (!all) stroke("gap", 1);
  let from = 0;
  for (const tone of STACK.filter((each) => ticket.counts[each])) {
    const to = from + ticket.counts[tone] / all;
    circle(ticket, radius * 0.84, from, to);
    stroke(tone, radius * (tone === "gap" ? 0.14 : 0.32));
    from = to;
  }
}

/** @param {Item} ticket @param {number} radius */
function tally(ticket, radius) {
  Object.assign(pen, { font: `600 ${radius * 0.42}px ${palette.font}`, textAlign: "center", fillStyle: palette.ink });
  pen.fillText(`${ticket.counts.good}/${sum(ticket.counts)}`, screenX(ticket), screenY(ticket) + radius * 0.15);
}

/** @param {Item} item */
function node(item) {
  const radius = radiusOf(item);
  const { colour, mark, hollow } = looks(item);
  const { shape } = KINDS[item.kind];
  const isTicket = item.kind === "ticket";
  if (isTicket && radius > 7) plate(item, radius, "surface");
  if (item.kind === "area") plate(item, radius * 1.3, "page");
  pen.globalAlpha = opacityOf(item);
  if (isTicket) donut(item, radius);
  if (isTicket && radius < 4) return;
  if (isTicket && isNear() && radius > 22) return tally(item, radius);
  pen.save();
  pen.transform(radius, 0, 0, radius, screenX(item), screenY(item));
  pen.fillStyle = palette[hollow ? "surface" : colour];
  if (!isTicket) pen.fill(PATHS[shape]);
  if (!isTicket && hollow) stroke(colour, Math.max(0.14, 1.25 / radius), shape);
  pen.lineCap = "round";
  if (mark && radius > 3.5) stroke(isTicket ? colour : "surface", isTicket ? 0.16 : 0.24, mark);
  pen.restore();
}

/** @param {Item | undefined} pointed */
export function paint(pointed) {
  const { selected, chain } = state;
  const seen = (isNear() ? items : landmarks).filter((item) => inView(item) && isDrawn(item));
  const isLit = (/** @type {{a: Item, b: Item}} */ { a, b }) => chain.has(a) && chain.has(b);
  const visible = links.filter((link) => {
    const { a, b } = link;
    const fits = (link.length < LONGEST || isLit(link)) && (isNear() || (isLandmark(a) && isLandmark(b)));
    // A scenario that satisfies a criterion reaches its ticket through that.
    const isImplied = link.edge === "tests" && b.up.length > 1;
    return fits && !isImplied && (inView(a) || inView(b)) && isDrawn(a) && isDrawn(b);
  });
  const [inside, between] = [true, false].map((wanted) =>
    visible.filter(({ a, b }) => (!!a.disc && a.disc === b.disc) === wanted),
  );

  pen.clearRect(0, 0, camera.width, camera.height);
  wires(between, "plain", selected ? 0.25 : 0.4);
  for (const ticket of isNear() ? seen.filter((item) => item.extent) : []) {
    plate(ticket, ticket.extent * camera.scale, "surface");
    stroke(ticket === selected?.ticket ? "accent" : "line", 1);
  }
  wires(inside, "plain", selected ? 0.35 : 0.6);
  wires(between.filter(isLit), "accent", chain.size < 12 ? 0.85 : 0.35, 1.25);
  wires(inside.filter(isLit), "accent", 0.85, 1.75);
  for (const item of seen) node(item);
  const marked = [...new Set([pointed, selected])].filter((item) => !!item);
  for (const item of marked) {
    node(item);
    pen.globalAlpha = 1;
    circle(item, radiusOf(item) * 1.15 + 3);
    stroke("accent", item === selected ? 2.5 : 1.25);
  }
  writeLabels(seen, marked);
}
