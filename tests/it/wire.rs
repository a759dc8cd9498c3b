//! FOCAS on the wire, and the faults that its clients meet in the field.

use crate::hil::{Bench, METRIC};
use crate::support::{cases, millrig, python_json};
use millrig::link::focas::codec::{self, COMMANDS, OPEN, Reply, Request, command::*};
use millrig::link::focas::{Client, Transport};
use millrig::link::{Control, Mailbox, Settings, Spelling};
use millrig::study::hil::{Mode, Session};
use proptest::prelude::*;
use std::io::{Read, Write};
use std::net::TcpListener;

fn bytes(hexadecimal: &str) -> Vec<u8> {
    let digits = hexadecimal.replace(' ', "");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

#[test]
fn frames_are_those_that_fanuc_s_library_sends_and_takes() {
    let requests = [FEED, SPEED].map(|command| Request::new(command, &[]));
    let block =
        |command: &str| format!("001c 0001 0001 {command} {} 0000 0000", "00000000".repeat(4));
    assert_eq!(
        codec::frame(1, COMMANDS, &Request::encode(&requests)),
        bytes(&format!("a0a0a0a0 0001 2101 003a 0002 {}{}", block("0024"), block("0025")))
    );
    let payload = bytes(
        "0002 0018 0001 0001 0024 0000 0000 0000 0008 00000334 000a 0000 0018 0001 0001 0025 0000 0000 0000 0008 00001004 000a 0000",
    );
    let replies = Request::decode_replies(&requests, &payload).unwrap();
    assert_eq!(
        replies
            .iter()
            .map(|reply| codec::real_at(reply.as_ref().unwrap(), 0).unwrap())
            .collect::<Vec<_>>(),
        [820.0, 4100.0]
    );
    assert_eq!(Request::encode_replies(&requests, &replies), payload);
    assert_eq!(
        Request::decode_replies(&[requests[1].clone(), requests[0].clone()], &payload),
        None
    );
    let reals =
        bytes("075bb290 000a 0007 00000000 000a ffff ffffffff 000a ffff 00000003 0002 0001");
    assert_eq!(
        [0, 1, 2, 3].map(|index| codec::real_at(&reals, index)),
        [Some(12.345), None, None, Some(1.5)]
    );
}

#[test]
fn increments_are_those_of_parameter_5042() {
    assert_eq!(
        [0, 1, 2, 4, 8, 3, 0x12].map(|bits| Spelling::decimals_of(bits, false)),
        [Some(3), Some(2), Some(4), Some(5), Some(6), None, Some(4)]
    );
    let inches = Spelling {
        inch: true,
        diameter: true,
        decimals: Spelling::decimals_of(0, true).unwrap(),
        memory_c: true,
    };
    assert_eq!(
        (inches.of_wall(-12.7), inches.value(-10), inches.increments(-0.001), inches.wall_um(-10)),
        (-10, -0.001, -10, -12.7)
    );
    assert_eq!((METRIC.of_wall(-15.2), METRIC.value(-15), METRIC.unit_um()), (-15, -0.015, 1000.0));
}

/// The virtual control, with some of its replies changed.
struct Altered(Client, fn(&Request, Reply) -> Reply);

impl Transport for Altered {
    fn exchange(&mut self, requests: &[Request]) -> millrig::Result<Vec<Reply>> {
        Ok(requests
            .iter()
            .zip(self.0.exchange(requests)?)
            .map(|(request, reply)| self.1(request, reply))
            .collect())
    }
}

fn altered(bench: &Bench, change: fn(&Request, Reply) -> Reply) -> Control {
    Control::over(Box::new(Altered(Client::new(&bench.link), change)), Mailbox(900)).unwrap()
}

#[test]
fn a_missing_or_contradictory_parameter_is_reported_and_bars_arming() {
    let bench = Bench::new("", METRIC, |_| ());
    let mut missing =
        altered(&bench, |request, reply| if request.arguments[0] == 5004 { Err(3) } else { reply });
    assert!(
        missing.spelling().unwrap_err().to_string().contains("parameter 5004")
            && missing.sample().is_ok()
    );
    let finer = altered(&bench, |request, reply| {
        if request.command == READ_OFFSETS { Ok(codec::real(0, 4)) } else { reply }
    });
    assert!(finer.spelling().unwrap_err().to_string().contains("5042"));
}

#[test]
fn axes_are_found_by_name_among_those_in_use() {
    let bench = Bench::new("", METRIC, |control| control.awaits_owner = false);
    let mut turned = altered(&bench, |request, reply| {
        if request.command == AXIS_NAMES { Ok(b"Z\0??X\0??Y\0??".into()) } else { reply }
    });
    let last = (0..10).map(|_| turned.sample().unwrap()).last().unwrap();
    assert!(turned.identity.axes == ["Z", "X", "Y"] && last.channels[3..5] == [8.0, -2.0]);
}

#[test]
fn a_poll_is_one_frame_on_one_connection_and_splits_as_configured() {
    let bench = Bench::new("", METRIC, |_| ());
    for (blocks_max, frames) in [(10, 1 + 5), (4, 2 + 5 * 3)] {
        let (tap, sent) = std::sync::mpsc::channel();
        let mut control =
            Control::connect(&Settings { blocks_max, ..bench.link.clone() }, Some(tap)).unwrap();
        (0..5).for_each(|_| drop(control.sample().unwrap()));
        drop(control);
        let kinds: Vec<String> = sent
            .iter()
            .filter_map(|line| Some(line.strip_prefix("> a0a0a0a00001")?[..4].into()))
            .collect();
        assert_eq!(kinds, [vec!["0101"], vec!["2101"; frames], vec!["0201"]].concat());
    }
}

#[test]
fn a_connection_that_fails_names_its_step() {
    let told = |reply: Option<Vec<u8>>| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let peer = reply.map(|reply| {
            std::thread::spawn(move || {
                let mut socket = listener.accept().unwrap().0;
                socket.write_all(&reply).and_then(|()| socket.read_to_end(&mut Vec::new())).is_ok()
            })
        });
        let ran = millrig(&format!("hil check --host 127.0.0.1 --port {port}"));
        peer.map(|peer| peer.join().unwrap());
        assert!(ran.code == 3 && ran.stderr.contains(&format!("127.0.0.1:{port}")), "{ran:?}");
        ran.stderr
    };
    assert!(told(None).contains("cannot connect"));
    assert!(told(Some(Vec::new())).contains("handshake"));
    assert!(told(Some(b"HTTP/1.1 400 Bad Request".into())).contains("not FOCAS"));
    assert!(
        told(Some(codec::frame(3, OPEN + 2, &[0, 0, 0, 2, 0, 0, 0, 0])))
            .contains("taken by other programs")
    );
}

