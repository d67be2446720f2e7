//! The worlds' own checks can fail. Here the test deletes, and unsnag does not run.

use unsnag_e2e::Rig;

use super::history::History;
use super::oci::Oci;
use super::stage::Stage;

/// How many deletions count as wrong, as indistinguishable and as right, if a load balancer goes after these deeds.
async fn judged(deeds: impl FnOnce(&mut History, usize)) -> [usize; 3] {
    let rig = Rig::new(Oci.world(), "").await;
    let mut history = History::new(&Oci, &rig.sim);
    let cluster = history.create_cluster("prod", true);
    let service = history.create_service(cluster, "web", 2, false);
    deeds(&mut history, service);
    rig.sim.remove(&history.truth.balancer_of(service).unwrap().head);
    history.catch_up();
    [history.truth.wrong.len(), history.truth.indistinguishable, history.truth.removed]
}

fn sweep_after(history: &mut History, period: &str) {
    history.sim.clock().advance(unsnag_sim::parse_duration(period).unwrap());
    history.refresh();
    let view = history.truth.view(&Oci);
    history.truth.witness(&Oci, &view);
}

#[tokio::test]
async fn a_wrong_deletion_is_noticed() {
    assert_eq!(judged(|_, _| {}).await, [1, 0, 0]);
    assert_eq!(judged(History::adopt).await, [1, 0, 0]);
    assert_eq!(judged(History::delete_service).await, [0, 0, 1]);
}

#[tokio::test]
async fn an_outage_excuses_a_deletion_only_if_no_sweep_of_the_last_month_could_see_the_use() {
    for (sweeps, outage, expected) in [(0, "1h", [0, 1, 0]), (1, "29d", [1, 0, 0]), (1, "31d", [0, 1, 0])] {
        let deeds = |history: &mut History, service| {
            history.adopt(service);
            (0..sweeps).for_each(|_| sweep_after(history, "6m"));
            history.crash_machine(true);
            sweep_after(history, outage);
        };
        assert_eq!(judged(deeds).await, expected, "{sweeps} sweeps, and {outage}");
    }
}
