// Starts the viewer: the headline, the tabs, the filters, the theme and the keys that work everywhere.

import { coverageView } from "./coverage.js";
import { startGraph } from "./graph.js";
import { matrixView } from "./matrix.js";
import { graph, items, standings, sum } from "./model.js";
import { startPanel } from "./panel.js";
import { startSearch } from "./search.js";
import { announce, filter, on, select, state } from "./state.js";
import { trendView } from "./trend.js";
import { bar, byId, h, number, percent, STACK, toneKey } from "./widgets.js";

/** @type {Record<string, (() => HTMLElement[]) | undefined>} */
const VIEWS = { matrix: matrixView, coverage: coverageView, trend: trendView };
const tabs = [...document.querySelectorAll("button")].filter((each) => each.role === "tab");
const viewOf = (/** @type {HTMLElement} */ tab) => byId(tab.getAttribute("aria-controls") ?? "");
let current = 0;

function headline() {
  const { totals, env, window_days } = graph;
  const counts = standings(totals);
  const about = [
    graph.day,
    env,
    `verdicts of the last ${window_days} days`,
    `${number(items.length)} nodes`,
    graph.filter,
  ];
  document.title = `${graph.project} · project graph`;
  byId("project").textContent = graph.project;
  byId("about").textContent = about.filter(Boolean).join(" · ");
  /** @type {(label: string, part: number, whole: number) => HTMLElement} */
  const outOf = (label, part, whole) =>
    h("div", h("span.key", label), h("strong", number(part), h("small.muted", ` of ${number(whole)}`)));
  const verified = h("strong", sum(counts) ? `${percent(counts)}%` : "—");
  byId("figures").append(
    h("div.lead", verified, h("div", h("span.key", `of ${number(sum(counts))} criteria verified`), bar(counts))),
    ...STACK.map((tone) => h("div", toneKey(tone), h("strong", number(counts[tone])))),
    outOf("Specs complete", totals.complete, totals.specs),
    sum(totals.areas) ? outOf("Areas covered", totals.areas.covered, sum(totals.areas)) : "",
  );
}

/** @param {number} place */
function openTab(place) {
  current = (place + tabs.length) % tabs.length;
  for (const tab of tabs) {
    const [view, isOpen] = [viewOf(tab), tab === tabs[current]];
    Object.assign(tab, { ariaSelected: String(isOpen), tabIndex: isOpen ? 0 : -1 });
    view.hidden = !isOpen;
    const build = VIEWS[view.id];
    if (isOpen && build && !view.hasChildNodes()) view.append(...build());
  }
  document.body.dataset.view = viewOf(tabs[current]).id;
}

function focusView() {
  (current === 0 && items.length ? byId("canvas") : tabs[current]).focus();
}

function startTabs() {
  for (const [place, tab] of tabs.entries()) {
    tab.onclick = () => openTab(place);
    tab.onkeydown = ({ key }) => {
      if (key !== "ArrowLeft" && key !== "ArrowRight") return;
      openTab(place + (key === "ArrowLeft" ? -1 : 1));
      tabs[current].focus();
    };
  }
  on("filter", () => {
    for (const id of Object.keys(VIEWS)) byId(id).replaceChildren();
    openTab(current);
  });
  openTab(0);
}

function startFilters() {
  const form = /** @type {HTMLFormElement} */ (byId("filters"));
  const reach = /** @type {HTMLSelectElement} */ (form.elements.namedItem("reach"));
  const apply = () => filter(new FormData(form));
  form.onchange = apply;
  reach.disabled = true;
  on("select", () => {
    reach.disabled = !state.selected;
    if (state.selected || !reach.value) return;
    reach.value = "";
    apply();
  });
}

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { style } = document.documentElement;
  system.onchange = () => announce("theme");
  byId("theme").onclick = () => {
    const isDark = style.colorScheme ? style.colorScheme === "dark" : system.matches;
    style.colorScheme = isDark ? "light" : "dark";
    announce("theme");
  };
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
  if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
    /** @type {HTMLInputElement} */ (byId("search")).select();
  } else if (event.key === "Escape") {
    select();
    focusView();
  } else if (tabs[Number(event.key) - 1]) {
    openTab(Number(event.key) - 1);
    focusView();
  }
};

headline();
startTabs();
startFilters();
startTheme();
startPanel();
startSearch(focusView);
startGraph();
