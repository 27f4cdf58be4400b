use xchecker::{Config, OrchestratorHandle, PhaseId};

#[expect(unused_mut, unused_variables, reason = "it shows two ways to get a handle")]
fn main() -> Result<(), xchecker::XcError> {
    // Either find the project and its settings as `xc` does,
    let mut handle = OrchestratorHandle::new("my-feature")?;

    // or say where its state is.
    let config = Config::builder().state_dir(".xchecker").build()?;
    let mut handle = OrchestratorHandle::from_config("my-feature", config)?;

    handle.run_phase(PhaseId::Requirements)?;

    let status = handle.status()?;
    println!("Artifacts: {:?}", status.artifacts);
    Ok(())
}
