//! Chooses how to read each cluster: a saved list, a kubeconfig context, or the cloud's own endpoint.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::{StreamExt, stream};
use jiff::Timestamp;
use unsnag_cloud::{CloudError, Gaps, Platform, ReadRequest, text};
use unsnag_core::{Cluster, ClusterId, ClusterState, Gap, Inventory, Resource, Workloads};

use crate::api::Connection;
use crate::declared::Meaning;
use crate::identity::{Evidence, FIRST_START, Warrant};
use crate::kubeconfig::{Context, Contexts};
use crate::listing::Listing;
use crate::{Endpoint, Extras, NamingIds, Settings, Target, declared, kubeconfig, problem, saved};

const CLUSTERS_AT_ONCE: usize = 16;
/// A kubeconfig may hold a context for each of a cluster's namespaces.
const MOST_CONTEXTS: usize = 3;
const CHECK: &str = "Check that it is this cluster's";

/// Lives for one run, and serves all of its scopes.
pub struct Kubernetes {
    platform: Platform,
    settings: Settings,
    saved: BTreeMap<String, Listing>,
    contexts: Contexts,
    notes: Mutex<Notes>,
    /// What each declared cluster's context first showed, which serves the first reading of every scope.
    first_listings: tokio::sync::Mutex<HashMap<String, Result<Listing, CloudError>>>,
}

#[derive(Default)]
struct Notes {
    /// The clusters that each of the operator's words has named, in any scope, with a word that names only that one.
    matched: BTreeMap<String, BTreeMap<ClusterId, String>>,
    /// The way that last worked, so that a second read does not sit out the others' time-outs again.
    worked: HashMap<ClusterId, String>,
    /// The words that have turned out to name self-managed clusters.
    declared: BTreeSet<String>,
}

/// What was learnt of one cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub workloads: Workloads,
    pub naming_ids: NamingIds,
    /// Set when an attempt failed. It concerns this cluster alone.
    pub gap: Option<Gap>,
}

impl Reading {
    fn unread(why: impl Into<String>) -> Self {
        Self { workloads: Workloads::unread(why), naming_ids: NamingIds::default(), gap: None }
    }
}

/// One way to an API server.
enum Way<'a> {
    Context(&'a Context, Option<(&'a Endpoint, Warrant)>),
    Cloud(&'a Endpoint),
}

impl Way<'_> {
    fn label(&self) -> String {
        match self {
            Self::Context(context, _) => format!("the context {:?}", context.name),
            Self::Cloud(endpoint) => endpoint.server.to_string().trim_end_matches('/').to_owned(),
        }
    }
}

impl Kubernetes {
    /// Reads the saved lists and the kubeconfig. An error is the operator's to mend.
    pub fn new(platform: &Platform, settings: Settings) -> Result<Self, CloudError> {
        let load =
            |(word, path): (&String, &std::path::PathBuf)| Ok((word.clone(), saved::load(path, platform.clock.now())?));
        let saved = settings.services.iter().map(load).collect::<Result<_, CloudError>>()?;
        let contexts = match kubeconfig::load(settings.kubeconfig.as_deref(), &platform.environment) {
            Err(error) if settings.kubeconfig.is_none() && settings.contexts.is_empty() => {
                tracing::warn!("going on without a kubeconfig: {error}");
                Vec::new()
            }
            result => result?,
        };
        let this = Self {
            platform: platform.clone(),
            settings,
            saved,
            contexts,
            notes: Mutex::default(),
            first_listings: Default::default(),
        };
        this.settings.contexts.values().try_for_each(|name| this.context(name).map(drop))?;
        Ok(this)
    }

