//! The files of `xc demo`, built into the program.

use xchecker_client::Demo;

macro_rules! files {
    ($($from:literal => $to:literal: [$($name:literal),+]),+) => {
        &[$($((concat!($to, $name), include_str!(concat!($from, $name)))),+),+]
    };
}

pub const DEMO: Demo = Demo {
    spec_id: "csv-export",
    idea: "Export the report as CSV",
    files: files! {
        "project/" => "": [
            "README.md", "hours.json", "tests/test_report.py", "timesheet/__init__.py",
            "timesheet/__main__.py", "timesheet/entries.py", "timesheet/report.py"
        ],
        "replies/" => ".xchecker/replay/csv-export/": [
            "00-requirements.md", "10-design.md", "20-tasks.md", "30-review.md", "50-final.md"
        ]
    },
};
