// The graph tab: what the pointer and the keys do there.

import { distance, items, only, tickets } from "./model.js";
import { paint } from "./paint.js";
import { camera, canvas, isLandmark, isNear, pen, radiusOf, readPalette } from "./stage.js";
import { isDrawn, on, select, state } from "./state.js";
import { button, byId, icon, KIND_NAMES, KINDS, notice } from "./widgets.js";

/** The height that the list of kinds covers. */
const FOOT = 50;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {Item | undefined} */
let pointed;
let isDirty = false;
/** What to do once the tab is open again, and has a size. @type {(() => void) | undefined} */
let pending = fit;

function redraw() {
  if (isDirty) return;
  isDirty = true;
  requestAnimationFrame(() => {
    isDirty = false;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    paint(pointed);
  });
}

/** @param {Item[]} among */
function frameAll(among, closest = 2.8) {
  if (!among.length) return redraw();
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, extent } of among) {
    [left, top] = [Math.min(left, x - extent), Math.min(top, y - extent)];
    [right, bottom] = [Math.max(right, x + extent), Math.max(bottom, y + extent)];
  }
  const scale = Math.min((camera.width - 120) / (right - left), (camera.height - 70 - FOOT) / (bottom - top), closest);
  camera.scale = Math.max(scale, 0.005);
  [camera.x, camera.y] = [(left + right) / 2, (top + bottom + (FOOT + 20) / camera.scale) / 2];
  redraw();
}

function fit() {
  frameAll(items.filter(isDrawn));
}

function approach() {
  const { selected } = state;
  if (selected) frameAll([selected, ...(selected.disc ? [selected.disc] : [...selected.up, ...selected.down])], 2);
}

/** Keeps the point that is `dx`, `dy` from the middle where it is. @param {number} factor */
function zoom(factor, dx = 0, dy = 0) {
  const scale = Math.min(Math.max(camera.scale * factor, 0.005), 8);
  pan(dx * (1 - camera.scale / scale), dy * (1 - camera.scale / scale));
  camera.scale = scale;
}

/** @param {number} dx @param {number} dy */
function pan(dx, dy) {
  camera.x += dx / camera.scale;
  camera.y += dy / camera.scale;
  redraw();
}

/** Of the nodes that show at this scale, the one that costs least. @param {(item: Item) => number} cost */
function cheapest(cost) {
  let [best, least] = [/** @type {Item | undefined} */ (undefined), Infinity];
  for (const item of items) {
    const price = (isNear() || isLandmark(item)) && isDrawn(item) ? cost(item) : Infinity;
    if (price < least) [best, least] = [item, price];
  }
  return best;
}

const fromMiddle = (/** @type {MouseEvent} */ event) => [
  event.offsetX - camera.width / 2,
  event.offsetY - camera.height / 2,
];

/** @param {MouseEvent} event */
function under(event) {
  const [dx, dy] = fromMiddle(event);
  const point = { x: camera.x + dx / camera.scale, y: camera.y + dy / camera.scale };
  return cheapest((item) => {
    const far = distance(item, point) * camera.scale;
    return far < radiusOf(item) + 5 ? far : Infinity;
  });
}

/** Selects the nearest node in that direction. @param {number[]} direction */
function step([dx, dy]) {
  const { selected } = state;
  const next = cheapest((item) => {
    if (!selected) return distance(item, camera);
    const [x, y] = [item.x - selected.x, item.y - selected.y];
    return x * dx + y * dy > 0 ? x * dx + y * dy + 2 * Math.abs(x * dy - y * dx) : Infinity;
  });
  if (!next) return;
  select(next);
  const beyond = (/** @type {number} */ far, /** @type {number} */ size) =>
    Math.sign(far) * Math.max(Math.abs(far) * camera.scale - size * 0.35, 0);
  pan(beyond(next.x - camera.x, camera.width), beyond(next.y - camera.y, camera.height));
}

/** @type {Record<string, () => void>} */
const COMMANDS = { "+": () => zoom(1.5), "=": () => zoom(1.5), "-": () => zoom(1 / 1.5), 0: fit, Enter: approach };

function listen() {
  let dragged = 0;
  canvas.onpointerdown = (event) => {
    dragged = 0;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (event.buttons) {
      dragged += Math.hypot(event.movementX, event.movementY);
      return pan(-event.movementX, -event.movementY);
    }
    point(under(event));
  };
  canvas.onpointerleave = () => point(undefined);
  canvas.onclick = (event) => {
    if (dragged < 5) select(under(event));
  };
  canvas.ondblclick = approach;
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), ...fromMiddle(event));
  };
  canvas.onkeydown = (event) => {
    const [arrow, command] = [ARROWS[event.key], COMMANDS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || command)) return;
    event.preventDefault();
    if (command) command();
    else if (event.shiftKey) pan(arrow[0] * 120, arrow[1] * 120);
    else step(arrow);
  };
}

/** @param {Item | undefined} item */
function point(item) {
  if (item === pointed) return;
  pointed = item;
  canvas.style.cursor = item ? "pointer" : "";
  redraw();
}

/** @param {Kind} kind */
function kindToggle(kind) {
  const toggle = () => {
    if (!state.hiddenKinds.delete(kind)) state.hiddenKinds.add(kind);
    element.ariaPressed = String(!state.hiddenKinds.has(kind));
    redraw();
  };
  const element = button("", toggle, icon({ kind }), KINDS[kind].many);
  element.ariaPressed = "true";
  return element;
}

export function startGraph() {
  const tools = [
    ["+", "Zoom in", "+"],
    ["−", "Zoom out", "-"],
    ["Fit", "Fit the graph", "0"],
  ];
  byId("zoom").append(
    ...tools.map(([text, ariaLabel, key]) => Object.assign(button("", COMMANDS[key], text), { ariaLabel })),
  );
  byId("kinds").append(...KIND_NAMES.filter((kind) => only(kind).length).map(kindToggle));
  if (!items.length)
    byId("graph").replaceChildren(notice("No specs yet", "Write one with “xc run”, and render the graph again."));
  listen();
  const whenOpen = (/** @type {() => void} */ act) => {
    if (camera.width) act();
    else pending = act;
  };
  on("select", redraw);
  on("reveal", () => whenOpen(approach));
  on("filter", () => {
    const isBare = tickets.length && !items.some(isDrawn);
    document.getElementById("nothing")?.replaceChildren(isBare ? notice("Nothing matches", "Loosen the filters.") : "");
    whenOpen(fit);
  });
  on("theme", () => {
    readPalette();
    redraw();
  });
  readPalette();
  new ResizeObserver(() => {
    [camera.width, camera.height] = [canvas.clientWidth, canvas.clientHeight];
    if (!camera.width) return;
    [canvas.width, canvas.height] = [camera.width * devicePixelRatio, camera.height * devicePixelRatio];
    (pending ?? redraw)();
    pending = undefined;
  }).observe(canvas);
}
