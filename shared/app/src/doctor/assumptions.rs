//! `doctor --live`: what the accounts show of each row of `docs/assumptions.md`.

use unsnag_cloud::assumption::{Assumption, AssumptionReport, Evidence, Support};
use unsnag_core::Gap;
use unsnag_engine::{CheckReport, Survey};

use super::scope::planned;
use crate::{App, Job, providers};

const GRANTS: &str = "The grants of these credentials are enough for a scan";
const A_SCAN: &str = "a scan in which no read fails for another reason";
const OBJECT_STORAGE: Assumption = Assumption::new(
    "oci-object-storage",
    "Object Storage answers ObjectNotFound and IfNoneMatchFailed",
    "an oci:// store that may be written",
);
const A_MESSAGE: &str = "a look at the message that `unsnag digest --post` sends";
/// With how the names of the channels that each is about begin.
const CHAT: [(&[&str], Assumption); 6] = [
    (
        &["slack"],
        Assumption::new("slack-limits", "Slack takes 12,000 characters of blocks, and one message a second", A_MESSAGE),
    ),
    (&["slack"], Assumption::new("slack-plain-text", "Escaped plain_text neither mentions nor links", A_MESSAGE)),
    (&["teams"], Assumption::new("teams-delivery", "A 2xx means that the flow will post the card", A_MESSAGE)),
    (&["teams"], Assumption::new("teams-text-run", "A TextRun reads no Markdown", A_MESSAGE)),
    (
        &["google-chat", "discord"],
        Assumption::new("chat-code-block", "A code block neither formats nor links", A_MESSAGE),
    ),
    (
        &["teams", "google-chat", "discord"],
        Assumption::new("chat-throttling", "Throttling is answered with 429", "a channel that is being throttled"),
    ),
];

pub(super) async fn of_scope(job: &Job, survey: &Survey) -> Vec<Evidence> {
    let inventory = survey.inventory();
    let cloud = &job.connection.scope().cloud;
    let mut evidence = job.connection.evidence(inventory, &planned(survey)).await;
    evidence.extend((cloud == "oci").then(|| OBJECT_STORAGE.unchecked()));
    let was_refused = inventory.gaps.iter().any(asks_for_a_grant);
    let case = (was_refused || inventory.gaps.is_empty()).then_some(!was_refused);
    let grants = providers::named(cloud).map(|provider| Assumption::new(provider.grants_assumption(), GRANTS, A_SCAN));
    evidence.extend(grants.map(|grants| grants.given(case)));
    evidence
}

fn asks_for_a_grant(gap: &Gap) -> bool {
    gap.hint
        .as_ref()
        .is_some_and(|hint| ["Allow ", "Grant ", "Check that a policy"].iter().any(|it| hint.starts_with(it)))
}

impl App {
    /// A store that works on Object Storage has met both codes, since its check repeats a write and reads what is absent.
    pub(super) fn own_evidence(&self, store: &CheckReport) -> Vec<Evidence> {
        let on_oci = self.store().is_ok_and(|store| store.name().starts_with("oci://"));
        let is_used =
            |names: &[&str]| self.channels.0.iter().any(|it| names.iter().any(|name| it.name().starts_with(name)));
        let chat = CHAT.iter().filter(|(names, _)| is_used(names)).map(|(_, assumption)| assumption.unchecked());
        on_oci.then(|| OBJECT_STORAGE.given(store.ok.then_some(true))).into_iter().chain(chat).collect()
    }
}

/// One check for each assumption, from the evidence of all scopes.
pub(super) fn checks(all: Vec<Evidence>) -> Vec<CheckReport> {
    let mut merged: Vec<Evidence> = Vec::new();
    for evidence in all {
        match merged.iter_mut().find(|known| known.assumption == evidence.assumption) {
            Some(known) => known.absorb(&evidence),
            None => merged.push(evidence),
        }
    }
    let check = |evidence: Evidence| {
        let (Assumption { id, claim, .. }, result) = (evidence.assumption, evidence.standing());
        let hint = format!("docs/assumptions.md says under {id} what follows from that. Please report it");
        CheckReport {
            what: claim.to_owned(),
            ok: result != Support::Refuted,
            found: evidence.grounds(),
            hint: (result == Support::Refuted).then_some(hint),
            assumption: Some(AssumptionReport { id: id.to_owned(), result }),
        }
    };
    merged.into_iter().map(check).collect()
}
