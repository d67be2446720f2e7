//! Signs in to OCI, and gathers what the operator wants its resources to be.

use std::collections::BTreeSet;
use std::sync::Arc;

use unsnag_engine::Cloud;
use unsnag_oci::{Client, Credentials, ListenerSpec, Oci, SignIn, Wishes, is_compartment, region_of};
use unsnag_terraform::Document;

use crate::config::ScopeSettings;
use crate::overlap::Overlap;
use crate::site::Site;
use crate::{App, Error, Request, terraform};

/// A compartment with all below it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree {
    pub compartment: String,
    pub regions: Vec<String>,
    sign_in: Identity,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Identity {
    profile: Option<String>,
    auth: Option<SignIn>,
}

impl Tree {
    pub(crate) fn new(
        compartment: &str,
        regions: Vec<String>,
        profile: Option<String>,
        auth: Option<SignIn>,
    ) -> Result<Self, String> {
        let compartment = compartment.trim().to_ascii_lowercase();
        if !is_compartment(&compartment) {
            return Err(format!("{compartment:?} is not the OCID of a compartment or a tenancy"));
        }
        Ok(Self { compartment, regions: tidied(&regions), sign_in: Identity { profile, auth } })
    }

    pub(crate) fn requested(compartment: &str, request: &Request) -> Result<Self, Error> {
        Self::new(compartment, request.regions.clone(), request.profile.clone(), None).map_err(Error::Usage)
    }

    pub(crate) fn narrowed(&self, request: &Request) -> Self {
        let regions = if request.regions.is_empty() { &self.regions } else { &request.regions };
        let named = request.profile.clone().map(|profile| Identity { profile: Some(profile), auth: None });
        Self {
            compartment: self.compartment.clone(),
            regions: tidied(regions),
            sign_in: named.unwrap_or(self.sign_in.clone()),
        }
    }
}

fn no_region() -> Error {
    Error::Setup("no OCI region is known; pass --region, or set one in the profile".to_owned())
}

fn tidied(regions: &[String]) -> Vec<String> {
    BTreeSet::from_iter(regions.iter().map(|region| region.trim().to_ascii_lowercase())).into_iter().collect()
}

impl App {
    pub(crate) async fn oci_sites(
        &self,
        tree: &Tree,
        scope: &ScopeSettings,
        request: &Request,
        documents: &[(String, Document)],
    ) -> Result<Vec<Site>, Error> {
        let credentials = self.oci_credentials(&tree.sign_in).await?;
        let mut regions: Vec<String> = tree.regions.clone();
        if regions.is_empty() {
            regions.push(credentials.default_region().ok_or_else(no_region)?.to_owned());
        }

        let (sources, wishes) = (self.terraform_sources(scope, request), self.wishes(documents, request)?);
        let arguments = arguments(&tree.sign_in, &sources, request);
        let kubernetes = self.kubernetes(request)?;
        let site = |region: &String| {
            let client = Client::new(&self.platform, Arc::clone(&credentials), region)?;
            let oci = Oci::new(client, &tree.compartment, wishes.clone(), Arc::clone(&kubernetes), arguments.clone());
            Ok(Site::Oci(Arc::new(oci)))
        };
        regions.iter().map(site).collect()
    }

    pub(crate) async fn oci_overlap(&self, oci: &Oci, tree: &Tree) -> Overlap {
        let scope = oci.scope();
        if !tree.regions.is_empty() && !tree.regions.iter().any(|region| Some(region) == scope.region.as_ref()) {
            return Overlap::None;
        }
        // Whatever cannot be read may overlap. A run in that scope reports why.
        let other = self.oci_tree_in(tree, scope.region.as_deref().unwrap_or_default()).await;
        match (oci.contains(&tree.compartment).await, other) {
            (_, Ok(other)) if other.scope().account != scope.account => Overlap::None,
            (Ok(true), Ok(other)) => Overlap::Inside(other.compartments().await.ok().cloned()),
            (Ok(false), Ok(other)) if matches!(other.contains(&scope.root).await, Ok(false)) => Overlap::None,
            (Ok(false), _) => Overlap::Around,
            _ => Overlap::Inside(None),
        }
    }

    /// Only to list its compartments.
    async fn oci_tree_in(&self, tree: &Tree, region: &str) -> Result<Oci, Error> {
        let client = Client::new(&self.platform, self.oci_credentials(&tree.sign_in).await?, region)?;
        Ok(Oci::new(client, &tree.compartment, Wishes::default(), self.kubernetes(&Request::default())?, Vec::new()))
    }

    pub(crate) async fn oci_tree_of(&self, id: &str, request: &Request) -> Result<Option<Tree>, Error> {
        let credentials = self.oci_credentials(&Identity { profile: request.profile.clone(), auth: None }).await?;
        let region = region_of(id).or(request.regions.first().map(String::as_str)).or(credentials.default_region());
        let region = region.ok_or_else(no_region)?.to_owned();
        let compartment = Client::new(&self.platform, credentials, &region)?.compartment_of(id).await?;
        let tree = compartment.map(|it| Tree::new(&it, vec![region], request.profile.clone(), None));
        tree.transpose().map_err(Error::Setup)
    }

    async fn oci_credentials(&self, identity: &Identity) -> Result<Arc<Credentials>, Error> {
        let mut known = self.oci_credentials.lock().await;
        if let Some((_, credentials)) = known.iter().find(|(of, _)| of == identity) {
            return Ok(Arc::clone(credentials));
        }
        let credentials =
            Arc::new(Credentials::load(&self.platform, identity.auth, identity.profile.as_deref()).await?);
        known.push((identity.clone(), Arc::clone(&credentials)));
        Ok(credentials)
    }

    /// From the least to the most direct word: the configuration, Terraform, the request.
    fn wishes(&self, documents: &[(String, Document)], request: &Request) -> Result<Wishes, Error> {
        let mut wishes = Wishes::default();
        self.config.listeners.iter().for_each(|listener| wishes.want_listener(listener.0.clone()));
        for (name, document) in documents {
            wishes.learn_from(document).map_err(|why| Error::Setup(format!("{name}: {why}")))?;
        }
        for attributes in &request.listeners {
            wishes.want_listener(ListenerSpec::from_attributes(attributes, true).map_err(Error::Usage)?);
        }
        wishes.security_lists.extend(request.security_lists.clone());
        wishes.successors.extend(request.successors.clone());
        Ok(wishes)
    }
}

/// The flags that give a suggested command the same profile and wishes.
fn arguments(identity: &Identity, sources: &[String], request: &Request) -> Vec<String> {
    let profile = identity.profile.iter().map(|profile| ("--profile", profile.clone()));
    let states = sources.iter().map(|source| ("--terraform", terraform::public_name(source)));
    let lists = request
        .security_lists
        .iter()
        .map(|(subnet, lists)| ("--security-lists", format!("{subnet}={}", lists.join(","))));
    let successors = request.successors.iter().map(|(old, new)| ("--successor", format!("{old}={new}")));
    let gone = request.gone.iter().map(|cluster| ("--gone", cluster.clone()));
    profile
        .chain(states)
        .chain(lists)
        .chain(successors)
        .chain(gone)
        .flat_map(|(flag, value)| [flag.to_owned(), value])
        .chain(request.clusters.arguments())
        .collect()
}
