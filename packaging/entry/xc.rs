//! The `xc` program.

#[path = "../demo/bundle.rs"]
mod demo;

fn main() -> std::process::ExitCode {
    xchecker_client::main(&demo::DEMO)
}
