//! Keeps calls within the budgets: the run's, the project's for the day, and the user's for the day.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use jiff::Timestamp;
use tokio::sync::watch;
use xchecker_protocol::budget::{Gauge, Spending};
use xchecker_protocol::job::Usage;
use xchecker_protocol::text::{count, dollars, roughly};
use xchecker_protocol::{Failure, SpecId};

use super::Provider;
use crate::config::{Dollars, Project, ProviderKind};
use crate::store::SchemaVersion;
use crate::store::ledger::{self, Amount, Entry, Ledger, Totals};

/// What all of a daemon's runs share.
#[derive(Debug, Default)]
pub struct Purse {
    ledger: Ledger,
    /// The calls that are in the ledger at their estimates. Most cost less.
    under_way: watch::Sender<usize>,
}

/// One run's right to spend.
pub struct Allowance<'a> {
    project: &'a Project,
    purse: &'a Purse,
    spec_id: &'a SpecId,
    spent: Cell<Usage>,
}

pub enum Refused {
    Exhausted(Failure),
    /// A call that cannot be recorded is not made.
    Unrecorded(Failure),
}

/// A call that is in the ledger at its estimate.
#[must_use]
pub struct Charge<'a>(Option<(Entry, UnderWay<'a>)>);

struct UnderWay<'a>(&'a watch::Sender<usize>);

impl<'a> UnderWay<'a> {
    fn new(count: &'a watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count)
    }
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl<'a> Allowance<'a> {
    pub fn new(project: &'a Project, purse: &'a Purse, spec_id: &'a SpecId) -> Self {
        Self { project, purse, spec_id, spent: Cell::default() }
    }

    /// Enters a call that is about to be made, unless it would go past a cap. If the dollars are
    /// short while other calls are under way, it waits to see what they really cost.
    pub async fn charge(
        &self,
        provider: &Provider,
        estimate: Usage,
    ) -> Result<Charge<'a>, Refused> {
        let Some(made) = &self.project.watch_calls else {
            return self.enter(provider, estimate).await;
        };
        // Counted first, since the watch's other runs may want the last call too.
        let most = self.project.config.watch.max_calls;
        if made.try_update(Relaxed, Relaxed, |made| (made < most).then(|| made + 1)).is_err() {
            return Err(Refused::Exhausted(past_the_watchs_cap(most)));
        }
        self.enter(provider, estimate).await.inspect_err(|_| _ = made.fetch_sub(1, Relaxed))
    }

    async fn enter(&self, provider: &Provider, estimate: Usage) -> Result<Charge<'a>, Refused> {
        // A recording costs nothing, and a demo should leave no trace.
        if provider.kind == ProviderKind::Replay {
            return Ok(Charge(None));
        }
        if let Some(failure) = self.past_the_runs_cap(provider, estimate) {
            return Err(Refused::Exhausted(failure));
        }
        let data_dir = self.project.user_data_dir().map_err(Refused::Unrecorded)?;
        loop {
            let entry = Entry {
                schema_version: SchemaVersion::One,
                at: Timestamp::now(),
                project: self.project.identity(),
                spec_id: self.spec_id.clone(),
                provider: provider.kind.to_string(),
                model: self.project.scanner.redact(&provider.model).into_owned(),
                amount: estimate.into(),
            };
            let mut others = self.purse.under_way.subscribe();
            let admit = |totals: &Totals| match self.past_the_days_cap(&entry, totals) {
                Some(excess) => Err(excess),
                None => Ok(UnderWay::new(&self.purse.under_way)),
            };
            let added = self.purse.ledger.add_if(data_dir, &entry, admit).map_err(|error| {
                Refused::Unrecorded(
                    Failure::from(error)
                        .meaning("the call could not be counted against the budget"),
                )
            });
            let may_change = *others.borrow() > 0 || others.has_changed().is_ok_and(|has| has);
            match added? {
                Ok(under_way) => return Ok(Charge(Some((entry, under_way)))),
                Err((Cap::Usd, _)) if may_change => _ = others.changed().await,
                Err((_, failure)) => return Err(Refused::Exhausted(failure)),
            }
        }
    }

    /// Puts what the call really used in place of its estimate.
    pub fn settle(&self, charge: Charge<'_>, used: Usage) {
        self.spent.update(|mut spent| {
            spent += used;
            spent
        });
        let (Some((mut entry, _under_way)), Ok(data_dir)) =
            (charge.0, self.project.user_data_dir())
        else {
            return;
        };
        entry.amount = Amount::from(used).less(entry.amount);
        if let Err(error) = self.purse.ledger.add_if(data_dir, &entry, |_| Ok::<(), ()>(())) {
            tracing::warn!(%error, "a call stays in the ledger at its estimate");
        }
    }

    fn past_the_runs_cap(&self, provider: &Provider, estimate: Usage) -> Option<Failure> {
        let config = &self.project.config;
        let hint = |key: &str| match self.spent.get().calls {
            0 => format!("raise {key}"),
            _ => format!("run the command again to go on from here, or raise {key}"),
        };
        let openrouter =
            (provider.kind == ProviderKind::OpenRouter).then_some(config.llm.openrouter.budget);
        if let Some((_, reason)) = excess(self.spent.get(), estimate, openrouter, None) {
            let failure = Failure::provider(format!("this run's OpenRouter budget {reason}"));
            return Some(failure.hint(hint("[llm.openrouter] budget")));
        }
        [&self.project.ceiling, &config.budget].into_iter().find_map(|caps| {
            let (unit, reason) = excess(self.spent.get(), estimate, caps.run_calls, caps.run_usd)?;
            let failure = Failure::provider(format!("this run's budget {reason}"));
            Some(failure.hint(hint(&format!("[budget] run_{}", unit.key()))))
        })
    }

    fn past_the_days_cap(&self, entry: &Entry, totals: &Totals) -> Option<(Cap, Failure)> {
        let project = self.project;
        let here = totals.get(&entry.project).copied().unwrap_or_default();
        let user_file = project.user_config_file().display().to_string();
        let scopes = [
            ("your", totals.values().copied().sum(), &project.ceiling, user_file.as_str()),
            ("this project's", here, &project.config.budget, "the project's config"),
        ];
        scopes.into_iter().find_map(|(whose, spent, caps, file)| {
            let (unit, reason) = excess(
                spent.into(),
                entry.amount.into(),
                Some(caps.daily_calls),
                Some(caps.daily_usd),
            )?;
            let left = jiff::SignedDuration::from_secs(86_400 - entry.at.as_second() % 86_400);
            let hint = format!(
                "it starts afresh in {}; see `xc budget`, or raise [budget] daily_{} in {file}",
                roughly(left),
                unit.key()
            );
            Some((unit, Failure::provider(format!("{whose} daily budget {reason}")).hint(hint)))
        })
    }
}

