// Writes src/api.d.ts from the daemon's OpenRPC document, so that no type is defined twice.

import { readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

// The compiler drops properties that stand beside `allOf`.
const joined = ({ allOf, ...own }) => ({ allOf: [...allOf, own] });
const revive = (_, node) => (node?.allOf && node.properties ? joined(node) : node);
const { methods, components } = JSON.parse(await readFile("../../../docs/schemas/openrpc.json"), revive);

const record = (entries, required = entries.map(([name]) => name)) => ({
  type: "object",
  properties: Object.fromEntries(entries),
  required,
});

const signature = ({ params, result, "x-notification": notification }) => {
  const required = params.filter((param) => param.required).map((param) => param.name);
  const named = params.map((param) => [param.name, param.schema]);
  const events = notification ? [["event", notification.schema]] : [];
  return record([["params", record(named, required)], ["result", result.schema], ...events]);
};

const schema = { ...record(methods.map((method) => [method.name, signature(method)])), components };
await writeFile("src/api.d.ts", await compile(schema, "Api", { additionalProperties: false }));
