//! How a story is told: refusal, proof, steps, chat message, success.

use serde_json::Value;
use unsnag_core::Verdict;
use unsnag_e2e::Rig;
use unsnag_engine::Status;
use unsnag_sim::Reply;

const WIDTH: usize = 100;

pub(crate) fn title(letter: char, words: &str) {
    println!("\n{letter}  {words}");
}

pub(crate) fn line(label: &str, text: &str) {
    let (first, rest) = (format!("   {label:<8} "), " ".repeat(12));
    let options = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&rest);
    println!("{}", textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)));
}

pub(crate) fn refusal(call: &str, reply: &Reply) {
    assert!(reply.status >= 400, "{call} was not refused: {reply:?}");
    let code = reply.body["code"].as_str().or(reply.body["error"]["errors"][0]["code"].as_str());
    line("refusal", &format!("{call} → {} {}", reply.status, code.unwrap_or_default()));
}

pub(crate) fn success(call: &str, reply: &Reply) {
    assert!(reply.status < 300, "{call} still fails: {reply:?}");
    line("success", &format!("{call} → {}", reply.status));
}

/// Sends the event to the function, and shows what it did.
pub(crate) async fn rescue(rig: &Rig, event: &Value) {
    let report = rig.function("remediate").await.report(event).await;
    assert_eq!(report.status(), Status::Clean, "{report:#?}");
    let head = report.steps.first().map(|step| &step.finding);
    let finding = report.findings.iter().find(|it| Some(&it.id) == head && it.verdict != Verdict::Kept);
    let finding = finding.expect("the first step serves a finding");
    line("proof", &format!("{} {} is {}: {}", finding.kind, finding.name, finding.verdict, finding.reason));
    let steps: Vec<&str> = report.steps.iter().map(|step| step.summary.as_str()).collect();
    line("done", &steps.join("; "));
    report.quotas.iter().take(1).for_each(|quota| line("quota", &quota.to_string()));
    let message = rig.sim.chat_messages().pop().expect("chat heard of it");
    line("chat", message["text"].as_str().expect("a message has a headline"));
}
