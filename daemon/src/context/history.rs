//! What the latest commits say of each file: how lately it changed, how often, and why.

use std::collections::HashMap;

use super::query::{Kind, Query};
use super::terms::{self, Term};

/// A commit that touches more says nothing of any one file.
const MAX_FILES_IN_COMMIT: usize = 20;

#[derive(Debug, Default)]
pub struct History {
    /// Newest first.
    commits: Vec<Commit>,
}

#[derive(Debug)]
struct Commit {
    subject: Vec<Term>,
    files: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Activity {
    /// Its commits, with only the last few counting for much.
    pub lately: f32,
    /// Its commits, with the last few hundred counting.
    pub often: f32,
    /// Its commits, by how much their subjects are like the query.
    pub alike: f32,
}

impl History {
    /// Reads the output of `git log --name-only -z --format=%x01%s`.
    pub fn parse(log: &str) -> Self {
        let commit = |entry: &str| {
            let mut fields = entry.split('\0');
            let mut subject = terms::words(fields.next()?);
            subject.sort_unstable();
            subject.dedup();
            let paths =
                fields.map(|path| path.trim_start_matches('\n')).filter(|path| !path.is_empty());
            let files: Vec<String> =
                paths.take(MAX_FILES_IN_COMMIT + 1).map(str::to_owned).collect();
            (1..=MAX_FILES_IN_COMMIT).contains(&files.len()).then_some(Commit { subject, files })
        };
        Self { commits: log.split('\u{1}').filter_map(commit).collect() }
    }

    pub fn activity(&self, query: &Query) -> HashMap<&str, Activity> {
        let shared = |commit: &Commit| -> Vec<usize> {
            let places = commit.subject.iter().filter_map(|&word| query.place_of(word));
            places.filter(|&place| query.sought[place].kind == Kind::Word).collect()
        };
        let shared: Vec<Vec<usize>> = self.commits.iter().map(shared).collect();
        let mut holders = vec![0.0_f32; query.sought.len()];
        shared.iter().flatten().for_each(|&place| holders[place] += 1.0);
        let weight = |&place: &usize| {
            query.sought[place].weight * (self.commits.len() as f32 / holders[place]).ln()
        };

        let mut activity: HashMap<&str, Activity> = HashMap::new();
        for (age, (commit, shared)) in self.commits.iter().zip(&shared).enumerate() {
            let share = 1.0 / (commit.files.len() as f32).sqrt();
            let likeness =
                shared.iter().map(weight).sum::<f32>() / (commit.subject.len() as f32 + 2.0).sqrt();
            for path in &commit.files {
                let file = activity.entry(path).or_default();
                file.lately += share * 0.8_f32.powi(age as i32);
                file.often += share * 0.99_f32.powi(age as i32);
                file.alike += share * likeness * likeness * 0.997_f32.powi(age as i32);
            }
        }
        activity
    }
}
