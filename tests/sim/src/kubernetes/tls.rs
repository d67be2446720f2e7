//! Each API server's port, and the authority that signs its certificate.

use std::error::Error;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::{Handle, server};

pub(crate) struct Port {
    cluster: String,
    pub(super) address: SocketAddr,
    /// In PEM.
    pub(super) authority: String,
    listener: std::net::TcpListener,
    acceptor: TlsAcceptor,
}

impl Port {
    pub(super) fn bind(cluster: &str) -> Result<Self, Box<dyn Error>> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        // Every authority has the same name, so that only its key tells it from another cluster's.
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "kubernetes-ca");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let (authority_key, key) = (KeyPair::generate()?, KeyPair::generate()?);
        let pem = authority.self_signed(&authority_key)?.pem();
        let certificate = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?
            .signed_by(&key, &Issuer::new(authority, authority_key))?;
        let config = ServerConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
        let (address, acceptor) = (listener.local_addr()?, Arc::new(config).into());
        Ok(Self { cluster: cluster.into(), address, authority: pem, listener, acceptor })
    }

    async fn serve(self, sim: Handle) -> std::io::Result<()> {
        let (listener, mut connections) = (TcpListener::from_std(self.listener)?, JoinSet::new());
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::task::yield_now().await;
                continue;
            };
            if sim.state().world.kubernetes.clusters.get(&self.cluster).is_none_or(|it| it.entry["stopped"] == true) {
                continue;
            }
            let _ = stream.set_nodelay(true);
            let (handshake, sim, cluster) = (self.acceptor.accept(stream), sim.clone(), self.cluster.clone());
            connections.spawn(async move {
                if let Ok(stream) = handshake.await {
                    server::converse(stream, sim, Some(cluster)).await;
                }
            });
            while connections.try_join_next().is_some() {}
        }
    }
}

/// Serves every port that is or will be bound, until it is dropped.
pub(crate) async fn serve(sim: Handle) {
    let Some(mut ports) = sim.state().world.kubernetes.ports.take() else { return };
    let mut servers = JoinSet::new();
    while let Some(port) = ports.recv().await {
        servers.spawn(port.serve(sim.clone()));
    }
}
