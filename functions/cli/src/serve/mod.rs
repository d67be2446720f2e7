//! `unsnag serve`: the functions' handlers, for hosts that run a container.

mod cloud_run;
mod host;
#[cfg(unix)]
mod oci_functions;

use std::rc::Rc;
use std::sync::Arc;

use unsnag_app::{AllVaults, Error, Options, named_queue};
use unsnag_cloud::Platform;
use unsnag_engine::Report;
use unsnag_host::Secrets;
use unsnag_host::gate::Callers;

use crate::args::Serve;
use crate::serve::host::Host;

/// Returns when the host asks it to stop. Work that is cut off is finished by the next delivery.
pub(crate) async fn run(platform: Platform, options: Options, arguments: Serve) -> Result<Report, Error> {
    let environment = Arc::clone(&platform.environment);
    let callers = if arguments.behind_iam { Callers::BehindIam } else { Callers::verified() };
    let (queue, secrets) = (named_queue(&platform)?, Secrets::new(platform, AllVaults));
    let host = Rc::new(Host { secrets, options, queue, callers, arguments });
    let serving = async {
        #[cfg(unix)]
        if let Some(socket) = environment.get("FN_LISTENER").filter(|_| host.arguments.listen.is_none()) {
            return oci_functions::listen(host, socket).await;
        }
        cloud_run::listen(host, environment.get("PORT")).await
    };
    let tasks = tokio::task::LocalSet::new();
    tokio::select! {
        Err(error) = tasks.run_until(serving) => Err(Error::Setup(format!("could not listen: {error}"))),
        _ = told_to_stop() => Ok(Report::default()),
    }
}

/// A container's first process is not stopped by a signal that it does not handle.
async fn told_to_stop() -> std::io::Result<()> {
    #[cfg(unix)]
    return tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?.recv().await.map_or(Ok(()), Ok);
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
