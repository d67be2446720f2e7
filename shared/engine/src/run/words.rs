//! Holds the operator's words against all scopes of a run. One that fits two things is an error, before anything is
//! changed. One that has no effect is a warning, so that a command that has worked can be run again.

use std::collections::BTreeSet;

use unsnag_core::{Cluster, Finding, Naming, PlanRequest, Policy, Selection, Source, Verdict};

use crate::Survey;
use crate::run::survey::plan_as_fix;

const LISTED: usize = 5;

#[derive(Debug, thiserror::Error)]
#[error("{flag} {word} fits {count} {things}: {listed}. Give the id of one, or narrow the scope")]
pub struct AmbiguousWord {
    flag: &'static str,
    word: String,
    count: usize,
    things: &'static str,
    listed: String,
}

/// Each scope that was read, with the policy under which it was judged.
#[derive(Clone, Copy)]
struct Scopes<'a>(&'a [(&'a Survey, &'a Policy)]);

/// The warnings about the words that the surveys were ordered with.
pub fn check_words(surveys: &[(&Survey, &Policy)]) -> Result<Vec<String>, AmbiguousWord> {
    let Some((Survey { plan_request, .. }, _)) = surveys.first() else { return Ok(Vec::new()) };
    let scopes = Scopes(surveys);
    let mut warnings = Vec::new();
    for word in &plan_request.gone {
        warnings.extend(scopes.gone(word)?.map(|why| format!("--gone {word} has no effect: {why}")));
    }
    for intent in plan_request.intents.iter().filter(|intent| intent.source == Source::Operator) {
        warnings.extend(scopes.include(intent.resource.as_str())?);
    }
    warnings.extend(scopes.selectors(&plan_request.selection)?);
    if plan_request.suspects && !scopes.findings().any(|finding| finding.unproven) {
        warnings.push("--suspects has no effect: it takes only what lacks proof and shows no sign of use".to_owned());
    }
    Ok(warnings)
}

/// Whether the word fits one thing. More is an error.
fn fits_one(
    flag: &'static str,
    word: &str,
    things: &'static str,
    fits: BTreeSet<String>,
) -> Result<bool, AmbiguousWord> {
    if fits.len() < 2 {
        return Ok(!fits.is_empty());
    }
    let listed: Vec<_> =
        fits.iter().map(String::as_str).take(LISTED).chain((fits.len() > LISTED).then_some("…")).collect();
    Err(AmbiguousWord { flag, word: word.to_owned(), count: fits.len(), things, listed: listed.join(", ") })
}

fn has_id(finding: &Finding, word: &str) -> bool {
    finding.id.as_str() == word || finding.aliases.iter().any(|alias| alias == word)
}

