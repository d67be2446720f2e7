//! How clusters are reached: `[kubernetes]` in the configuration, and the flags that win over it.

use std::sync::{Arc, PoisonError};

use jiff::SignedDuration;
use unsnag_kubernetes::{Kubernetes, Settings};

use crate::config::clusters::ClusterFlags;
use crate::{App, Error, Request};

impl App {
    pub(crate) fn kubernetes(&self, request: &Request) -> Result<Arc<Kubernetes>, Error> {
        let flags = &request.clusters;
        let mut reader = self.cluster_reader.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = reader.as_ref().filter(|(of, _)| of == flags) {
            return Ok(Arc::clone(known));
        }
        let blame = if *flags == ClusterFlags::default() { Error::Setup } else { Error::Usage };
        let new = Kubernetes::new(&self.platform, self.cluster_settings(flags));
        let new = Arc::new(new.map_err(|error| blame(error.to_string()))?);
        *reader = Some((flags.clone(), Arc::clone(&new)));
        Ok(new)
    }

    /// The clusters that the flags name, and that no scope read so far has shown.
    pub fn unknown_clusters(&self) -> Vec<String> {
        let reader = self.cluster_reader.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((flags, reader)) = reader.as_ref() else { return Vec::new() };
        let is_flagged = |word: &String| flags.services.contains_key(word) || flags.contexts.contains_key(word);
        reader.unmatched().into_iter().filter(is_flagged).collect()
    }

    /// Fails if a name that was given a saved list or a context fits two clusters of the scopes read so far.
    pub fn check_cluster_words(&self) -> Result<(), Error> {
        let reader = self.cluster_reader.0.lock().unwrap_or_else(PoisonError::into_inner);
        reader.iter().try_for_each(|(_, reader)| reader.check_words()).map_err(|error| Error::Usage(error.to_string()))
    }

    fn cluster_settings(&self, flags: &ClusterFlags) -> Settings {
        let (table, environment) = (&self.config.kubernetes, &self.platform.environment);
        let located = |file: &String| self.config.locate(file, environment).into();
        // A saved list comes before a context, so a configured one would override the flag.
        let configured = table.services.iter().filter(|(cluster, _)| !flags.contexts.contains_key(*cluster));
        let configured = configured.map(|(cluster, file)| (cluster.clone(), located(file)));
        let flagged = flags.services.iter().map(|(cluster, file)| (cluster.clone(), environment.path(file)));
        let kubeconfig = flags.kubeconfig.as_ref().map(|file| environment.path(file));
        Settings {
            services: configured.chain(flagged).collect(),
            contexts: table.contexts.clone().into_iter().chain(flags.contexts.clone()).collect(),
            kubeconfig: kubeconfig.or_else(|| table.kubeconfig.as_ref().map(located)),
            skip: table.skip.iter().map(|cluster| cluster.trim().to_owned()).collect(),
            timeout: table.timeout.map_or(Settings::default().timeout, SignedDuration::unsigned_abs),
        }
    }
}
