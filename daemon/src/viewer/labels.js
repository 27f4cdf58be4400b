// Writes the names beside the nodes, the most important first, and leaves out those that would overlap.

import { distance } from "./model.js";
import { camera, isLandmark, isNear, opacityOf, palette, pen, radiusOf, screenX, screenY } from "./stage.js";
import { state } from "./state.js";

const MOST_LABELS = 200;
const LINE = 14;
const SIDES = [
  [0, 1],
  [0, -1],
  [1, 0],
  [-1, 0],
  [1, 1],
  [-1, 1],
  [1, -1],
  [-1, -1],
];

/** @typedef {{x: number, y: number, halfWidth: number, halfHeight: number}} Box */
/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) =>
  Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight;

/** @param {string} whole @param {string} font @param {number} room */
function fitted(whole, font, room) {
  pen.font = font;
  const letters = [...whole.slice(0, 120)];
  const share = room / pen.measureText(letters.join("")).width;
  const text = (share >= 1 ? letters : [...letters.slice(0, letters.length * share - 1), "…"]).join("");
  return { text, font, width: pen.measureText(text).width };
}

/** @param {Item} item @param {boolean} isMarked */
function linesOf(item, isMarked) {
  const across = 2 * item.extent * camera.scale;
  const room = isMarked ? 300 : across ? Math.max(across + 16, 100) : 170;
  const name = item.kind === "file" ? item.name.split("/").slice(-2).join("/") : item.name;
  const size = item.kind === "area" || across > 70 ? "600 13px" : `${isMarked ? 600 : 500} 11px`;
  // The panel has the selection's words, which here would hide its chain.
  const hasWords = across > 70 || camera.scale > 4 || (isMarked && item !== state.selected);
  const lines = [fitted(name, `${size} ${palette.font}`, room)];
  return hasWords && item.text ? [...lines, fitted(item.text, `11px ${palette.font}`, room)] : lines;
}

/** The sides that face no neighbour come first, or a name might be read as the neighbour's. @param {Item} item */
function sidesOf(item) {
  if (isLandmark(item)) return SIDES.slice(0, item.kind === "ticket" ? 1 : 4);
  const near = [...item.up.slice(0, 6), ...item.down.slice(0, 6)];
  /** @param {number[]} side */
  const crowding = ([dx, dy]) => {
    const along = near.map((other) => (dx * (other.x - item.x) + dy * (other.y - item.y)) / distance(item, other));
    return Math.max(-1, ...along) / Math.hypot(dx, dy);
  };
  return SIDES.toSorted((a, b) => crowding(a) - crowding(b));
}

/** @param {Item} item @param {Box[]} taken @param {boolean} isMarked @returns {void} */
function label(item, taken, isMarked, lines = linesOf(item, isMarked)) {
  const [halfWidth, halfHeight] = [Math.max(...lines.map((line) => line.width)) / 2 + 4, (lines.length * LINE) / 2 + 1];
  const gap = (item.extent * camera.scale || radiusOf(item) * 1.1) + (isMarked ? 6 : 2);
  const boxes = sidesOf(item).map(([dx, dy]) => {
    const away = dx && dy ? gap * 0.8 : gap;
    return {
      x: screenX(item) + dx * (away + halfWidth),
      y: screenY(item) + dy * (away + halfHeight),
      halfWidth,
      halfHeight,
    };
  });
  const box = boxes.find((each) => !taken.some((other) => overlap(each, other))) ?? (isMarked && boxes[0]);
  if (!box) return lines.length > 1 ? label(item, taken, isMarked, lines.slice(0, 1)) : undefined;
  taken.push(box);
  pen.globalAlpha = isMarked ? 0.95 : 0.8;
  pen.fillStyle = palette[item.disc && item.disc !== item ? "surface" : "page"];
  pen.beginPath();
  pen.roundRect(box.x - halfWidth, box.y - halfHeight, 2 * halfWidth, 2 * halfHeight, 4);
  pen.fill();
  pen.globalAlpha = isMarked ? 1 : Math.max(opacityOf(item), 0.7);
  for (const [place, { text, font }] of lines.entries()) {
    Object.assign(pen, { font, textAlign: "center", fillStyle: palette[place ? "muted" : "ink"] });
    pen.fillText(text, box.x, box.y - halfHeight + 12 + place * LINE);
  }
}

/** The scale from which it is named. @param {Item} item */
function legibleFrom(item) {
  if (isLandmark(item)) return item.kind === "area" ? 0 : 0.22;
  if (state.chain.has(item)) return state.chain.size < 20 ? 0.55 : 1.1;
  return state.selected && item.ticket !== state.selected.ticket ? 3 : 1.5;
}

/** @param {Item[]} seen @param {Item[]} marked Named whatever is in the way. */
export function writeLabels(seen, marked) {
  const isInTheWay = (/** @type {Item} */ item) =>
    isLandmark(item) ? item.kind === "area" || isNear() : camera.scale > 1.1 || state.chain.has(item);
  const taken = seen.filter(isInTheWay).map((item) => {
    const half = radiusOf(item) * 0.75;
    return { x: screenX(item), y: screenY(item), halfWidth: half, halfHeight: half };
  });
  for (const item of marked) label(item, taken, true);
  const named = seen.filter((item) => camera.scale > legibleFrom(item) && !marked.includes(item));
  named.sort((a, b) => legibleFrom(a) - legibleFrom(b));
  for (const item of named.slice(0, MOST_LABELS)) label(item, taken, false);
}
