//! Places the nodes: each ticket is a disc of rings, and forces gather the discs round their areas.

use std::collections::BTreeSet;
use std::f64::consts::{FRAC_PI_2, TAU};

use fjadra::{Collide, Link, PositionX, PositionY, SimulationBuilder};
use xchecker_protocol::graph::{Edge, Node, NodeKind};

/// The room that a node takes on a ring. The page's sizes are in the same unit.
const STEP: f64 = 26.0;
/// The radius that a ticket's own mark takes.
const CORE: f64 = 20.0;
/// Round a disc or an area, for its label.
const MARGIN: f64 = 36.0;
/// The share of a plane that circles fill without being pressed.
const DENSITY: f64 = 0.7;
/// Screens are wider than they are high.
const WIDE: f64 = 1.3;
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

type Point = [f64; 2];

/// Sets every node's `x` and `y`. The same graph always gets the same places.
pub fn place(nodes: &mut [Node], edges: &[(usize, usize, Edge)]) {
    let mut neighbours = vec![Vec::new(); nodes.len()];
    for &(from, to, _) in edges {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let (discs, disc_of) = groups((0..nodes.len()).map(|node| centre(node, nodes, &neighbours)));
    let mut offsets = vec![None; nodes.len()];
    let radii: Vec<_> =
        discs.iter().map(|disc| rings(disc, nodes, &neighbours, &mut offsets)).collect();

    let links = between(edges.iter().map(|&(from, to, _)| (from, to)), &disc_of);
    let kinds: Vec<_> = discs.iter().map(|disc| nodes[disc[0]].kind).collect();
    let centres = gather(&radii, &links, hubs(&kinds, &links));
    for ((node, disc), offset) in nodes.iter_mut().zip(disc_of).zip(offsets) {
        let [x, y] = offset.map_or(centres[disc], |(angle, far)| polar(centres[disc], angle, far));
        // A ticket's label goes below it, so most of the margin does.
        let lift = if radii[disc] > STEP + MARGIN { MARGIN * 0.6 } else { 0.0 };
        // Whole numbers keep the page small.
        (node.x, node.y) = (x.round() as f32, (y - lift).round() as f32);
    }
}

/// The node at the centre of this one's disc. What only one ticket uses lies on that ticket's.
fn centre(node: usize, nodes: &[Node], neighbours: &[Vec<usize>]) -> usize {
    if matches!(nodes[node].kind, NodeKind::Ticket | NodeKind::Area) {
        return node;
    }
    let mut users = neighbours[node].iter().filter_map(|&other| nodes[other].owner);
    let only_user = || users.next().filter(|&first| users.all(|user| user == first));
    nodes[node].owner.or_else(only_user).unwrap_or(node)
}

/// Given each item's leader, the groups with their leaders first, and each item's group.
fn groups(leaders: impl Iterator<Item = usize>) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut order: Vec<_> = leaders.enumerate().collect();
    order.sort_by_key(|&(item, leader)| (leader, item != leader));
    let mut group_of = vec![0; order.len()];
    let groups = order.chunk_by(|a, b| a.1 == b.1).enumerate().map(|(group, members)| {
        members.iter().map(|member| member.0).inspect(|&item| group_of[item] = group).collect()
    });
    (groups.collect(), group_of)
}

