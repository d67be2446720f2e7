//! What a log says that is about no one resource.

use unsnag_cloud::text::{command, count};
use unsnag_engine::Report;
use unsnag_terraform::{Log, QuotaError};

use crate::render::Page;

const LEAKS_SHOWN: usize = 10;

impl Page {
    /// `leaks` is what a scan found of the kinds that count against it.
    pub(crate) fn quota_error(&mut self, quota: &QuotaError, leaks: Option<&Report>) {
        self.heading(&format!("The quota {} is used up", quota.name));
        match leaks.filter(|leaks| !leaks.scopes.is_empty()) {
            _ if quota.kinds.is_empty() => self.paragraph("  ", "unsnag looks for no leak that counts against it."),
            None => {
                let kinds = quota.kinds.join(", ");
                self.paragraph(
                    "  ",
                    &format!("What clusters leave behind counts against it ({kinds}). This finds that:"),
                );
                let placeholder = match quota.cloud {
                    "gcp" => "PROJECT",
                    "aws" => "REGION",
                    _ => "COMPARTMENT",
                };
                let scope = quota.root.as_deref().unwrap_or(placeholder);
                self.line("    ", &command(["unsnag", "scan", &format!("--{}", quota.cloud), scope]));
            }
            Some(leaks) => self.leaks(leaks),
        }
        self.text.push('\n');
    }

    fn leaks(&mut self, leaks: &Report) {
        leaks.quotas.iter().for_each(|quota| self.paragraph("  ", &quota.to_string()));
        let scopes = leaks.scopes.iter().map(|scope| scope.id.as_str()).collect::<Vec<_>>().join(", ");
        if leaks.findings.is_empty() {
            return self.paragraph("  ", &format!("No leak that counts against it was found in {scopes}."));
        }
        self.paragraph("  ", &format!("Held by {} in {scopes}:", count(leaks.findings.len(), "leak")));
        let shown = if self.verbose { leaks.findings.len() } else { leaks.findings.len().min(LEAKS_SHOWN) };
        for leak in &leaks.findings[..shown] {
            self.line("    ", &format!("{} {} ({})", leak.kind, leak.name, leak.verdict));
        }
        if shown < leaks.findings.len() {
            self.line("    ", &format!("and {} more; --verbose lists them", leaks.findings.len() - shown));
        }
        self.line("  ", "This shows them with their owners, and what removes them:");
        for scope in &leaks.scopes {
            let flag = format!("--{}", scope.cloud);
            let region = scope.region.iter().filter(|_| scope.cloud == "oci").flat_map(|region| ["--region", region]);
            self.line("    ", &command(["unsnag", "scan", &flag, &scope.id].into_iter().chain(region)));
        }
    }

    pub(crate) fn loose_ends(&mut self, log: &Log) -> &mut Self {
        let names_nothing = log.failed.is_empty() && log.work_requests.is_empty();
        if log.unnamed_refusal && names_nothing {
            self.paragraph("", "A deletion was refused, but its id is shortened or blanked out. Give the whole id.");
        } else if !log.unattributed.is_empty() {
            self.paragraph("", "A deletion failed, and its error names no resource by an id that unsnag can follow.");
        }
        log.unattributed.iter().for_each(|words| self.paragraph("  ", &format!("The error says: {words}")));
        if log.failed_work_request && log.work_requests.is_empty() {
            self.paragraph(
                "",
                "A work request failed, and the text names neither its resource nor its cause. This finds both:",
            );
            self.line("  ", "unsnag scan --oci COMPARTMENT --terraform terraform.tfstate");
        }
        if *log == Log::default() {
            self.line("", "There is no refused deletion in this text.");
        }
        self
    }
}
