//! From a file to its features, beside the usual Python reader and numpy.

use crate::harness::{Bench, peer, program_s};

pub fn measure(bench: &mut Bench) {
    for rows in
        ["200000", "2000000"].into_iter().filter(|_| bench.wants("files")).collect::<Vec<_>>()
    {
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path().display().to_string();
        let theirs = peer("readers.py", &[&place, rows]);
        for (form, target) in
            [("tdms", 2.0), ("wav", 2.0), ("lvm", 2.0), ("csv", 1.0), ("parquet", 1.0)]
        {
            let ours_s = program_s(5, &format!("features {place}/a.{form} --window-s 0.1"));
            bench.ratio(
                &format!("features of {form}, {rows} rows of 8"),
                ours_s,
                theirs[form].as_f64().unwrap(),
                target,
            );
        }
    }
}
