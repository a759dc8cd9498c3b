//! No file, however it is cut off or damaged, makes a reader panic.

use crate::support::{cases, root, write};
use millrig::api::{self, CalibrateRequest, InspectRequest, ModesRequest};
use millrig::formats::{LogColumns, MeasuredLog, Recording, Response, ResponseKind, Table};
use proptest::prelude::*;
use proptest::sample::Index;
use std::path::PathBuf;
use std::sync::LazyLock;

/// A file of each format and layout.
static SAMPLES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let entries = ["tests/samples", "tests/misread", "tests/programs"]
        .iter()
        .flat_map(|folder| root().join(folder).read_dir().unwrap());
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
});

#[test]
fn the_sound_samples_are_read() {
    for path in SAMPLES.iter().filter(|path| path.parent().unwrap().ends_with("samples")) {
        api::inspect(&InspectRequest::new(path), &()).unwrap();
    }
}

fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![any::<u8>(), prop::sample::select(b"\xff\0\n9-e,/ ".to_vec())]
}

proptest! {
    #![proptest_config(cases(6000))]

    #[test]
    fn a_damaged_file_is_read_or_refused_and_never_panics(
        sample in any::<Index>(),
        damage in prop::collection::vec((any::<Index>(), any::<bool>(), byte()), 0..5),
        end in prop::option::of(any::<Index>()),
    ) {
        let mut bytes = std::fs::read(sample.get(&SAMPLES)).unwrap();
        let length = bytes.len();
        // Half the damage falls near the start, where the headers are.
        for (at, is_early, byte) in damage {
            bytes[at.index(if is_early { length.min(700) } else { length })] = byte;
        }
        let folder = tempfile::tempdir().unwrap();
        let path = write(folder.path(), "file", &bytes[..end.map_or(length, |end| end.index(length))]);
        let _ = api::inspect(&InspectRequest::new(&path), &());
        let _ = Table::read(&path);
        let _ = MeasuredLog::read(&path, &LogColumns::default());
        let _ = Response::read(&path, Some(ResponseKind::Receptance), &mut Vec::new());
        if Recording::read(&path, None).is_ok() {
            let _ = api::calibrate(&CalibrateRequest::Modes(ModesRequest::new(vec![path])), &());
        }
    }
}
