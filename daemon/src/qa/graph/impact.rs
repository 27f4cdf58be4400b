//! Scores the scenarios that a spec or a change of the code endangers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use xchecker_protocol::impact::{
    Cause, Endangered, Impact, ImpactRequest, Level, Priority, Rerun, Terms, Unguarded,
};
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::verdict::Class;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::area::is_a_test;
use super::spec::Tracked;
use super::usage::Use;
use super::{Graph, Spec};
use crate::context::git;
use crate::qa::folder::{self, EXPLORED, FEATURE, STORY, TESTS};
use crate::qa::suite::SHARED;

const DIRECT: f64 = 5.0;
/// Through a page object or a file that two specs have in common.
const SHARING: f64 = 4.0;

/// What is changing.
#[derive(Default)]
struct Origin {
    /// A spec's own scenarios are not endangered by it.
    own: Option<usize>,
    /// The specs whose links lead on.
    specs: BTreeSet<usize>,
    areas: BTreeSet<String>,
    files: BTreeSet<String>,
    pages: BTreeSet<String>,
    unplaced: Vec<String>,
}

#[derive(Clone)]
struct Route {
    depth: u8,
    weight: f64,
    confidence: f64,
    via: String,
}

impl Route {
    fn direct(weight: f64, via: String) -> Self {
        Self { depth: 1, weight, confidence: 0.0, via }
    }
}

