// The parts of `graph-json.v1` that the viewer reads, and what it adds to them.

type Kind =
  "ticket" | "requirement" | "criterion" | "task" | "file" | "scenario" | "page" | "operation" | "area" | "failure";

/** A status, whatever its kind of node calls it. */
type Tone = "good" | "bad" | "stale" | "gap";

type Counts = Record<Tone, number>;

interface Totals {
  specs: number;
  complete: number;
  criteria: { verified: number; broken: number; stale: number; gap: number };
  areas: { covered: number; failing: number; stale: number; uncovered: number };
}

interface Snapshot {
  at: string;
  env: string | null;
  totals: Totals;
}

interface GraphNode {
  kind: Kind;
  name: string;
  text: string;
  owner: number | null;
  status: string | null;
  verdict: string | null;
  at: string | null;
  score: number | null;
  url: string | null;
  facts: [string, string][];
  x: number;
  y: number;
}

interface Graph {
  project: string;
  day: string;
  env: string | null;
  window_days: number;
  filter: string | null;
  totals: Totals;
  trend: Snapshot[];
  nodes: GraphNode[];
  edges: [number, number, string][];
}

interface Item extends GraphNode {
  /** For a ticket, itself. */
  ticket?: Item;
  /** The ticket on whose disc it lies. */
  disc?: Item;
  tone?: Tone;
  /** The neighbours towards the ticket. */
  up: Item[];
  /** The neighbours towards the verdict. */
  down: Item[];
  /** Linked and similar tickets. */
  peers: Item[];
  /** Of a ticket's criteria. */
  counts: Counts;
  /** The radius of a ticket's disc. */
  extent: number;
  /** Whether the filters let it through. */
  shown: boolean;
}
