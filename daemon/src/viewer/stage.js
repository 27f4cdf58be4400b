// The canvas, its colours and its camera, and how a node appears through that.

import { state } from "./state.js";
import { byId, KINDS } from "./widgets.js";

export const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
export const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
export const camera = { x: 0, y: 0, scale: 1, width: 0, height: 0 };
/** @type {Record<string, string>} */
export const palette = {};

/** Whether a ticket's nodes are big enough to tell apart. */
export const isNear = () => camera.scale >= 0.3;
export const isLandmark = (/** @type {Item} */ item) => item.kind === "ticket" || item.kind === "area";
export const screenX = (/** @type {Item} */ item) => (item.x - camera.x) * camera.scale + camera.width / 2;
export const screenY = (/** @type {Item} */ item) => (item.y - camera.y) * camera.scale + camera.height / 2;

/** @param {Item} item */
export function inView({ x, y, extent }) {
  const within = (/** @type {number} */ far, /** @type {number} */ size) =>
    Math.abs(far) - extent < (size / 2 + 40) / camera.scale;
  return within(x - camera.x, camera.width) && within(y - camera.y, camera.height);
}

/** From near, nodes grow more slowly than the gaps between them, which leaves room for labels. @param {Item} item */
export function radiusOf({ kind, extent }) {
  const { scale } = camera;
  if (kind === "ticket" && !isNear()) return Math.max(extent * scale, 2);
  return Math.max(KINDS[kind].size * Math.min(scale, Math.sqrt(scale)), kind === "area" ? 9 : 2.5);
}

/** @param {Item} item */
export function opacityOf(item) {
  if (!state.selected || state.chain.has(item)) return 1;
  return item.ticket && item.ticket === state.selected.ticket ? 0.55 : 0.4;
}

export function readPalette() {
  const { style } = document.body;
  // A custom property reads back as `light-dark(…)`, which a canvas does not resolve.
  for (const name of "page surface line ink muted accent good bad stale gap task code plain".split(" ")) {
    style.caretColor = `var(--${name})`;
    palette[name] = getComputedStyle(document.body).caretColor;
  }
  style.caretColor = "";
  palette.font = getComputedStyle(document.body).fontFamily;
}
