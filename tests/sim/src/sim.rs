use std::net::Ipv4Addr;

use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::world::World;
use crate::{Clock, Handle, server};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the world is not valid: {0}")]
    World(String),
    #[error("cannot listen on loopback: {0}")]
    Listen(#[from] std::io::Error),
}

/// A running simulator, which stops when dropped. Its methods are those of [`Handle`].
pub struct Sim {
    handle: Handle,
    server: JoinHandle<()>,
}

impl Sim {
    /// Serves `world` on a free loopback port, on the caller's runtime.
    pub async fn start(world: Value, clock: Clock) -> Result<Self, Error> {
        let world = World::load(world, clock.now()).map_err(Error::World)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let handle = Handle::new(world, clock, listener.local_addr()?);
        let server = tokio::spawn(server::serve(listener, handle.clone()));
        Ok(Self { handle, server })
    }
}

impl std::ops::Deref for Sim {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        self.server.abort();
    }
}
