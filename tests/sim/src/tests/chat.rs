use super::*;

async fn post(sim: &Sim, message: Value) -> String {
    let response = http().post(variable(sim.environment(), "UNSNAG_SLACK_WEBHOOK")).json(&message).send().await;
    response.unwrap().text().await.unwrap()
}

fn plain(length: usize) -> Value {
    json!({"type": "plain_text", "text": "é".repeat(length)})
}

#[tokio::test]
async fn every_limit_is_allowed_and_one_more_is_not() {
    type Blocks = fn(usize) -> Value;
    let limits: [(usize, Blocks); 9] = [
        (50, |n| json!(vec![json!({"type": "divider"}); n])),
        (3_000, |n| json!([{"type": "section", "text": plain(n)}])),
        (10, |n| json!([{"type": "section", "fields": vec![plain(1); n]}])),
        (2_000, |n| json!([{"type": "section", "fields": [plain(n)]}])),
        (150, |n| json!([{"type": "header", "text": plain(n)}])),
        (10, |n| json!([{"type": "context", "elements": vec![plain(1); n]}])),
        (25, |n| json!([{"type": "actions", "elements": vec![json!({"type": "button", "text": plain(1)}); n]}])),
        (75, |n| json!([{"type": "actions", "elements": [{"type": "button", "text": plain(n)}]}])),
        (255, |n| json!([{"type": "divider", "block_id": "b".repeat(n)}])),
    ];
    let sim = start(json!({})).await;
    for (limit, blocks) in limits {
        assert_eq!(post(&sim, json!({"blocks": blocks(limit)})).await, "ok", "{limit}");
        assert_eq!(post(&sim, json!({"blocks": blocks(limit + 1)})).await, "invalid_blocks", "{limit}");
    }
    assert_eq!(sim.chat_messages().len(), limits.len());
}

#[tokio::test]
async fn malformed_messages_are_refused() {
    let sim = start(json!({})).await;
    let divider = json!({"type": "divider", "block_id": "same"});
    for blocks in [
        json!([{"type": "section", "text": plain(0)}]),
        json!([{"type": "header", "text": {"type": "mrkdwn", "text": "a"}}]),
        json!([divider, divider]),
    ] {
        assert_eq!(post(&sim, json!({"blocks": blocks})).await, "invalid_blocks");
    }
    assert_eq!(post(&sim, json!({})).await, "no_text");
    let untyped = http().post(variable(sim.environment(), "UNSNAG_SLACK_WEBHOOK")).body(r#"{"text":"a"}"#);
    assert_eq!(untyped.send().await.unwrap().status(), 400);
    assert_eq!(sim.chat_messages(), [] as [Value; 0]);
}

#[tokio::test]
async fn mentions_that_would_ping_are_recorded() {
    let sim = start(json!({})).await;
    let texts = json!([
        {"type": "mrkdwn", "text": "@here a@example.com"},
        {"type": "mrkdwn", "verbatim": true, "text": "@channel <@U1> &lt;!everyone&gt;"},
        {"type": "plain_text", "text": "<!everyone>"},
    ]);
    post(&sim, json!({"text": "<!channel>", "blocks": [{"type": "context", "elements": texts}]})).await;
    assert_eq!(sim.chat_mentions(), ["<!channel>", "@here", "<@U1>"]);
}
