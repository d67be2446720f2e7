//! Signing in as people do, and keeping secrets.

mod aws;
mod damage;
mod gcp;
mod misplaced;
mod oci;
mod private_store;
mod remote_configuration;

use unsnag_e2e::{Output, Rig};

/// The exit status of each command, which is given as one line.
async fn statuses<const N: usize>(rig: &Rig, commands: [&str; N]) -> [i32; N] {
    let mut statuses = [0; N];
    for (status, command) in statuses.iter_mut().zip(commands) {
        let output = run(rig, command).await;
        eprintln!("unsnag {command}: {}", output.stderr);
        *status = output.status;
    }
    statuses
}

async fn run(rig: &Rig, command: &str) -> Output {
    rig.unsnag(&command.split(' ').collect::<Vec<_>>()).await
}