fn weight_of_link(kind: &str) -> f64 {
    let weights = [("block", 4.0), ("duplicat", 3.0), ("supersed", 3.0), ("relat", 2.0)];
    weights.into_iter().find(|(stem, _)| kind.contains(stem)).map_or(1.0, |(_, weight)| weight)
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

fn unguarded_in(spec: &Spec<'_>, resting: &BTreeMap<usize, String>) -> Vec<Unguarded> {
    let mut by_file: BTreeMap<&String, Vec<String>> = BTreeMap::new();
    for (&place, file) in resting.iter().filter(|it| spec.scenarios_of(*it.0).next().is_none()) {
        by_file.entry(file).or_default().push(spec.subject.criteria[place].id.clone());
    }
    let unguarded = |(file, criteria): (&String, _)| Unguarded {
        spec_id: spec.id.clone(),
        file: file.clone(),
        criteria,
    };
    by_file.into_iter().map(unguarded).collect()
}

impl Graph<'_> {
    pub fn impact(&self, request: &ImpactRequest) -> Result<Impact, Failure> {
        let depth = Some(request.depth.unwrap_or(2)).filter(|depth| (1..=3).contains(depth));
        let depth = depth.ok_or_else(|| Failure::usage("the depth is 1, 2 or 3"))?;
        let specs = self.specs();
        let mut origin = match &request.of {
            Cause::Spec(id) => Origin::of_spec(&specs, self.place(id)?),
            Cause::Diff(revision) => self.origin_of_diff(&specs, revision)?,
        };
        // For each spec, the criteria that rest on a file that is changing.
        let resting: Vec<_> = specs.iter().map(|spec| origin.criteria_of(spec)).collect();
        if origin.own.is_none() {
            origin.specs.extend((0..specs.len()).filter(|&place| !resting[place].is_empty()));
        }
        let (far, mut found, mut unguarded) =
            (self.far_routes(&specs, &origin.specs, depth), Vec::new(), Vec::new());
        for (place, spec) in
            specs.iter().enumerate().filter(|(place, _)| Some(*place) != origin.own)
        {
            let edited = origin.edited_file(spec);
            for tracked in spec.scenarios.iter().filter(|it| !it.scenario.is_skipped) {
                let route =
                    edited.clone().or_else(|| origin.near_route(spec, tracked, &resting[place]));
                let route = route.or_else(|| far.get(&place).cloned());
                found.extend(route.map(|route| (self.scored(spec, tracked, route), tracked)));
            }
            unguarded.extend(unguarded_in(spec, &resting[place]));
        }
        found.retain(|(it, _)| request.min_score.is_none_or(|least| it.score >= least));
        let mut greps: BTreeMap<&SpecId, Vec<&str>> = BTreeMap::new();
        for (it, grep) in
            found.iter().filter_map(|(it, tracked)| Some((it, tracked.scenario.grep.as_ref()?)))
        {
            greps.entry(&it.spec_id).or_default().push(grep);
        }
        let reruns = greps
            .into_iter()
            .map(|(id, greps)| Rerun { spec_id: id.clone(), grep: greps.join("|") })
            .collect();
        let mut scenarios: Vec<Endangered> = found.into_iter().map(|(it, _)| it).collect();
        scenarios.sort_by(|a, b| b.score.total_cmp(&a.score));
        let (areas, files) =
            (origin.areas.into_iter().collect(), origin.files.into_iter().collect());
        Ok(Impact {
            areas,
            files,
            unplaced: origin.unplaced,
            scenarios,
            unguarded,
            reruns,
            warnings: self.warnings(),
        })
    }

    fn origin_of_diff(&self, specs: &[Spec<'_>], revision: &str) -> Result<Origin, Failure> {
        let files = git::changed_files(self.project, revision).ok_or_else(|| {
            Failure::usage(format!("git cannot compare the project with {revision}"))
                .hint("it needs a repository with a commit, and a revision that shares history with HEAD, which a shallow clone may lack")
        })?;
        let mut origin = Origin { files: files.into_iter().collect(), ..Origin::default() };
        let of_specs = specs
            .iter()
            .flat_map(|spec| spec.scenarios.iter().flat_map(|it| &it.areas).chain(&spec.areas));
        let known: BTreeSet<&String> =
            of_specs.chain(self.project.config.graph.areas.values()).collect();
        let named: BTreeSet<&String> =
            specs.iter().flat_map(|it| &it.subject.tasks).flat_map(|it| &it.files).collect();
        for path in origin.files.iter().filter(|path| !path.starts_with(STATE_DIR)) {
            let areas = self.areas_by_path().near_file(path, &known);
            origin
                .unplaced
                .extend((areas.is_empty() && !named.contains(path)).then(|| path.clone()));
            origin.areas.extend(areas);
        }
        origin.specs =
            (0..specs.len()).filter(|&place| origin.edited_file(&specs[place]).is_some()).collect();
        // Receipts, events and the like change nothing that a test sees.
        let sources: BTreeSet<String> =
            origin.specs.iter().flat_map(|&place| sources(&specs[place])).collect();
        origin.files.retain(|path| {
            !path.starts_with(STATE_DIR) || path.ends_with(".page.ts") || sources.contains(path)
        });
        origin.pages =
            origin.files.iter().filter(|path| path.ends_with(".page.ts")).cloned().collect();
        Ok(origin)
    }

    /// Each link between specs, from the one that states it, with its kind.
    pub(super) fn links(&self) -> Vec<(usize, usize, &str)> {
        let named = self.subjects.iter().enumerate().map(|(place, (id, subject))| {
            (subject.ticket.key.as_deref().unwrap_or(id.as_str()).to_uppercase(), place)
        });
        let places: HashMap<String, usize> = named.collect();
        let stated = self.subjects.iter().enumerate().flat_map(|(from, (_, subject))| {
            let links = subject.ticket.links.iter();
            let places = &places;
            links.filter_map(move |link| {
                Some((from, *places.get(&link.key.to_uppercase())?, &*link.kind))
            })
        });
        stated.filter(|(from, to, _)| from != to).collect()
    }

    /// Each pair of similar specs, with its confidence.
    pub(super) fn similar_pairs(&self, specs: &[Spec<'_>]) -> Vec<(usize, usize, f64)> {
        let all = specs
            .iter()
            .enumerate()
            .flat_map(|(from, spec)| spec.past.similar.iter().map(move |it| (from, it)));
        let placed = all.filter_map(|(from, it)| {
            Some((
                from,
                specs.binary_search_by_key(&&it.spec_id, |spec| spec.id).ok()?,
                it.confidence,
            ))
        });
        placed.collect()
    }

    /// The nearest route to each spec that is linked or similar, and of those the heaviest.
    fn far_routes(
        &self,
        specs: &[Spec<'_>],
        from: &BTreeSet<usize>,
        depth: u8,
    ) -> HashMap<usize, Route> {
        let linked = self
            .links()
            .into_iter()
            .map(|(a, b, kind)| (a, b, 2, weight_of_link(kind), Some(kind)));
        let similar = self
            .similar_pairs(specs)
            .into_iter()
            .map(|(a, b, confidence)| (a, b, 3, confidence, None));
        let mut routes: HashMap<usize, Route> = HashMap::new();
        for (a, b, own_depth, weight, kind) in linked.chain(similar).filter(|edge| edge.2 <= depth)
        {
            for (near, far) in [(a, b), (b, a)].into_iter().filter(|(near, _)| from.contains(near))
            {
                if routes
                    .get(&far)
                    .is_none_or(|best| best.depth == own_depth && best.weight < weight)
                {
                    let (confidence, via) = match kind {
                        Some(kind) => (0.0, format!("linked to {} ({kind})", specs[near].id)),
                        None => (weight, format!("similar to {}", specs[near].id)),
                    };
                    routes.insert(far, Route { depth: own_depth, weight, confidence, via });
                }
            }
        }
        routes
    }

    fn scored(&self, spec: &Spec<'_>, tracked: &Tracked<'_>, route: Route) -> Endangered {
        let passed = spec.past.outcomes(tracked.id, spec.env).find(|it| it.class == Class::Pass);
        let since =
            passed.map(|it| it.at).or(spec.past.scenarios.get(&tracked.id).map(|&(_, at)| at));
        let days =
            since.map_or(0, |at| self.now.duration_since(at).as_hours().max(0) as usize / 24);
        let terms = Terms {
            priority: match tracked.scenario.priority {
                Priority::P0 => 9.0,
                Priority::P1 => 6.0,
                Priority::P2 => 3.0,
            },
            edge: hundredths(route.weight),
            confidence: hundredths(2.0 * route.confidence),
            staleness: days.min(self.window_days()) as f64 / 10.0,
        };
        let score = hundredths(terms.priority + terms.edge + terms.confidence + terms.staleness);
        Endangered {
            spec_id: spec.id.clone(),
            id: tracked.id.to_string(),
            title: self.project.scanner.redact(&tracked.scenario.title).into_owned(),
            priority: tracked.scenario.priority,
            score,
            level: match score {
                7.0.. => Level::High,
                4.0.. => Level::Medium,
                _ => Level::Low,
            },
            terms,
            days,
            depth: route.depth,
            via: route.via,
        }
    }
}

/// A page object's path in the project.
pub fn page_path(spec: &Spec<'_>, name: &str) -> String {
    match name.strip_prefix(SHARED) {
        Some(shared) => format!("{STATE_DIR}/shared/{shared}"),
        None => format!("{STATE_DIR}/specs/{}/{}", spec.id, folder::path(name)),
    }
}

/// The files that all of a spec's scenarios follow from.
fn sources(spec: &Spec<'_>) -> impl Iterator<Item = String> {
    let within = [STORY, FEATURE, EXPLORED, TESTS].into_iter().map(folder::path);
    let own = within
        .chain([Phase::Requirements.document_path()])
        .map(|it| format!("specs/{}/{it}", spec.id));
    let common = ["playwright.config.ts", "shared/auth-setup.ts", "shared/http-auth-setup.ts"];
    own.chain(common.map(String::from)).map(|within| format!("{STATE_DIR}/{within}"))
}

impl Origin {
    fn of_spec(specs: &[Spec<'_>], place: usize) -> Self {
        let spec = &specs[place];
        let shared = spec.subject.pages.keys().filter(|name| name.starts_with(SHARED));
        Self {
            own: Some(place),
            specs: [place].into(),
            areas: spec.areas.iter().cloned().collect(),
            files: spec.subject.tasks.iter().flat_map(|task| task.files.clone()).collect(),
            pages: shared.map(|name| page_path(spec, name)).collect(),
            unplaced: Vec::new(),
        }
    }

    /// A diff is known to change a file or a page object. A spec only has it in common.
    fn weight_of_file(&self) -> f64 {
        if self.own.is_some() { SHARING } else { DIRECT }
    }

    fn edited_file(&self, spec: &Spec<'_>) -> Option<Route> {
        let edited =
            self.own.is_none().then(|| sources(spec).find(|path| self.files.contains(path)))??;
        Some(Route::direct(
            DIRECT,
            format!("its {}", edited.rsplit('/').next().unwrap_or_default()),
        ))
    }

    /// The criteria whose tasks name one of the files, each with that file. A test is named last.
    fn criteria_of(&self, spec: &Spec<'_>) -> BTreeMap<usize, String> {
        let named = spec
            .subject
            .tasks
            .iter()
            .flat_map(|task| task.files.iter().map(move |file| (file, task)));
        let mut changing: Vec<_> = named.filter(|(file, _)| self.files.contains(*file)).collect();
        changing.sort_by_cached_key(|(file, _)| is_a_test(file));
        let each = changing
            .into_iter()
            .rev()
            .flat_map(|(file, task)| task.criteria.iter().map(|&place| (place, file.clone())));
        each.collect()
    }

    fn near_route(
        &self,
        spec: &Spec<'_>,
        tracked: &Tracked<'_>,
        resting: &BTreeMap<usize, String>,
    ) -> Option<Route> {
        let by_area = || {
            Some(Route::direct(
                DIRECT,
                format!("area {}", tracked.areas.intersection(&self.areas).next()?),
            ))
        };
        let by_file = || {
            let file = tracked.criteria.iter().find_map(|place| resting.get(place))?;
            Some(Route::direct(self.weight_of_file(), format!("file {file}")))
        };
        let by_page = || {
            let mut pages = tracked.scenario.uses.iter().filter(|_| !self.pages.is_empty());
            let name = pages.find_map(|used| match used {
                Use::Page(name) if self.pages.contains(&page_path(spec, name)) => {
                    name.rsplit('/').next()
                }
                _ => None,
            })?;
            Some(Route::direct(self.weight_of_file(), format!("page object {name}")))
        };
        by_area().or_else(by_file).or_else(by_page)
    }
}
