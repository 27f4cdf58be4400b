use super::*;

const PROVIDERS: [Option<ProviderKind>; 3] =
    [None, Some(ProviderKind::ClaudeCli), Some(ProviderKind::Anthropic)];

fn ticket(id: u64, spec: &str, urgency: Urgency) -> Ticket {
    Ticket { id: JobId(id), spec: spec.parse().unwrap(), provider: None, urgency, has_lock: false }
}

fn one_at_a_time() -> Queue {
    Queue { limits: Limits { jobs: 1, ..Limits::default() }, ..Queue::default() }
}

fn run_next(queue: &mut Queue) -> u64 {
    let id = queue.next(&BTreeSet::new()).unwrap();
    queue.start(id);
    queue.remove(id);
    id.0
}

#[test]
fn foreground_work_goes_first_but_not_for_ever() {
    let mut queue = one_at_a_time();
    queue.push(ticket(0, "watched", Urgency::Background));
    let order = (1..=9).map(|id| {
        queue.push(ticket(id, &format!("typed{id}"), Urgency::Foreground));
        run_next(&mut queue)
    });
    assert_eq!(order.collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6, 7, 8, 0]);
}

#[test]
fn the_holder_of_a_lease_is_not_stuck_behind_those_who_wait_for_it() {
    let mut queue = one_at_a_time();
    queue.push(ticket(1, "csv", Urgency::Foreground));
    queue.push(Ticket { has_lock: true, ..ticket(2, "csv", Urgency::Foreground) });
    assert_eq!(queue.next(&BTreeSet::from([JobId(1)])), Some(JobId(2)));
}

/// Drives a queue at random, and keeps its own account of what should be in it.
struct Model {
    random: fastrand::Rng,
    queue: Queue,
    waiting: Vec<Ticket>,
    running: Vec<Ticket>,
    held: BTreeSet<SpecId>,
    /// How often each job could have started, and a later one did.
    passed_over: BTreeMap<JobId, usize>,
    submitted: u64,
    ended: u64,
}

impl Model {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let by_provider = BTreeMap::from([(ProviderKind::ClaudeCli, random.usize(1..3))]);
        let limits = Limits { jobs: random.usize(1..6), by_provider };
        Self {
            random,
            queue: Queue { limits, ..Queue::default() },
            waiting: Vec::new(),
            running: Vec::new(),
            held: BTreeSet::new(),
            passed_over: BTreeMap::new(),
            submitted: 0,
            ended: 0,
        }
    }

    fn step(&mut self) {
        let spec = format!("s{}", self.random.u8(..12));
        match self.random.u8(..20) {
            0..9 => {
                self.submitted += 1;
                let urgency = if self.random.u8(..4) == 0 {
                    Urgency::Background
                } else {
                    Urgency::Foreground
                };
                let provider = PROVIDERS[self.random.usize(..3)];
                let ticket = Ticket { provider, ..ticket(self.submitted, &spec, urgency) };
                self.queue.push(ticket.clone());
                self.waiting.push(ticket);
            }
            9..17 => self.end_one(|model| &mut model.running),
            17 => self.end_one(|model| &mut model.waiting),
            18 => drop(self.held.insert(spec.parse().unwrap())),
            _ => drop(self.held.pop_first()),
        }
        self.start_all();
    }

    fn end_one(&mut self, among: fn(&mut Self) -> &mut Vec<Ticket>) {
        let (pick, jobs) = (self.random.usize(..), among(self));
        if !jobs.is_empty() {
            let id = jobs.remove(pick % jobs.len()).id;
            self.queue.remove(id);
            self.ended += 1;
        }
    }

    fn may_start(&self, ticket: &Ticket) -> bool {
        let Limits { jobs, by_provider } = &self.queue.limits;
        let same_provider = self.running.iter().filter(|other| other.provider == ticket.provider);
        let limit = ticket.provider.and_then(|provider| by_provider.get(&provider)).unwrap_or(jobs);
        let mut in_line =
            self.running.iter().chain(&self.waiting).filter(|other| other.spec == ticket.spec);
        self.running.len() < *jobs
            && same_provider.count() < *limit
            && in_line.next().is_some_and(|first| first.id == ticket.id)
            && !self.held.contains(&ticket.spec)
    }

    fn start_all(&mut self) {
        let locked_out = self.waiting.iter().filter(|ticket| self.held.contains(&ticket.spec));
        let locked_out = locked_out.map(|ticket| ticket.id).collect();
        while let Some(id) = self.queue.next(&locked_out) {
            let place =
                self.waiting.iter().position(|ticket| ticket.id == id).expect("it was waiting");
            assert!(self.may_start(&self.waiting[place]), "a limit or a spec's order was broken");
            for earlier in &self.waiting[..place] {
                if self.may_start(earlier) {
                    let count = self.passed_over.entry(earlier.id).or_default();
                    *count += 1;
                    assert!(
                        earlier.urgency == Urgency::Background && *count <= MAX_OVERTAKES,
                        "a job starves"
                    );
                }
            }
            self.queue.start(id);
            self.running.push(self.waiting.remove(place));
        }
        assert!(
            !self.waiting.iter().any(|ticket| self.may_start(ticket)),
            "a job waits for nothing"
        );
        assert_eq!(
            (self.queue.running.len(), self.queue.waiting()),
            (self.running.len(), self.waiting.len())
        );
    }
}

#[test]
fn any_history_keeps_the_limits_and_each_specs_order_and_starves_and_loses_nothing() {
    let mut most_passed_over = 0;
    for seed in 0..100 {
        let mut model = Model::new(seed);
        (0..300).for_each(|_| model.step());
        model.held.clear();
        model.start_all();
        while !model.running.is_empty() {
            model.end_one(|model| &mut model.running);
            model.start_all();
        }
        assert_eq!(model.ended, model.submitted, "seed {seed}");
        most_passed_over = model.passed_over.into_values().fold(most_passed_over, usize::max);
    }
    assert_eq!(most_passed_over, MAX_OVERTAKES, "no history came near starving a job");
}
