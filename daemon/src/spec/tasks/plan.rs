//! A document's tasks as a tree, with what each waits for. Everything here is a pure function.

use std::collections::{BTreeMap, HashMap};

use crate::spec::outline::{Item, Kind, Mark, Outline, Reference};

/// Tasks go by their place in [`Plan::tasks`].
pub struct Plan<'a> {
    /// Withdrawn ones too, so that a task with no number keeps its place.
    pub tasks: Vec<&'a Item>,
    parents: Vec<Option<usize>>,
    children: Vec<Vec<usize>>,
    by_id: BTreeMap<&'a str, usize>,
    is_done: Vec<bool>,
}

impl<'a> Plan<'a> {
    pub fn of(outline: &'a Outline) -> Self {
        let (mut tasks, mut parents) = (Vec::new(), Vec::new());
        let (mut by_id, mut by_item) = (BTreeMap::new(), HashMap::new());
        for (index, item) in outline.items.iter().enumerate().filter(|(_, item)| item.is_task()) {
            // Kiro writes 2.1 level with 2.
            let by_number = || by_id.get(item.id.rsplit_once('.')?.0).copied();
            parents.push(
                item.parent.and_then(|parent| by_item.get(&parent).copied()).or_else(by_number),
            );
            by_item.insert(index, tasks.len());
            if !item.id.is_empty() {
                by_id.entry(item.id.as_str()).or_insert(tasks.len());
            }
            tasks.push(item);
        }
        let mut plan = Self {
            children: vec![Vec::new(); tasks.len()],
            is_done: vec![false; tasks.len()],
            tasks,
            parents,
            by_id,
        };
        // A child comes after its parent, so going backwards finds each before it is needed.
        for task in (0..plan.tasks.len()).rev() {
            plan.children[task].reverse();
            plan.is_done[task] =
                plan.tasks[task].mark() == Some(Mark::Ticked) || plan.parts_are_done(task);
            if let Some(parent) = plan.parents[task].filter(|_| !plan.tasks[task].is_withdrawn()) {
                plan.children[parent].push(task);
            }
        }
        plan
    }