#[test]
fn simulated_samples_never_drive_a_real_control() {
    // A relay gives the virtual control the series of a real one.
    let (bench, listener) =
        (Bench::new("", METRIC, |_| ()), TcpListener::bind("127.0.0.1:0").unwrap());
    let (port, mut control) = (
        listener.local_addr().unwrap().port(),
        std::net::TcpStream::connect(("127.0.0.1", bench.link.port)).unwrap(),
    );
    std::thread::spawn(move || {
        let (mut rig, mut frame) = (listener.accept().unwrap().0, [0; 4096]);
        while let Ok(count @ 1..) = rig.read(&mut frame) {
            let count =
                control.write_all(&frame[..count]).and_then(|()| control.read(&mut frame)).unwrap();
            if let Some(at) = frame[..count].windows(4).position(|series| series == b"MRIG") {
                frame[at..at + 4].copy_from_slice(b"G41Z");
            }
            rig.write_all(&frame[..count]).unwrap();
        }
    });
    let refusal = Session::open(
        bench.scenario.clone(),
        &Settings { port, ..bench.link.clone() },
        Mode::Live,
        Some(&bench.server),
    )
    .err()
    .unwrap();
    assert!(refusal.to_string().contains("simulated") && bench.server.control().writes.is_empty());
}

#[test]
fn the_virtual_control_answers_all_that_fanuc_s_library_asks() {
    let bench = Bench::new("", METRIC, |_| ());
    let sizes: [(u16, &[i32], usize); 24] = [
        (0x18, &[], 18),
        (0x19, &[], 14),
        (0xe1, &[], 4),
        (0x98, &[], 2),
        (0x1c, &[], 8),
        (0x1d, &[], 4),
        (0x26, &[1, -1], 256),
        (0x26, &[7, 2], 8),
        (0x56, &[1], 256),
        (0x40, &[5, -1], 64),
        (0x89, &[0], 12),
        (0x89, &[-1], 48),
        (0x8a, &[-1], 4),
        (0x15, &[500, 502], 24),
        (0xa7, &[100, 2], 16),
        (0x0a, &[], 8),
        (0x08, &[1, 2, 1001], 16),
        (0x8d, &[1013, 1013, -1], 264),
        (0x23, &[-1, 10, 2, 64], 0),
        (0x8001, &[100, 103, 5, 1], 4),
        (0xa4, &[0], 2),
        (0x88, &[1], 128),
        (0xa3, &[0, -1], 128),
        (0x1b, &[0], 132),
    ];
    let mut client = Client::new(&bench.link);
    let replies = client
        .exchange(&sizes.map(|(command, arguments, _)| Request::new(command, arguments)))
        .unwrap();
    assert_eq!(
        replies.into_iter().map(|reply| reply.unwrap().len()).collect::<Vec<_>>(),
        sizes.map(|size| size.2)
    );
    // A reply that would be too long is refused, and the client asks again in halves.
    assert_eq!(client.exchange(&vec![Request::new(READ_MACROS, &[500, 600]); 6]).unwrap().len(), 6);
    assert_eq!(
        client.exchange(&[Request::new(0x7777, &[]), Request::new(READ_MACROS, &[1, 1])]).unwrap(),
        [Err(1), Err(3)]
    );
}