pub fn past_the_watchs_cap(most: u32) -> Failure {
    Failure::provider(format!("the watch has made its {}", count(most as usize, "call")))
        .hint("run the same `xc watch` again to allow as many more, or raise [watch] max_calls")
}

#[derive(Clone, Copy)]
enum Cap {
    Calls,
    Usd,
}

impl Cap {
    /// How its keys end.
    fn key(self) -> &'static str {
        match self {
            Self::Calls => "calls",
            Self::Usd => "usd",
        }
    }
}

/// The cap that `next` would go past, and how. A free call needs no money.
fn excess(
    spent: Usage,
    next: Usage,
    calls: Option<u32>,
    usd: Option<Dollars>,
) -> Option<(Cap, String)> {
    if let Some(cap) = calls.filter(|&cap| spent.calls >= cap) {
        return Some((Cap::Calls, format!("of {} is used up", count(cap as usize, "call"))));
    }
    let cap = usd.filter(|cap| next.cost_usd > 0.0 && spent.cost_usd + next.cost_usd > cap.0)?;
    let reason = format!(
        "of {} has {} left, and the next call would cost about {}",
        dollars(cap.0),
        dollars((cap.0 - spent.cost_usd).max(0.0)),
        dollars(next.cost_usd)
    );
    Some((Cap::Usd, reason))
}

/// The spending of the last `days`, today included.
pub fn spending(project: &Project, days: u16) -> Result<Spending, Failure> {
    let (data_dir, here) = (project.user_data_dir()?, project.identity());
    let today = ledger::day_of(Timestamp::now());
    let (mut everywhere_today, mut here_today) = (Amount::default(), Amount::default());
    let [mut by_day, mut by_model, mut by_spec] = [const { BTreeMap::<String, Amount>::new() }; 3];
    let days = days.max(1);
    for day in today.series(jiff::Span::new().days(-1)).take(days.into()) {
        for entry in ledger::read(data_dir, day)?.into_iter().flatten() {
            *by_day.entry(day.to_string()).or_default() += entry.amount;
            *by_model.entry(entry.model).or_default() += entry.amount;
            if day == today {
                everywhere_today += entry.amount;
            }
            if entry.project == here {
                *by_spec.entry(entry.spec_id.to_string()).or_default() += entry.amount;
                if day == today {
                    here_today += entry.amount;
                }
            }
        }
    }
    let (ceiling, own) = (&project.ceiling, &project.config.budget);
    let usages = |sums: BTreeMap<String, Amount>| {
        sums.into_iter().map(|(key, sum)| (key, sum.into())).collect()
    };
    Ok(Spending {
        today: Gauge {
            used: everywhere_today.into(),
            daily_calls: ceiling.daily_calls,
            daily_usd: ceiling.daily_usd.0,
        },
        today_here: Gauge {
            used: here_today.into(),
            daily_calls: own.daily_calls.min(ceiling.daily_calls),
            daily_usd: own.daily_usd.0.min(ceiling.daily_usd.0),
        },
        days,
        by_day: usages(by_day),
        by_model: usages(by_model),
        by_spec: usages(by_spec),
    })
}
