//! The `xcheckerd` program.

fn main() -> std::process::ExitCode {
    xchecker_daemon::main()
}