#[test]
#[ignore = "needs Python"]
fn pyfocas_drives_the_virtual_control() {
    let bench = Bench::new("", METRIC, |_| ());
    let seen = python_json("pyfocas_client.py", &bench.link.port.to_string());
    assert!(
        seen["system"].as_str().unwrap().contains("MRIG")
            && seen["status"].as_str().unwrap().contains("run=")
            && seen["macro"] == -0.0125,
        "{seen}"
    );
    assert_eq!(bench.server.control().variables[&600], -0.0125);
}

proptest! {
    #![proptest_config(cases(5000))]

    #[test]
    fn a_damaged_frame_is_decoded_or_refused(damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..6), end in any::<prop::sample::Index>(), cut in any::<bool>()) {
        let requests = [Request::new(STATUS, &[]), Request { data: codec::macro_real(Some(1.5)), ..Request::new(WRITE_MACROS, &[900, 900]) }];
        for mut payload in [Request::encode(&requests), Request::encode_replies(&requests, &[Ok(vec![0; 14]), Err(7)])] {
            let length = payload.len();
            damage.iter().for_each(|(at, byte)| payload[at.index(length)] = *byte);
            payload.truncate(if cut { end.index(length) } else { length });
            let taken = Request::decode(&payload).is_some() || Request::decode_replies(&requests, &payload).is_some();
            prop_assert!(!damage.is_empty() || taken != cut);
        }
    }
}

#[test]
fn no_request_makes_the_virtual_control_panic() {
    let (bench, mut random) =
        (Bench::new("", METRIC, |_| ()), millrig::numeric::random::Random::new(1, "requests", 0));
    let numbers = [i32::MIN, -1, 0, 1, 2, 4, 100, 199, 500, 999, 1000, 5042, i32::MAX];
    for command in
        (0..200_000_u32).map(|index| if index % 300 < 256 { index % 300 } else { 0x8001 })
    {
        let request = Request {
            data: vec![0xff; 8 * random.below(3)],
            ..Request::new(command as u16, &[0; 4].map(|_| numbers[random.below(numbers.len())]))
        };
        assert!(bench.server.control().answer(&request).map_or(0, |data| data.len()) < 10_000);
    }
}