    /// One reading for each target, in their order. `targets` are all the living clusters of one scope.
    ///
    /// Call it after `resources` were read, with their claims as far as those are known: they tell whose a list is.
    pub async fn read(
        &self,
        targets: &[Target<'_>],
        resources: &[Resource],
        read_request: ReadRequest<'_>,
    ) -> Vec<Reading> {
        let evidence = Evidence::new(targets, resources, read_request.memory);
        for word in self.saved.keys().chain(self.settings.contexts.keys()) {
            for target in targets.iter().filter(|target| target.answers_to(word)) {
                let exact = target.aliases.last().cloned().unwrap_or_else(|| target.id.to_string());
                self.notes().matched.entry(word.clone()).or_default().insert(target.id.clone(), exact);
            }
        }
        let readings: Vec<_> = targets.iter().map(|target| self.read_one(target, &evidence, read_request)).collect();
        stream::iter(readings).buffered(CLUSTERS_AT_ONCE).collect().await
    }

    /// Adds the self-managed clusters to `clusters`: those that the operator gave a list or a context for, that the
    /// cloud does not know, and that have something to do with these resources.
    ///
    /// `is_clouds_id` picks the words that can only mean a cluster which the cloud would list if it lived.
    pub async fn declare(
        &self,
        clusters: &mut Vec<Cluster>,
        resources: &[Resource],
        read_request: ReadRequest<'_>,
        gaps: &Gaps,
        is_clouds_id: fn(&str) -> bool,
    ) {
        let was_declared =
            |earlier: &Inventory, word: &str| earlier.clusters.iter().any(|it| it.self_managed && it.name == word);
        let words: BTreeSet<&String> = self.saved.keys().chain(self.settings.contexts.keys()).collect();
        for word in words {
            let is_saved = self.saved.contains_key(word);
            let is_matched = self.notes().matched.contains_key(word);
            let meaning = match read_request.earlier {
                Some(earlier) if was_declared(earlier, word) => Meaning::Free,
                None if !is_matched && declared::may_have_any(word, is_saved, clusters, resources) => {
                    declared::meaning(word, is_clouds_id(word), clusters, read_request.memory)
                }
                _ => continue,
            };
            // An API server that answers now is some living cluster's, whatever it is called.
            if meaning == Meaning::Living || meaning == Meaning::Deleted && is_saved {
                continue;
            }
            let workloads = match self.declared_listing(word, read_request.earlier.is_some()).await {
                Ok(listing) => Workloads::Listed(listing.list),
                Err(_) if meaning == Meaning::Deleted => continue,
                Err(error) => {
                    let workloads = Workloads::unread(text::printable(&error.message));
                    gaps.extend([error.into_gap(format!("the Services of the cluster {word}"))]);
                    workloads
                }
            };
            if declared::add(word, workloads, clusters, resources, read_request.earlier.is_some()) {
                self.notes().declared.insert(word.clone());
            }
        }
    }

    /// Adds a self-managed cluster that has the name of a deleted one, which was made at `made`. The list must be of a
    /// later cluster, since a setting that was left over from the deleted one must not bring that back to life.
    pub async fn declare_namesake(&self, name: &str, made: Timestamp, clusters: &mut Vec<Cluster>) {
        let is_taken = self.notes().matched.contains_key(name);
        if is_taken || clusters.iter().any(|it| it.self_managed && it.name == name) {
            return;
        }
        let Ok(listing) = self.declared_listing(name, false).await else { return };
        if listing.born.is_some_and(|born| born.duration_since(made) > *FIRST_START.end()) {
            declared::add(name, Workloads::Listed(listing.list), clusters, &[], true);
            self.notes().declared.insert(name.to_owned());
        }
    }

    async fn declared_listing(&self, word: &str, afresh: bool) -> Result<Listing, CloudError> {
        let Some(name) = self.settings.contexts.get(word).filter(|_| !self.saved.contains_key(word)) else {
            return self.saved.get(word).cloned().ok_or_else(|| problem("nothing was given for it", CHECK));
        };
        let read = async {
            let (platform, timeout) = (&self.platform, self.settings.timeout);
            let began = platform.clock.now();
            let api = self.context(name)?.connection(None, platform, timeout).await?.open(platform, timeout)?;
            let mut listing =
                api.listing(Extras { volumes: true, gateways: true, ingress_classes: true, naming_ids: false }).await?;
            // Only the operator's word says whose list it is, so it proves no more than a saved one.
            listing.list.saved_at = Some(began);
            Ok(listing)
        };
        if afresh {
            return read.await;
        }
        let mut first = self.first_listings.lock().await;
        if let Some(listing) = first.get(word) {
            return listing.clone();
        }
        first.entry(word.to_owned()).or_insert(read.await).clone()
    }

    /// The clusters that were given a saved list or a context, and that no scope has shown so far.
    pub fn unmatched(&self) -> Vec<String> {
        let (notes, words) = (self.notes(), self.saved.keys().chain(self.settings.contexts.keys()));
        words.filter(|word| !notes.matched.contains_key(*word) && !notes.declared.contains(*word)).cloned().collect()
    }

    /// Fails if a word for a saved list or a context has named two clusters, in any of the scopes read so far.
    pub fn check_words(&self) -> Result<(), CloudError> {
        self.saved.keys().chain(self.settings.contexts.keys()).try_for_each(|word| self.check_word(word))
    }

    fn check_word(&self, word: &str) -> Result<(), CloudError> {
        let named: Vec<String> =
            self.notes().matched.get(word).into_iter().flat_map(|it| it.values().cloned()).collect();
        match named.len() {
            0 | 1 => Ok(()),
            count => Err(problem(format!("{word:?} names {count} clusters"), format!("Write {}", named.join(" or ")))),
        }
    }

    /// What the operator gave for this cluster: under its id, or else under a name that is its alone.
    fn given_for<'a, T>(
        &self,
        target: &Target<'_>,
        given: &'a BTreeMap<String, T>,
    ) -> Result<Option<&'a T>, CloudError> {
        if let Some(by_id) = given.get(target.id.as_str()) {
            return Ok(Some(by_id));
        }
        let Some((word, by_name)) = given.iter().find(|(word, _)| target.answers_to(word)) else { return Ok(None) };
        self.check_word(word).map(|()| Some(by_name))
    }

    async fn read_one(&self, target: &Target<'_>, evidence: &Evidence<'_>, read_request: ReadRequest<'_>) -> Reading {
        if !target.wanted {
            return Reading::unread("nothing here depends on them");
        }
        // No step rests on a cluster that the first reading missed, so none need wait for its time-out again.
        let earlier =
            read_request.earlier.and_then(|earlier| earlier.clusters.iter().find(|cluster| cluster.id == target.id));
        if let Some(ClusterState::Alive(workloads @ Workloads::Unread { .. })) = earlier.map(|cluster| &cluster.state) {
            return Reading { workloads: workloads.clone(), ..Reading::unread("") };
        }
        self.try_read(target, evidence).await.unwrap_or_else(|error| {
            let error = CloudError { message: text::printable(&error.message).into_owned(), ..error };
            let reading = Reading::unread(&error.message);
            let what = format!("the Services of the cluster {} ({})", target.name, target.id);
            Reading { gap: Some(error.into_gap(what)), ..reading }
        })
    }

    async fn try_read(&self, target: &Target<'_>, evidence: &Evidence<'_>) -> Result<Reading, CloudError> {
        let listing = if let Some(listing) = self.given_for(target, &self.saved)? {
            let checked = evidence.check(target, listing, Warrant::Word);
            checked.map_err(|why| problem(format!("the saved list {why}"), CHECK))?;
            listing.clone()
        } else if let Some(name) = self.given_for(target, &self.settings.contexts)? {
            // The operator's context stands even where the cloud will not describe the cluster.
            let (context, endpoints) = (self.context(name)?, target.access.endpoints().await.unwrap_or_default());
            self.first_that_works(vec![Way::Context(context, lead(context, &endpoints))], target, evidence).await?
        } else if self.settings.skip.iter().any(|word| word == "*" || target.answers_to(word)) {
            let why = "the setting kubernetes.skip leaves it out".to_owned();
            return Ok(Reading { workloads: Workloads::Unread { why, skipped: true }, ..Reading::unread("") });
        } else {
            let endpoints = target.access.endpoints().await?;
            if endpoints.is_empty() {
                return Ok(Reading::unread("it advertises no endpoint; give --services or --context"));
            }
            let contexts = self.contexts.iter().filter_map(|(_, context)| context.as_ref().ok());
            let contexts = contexts.filter_map(|context| Some(Way::Context(context, Some(lead(context, &endpoints)?))));
            let ways = contexts.take(MOST_CONTEXTS).chain(endpoints.iter().map(Way::Cloud)).collect();
            self.first_that_works(ways, target, evidence).await?
        };
        Ok(Reading { workloads: Workloads::Listed(listing.list), naming_ids: listing.naming_ids, gap: None })
    }

    async fn first_that_works(
        &self,
        mut ways: Vec<Way<'_>>,
        target: &Target<'_>,
        evidence: &Evidence<'_>,
    ) -> Result<Listing, CloudError> {
        let worked = self.notes().worked.get(&target.id).cloned();
        ways.sort_by_key(|way| Some(way.label()) != worked);
        let (mut failures, mut hint) = (Vec::new(), None);
        for way in ways {
            match self.follow(&way, target, evidence).await {
                Ok(listing) => {
                    self.notes().worked.insert(target.id.clone(), way.label());
                    return Ok(listing);
                }
                Err(error) => {
                    failures.push(format!("{}: {}", way.label(), error.message));
                    hint = hint.or(error.hint);
                }
            }
        }
        Err(CloudError { hint, ..problem(failures.join("; "), "") })
    }

    async fn follow(&self, way: &Way<'_>, target: &Target<'_>, evidence: &Evidence<'_>) -> Result<Listing, CloudError> {
        let (platform, timeout) = (&self.platform, self.settings.timeout);
        let (connection, warrant) = match *way {
            Way::Context(context, lead) => {
                let connection = context.connection(lead.map(|(endpoint, _)| endpoint), platform, timeout).await?;
                (connection, lead.map_or(Warrant::Word, |(_, warrant)| warrant))
            }
            Way::Cloud(endpoint) => {
                let mut connection = Connection::to(endpoint.server.clone());
                connection.config.root_cert.clone_from(&endpoint.authorities);
                connection.token = Some(target.access.token().await?);
                (connection, Warrant::Certificate)
            }
        };
        let listing = connection.open(platform, timeout)?.listing(target.extras).await?;
        evidence.check(target, &listing, warrant).map_err(|why| problem(format!("its list {why}"), CHECK))?;
        Ok(listing)
    }

    fn context(&self, name: &str) -> Result<&Context, CloudError> {
        let found =
            self.contexts.iter().find(|(own, _)| own == name).map(|(_, context)| context.as_ref().map_err(|why| *why));
        let context = found.unwrap_or(Err("is not in the kubeconfig"));
        context.map_err(|why| problem(format!("the context {name:?} {why}"), "See `kubectl config get-contexts`"))
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The endpoint to which a context most surely leads.
fn lead<'a>(context: &Context, endpoints: &'a [Endpoint]) -> Option<(&'a Endpoint, Warrant)> {
    let leads = endpoints.iter().filter_map(|endpoint| Some((endpoint, context.leads_to(endpoint)?)));
    leads.min_by_key(|(_, warrant)| *warrant != Warrant::Certificate)
}