/// The pairs of groups that the links join.
fn between(links: impl Iterator<Item = (usize, usize)>, group_of: &[usize]) -> Vec<(usize, usize)> {
    let pairs = links.map(|(a, b)| (group_of[a], group_of[b])).filter(|(a, b)| a != b);
    pairs.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Gives each member an angle and a distance from the centre. Returns the disc's radius.
fn rings(
    disc: &[usize],
    nodes: &[Node],
    neighbours: &[Vec<usize>],
    offsets: &mut [Option<(f64, f64)>],
) -> f64 {
    use NodeKind::{Area, Criterion, Failure, File, Operation, Page, Requirement, Scenario, Task};
    let of = |kinds: &[NodeKind]| -> Vec<_> {
        disc[1..].iter().copied().filter(|&node| kinds.contains(&nodes[node].kind)).collect()
    };
    let tiers =
        [&[Requirement][..], &[Criterion], &[Task, Scenario], &[Failure, Page, Operation, File]];
    let mut tiers = tiers.map(of);
    let mut radii = [0.0; 4];
    let mut outermost = CORE;
    for (tier, radius) in tiers.iter().zip(&mut radii).filter(|(tier, _)| !tier.is_empty()) {
        outermost = (outermost + STEP * 0.85).max(tier.len() as f64 * STEP / TAU);
        *radius = outermost;
    }
    // The criteria go first, in document order, and the rest face those that they serve.
    for tier in [1, 0, 2, 3] {
        let (members, radius) = (std::mem::take(&mut tiers[tier]), radii[tier]);
        let share = TAU / members.len() as f64;
        let wishes = members.iter().enumerate().map(|(place, &node)| {
            let near = neighbours[node].iter().filter_map(|&other| offsets[other]);
            let [x, y] = near.fold([0.0; 2], |sum, (angle, _)| polar(sum, angle, 1.0));
            let faces_nothing = x.hypot(y) < 1e-6;
            (if faces_nothing { place as f64 * share } else { x.atan2(-y).rem_euclid(TAU) }, node)
        });
        for (angle, node) in spread(wishes.collect(), STEP / radius) {
            offsets[node] = Some((angle, radius));
        }
    }
    match nodes[disc[0]].kind {
        NodeKind::Ticket => outermost + STEP / 2.0 + MARGIN,
        Area => STEP + MARGIN,
        _ => STEP * 0.7,
    }
}

/// Moves the angles, in their order, until they are `gap` apart all the way round.
fn spread(mut wishes: Vec<(f64, usize)>, gap: f64) -> Vec<(f64, usize)> {
    wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut angles: Vec<_> = wishes.iter().map(|wish| wish.0).collect();
    // The second lap makes room for those that the first has pushed past the start.
    let mut last = f64::NEG_INFINITY;
    for _ in 0..2 {
        for angle in &mut angles {
            *angle = angle.max(last + gap);
            last = *angle;
        }
        last -= TAU;
    }
    let drift: f64 = angles.iter().zip(&wishes).map(|(angle, wish)| angle - wish.0).sum();
    let drift = drift / angles.len() as f64;
    angles.iter().zip(wishes).map(|(angle, (_, node))| (angle - drift, node)).collect()
}

/// What each disc gathers round: the least crowded of its areas, or else what its first user does.
fn hubs(kinds: &[NodeKind], links: &[(usize, usize)]) -> Vec<usize> {
    let mut hubs: Vec<_> = (0..kinds.len()).collect();
    let mut crowd = vec![0_usize; kinds.len()];
    for of_disc in links.chunk_by(|a, b| a.0 == b.0) {
        let areas = of_disc.iter().filter(|link| kinds[link.1] == NodeKind::Area);
        if let Some(&(disc, area)) = areas.min_by_key(|link| crowd[link.1]) {
            hubs[disc] = area;
            crowd[area] += 1;
        }
    }
    for &(user, used) in links {
        if hubs[used] == used && !matches!(kinds[used], NodeKind::Ticket | NodeKind::Area) {
            hubs[used] = hubs[user];
        }
    }
    hubs
}

/// Places whole islands first: from a tangled start, forces do not sort a thousand discs.
fn gather(radii: &[f64], links: &[(usize, usize)], hubs: Vec<usize>) -> Vec<Point> {
    let (islands, island_of) = groups(hubs.iter().copied());
    let (mut starts, mut sizes) = (vec![[0.0; 2]; radii.len()], Vec::new());
    for island in &islands {
        let (points, size) = spiral(island.iter().map(|&disc| radii[disc]));
        island.iter().zip(points).for_each(|(&disc, point)| starts[disc] = point);
        sizes.push(size * 1.08);
    }
    let bridges = between(links.iter().copied(), &island_of);
    let oval = spiral(sizes.iter().copied()).0.into_iter().map(|[x, y]| [x * WIDE, y / WIDE]);
    let shores = settle(oval.collect(), &sizes, &bridges, &[]);
    for (start, island) in starts.iter_mut().zip(island_of) {
        *start = [start[0] + shores[island][0], start[1] + shores[island][1]];
    }
    let ties: Vec<_> = hubs.into_iter().enumerate().filter(|(disc, hub)| disc != hub).collect();
    settle(starts, radii, links, &ties)
}

/// Lays circles out like a sunflower's seeds. Also returns the radius of the whole.
fn spiral(radii: impl Iterator<Item = f64>) -> (Vec<Point>, f64) {
    let mut filled = 0.0_f64;
    let points = radii.enumerate().map(|(place, radius)| {
        let far = if place == 0 { 0.0 } else { (filled + radius * radius / 2.0).sqrt() };
        filled += radius * radius / DENSITY;
        polar([0.0; 2], place as f64 * GOLDEN_ANGLE, far)
    });
    (points.collect(), filled.sqrt())
}

/// Draws circles together, by `ties` more than by `links`, and leaves them apart.
fn settle(
    starts: Vec<Point>,
    radii: &[f64],
    links: &[(usize, usize)],
    ties: &[(usize, usize)],
) -> Vec<Point> {
    if starts.len() < 2 {
        return starts;
    }
    // The pressure in a crowd grows with its size, and would outdo the collisions.
    let ease = (40.0 / starts.len() as f64).min(1.0);
    let pull = ease * ease * (starts.len() as f64 / links.len().max(1) as f64).min(1.0);
    let ticks = 60 + (140.0 * ease) as usize;
    let radii = radii.to_vec();
    let mut simulation = SimulationBuilder::new()
        .with_alpha_decay(4.0 / ticks as f64)
        .build(starts)
        .add_force("apart", Collide::new().radius(move |circle| radii[circle]))
        .add_force("links", Link::new(links.iter().copied()).strength(0.03 * pull))
        .add_force("ties", Link::new(ties.iter().copied()).strength(0.2 * ease))
        .add_force("x", PositionX::new().strength(0.02 * ease * ease))
        .add_force("y", PositionY::new().strength(0.09 * ease * ease));
    simulation.tick(ticks);
    simulation.set_alpha(0.0);
    simulation.tick(30);
    simulation.positions().collect()
}

/// Angles run clockwise from the top, as on the screen.
fn polar([x, y]: Point, angle: f64, far: f64) -> Point {
    let (sin, cos) = (angle - FRAC_PI_2).sin_cos();
    [x + far * cos, y + far * sin]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(kind: NodeKind, owner: Option<usize>) -> Node {
        let node = serde_json::json!({
            "kind": kind, "owner": owner, "name": "", "text": "", "facts": [], "x": 0, "y": 0,
        });
        serde_json::from_value(node).unwrap()
    }

    #[test]
    fn no_two_nodes_overlap_and_the_places_are_repeatable() {
        for tickets in [0, 1, 40] {
            let (mut nodes, mut edges) = (vec![node(NodeKind::Area, None); 3], Vec::new());
            for number in 0..tickets {
                let ticket = nodes.len();
                nodes.push(node(NodeKind::Ticket, None));
                edges.push((ticket, number % 3, Edge::Modifies));
                for _ in 0..number {
                    edges.push((nodes.len() + 1, ticket + 1, Edge::Satisfies));
                    nodes.push(node(NodeKind::Criterion, Some(ticket)));
                    nodes.push(node(NodeKind::Scenario, Some(ticket)));
                }
            }
            let mut again = nodes.clone();
            place(&mut nodes, &edges);
            place(&mut again, &edges);
            for (index, a) in nodes.iter().enumerate() {
                assert_eq!((a.x, a.y), (again[index].x, again[index].y));
                assert!(nodes[..index].iter().all(|b| (a.x - b.x).hypot(a.y - b.y) > 20.0));
            }
        }
        place(&mut [], &[]);
    }
}
