//! MTConnect: a live agent, and the files of agents and adapters.

use crate::bench::{Bench, METRIC};
use crate::shared::shared;
use crate::support::{millrig_in, write};
use millrig::formats::mtconnect::{Reply, parse};
use millrig::link::{Agent, AgentItems};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

fn load(device: &str, sequence: u64, second: u32, value: &str) -> String {
    format!(
        r#"<Load dataItemId="{device}_load" name="Sload" sequence="{sequence}" timestamp="2026-01-01T00:00:{second:02}Z">{value}</Load>"#
    )
}

fn streams(instance: u32, next: u64, observations: &str) -> String {
    format!(
        r#"<MTConnectStreams><Header instanceId="{instance}" nextSequence="{next}"/>{observations}</MTConnectStreams>"#
    )
}

fn refusal(code: &str) -> String {
    format!(r#"<MTConnectError><Error errorCode="{code}"/></MTConnectError>"#)
}

/// An agent that answers each path with a status and a body, or never. Like the reference agent it
/// states the length, and leaves the connection open.
fn serve(mut answer: impl FnMut(&str) -> Option<(u16, String)> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let mut open = std::collections::VecDeque::new();
        for mut socket in listener.incoming().flatten() {
            let lines = BufReader::new(&socket).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            if let Some((status, body)) =
                head.first().and_then(|line| answer(line.split(' ').nth(1)?))
            {
                let _ = write!(
                    socket,
                    "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
            open.push_back(socket);
            if open.len() > 20 {
                open.pop_front();
            }
        }
    });
    address
}

/// A mill at 20% and a lathe at 80%, each with an item named `Sload`.
fn two_devices() -> String {
    let mut next = 2;
    serve(move |path| {
        next += 2;
        let mill = load("mill", next - 2, 1, "20");
        Some(match path {
            "/current" => (200, streams(1, next, &(mill + &load("lathe", next - 1, 1, "80")))),
            "/mill/current" => (200, streams(1, next, &mill)),
            _ => (404, refusal("NO_DEVICE")),
        })
    })
}

fn first_look(address: &str, item: &str) -> String {
    match Agent::start(address, &[item.into()], Duration::from_secs(60)) {
        Ok(mut agent) => format!("{:?}", agent.values(0.0)),
        Err(error) => error.to_string(),
    }
}

#[test]
fn an_item_is_found_by_its_id_or_its_device_and_a_shared_name_is_refused() {
    let address = two_devices();
    for (device, item, found) in [
        ("", "Sload", "lathe_load, mill_load"),
        ("", "mill_load", "[20.0]"),
        ("", "mill_lod", "did you mean `mill_load`"),
        ("/mill", "Sload", "[20.0]"),
        ("/mil", "Sload", "no such device"),
    ] {
        let told = first_look(&format!("{address}{device}"), item);
        assert!(told.contains(found), "{device} {item}: {told}");
    }
}

#[test]
fn a_refusal_is_told_with_its_code() {
    assert!(
        first_look(&serve(|_| Some((403, refusal("UNAUTHORIZED")))), "Sload")
            .contains("UNAUTHORIZED")
    );
    assert!(
        first_look(&serve(|_| Some((401, "Who are you?".into()))), "Sload").contains("HTTP 401")
    );
}

#[test]
fn an_agent_that_repeats_itself_lacks_a_value_or_freezes_is_not_believed() {
    let mut items = AgentItems::new(&["Sload".into()]);
    for (instance, second, value, outcome) in [
        (1, 10, "5", "[5.0]"),
        (1, 1, "8", "backwards"),
        (1, 16, "UNAVAILABLE", "unavailable"),
        (1, 17, "1 2 3", "one number"),
        (2, 3, "9", "[9.0]"),
    ] {
        let taken =
            format!("{:?}", items.take(&streams(instance, 9, &load("mill", 8, second, value))));
        assert!(taken.contains(outcome), "{taken}");
    }
    let frozen = serve(|_| Some((200, streams(1, 9, &load("mill", 8, 1, "20")))));
    let mut agent = Agent::start(&frozen, &["Sload".into()], Duration::ZERO).unwrap();
    agent.values(0.0);
    assert!(agent.values(11.0).values[0].is_nan());
}

/// The polls that a shadow run records with this agent, and the run's result.
fn recorded_with(address: &str) -> (Vec<serde_json::Value>, serde_json::Value) {
    let mut bench = Bench::new("passes=3", METRIC, |control| control.awaits_owner = false);
    bench.link_keys += &format!("\nagent: {address}\nagent_items: [Sload]");
    let result = bench
        .millrig("run job.yaml --policy fusion --set features=[Sload] --record run.rec --json")
        .json();
    let replayed = millrig_in(bench.folder.path(), "hil replay run.rec --json").json();
    assert_eq!(replayed["summary"], result["summary"]);
    let recording = std::fs::read_to_string(bench.folder.path().join("run.rec")).unwrap();
    let lines =
        recording.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    (lines.filter_map(|line| line[1].get("poll").cloned()).collect(), result)
}

#[test]
fn an_agent_s_item_is_a_feature_and_a_silent_agent_costs_only_its_own_channel() {
    let (sound, _) = recorded_with(&format!("{}/mill", two_devices()));
    assert!(sound.len() > 60 && sound.iter().any(|poll| poll[12] == 20.0));
    let (silent, result) = recorded_with(&serve(|_| None));
    assert!(
        silent.len() == sound.len()
            && silent.iter().all(|poll| poll[0].is_number() && poll[12].is_null())
    );
    assert!(result["warnings"].to_string().contains("the agent at"), "{result}");
}

#[test]
#[ignore = "needs the reference data"]
fn a_real_agent_s_document_is_read_over_http() {
    let path = shared("data/dim-nist-mtc/mtconnect/Cover-Hurco04-01of20.xml");
    let document = std::fs::read_to_string(path).unwrap();
    let Reply::Streams { observations, .. } = parse(&document).unwrap() else {
        panic!("it holds streams")
    };
    let last = observations.iter().rfind(|seen| seen.numbers().len() == 1).unwrap();
    let mut items = AgentItems::new(std::slice::from_ref(&last.id));
    assert_eq!(items.take(&document).unwrap().values, [last.numbers()[0] as f32]);
    let told = first_look(&serve(move |_| Some((200, document.clone()))), &last.id);
    assert!(
        told.contains(&format!("{:?}", last.numbers())) || told.contains("too slowly"),
        "{told}"
    );
}

/// The name and mean of each channel of a file, and its notes.
fn means(name: &str, text: &str) -> (Vec<(String, f64)>, String) {
    let folder = tempfile::tempdir().unwrap();
    let recording =
        millrig::formats::Recording::read(&write(folder.path(), name, text), None).unwrap();
    let mean = |samples: &Vec<f32>| f64::from(samples.iter().sum::<f32>()) / samples.len() as f64;
    let names = recording.tracks.into_iter().map(|track| track.name);
    (names.zip(recording.samples.iter().map(mean)).collect(), recording.notes.join("; "))
}

fn named(pairs: &[(&str, f64)]) -> Vec<(String, f64)> {
    pairs.iter().map(|(name, mean)| (name.to_string(), *mean)).collect()
}

#[test]
fn a_document_s_devices_series_and_points_each_get_their_channels() {
    let stamp = r#"timestamp="2026-01-01T00:00:02Z""#;
    let observations = [
        load("mill", 1, 1, "20"),
        load("lathe", 2, 1, "80"),
        load("mill", 3, 2, "22"),
        format!(
            r#"<AmperageTimeSeries dataItemId="a" name="amps" sequence="4" {stamp} sampleRate="10">3 4 8</AmperageTimeSeries>"#
        ),
        format!(
            r#"<PathPosition dataItemId="p" name="path" sequence="5" {stamp}>10.5 8 -2</PathPosition>"#
        ),
        format!(r#"<Fault dataItemId="c" name="coolant" sequence="6" {stamp}>1012</Fault>"#),
    ];
    let (channels, notes) = means("agent.xml", &streams(1, 7, &observations.concat()));
    let expected = [
        ("mill_load", 21.0),
        ("lathe_load", 80.0),
        ("amps", 5.0),
        ("path.x", 10.5),
        ("path.y", 8.0),
        ("path.z", -2.0),
    ];
    assert_eq!(channels, named(&expected));
    assert!(notes.contains("go by their ids") && notes.contains("left out: `coolant`"), "{notes}");
}

#[test]
fn an_adapter_s_series_conditions_and_messages_are_not_taken_for_pairs() {
    let lines = [
        "Sload|20|mode|AUTO|feed|UNAVAILABLE|speed|100",
        "amps|3|10|3 4 8",
        "coolant|WARNING|EX1012|2|LOW|Coolant level low",
        "system|NORMAL||||",
        "operator|77|Change the insert",
        "amps|2||6 4",
        "Sload|22",
    ];
    let log: String = (1..)
        .zip(lines)
        .map(|(second, line)| format!("2026-01-01T00:00:0{second}Z|{line}\n"))
        .collect();
    let (channels, notes) = means("adapter.log", &log);
    assert_eq!(channels, named(&[("Sload", 21.0), ("speed", 100.0), ("amps", 5.0)]));
    assert_eq!(means("adapter.log", &log.replace('\n', "\r")).0, channels);
    assert!(notes.contains("`mode`, `feed`, `coolant`, `system`, `operator`"), "{notes}");
}
