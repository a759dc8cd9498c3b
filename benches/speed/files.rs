//! From a file to its features, beside the usual Python reader and numpy.

use crate::harness::{Bench, peer, program_s};

const TARGET: f64 = 2.0;

pub fn measure(bench: &mut Bench) {
    if !bench.wants("files") {
        return;
    }
    for rows in ["200000", "2000000"] {
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path().display().to_string();
        let theirs = peer("readers.py", &[&place, rows]);
        for (form, peer_s) in theirs.as_object().unwrap() {
            let ours_s = program_s(5, &format!("features {place}/a.{form} --window-s 0.1"));
            bench.ratio(
                &format!("features of {form}, {rows} rows of 8"),
                ours_s,
                peer_s.as_f64().unwrap(),
                TARGET,
            );
        }
    }
}
