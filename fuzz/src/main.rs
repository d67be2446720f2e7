//! Whatever the bytes, the log reader neither panics nor invents an id, and line ends make no difference to it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use unsnag_app::IDS;
use unsnag_terraform::{CloudId, Log, Subject, read_log};

fn ids(log: &Log) -> Vec<&CloudId> {
    let subjects = log.failed.iter().filter_map(|deletion| match &deletion.subject {
        Subject::Cloud(id) => Some(id),
        _ => None,
    });
    subjects.chain(log.failed.iter().flat_map(|deletion| &deletion.holders)).chain(&log.work_requests).collect()
}

fuzz_target!(|bytes: &[u8]| {
    let log = read_log(bytes, &IDS).expect("a short text is within every limit");
    for id in ids(&log) {
        assert_eq!(IDS.parse(&id.id).map(|again| again.id).as_ref(), Some(&id.id));
        IDS.removal(&id.id, Default::default());
    }
    for deletion in &log.failed {
        deletion.cause();
        assert!(deletion.holders.iter().all(|holder| holder.id != deletion.subject.name()));
        assert!(deletion.reason.iter().all(|reason| !reason.contains(char::is_control)));
    }
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains('\r')) {
        let again = read_log(text.replace('\n', "\r\n").as_bytes(), &IDS).expect("it is as short");
        assert_eq!(ids(&again), ids(&log));
    }
});
