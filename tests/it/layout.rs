//! The tree holds to `docs/architecture.md`.

use crate::support::root;
use std::path::Path;

fn text_below(folder: &Path) -> String {
    let each = |path: &Path| {
        if path.is_dir() { text_below(path) } else { std::fs::read_to_string(path).unwrap() }
    };
    folder.read_dir().unwrap().map(|entry| each(&entry.unwrap().path())).collect()
}

#[test]
fn a_folder_uses_only_those_above_it_in_the_table() {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let folders: Vec<&str> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"))
        .map(|(name, _)| name)
        .collect();
    assert_eq!(
        folders.len(),
        root()
            .join("src")
            .read_dir()
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().is_dir())
            .count()
    );
    for (index, folder) in folders.iter().enumerate() {
        let text = text_below(&root().join("src").join(folder));
        for path in text.split("crate::").skip(1) {
            let named = path
                .strip_prefix('{')
                .map_or(path.split(|c: char| !c.is_alphanumeric() && c != '_').next(), |list| {
                    list.split(';').next()
                })
                .unwrap();
            let later =
                named.split([',', ' ', '}', ':']).find(|name| folders[index + 1..].contains(name));
            assert_eq!(later, None, "{folder} uses a folder below it");
        }
        let timed = ["Instant::", "SystemTime"].iter().any(|clock| text.contains(clock));
        assert!(*folder == "link" || !timed, "{folder} reads a clock");
    }
}

#[test]
fn every_dependency_is_used() {
    let (manifest, text) = (
        std::fs::read_to_string(root().join("Cargo.toml")).unwrap(),
        text_below(&root().join("src")),
    );
    let listed = manifest
        .split_once("[dependencies]\n")
        .unwrap()
        .1
        .lines()
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with('#'));
    for name in listed.map(|line| line.split(' ').next().unwrap()) {
        assert!(text.contains(&format!("{}::", name.replace('-', "_"))), "{name}");
    }
}