impl<'a> Scopes<'a> {
    fn surveys(self) -> impl Iterator<Item = &'a Survey> {
        self.0.iter().map(|(survey, _)| *survey)
    }

    fn findings(self) -> impl Iterator<Item = &'a Finding> {
        self.surveys().flat_map(|survey| &survey.plan.findings)
    }

    fn clusters(self, word: &str) -> BTreeSet<String> {
        let mut fits = BTreeSet::new();
        for Survey { inventory, plan, .. } in self.surveys() {
            let listed = inventory.clusters.iter().filter(|it| it.answers_to(word)).map(|it| &it.id);
            let shown = plan.findings.iter().filter_map(|finding| finding.cluster.as_ref());
            let shown = shown.filter(|it| it.id.as_str() == word || it.name == word).map(|it| &it.id);
            for id in listed.chain(shown).collect::<BTreeSet<_>>() {
                // An id that is only a name may mean another cluster in the next scope.
                let is_a_name = |it: &Cluster| it.id == *id && it.name == id.as_str() && it.naming != Naming::Unknown;
                let is_local = inventory.clusters.iter().any(is_a_name);
                fits.insert(if is_local { format!("{id} in {}", inventory.scope) } else { id.to_string() });
            }
        }
        fits
    }

    /// Why it has no effect, if so.
    fn gone(self, word: &str) -> Result<Option<&'static str>, AmbiguousWord> {
        let fits = fits_one("--gone", word, "clusters", self.clusters(word))?;
        let changes_a_verdict = |(survey, policy): &(&Survey, &Policy)| {
            let verdicts = |plan_request: &PlanRequest| {
                let plan = plan_as_fix(&survey.inventory, &survey.memory, policy, plan_request, survey.at);
                BTreeSet::from_iter(plan.findings.into_iter().map(|it| (it.id, it.verdict)))
            };
            let mut plan_request =
                PlanRequest { selection: Selection::default(), suspects: false, ..survey.plan_request.clone() };
            let with_it = verdicts(&plan_request);
            plan_request.gone.remove(word);
            with_it != verdicts(&plan_request)
        };
        let mut clusters = self.surveys().flat_map(|it| &it.inventory.clusters).filter(|it| it.answers_to(word));
        Ok(match clusters.next() {
            _ if self.0.iter().any(changes_a_verdict) => None,
            _ if !fits => Some("no cluster in what was read has that name or id"),
            Some(cluster) if cluster.state.is_living() => Some("the cloud lists that cluster as living"),
            Some(cluster) if cluster.could_be.is_some() => Some("a living cluster may have that id"),
            _ => Some("no verdict waits for proof that this cluster is gone"),
        })
    }

    fn include(self, word: &str) -> Result<Option<String>, AmbiguousWord> {
        let named = || self.findings().filter(|finding| has_id(finding, word));
        fits_one("--include", word, "findings", named().map(|finding| finding.id.to_string()).collect())?;
        let Some(finding) = named().next() else {
            return Ok(Some(format!(
                "--include {word} matches no finding: it is dealt with, outside the scope or the selection, or misspelt"
            )));
        };
        let is_acted_on = self.surveys().flat_map(Survey::granted).any(|step| step.finding == finding.id);
        let Finding { verdict, reason, .. } = finding;
        Ok((!is_acted_on).then(|| format!("--include {word} has no effect; it is {verdict}: {reason}")))
    }

    fn selectors(self, selection: &Selection) -> Result<Vec<String>, AmbiguousWord> {
        let resources = || self.surveys().flat_map(|survey| &survey.inventory.resources);
        let mut unfit = Vec::new();
        for word in &selection.only {
            let named = self.findings().filter(|finding| has_id(finding, word) || finding.name == *word);
            let fits = fits_one("--only", word, "chains", named.map(|finding| finding.chain.to_string()).collect())?;
            unfit.extend((!fits && !self.findings().any(|it| it.chain.as_str() == word)).then_some(("--only", word)));
        }
        for word in &selection.clusters {
            unfit.extend(
                (!fits_one("--cluster", word, "clusters", self.clusters(word))?).then_some(("--cluster", word)),
            );
        }
        for word in &selection.networks {
            let networks = resources().filter_map(|resource| resource.network.as_ref());
            let named = networks
                .filter(|it| *it == word || it.rsplit('/').next() == Some(word))
                .map(ToString::to_string)
                .collect();
            unfit.extend((!fits_one("--network", word, "networks", named)?).then_some(("--network", word)));
        }
        for word in &selection.kinds {
            let mut kinds = resources().map(|it| &it.kind).chain(self.findings().map(|it| &it.kind));
            unfit.extend((!kinds.any(|kind| kind.eq_ignore_ascii_case(word))).then_some(("--kind", word)));
        }
        if unfit.is_empty() && !selection.is_empty() && self.findings().all(|it| it.verdict == Verdict::Kept) {
            return Ok(vec!["the selectors leave no chain to act on".to_owned()]);
        }
        Ok(unfit.into_iter().map(|(flag, word)| format!("{flag} {word} fits nothing in what was read")).collect())
    }
}
