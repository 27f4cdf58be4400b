//! A subscriber to a watch.

use super::{Project, Rpc, Value, column, json};

pub struct Watching {
    rpc: Rpc,
    /// The latest state.
    pub state: Value,
}

impl Watching {
    /// Watches every spec, as a user at a terminal would.
    pub fn start(project: &Project) -> Self {
        let mut rpc = Rpc::connect(project);
        let caller = json!({"attended": true, "env": {"PATH": "/usr/bin:/bin"}});
        rpc.call("watch.subscribe", json!({"caller": caller}));
        let state = rpc.receive().unwrap()["params"]["result"].take();
        Self { rpc, state }
    }

    /// The first spec.
    pub fn spec(&self) -> &Value {
        &self.state["specs"][0]
    }

    pub fn freshness(&self) -> String {
        column(&self.spec()["phase_statuses"], "freshness").replace(" null", "")
    }

    pub fn until(&mut self, has_come: impl Fn(&Self) -> bool) {
        while !has_come(self) {
            self.state = self.rpc.receive().unwrap()["params"]["result"].take();
        }
    }

    pub fn until_it_is(&mut self, activity: &str) {
        self.until(|watching| watching.spec()["activity"]["state"] == activity);
    }

    /// Waits for a run other than the last to have ended, and for the spec to be at rest.
    pub fn until_it_has_run(&mut self) {
        let last = self.spec()["job_id"].clone();
        self.until(|watching| {
            watching.spec()["job_id"] != last && watching.spec()["activity"]["state"] == "idle"
        });
    }

    /// Saves the idea as it is, and waits until the watch has dealt with that and all before it.
    pub fn flush(&mut self, project: &Project) {
        project.write(super::IDEA_PATH, project.read(super::IDEA_PATH));
        self.until_it_is("settling");
        self.until(|watching| watching.spec()["activity"]["state"] != "settling");
    }
}