    /// Those that are not withdrawn.
    pub fn live(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.tasks.len()).filter(|&task| !self.tasks[task].is_withdrawn())
    }

    /// What a command calls it.
    pub fn id(&self, task: usize) -> String {
        match self.tasks[task].id.as_str() {
            "" => format!("#{}", task + 1),
            id => id.into(),
        }
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        let id = id.trim_end_matches('.');
        let numbered =
            self.by_id.get(id).or_else(|| self.by_id.get(&*id.to_ascii_uppercase())).copied();
        numbered.or_else(|| {
            id.strip_prefix('#')?
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&at| at < self.tasks.len())
        })
    }

    pub fn parent(&self, task: usize) -> Option<usize> {
        self.parents[task]
    }

    pub fn children(&self, task: usize) -> &[usize] {
        &self.children[task]
    }

    /// The task, its parent, and so on.
    pub fn lineage(&self, task: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(task), |&task| self.parents[task])
    }

    pub fn is_optional(&self, task: usize) -> bool {
        matches!(self.tasks[task].kind, Kind::Task { is_optional: true, .. })
    }

    /// Whether it is ticked, or has parts and all that are needed are done.
    pub fn is_done(&self, task: usize) -> bool {
        self.is_done[task]
    }

    pub fn parts_are_done(&self, task: usize) -> bool {
        let mut needed =
            self.children[task].iter().filter(|&&part| !self.is_optional(part)).peekable();
        needed.peek().is_some() && needed.all(|&part| self.is_done[part])
    }

    /// Those that must be done before the spec is.
    pub fn outstanding(&self) -> impl Iterator<Item = usize> {
        let is_needed = |&task: &usize| !self.lineage(task).any(|above| self.is_optional(above));
        let has_open_parts = |task| self.children(task).iter().any(|&part| !self.is_optional(part));
        self.live()
            .filter(is_needed)
            .filter(move |&task| !self.is_done(task) && !has_open_parts(task))
    }

    /// The tasks that an id stands for: one, or all of a group that is only a heading.
    pub fn named(&self, id: &str) -> Vec<usize> {
        if let Some(&task) = self.by_id.get(id) {
            return vec![task];
        }
        let prefix = format!("{id}.");
        let group =
            self.by_id.range(prefix.as_str()..).take_while(|(id, _)| id.starts_with(&prefix));
        group.map(|(_, &task)| task).collect()
    }

    /// What it and the tasks above it depend on, each with where that is said.
    pub fn dependencies(&self, task: usize) -> Vec<(usize, &'a Reference)> {
        let cited = self.lineage(task).flat_map(|above| &self.tasks[above].depends_on);
        let all = cited
            .flat_map(|cited| self.named(&cited.id).into_iter().map(move |needed| (needed, cited)));
        // A part that follows on from its own milestone does not wait for all of it.
        let is_above = |needed| self.lineage(task).skip(1).any(|above| above == needed);
        all.filter(|&(needed, _)| !is_above(needed) && !self.tasks[needed].is_withdrawn()).collect()
    }

    pub fn blockers(&self, task: usize) -> Vec<usize> {
        let mut blockers: Vec<usize> =
            self.dependencies(task).into_iter().map(|(needed, _)| needed).collect();
        blockers.retain(|&needed| !self.is_done(needed));
        blockers.sort_unstable();
        blockers.dedup();
        blockers
    }

    /// One that is started, else the first that can be. Optional ones come last.
    pub fn next(&self) -> Option<usize> {
        let optional =
            self.live().filter(|&task| !self.is_done(task) && self.children(task).is_empty());
        let ready =
            self.outstanding().chain(optional).filter(|&task| self.blockers(task).is_empty());
        ready.min_by_key(|&task| self.tasks[task].mark() != Some(Mark::Started))
    }

    /// Each ring of tasks that wait for each other, with a dependency that closes it.
    pub fn cycles(&self) -> Vec<(Vec<usize>, &'a Reference)> {
        #[derive(Clone, Copy, PartialEq)]
        enum Seen {
            Not,
            OnPath,
            Left,
        }
        let edges = |task| {
            let parts = self.children(task).iter().map(|&part| (part, None));
            let needed =
                self.dependencies(task).into_iter().map(|(needed, cited)| (needed, Some(cited)));
            needed.chain(parts).collect::<Vec<_>>().into_iter()
        };
        let (mut seen, mut cycles) = (vec![Seen::Not; self.tasks.len()], Vec::new());
        for root in self.live() {
            // Each task on the path, how it was reached, and the edges that it has left.
            let mut path = Vec::new();
            if seen[root] == Seen::Not {
                path.push((root, None, edges(root)));
            }
            while let Some((task, _, left)) = path.last_mut() {
                seen[*task] = Seen::OnPath;
                match left.next() {
                    None => {
                        seen[*task] = Seen::Left;
                        path.pop();
                    }
                    Some((next, cited)) if seen[next] == Seen::Not => {
                        path.push((next, cited, edges(next)))
                    }
                    Some((next, cited))
                        if seen[next] == Seen::OnPath && cycles.len() < MAX_CYCLES =>
                    {
                        let ring =
                            &path[path.iter().rposition(|step| step.0 == next).unwrap_or(0)..];
                        let cited = cited.or_else(|| ring[1..].iter().find_map(|step| step.1));
                        cycles.extend(
                            cited.map(|cited| (ring.iter().map(|step| step.0).collect(), cited)),
                        );
                    }
                    Some(_) => {}
                }
            }
        }
        cycles
    }
}

/// A tangle has more rings than anyone will read.
const MAX_CYCLES: usize = 20;

#[cfg(test)]
mod tests {
    use super::*;

    fn next(tasks: &str) -> Option<String> {
        let outline = Outline::of(tasks);
        let plan = Plan::of(&outline);
        plan.next().map(|task| plan.id(task))
    }

    #[test]
    fn the_next_task_is_a_started_one_or_else_the_first_that_waits_for_nothing() {
        let tasks = "- [ ] 1. A\n  - _Depends on: 2_\n  - [ ] 1.1 B\n- [ ] 2. C\n- [ ]* 2.1 D\n- [ ] 2.2 E\n- [ ] F\n";
        let mut tasks = tasks.to_owned();
        assert_eq!(next(&tasks.replace("[ ] F", "[-] F")).unwrap(), "#6");
        for (id, title) in [("2.2", " 2.2 E"), ("1.1", " 1.1 B"), ("#6", " F"), ("2.1", "* 2.1 D")]
        {
            assert_eq!(next(&tasks).unwrap(), id);
            tasks = tasks.replace(&format!("[ ]{title}"), &format!("[x]{title}"));
        }
        assert_eq!(next(&tasks), None);
    }

    #[test]
    fn a_ring_may_pass_through_a_milestone_but_a_part_may_follow_its_own() {
        let rings = |tasks: &str| {
            let outline = Outline::of(tasks);
            Plan::of(&outline).cycles().into_iter().map(|(ring, _)| ring).collect::<Vec<_>>()
        };
        assert_eq!(
            rings("- [ ] 1. A\n  - [ ] 1.1 B (depends on 2)\n- [ ] 2. C (depends on 1)\n"),
            [[0, 1, 2]]
        );
        assert_eq!(rings("- [ ] 1. A (depends on 1)\n"), [[0]]);
        assert!(rings("- [ ] 1. A\n  - [ ] 1.1 B (depends on 1)\n").is_empty());
    }
}
