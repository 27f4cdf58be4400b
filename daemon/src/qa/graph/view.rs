//! The graph as nodes and edges, for the viewer.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::dijkstra;
use petgraph::graphmap::UnGraphMap;
use xchecker_protocol::Failure;
use xchecker_protocol::coverage::{AreaCoverage, Standing};
use xchecker_protocol::graph::{self, Edge, Node, NodeKind, RenderRequest};

use super::area::Areas;
use super::coverage::{day, totals};
use super::impact::page_path;
use super::record::Redactor;
use super::spec::Tracked;
use super::usage::Use;
use super::{Graph, Spec};
use crate::qa::suite::SHARED;

struct Drawing<'a> {
    redactor: Redactor,
    areas: Areas<'a>,
    nodes: Vec<Node>,
    edges: BTreeSet<(usize, usize, Edge)>,
    /// The place of each node that is known by its name.
    named: HashMap<(NodeKind, String), usize>,
    /// The place of each spec's ticket.
    tickets: Vec<usize>,
}

fn node(kind: NodeKind, name: impl ToString, text: String, owner: Option<usize>) -> Node {
    let (status, verdict, at, score, url, facts, x, y) = Default::default();
    Node { kind, name: name.to_string(), text, owner, status, verdict, at, score, url, facts, x, y }
}

fn facts<const N: usize>(all: [(&str, Option<String>); N]) -> Vec<(String, String)> {
    all.into_iter()
        .filter_map(|(label, fact)| Some((label.into(), fact.filter(|it| !it.is_empty())?)))
        .collect()
}

