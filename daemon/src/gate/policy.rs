//! What a gate asks for: its flags, over its policy file, over the defaults.

use std::path::PathBuf;

use jiff::SignedDuration;
use serde::Deserialize;
use xchecker_protocol::gate::{GateRequest, LintLevel};
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::{Failure, Phase};

use crate::config::{Project, toml_file};

const FILE: &str = "policy.toml";

pub struct Policy {
    pub min_phase: Phase,
    pub fail_on_pending_fixups: bool,
    pub max_phase_age: Option<Age>,
    pub fail_on_lint: LintLevel,
    pub min_coverage: Option<u8>,
    pub require_approval: bool,
    pub require_tasks_done: bool,
    pub require_verified: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    min_phase: Option<AnyCase>,
    fail_on_pending_fixups: Option<bool>,
    max_phase_age: Option<Age>,
    fail_on_lint: Option<LintLevel>,
    min_coverage: Option<u8>,
    require_approval: Option<bool>,
    require_tasks_done: Option<bool>,
    require_verified: Option<bool>,
}

/// The xchecker CLI wants `Tasks`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct AnyCase(Phase);

impl TryFrom<String> for AnyCase {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse().map(Self)
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Age {
    pub length: SignedDuration,
    pub written: String,
}

impl TryFrom<toml::Value> for Age {
    type Error = String;

    /// `"7d"`, or the xchecker CLI's `{ secs = 3600, nanos = 0 }`.
    fn try_from(value: toml::Value) -> Result<Self, String> {
        let seconds = value
            .get("secs")
            .and_then(toml::Value::as_integer)
            .map(|seconds| format!("{seconds}s"));
        let written =
            seconds.or(value.as_str().map(str::to_owned)).unwrap_or_else(|| value.to_string());
        let (number, unit) =
            written.split_at(written.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        let unit = match &*unit.trim().to_ascii_lowercase() {
            "s" | "sec" | "secs" | "second" | "seconds" => Some(1),
            "m" | "min" | "mins" | "minute" | "minutes" => Some(60),
            "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600),
            "d" | "day" | "days" => Some(86_400),
            "w" | "week" | "weeks" => Some(7 * 86_400),
            _ => None,
        };
        match number
            .parse::<i64>()
            .ok()
            .zip(unit)
            .and_then(|(number, unit)| number.checked_mul(unit))
        {
            Some(seconds) => Ok(Self { length: SignedDuration::from_secs(seconds), written }),
            None => Err(format!(
                "{written} is no length of time; give a whole number and s, m, h, d or w, as in 7d"
            )),
        }
    }
}

impl Policy {
    pub fn of(project: &Project, request: &GateRequest) -> Result<Self, Failure> {
        let file = read(project, request.policy.as_ref())?;
        let age = request.max_phase_age.clone().map(|age| Age::try_from(toml::Value::String(age)));
        let min_coverage = request.min_coverage.or(file.min_coverage);
        if min_coverage > Some(100) {
            return Err(Failure::usage("min_coverage is over 100").hint("give a percentage"));
        }
        Ok(Self {
            min_phase: request
                .min_phase
                .or(file.min_phase.map(|phase| phase.0))
                .unwrap_or(Phase::Tasks),
            fail_on_pending_fixups: request
                .fail_on_pending_fixups
                .or(file.fail_on_pending_fixups)
                .unwrap_or_default(),
            max_phase_age: age.transpose().map_err(Failure::usage)?.or(file.max_phase_age),
            fail_on_lint: request.fail_on_lint.or(file.fail_on_lint).unwrap_or(LintLevel::Never),
            min_coverage,
            require_approval: (request.require_approval.or(file.require_approval))
                .unwrap_or(project.config.defaults.require_approval),
            require_tasks_done: request
                .require_tasks_done
                .or(file.require_tasks_done)
                .unwrap_or_default(),
            require_verified: request
                .require_verified
                .or(file.require_verified)
                .unwrap_or_default(),
        })
    }
}

/// The file that is named, else the first of the usual ones that exists.
fn read(project: &Project, named: Option<&PathBuf>) -> Result<File, Failure> {
    let at = |path: PathBuf| {
        let name = path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy().into_owned();
        let file = toml_file::<File>(&path, &name, "policy").map_err(|failure| Failure {
            message: failure.message.replace("valid TOML", "valid"),
            ..failure.hint("docs/gate.md lists the keys")
        })?;
        Ok(file.map(|(_, file)| file))
    };
    if let Some(path) = named {
        return at(project.cwd.join(path))?.ok_or_else(|| {
            Failure::usage(format!("there is no policy file at {}", path.display()))
                .hint("check the path given to --policy")
        });
    }
    let repository = project.root.ancestors().find(|dir| dir.join(".git").exists());
    let in_projects = [Some(&*project.root), repository]
        .into_iter()
        .flatten()
        .map(|dir| dir.join(STATE_DIR).join(FILE));
    let users =
        Some(project.user_config_file().with_file_name(FILE)).filter(|file| file.is_absolute());
    let mut usual = [project.state_dir.join(FILE)].into_iter().chain(in_projects).chain(users);
    usual.find_map(|path| at(path).transpose()).unwrap_or_else(|| Ok(File::default()))
}
