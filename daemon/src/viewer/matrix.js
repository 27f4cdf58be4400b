// The traceability tab: for each criterion, what implements it and what verifies it.

import { only, worstFirst } from "./model.js";
import { badge, chip, compare, h, inWords, notice, table } from "./widgets.js";

/** @param {Item[]} all @param {(item: Item) => string} [name] */
function chips(all, name) {
  const rest = all.length > 4 && h("small.muted", `${all.length - 4} more`);
  return all.length
    ? h("div.chips", ...all.slice(0, 4).map((item) => chip(item, name?.(item))), rest)
    : h("span.muted", "—");
}

const filesOf = (/** @type {Item} */ criterion) => [
  ...new Set(only("task", criterion.down).flatMap((task) => only("file", task.down))),
];

export function matrixView() {
  const criteria = only("criterion").filter((criterion) => criterion.shown);
  criteria.sort((a, b) => compare(a.ticket?.name ?? "", b.ticket?.name ?? ""));
  if (!criteria.length)
    return [notice("No criteria to trace", "They come from a spec’s requirements, or from its ticket.")];
  return [
    table(
      "Criteria",
      criteria,
      [
        ["Spec", ({ ticket }) => ticket && chip(ticket), ({ ticket }) => ticket?.name ?? ""],
        ["Criterion", (each) => h("div.criterion", chip(each), h("span", each.text))],
        ["Tasks", (each) => chips(only("task", each.down))],
        ["Files", (each) => chips(filesOf(each), (file) => file.name.split("/").pop() ?? "")],
        ["Scenarios", (each) => chips(only("scenario", each.down))],
        [
          "Verdict",
          (each) => [badge(each), each.verdict !== "PASS" && h("small.muted", inWords(each.verdict ?? ""))],
          worstFirst,
        ],
      ],
      100,
    ),
  ];
}