impl Graph<'_> {
    /// Its nodes have no places yet.
    pub fn view(&self, request: &RenderRequest) -> Result<graph::Graph, Failure> {
        let (start, all) = (self.start_of(request.since.as_deref())?, self.specs());
        let (areas, depth) = (self.areas(&all), request.depth.unwrap_or(2));
        let is_active = |spec: &Spec<'_>| {
            let ran = spec.scenarios.iter().filter_map(|it| it.latest).map(|it| it.at).max();
            request.since.is_none() || ran.max(spec.subject.ticket.changed_at) >= Some(start)
        };
        let mut kept: Vec<usize> = (0..all.len()).filter(|&place| is_active(&all[place])).collect();
        if let Some(id) = &request.spec_id {
            let centre = self.place(id)?;
            let whole = self.draw(&all, &(0..all.len()).collect::<Vec<_>>(), &[]);
            let distances = whole.distances(whole.tickets[centre]);
            kept.retain(|&place| {
                distances.get(&whole.tickets[place]).is_some_and(|&it| it <= usize::from(depth))
            });
            kept.extend((!kept.contains(&centre)).then_some(centre));
        }
        let filters = [
            request.spec_id.as_ref().map(|id| format!("within {depth} of {id}")),
            request.since.as_ref().map(|since| format!("active in the last {since}")),
        ];
        let filter = Some(filters.into_iter().flatten().collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty());
        let mut drawing = self.draw(&all, &kept, if filter.is_none() { &areas } else { &[] });
        let drawn: Vec<_> = areas.iter().filter(|area| drawing.describe(area)).collect();
        Ok(graph::Graph {
            schema_version: "graph-json.v1".into(),
            project: self.project.root.file_name().unwrap_or_default().to_string_lossy().into(),
            day: day(self.now).to_string(),
            env: self.project.counted_environment(None).map(str::to_owned),
            window_days: self.window_days(),
            filter,
            totals: totals(kept.iter().map(|&place| &all[place]), drawn),
            trend: self.trend().cloned().collect(),
            nodes: drawing.nodes,
            edges: drawing.edges.into_iter().collect(),
        })
    }

    /// The specs at the places `kept`, and `areas` whether or not they touch those.
    fn draw(&self, all: &[Spec<'_>], kept: &[usize], areas: &[AreaCoverage]) -> Drawing<'_> {
        let (nodes, edges, named, tickets) = Default::default();
        let (redactor, by_path) = (Redactor::of(self.project), self.areas_by_path());
        let mut drawing = Drawing { redactor, areas: by_path, nodes, edges, named, tickets };
        for spec in kept.iter().map(|&place| &all[place]) {
            let (gap, ticket) = (self.gap(spec), &spec.subject.ticket);
            let status = if spec.is_gone() {
                "GONE"
            } else if gap.complete {
                "COMPLETE"
            } else {
                "INCOMPLETE"
            };
            let sum = format!("{} unverified × {} = {}", gap.unsatisfied, gap.recency, gap.gap);
            let place = drawing.add(Node {
                status: Some(status.into()),
                at: ticket.changed_at,
                score: Some(gap.gap),
                url: ticket.url.clone(),
                facts: facts([
                    ("Summary", Some(drawing.redactor.text(&ticket.summary))),
                    ("Gap", Some(sum)),
                ]),
                ..node(NodeKind::Ticket, spec.id, drawing.redactor.text(&ticket.title), None)
            });
            drawing.tickets.push(place);
            drawing.add_parts(spec, place);
        }
        areas.iter().for_each(|it| _ = drawing.shared(NodeKind::Area, &it.area, None));
        let tickets: HashMap<usize, usize> =
            kept.iter().copied().zip(drawing.tickets.clone()).collect();
        let linked = self.links().into_iter().map(|(a, b, _)| (a, b, Edge::Linked));
        for (a, b, edge) in
            linked.chain(self.similar_pairs(all).into_iter().map(|(a, b, _)| (a, b, Edge::Similar)))
        {
            let ends = tickets.get(&a.min(b)).zip(tickets.get(&a.max(b)));
            drawing.edges.extend(ends.map(|(&from, &to)| (from, to, edge)));
        }
        drawing
    }
}

impl Drawing<'_> {
    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn shared(&mut self, kind: NodeKind, name: &str, owner: Option<usize>) -> usize {
        *self.named.entry((kind, name.into())).or_insert_with(|| {
            self.nodes.push(node(kind, name, String::new(), owner));
            self.nodes.len() - 1
        })
    }

    fn link(&mut self, from: usize, edge: Edge, kind: NodeKind, name: &str) -> usize {
        let to = self.shared(kind, name, None);
        self.edges.insert((from, to, edge));
        to
    }

    fn add_parts(&mut self, spec: &Spec<'_>, ticket: usize) {
        let (subject, owner) = (spec.subject, Some(ticket));
        let requirements = subject.requirements.iter();
        let requirements: Vec<usize> = requirements
            .map(|(id, title)| {
                self.add(node(NodeKind::Requirement, id, self.redactor.text(title), owner))
            })
            .collect();
        self.edges.extend(requirements.iter().map(|&place| (ticket, place, Edge::Has)));
        let first = self.nodes.len();
        for (criterion, proof) in subject.criteria.iter().zip(spec.proofs()) {
            let place = self.add(Node {
                status: Some(proof.status.to_string()),
                verdict: proof.verdict().map(|class| class.to_string()),
                facts: facts([(
                    "Why",
                    (proof.status == Standing::Stale).then(|| proof.in_a_word()),
                )]),
                ..node(
                    NodeKind::Criterion,
                    &criterion.id,
                    self.redactor.text(&criterion.text),
                    owner,
                )
            });
            self.edges.insert((
                criterion.requirement.map_or(ticket, |it| requirements[it]),
                place,
                Edge::Has,
            ));
        }
        for task in
            subject.tasks.iter().filter(|task| !task.criteria.is_empty() || !task.files.is_empty())
        {
            let text = self.redactor.text(&task.title);
            let place = self.add(Node {
                status: Some(task.state.to_string()),
                ..node(NodeKind::Task, &task.id, text, owner)
            });
            self.edges.extend(task.criteria.iter().map(|it| (place, first + it, Edge::Implements)));
            self.edges.extend(task.criteria.is_empty().then_some((ticket, place, Edge::Has)));
            task.files
                .iter()
                .for_each(|path| _ = self.link(place, Edge::Touches, NodeKind::File, path));
        }
        for tracked in &spec.scenarios {
            let place = self.add_scenario(spec, tracked, ticket);
            self.edges
                .extend(tracked.criteria.iter().map(|it| (place, first + it, Edge::Satisfies)));
        }
        spec.areas
            .iter()
            .for_each(|area| _ = self.link(ticket, Edge::Modifies, NodeKind::Area, area));
    }

    fn add_scenario(&mut self, spec: &Spec<'_>, tracked: &Tracked<'_>, ticket: usize) -> usize {
        let (verdict, scenario, owner) =
            (spec.verdict(tracked, None), tracked.scenario, Some(ticket));
        let place = self.add(Node {
            status: Some(verdict.status.to_string()),
            verdict: verdict.verdict.map(|class| class.to_string()),
            at: verdict.at,
            facts: facts([
                ("Priority", Some(scenario.priority.to_string())),
                ("Why", verdict.reason),
            ]),
            ..node(
                NodeKind::Scenario,
                self.redactor.text_or(&scenario.title, tracked.id),
                String::new(),
                owner,
            )
        });
        self.edges.insert((ticket, place, Edge::Tests));
        if let Some(latest) = tracked.latest.filter(|_| verdict.status == Standing::Broken) {
            let disputed = latest.dispute.map(|it| {
                format!(
                    "{} by {}. {}",
                    it.correction.from,
                    it.by,
                    self.redactor.text(&it.correction.reason)
                )
            });
            let failure = self.add(Node {
                at: Some(latest.at),
                facts: facts([
                    ("Run", Some(latest.verdict.run_id.clone())),
                    ("Corrected from", disputed),
                ]),
                ..node(
                    NodeKind::Failure,
                    latest.class,
                    self.redactor.text(&latest.verdict.evidence),
                    owner,
                )
            });
            self.edges.insert((place, failure, Edge::Ran));
        }
        let mut unexplained = tracked.areas.clone();
        for used in &scenario.uses {
            let through = match used {
                Use::Visit(_) => continue,
                Use::Page(name) => self.shared(
                    NodeKind::Page,
                    &page_path(spec, name),
                    owner.filter(|_| !name.starts_with(SHARED)),
                ),
                Use::Call { method, route } => {
                    self.shared(NodeKind::Operation, &format!("{method} {route}"), None)
                }
            };
            if let Use::Page(name) = used {
                self.nodes[through].name = name.rsplit('/').next().unwrap_or(name).into();
                self.nodes[through].text = page_path(spec, name);
            }
            self.edges.insert((place, through, Edge::Uses));
            let areas = self.areas;
            for area in spec.subject.routes(used).filter_map(|route| areas.of_route(route)) {
                self.link(through, Edge::Covers, NodeKind::Area, &area);
                unexplained.remove(&area);
            }
        }
        unexplained
            .iter()
            .for_each(|area| _ = self.link(place, Edge::Covers, NodeKind::Area, area));
        place
    }

    /// False if the area is not in the drawing.
    fn describe(&mut self, area: &AreaCoverage) -> bool {
        let Some(&place) = self.named.get(&(NodeKind::Area, area.area.clone())) else {
            return false;
        };
        let (node, scenarios) = (&mut self.nodes[place], area.scenarios);
        (node.status, node.score) = (Some(area.status.to_string()), Some(area.risk as f64));
        let counts = format!(
            "{} passing, {} failing, {} stale",
            scenarios.verified, scenarios.broken, scenarios.stale
        );
        node.facts = facts([
            ("Risk", Some(format!("{} (tickets × boost + bugs)", area.sum()))),
            ("Critical", area.critical.then(|| "yes".into())),
            ("Scenarios", Some(counts)),
        ]);
        true
    }

    /// A ticket and all that it owns count as one.
    fn distances(&self, from: usize) -> HashMap<usize, usize> {
        let whole = |place: usize| self.nodes[place].owner.unwrap_or(place);
        let edges = self.edges.iter().map(|&(a, b, _)| (whole(a), whole(b)));
        dijkstra(&UnGraphMap::<usize, ()>::from_edges(edges), from, None, |_| 1)
            .into_iter()
            .collect()
    }
}
