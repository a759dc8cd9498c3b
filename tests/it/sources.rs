//! The drivers behind their stand-ins, the sample stream, and an MTConnect agent.

use crate::hil::{Bench, METRIC};
use crate::shared::shared;
use crate::support::{Ran, millrig_in, root, write};
use millrig::link::Agent;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Command;

fn compile(folder: &Path, name: &str) {
    let source = root().join("hil/stand-ins").join(name).with_extension("c");
    assert_eq!(
        Ran::of(
            Command::new("cc")
                .current_dir(folder)
                .args(["-shared", "-fPIC", "-o", name])
                .arg(source)
        )
        .code,
        0
    );
}

#[test]
#[ignore = "needs a C compiler"]
fn daqmx_gives_the_granted_rate_and_its_overrun_and_is_cleared_after_an_error() {
    let bench = Bench::new("", METRIC, |_| ());
    let folder = bench.folder.path();
    compile(folder, "nidaqmx");
    let simulated = millrig_in(
        folder,
        "simulate shape-c45 --set passes=1 --set cut.length_mm=30 --out daq.csv --json",
    )
    .json();
    let paper = std::fs::read_to_string(root().join("hil/paper.yaml"))
        .unwrap()
        .replace("rate_hz: 12800", "rate_hz: 12000\n  library: ./nidaqmx");
    let check = |link: &str| {
        write(folder, "link.yaml", link);
        let line = format!(
            "hil check --link link.yaml --host 127.0.0.1 --port {} --json",
            bench.link.port
        );
        Ran::of(
            Command::new(crate::support::PROGRAM)
                .current_dir(folder)
                .env("SIGNALS", "daq.csv")
                .args(line.split(' ')),
        )
    };
    let found = check(&paper).json();
    let advice = found["advice"].to_string();
    assert!(
        advice.contains("runs at 12800 Hz")
            && advice.contains("lost samples")
            && found["daq"].as_array().unwrap().len() == 11,
        "{found}"
    );
    // The first channel's transducer gives 40 A for each volt.
    assert!(
        (found["daq"][0]["rms"].as_f64().unwrap()
            / simulated["channels"][0]["rms"].as_f64().unwrap()
            - 40.0)
            .abs()
            < 0.4
    );
    let broken = check(&paper.replace("Mod3", "Mod9"));
    assert!(
        broken.stdout.contains("cDAQ1Mod9/ai0: error -200220")
            && broken.stderr.contains("the task was cleared"),
        "{broken:?}"
    );
}

#[test]
#[ignore = "needs a C compiler"]
fn fanuc_s_library_is_read_in_its_own_layouts_and_its_faults_are_not_the_network_s() {
    let folder = tempfile::tempdir().unwrap();
    compile(folder.path(), "fwlib");
    write(folder.path(), "link.yaml", "{host: 127.0.0.1, library: ./fwlib}");
    let found = millrig_in(folder.path(), "hil check --link link.yaml --json").json();
    assert_eq!(
        (&found["position_mm"], &found["spindle_rpm"], &found["feed_mm_min"]),
        (&serde_json::json!([-6.789, -20.367, -27.156]), &4100.0.into(), &820.0.into())
    );
    assert!(found["problems"][0].as_str().unwrap().contains("5004"));
    let ran = millrig_in(folder.path(), "hil check --link link.yaml --port 1");
    assert!(ran.code == 3 && ran.stderr.contains("the network was not tried"), "{ran:?}");
}

fn streams(instance: u32, next: u64, second: u32, value: &str) -> String {
    let load = format!(
        r#"<Load name="Sload" sequence="{}" timestamp="2026-01-01T00:00:{second:02}Z">{value}</Load>"#,
        next - 1
    );
    format!(
        r#"<MTConnectStreams><Header instanceId="{instance}" nextSequence="{next}"/>{}</MTConnectStreams>"#,
        if value.is_empty() { "" } else { &load }
    )
}

#[test]
fn an_agent_that_restarts_overflows_repeats_itself_or_freezes_is_not_believed() {
    let mut agent = Agent::new("", &["Sload".into()]);
    let overflow =
        r#"<MTConnectError><Error errorCode="OUT_OF_RANGE"/></MTConnectError>"#.to_string();
    for (now_s, body, outcome, next) in [
        (0.0, streams(1, 366_929_686_800, 10, "5"), "[5.0]", "/sample?from=366929686800"),
        (1.0, streams(2, 2500, 11, "6"), "restarted", "/current"),
        (2.0, streams(2, 2501, 12, "6"), "[6.0]", "/sample?from=2501"),
        (3.0, overflow, "moved on", "/current"),
        (4.0, streams(2, 2600, 14, "7"), "[7.0]", "/sample?from=2600"),
        (5.0, streams(2, 2601, 1, "8"), "backwards", "/sample?from=2601"),
        (6.0, streams(2, 2602, 16, "UNAVAILABLE"), "unavailable", "/sample?from=2602"),
        (7.0, streams(2, 2603, 17, "9"), "[9.0]", "/sample?from=2603"),
        (30.0, streams(2, 2603, 0, ""), "stale", "/sample?from=2603"),
    ] {
        let taken = format!("{:?}", agent.take(&body, now_s));
        assert!(
            taken.contains(outcome) && agent.request().starts_with(next),
            "{taken} at {now_s} s"
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn a_real_agent_s_document_is_read_over_http() {
    let document =
        std::fs::read_to_string(shared("data/dim-nist-mtc/mtconnect/Cover-Hurco04-01of20.xml"))
            .unwrap();
    let millrig::formats::mtconnect::Reply::Streams { observations, .. } =
        millrig::formats::mtconnect::parse(&document).unwrap()
    else {
        panic!("it holds streams")
    };
    let last = observations.iter().rfind(|seen| seen.value.parse::<f32>().is_ok()).unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut agent =
        Agent::new(&listener.local_addr().unwrap().to_string(), std::slice::from_ref(&last.name));
    std::thread::spawn(move || {
        let mut socket = listener.accept().unwrap().0;
        assert_eq!(
            BufReader::new(&socket)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect::<Vec<_>>()[0],
            "GET /current HTTP/1.0"
        );
        write!(socket, "HTTP/1.0 200 OK\r\n\r\n{document}").unwrap();
    });
    assert_eq!(agent.poll(0.0), Ok(vec![last.value.parse().unwrap()]));
}
