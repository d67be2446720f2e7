use super::*;
use crate::AuditShape;

fn list_events(sim: &Sim, start: &str, end: &str) -> Reply {
    let window = format!("startTime=2026-03-04T{start}Z&endTime=2026-03-04T{end}Z");
    sim.oci_call("GET", &format!("/20190901/auditEvents?{IN_COMPARTMENT}&{window}"), None)
}

#[tokio::test]
async fn a_refused_call_is_recorded_with_its_credentials_and_without_its_error() {
    let sim = start_oci(json!({"subnets": [{"id": "s"}], "vnics": [{"subnetId": "s"}]})).await;
    let request = Signed::new(&sim, "DELETE", "/regions/us-ashburn-1/20160918/subnets/s").header("user-agent", "tofu");
    let key_id = request.key_id.clone();
    request.send().await;
    let record = &sim.audit_records(AuditShape::Logging)[0];
    let data = &record["data"];
    assert_eq!(record["type"], "com.oraclecloud.virtualNetwork.DeleteSubnet");
    assert_eq!(
        [&data["message"], &data["response"]["status"], &data["request"]["path"]],
        ["DeleteSubnet failed", "409", "/20160918/subnets/s"]
    );
    assert_eq!([&data["identity"]["credentials"], &data["identity"]["userAgent"]], [&key_id, "tofu"]);
    assert!(!record.to_string().contains("Conflict"));
}

#[tokio::test]
async fn events_are_listed_by_whole_minutes_with_the_end_left_out() {
    let event = json!({"eventTime": "-10m", "data": {"eventName": "DeleteSubnet", "resourceId": "s", "response": {"status": "409"}}});
    let sim = start_oci(json!({"subnets": [{"id": "s"}], "auditEvents": [event]})).await;
    assert_eq!(list_events(&sim, "09:50:00", "09:51:00").body[0]["data"]["request"]["path"], "/20160918/subnets/s");
    assert_eq!(list_events(&sim, "09:40:00", "09:50:00").body, json!([]));
    assert_eq!(verdict(&list_events(&sim, "09:50:01", "09:51:00")), "400 InvalidParameter");
}
