//! The loop over the wire, against the virtual control.

use crate::support::{cases, millrig, millrig_in, run, source};
use millrig::link::focas::codec::command::{WRITE_MACROS, WRITE_OFFSETS};
use millrig::link::{Settings, Spelling};
use millrig::machine::{Heading, Tape};
use millrig::rig::{Answer, Log, Observer, PassRecord};
use millrig::scenario::Scenario;
use millrig::study::Run;
use millrig::study::hil::{Mode, Session, virtual_control};
use millrig::virtual_control::{Server, Troubles, VirtualControl};
use proptest::prelude::*;

pub const METRIC: Spelling = Spelling { inch: false, diameter: false, decimals: 3, memory_c: true };
pub const SHORT: &str =
    "policy=ewma passes=8 cut.length_mm=20 wear.life_min=1 sensors.daq_rate_hz=1000";

/// A virtual control in lockstep, and a link to it.
pub struct Bench {
    pub scenario: Scenario,
    pub server: Server,
    pub link: Settings,
    pub folder: tempfile::TempDir,
}

impl Bench {
    pub fn new(
        changes: &str,
        spelling: Spelling,
        prepare: impl FnOnce(&mut VirtualControl),
    ) -> Self {
        let (scenario, folder) =
            (source(&format!("{SHORT} {changes}")).nominal().clone(), tempfile::tempdir().unwrap());
        let mut control = virtual_control(&scenario, &Settings::default(), spelling).unwrap();
        control.awaits_owner = true;
        prepare(&mut control);
        let server = Server::start(control, 0, None).unwrap();
        let journal = Some(folder.path().join("journal").display().to_string());
        let link = Settings {
            host: "127.0.0.1".into(),
            port: server.port,
            journal,
            ..Settings::default()
        };
        Self { scenario, server, link, folder }
    }

    pub fn open(&self, mode: Mode) -> millrig::Result<Session> {
        Session::open(self.scenario.clone(), &self.link, mode, Some(&self.server))
    }

    pub fn run(&self, mode: Mode) -> Run {
        let (run, ended) = self.open(mode).unwrap().run(&mut ()).unwrap();
        ended.map(|()| run).unwrap()
    }

    pub fn wear(&self) -> i64 {
        self.server.control().wear.get(&1).copied().unwrap_or(0)
    }

    /// The offset with which each wall was really cut.
    pub fn cut_with_um(&self) -> Vec<f64> {
        self.server.control().simulated.truth().iter().map(|truth| truth.causes.offset_um).collect()
    }

    /// Runs a command of the program against this control.
    pub fn millrig(&self, line: &str) -> crate::support::Ran {
        crate::support::write(
            self.folder.path(),
            "link.yaml",
            format!("{{host: 127.0.0.1, port: {}, journal: journal}}", self.link.port),
        );
        millrig_in(self.folder.path(), &format!("hil {line} --link link.yaml"))
    }
}

/// Acts after each answer, given the number of passes begun.
pub struct After<F>(pub F);

impl<F: FnMut(usize) -> millrig::Result<()>> Observer for After<F> {
    fn answered(&mut self, _answer: &Answer, log: &Log) -> millrig::Result<()> {
        self.0(log.passes.len())
    }
}

fn offsets_um(passes: &[PassRecord]) -> Vec<f64> {
    passes.iter().map(|record| record.offset_um).collect()
}

#[test]
fn the_virtual_run_makes_the_decisions_of_the_simulated_one() {
    for job in [
        "shape-c45",
        "production --set passes=50",
        "titanium --set passes=15",
        "production --set passes=12 --set probe.delay=2",
        "production --set passes=30 --set policy.wear_limit_um=15",
        "sparse-probing --set passes=12",
    ] {
        let [direct, linked] = ["run", "hil run --virtual"]
            .map(|command| millrig(&format!("{command} {job} --json")).json());
        let column = |run: &serde_json::Value, key: &str| {
            run["passes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|pass| pass[key].clone())
                .collect::<Vec<_>>()
        };
        for key in ["offset_um", "error_um", "probed", "tool_pass"] {
            assert_eq!(column(&direct, key), column(&linked, key), "{job}: {key}");
        }
    }
}

#[test]
fn every_unit_meaning_increment_and_memory_moves_the_wall_alike() {
    // A step that rounds across the threshold of the check on effects would be held in one unit only.
    let unchecked = "guard.check_effect=false";
    let direct = offsets_um(&run(&format!("{SHORT} {unchecked}")).judged.log.passes);
    for bits in 0..24 {
        let (inch, diameter, memory_c) = (bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
        let spelling =
            Spelling { inch, diameter, memory_c, decimals: 3 + bits / 8 + i16::from(inch) };
        let (bench, near_um) =
            (Bench::new(unchecked, spelling, |_| ()), if inch { 2.54 } else { 1.01 });
        let linked = offsets_um(&bench.run(Mode::Live).judged.log.passes);
        assert!(
            linked.iter().zip(&direct).all(|(a, b)| (a - b).abs() < near_um),
            "{spelling:?}: {linked:?}"
        );
        // The register's own number, worked out without the code under test.
        let held = bench.wear() as f64 / libm::exp10(spelling.decimals.into())
            * if inch { 25.4 } else { 1.0 }
            / if diameter { 2.0 } else { 1.0 };
        assert!(
            (1e3 * held - direct[7]).abs() < near_um && held < -0.05,
            "{spelling:?}: {held} mm"
        );
    }
}

#[test]
fn shadow_sends_no_write_and_says_what_it_would_have_done() {
    let bench = Bench::new("", METRIC, |control| control.awaits_owner = false);
    let would = offsets_um(&bench.run(Mode::Shadow).judged.log.passes);
    assert!(bench.server.control().writes.is_empty() && bench.cut_with_um() == [0.0; 8]);
    let direct = offsets_um(&run(SHORT).judged.log.passes);
    assert!(
        would.len() == 8 && would.iter().zip(&direct).all(|(a, b)| (a - b).abs() <= 2.0),
        "{would:?} against {direct:?}"
    );
}

#[test]
fn the_command_line_reads_only_unless_armed_and_has_no_default_host() {
    let bench = Bench::new("", METRIC, |control| control.awaits_owner = false);
    assert_eq!(bench.millrig("check").code, 0);
    assert!(bench.millrig("programs shape-c45").stdout.contains("G10 L13 P#1 R#900"));
    for refused in
        ["run shape-c45 --dry-run --spare-offset 9", "run shape-c45 --dry-run --arm", "restore"]
    {
        assert_eq!(bench.millrig(refused).code, 2, "{refused}");
    }
    assert!(bench.server.control().writes.is_empty());
    assert!(
        ["hil check", "hil run shape-c45"]
            .map(millrig)
            .iter()
            .all(|ran| ran.code == 2 && ran.stderr.contains("no default"))
    );
}

#[test]
fn arming_is_refused_where_a_write_could_hurt() {
    type Prepare = fn(&mut VirtualControl);
    let troubles: [(Prepare, &str); 3] = [
        (|control| control.memory_a = true, "offset memory B or C"),
        (|control| _ = control.variables.insert(905, 77.0), "another rig owns it"),
        (|control| _ = control.wear.insert(1, 8000), "move it into the geometry"),
    ];
    for (prepare, reason) in troubles {
        let bench = Bench::new("", METRIC, prepare);
        let error = bench.open(Mode::Live).err().unwrap().to_string();
        assert!(error.contains(reason) && bench.server.control().writes.is_empty(), "{error}");
    }
    let bench = Bench::new("", METRIC, |_| ());
    let _armed = bench.open(Mode::Live).unwrap();
    assert!(bench.open(Mode::Live).err().unwrap().to_string().contains("another rig on this PC"));
}

#[test]
fn offsets_count_from_the_wear_at_arming_and_one_command_puts_it_back() {
    let bench = Bench::new("", METRIC, |control| _ = control.wear.insert(1, -7));
    let last_um = bench.run(Mode::Live).judged.log.passes[7].offset_um;
    assert!(last_um < -40.0 && bench.wear() == last_um as i64 - 7);
    assert_eq!((bench.millrig("restore --arm").code, bench.wear()), (0, -7));
}

#[test]
fn restoring_leaves_another_s_edit_and_another_tool_alone() {
    for (changes, edit) in [("", 3), ("wear.life_min=0.15", 0)] {
        let bench = Bench::new(changes, METRIC, |_| ());
        bench.run(Mode::Live);
        *bench.server.control().wear.get_mut(&1).unwrap() += edit;
        let (before, ran) = (bench.wear(), bench.millrig("restore --arm"));
        assert!(
            ran.code == 1 && ran.stdout.contains("left alone") && bench.wear() == before,
            "{ran:?}"
        );
    }
}

#[test]
fn a_dry_run_puts_the_offset_back_and_live_waits_until_it_has() {
    let bench = Bench::new("", METRIC, |_| ());
    assert_eq!(
        offsets_um(&bench.run(Mode::DryRun).judged.log.passes),
        offsets_um(&run(SHORT).judged.log.passes)
    );
    assert!(bench.wear() == 0 && bench.server.control().writes.contains(&(WRITE_OFFSETS, 1, 1000)));

    let bench = Bench::new("", METRIC, |_| ());
    let mut cut_short =
        After(
            |passes| if passes < 4 { Ok(()) } else { Err(millrig::Error::Fault("stopped".into())) },
        );
    assert!(bench.open(Mode::DryRun).unwrap().run(&mut cut_short).is_err() && bench.wear() != 0);
    assert!(bench.open(Mode::Live).err().unwrap().to_string().contains("hil restore"));
    assert!(bench.millrig("restore --arm").stderr.contains("a program is running"));
    bench.server.control().running = false;
    assert!(
        bench.millrig("restore --arm").code == 0
            && bench.wear() == 0
            && bench.open(Mode::Live).is_ok()
    );
}

#[test]
fn an_alarm_or_an_edit_holds_the_offset_and_says_why() {
    let bench = Bench::new("", METRIC, |control| control.troubles.alarm_after = Some(2));
    let passes = bench.run(Mode::Live).judged.log.passes;
    assert!(
        passes[2].hold.as_ref().unwrap().contains("alarm")
            && passes[2].offset_um == passes[1].offset_um
            && passes[3].hold.is_none()
    );

    // The edit comes between the rig's answer and the program's reading of it.
    let bench = Bench::new("", METRIC, |_| ());
    let mut edit = After(|passes| {
        bench.server.control().wear.extend((passes == 3).then_some((1, 11)));
        Ok(())
    });
    let log = bench.open(Mode::Live).unwrap().run(&mut edit).unwrap().0.judged.log;
    assert!(
        log.stops[0].reason.contains("someone else") && bench.cut_with_um()[3..] == [11.0; 5],
        "{:?}",
        log.stops
    );
}

#[test]
fn a_program_for_another_register_gets_no_answer() {
    let mut bench = Bench::new("", METRIC, |_| ());
    bench.scenario.cut.offset_number = Some(7);
    let error = bench.open(Mode::Live).unwrap().run(&mut ()).err().unwrap().to_string();
    let mut control = bench.server.control();
    (0..2000).for_each(|_| control.step());
    assert!(
        error.contains("gives offset 1")
            && control.wear.values().all(|&wear| wear == 0)
            && !control.running,
        "{error}"
    );
}

#[test]
fn a_link_that_dies_leaves_the_run_so_far() {
    let mut bench = Bench::new("", METRIC, |_| ());
    bench.link.give_up_s = 2.0;
    let mut die = After(|passes| {
        bench.server.control().troubles.drop = f64::from(passes >= 3);
        Ok(())
    });
    let (run, ended) = bench.open(Mode::Live).unwrap().run(&mut die).unwrap();
    assert!(ended.is_err() && run.judged.log.passes.len() == 3 && run.judged.log.stops.len() == 1);
}

#[test]
fn a_bad_line_from_the_gauge_holds_once_and_later_lines_count() {
    let mut bench = Bench::new("probe.interval=0 probe.new_tool=false", METRIC, |_| ());
    let (path, mut text) = (bench.folder.path().join("gauge.csv"), "pass;error_um\n".to_string());
    bench.link.gauge = Some(path.display().to_string());
    let mut gauge = After(|passes| {
        text += ["", "1;6,5\n", "2;n.i.O.\n", "3;4,5\n"].get(passes).copied().unwrap_or("");
        std::fs::write(&path, &text).unwrap();
        Ok(())
    });
    let passes = bench.open(Mode::Live).unwrap().run(&mut gauge).unwrap().0.judged.log.passes;
    let holds: Vec<_> = passes.iter().filter_map(|record| record.hold.as_ref()).collect();
    assert!(
        holds.len() == 1 && holds[0].contains("n.i.O.") && passes[2].readings_um == [Some(4.5)],
        "{passes:?}"
    );
}

#[test]
fn a_shadow_that_joins_a_running_program_replays() {
    let bench = Bench::new("", METRIC, |control| control.awaits_owner = false);
    while bench.server.control().simulated.passes_begun() < 3 {
        bench.server.control().step();
    }
    let (session, path) =
        (bench.open(Mode::Shadow).unwrap(), bench.folder.path().join("shadow.rec"));
    let heading = Heading { layout: session.layout(), scenario: session.scenario.yaml() };
    let watched = session
        .run(&mut Tape::create(&path, false, &heading).unwrap())
        .unwrap()
        .0
        .judged
        .summary
        .probed;
    let replayed = millrig_in(bench.folder.path(), "hil replay shadow.rec --json").json();
    assert!(watched == 5 && replayed["summary"]["probed"] == 5, "{watched}: {replayed}");
}

#[test]
fn with_no_answer_the_program_times_out_and_keeps_its_offset() {
    let bench = Bench::new("passes=2", METRIC, |control| {
        control.variables.extend([(905, 1.0), (900, -0.05), (901, 0.0), (902, 1.0)])
    });
    let mut control = bench.server.control();
    (0..1000).for_each(|_| control.step());
    assert!(
        !control.running
            && control.alarm.is_none()
            && control.wear[&1] == 0
            && control.variables[&908] == -1.0
    );
}

#[test]
fn the_macro_raises_an_alarm_on_another_unit_or_a_value_beyond_the_limit() {
    for (value, inch, alarm) in [(0.6, false, "alarm 2"), (0.001, true, "alarm 1")] {
        let answered = [(905, 1.0), (900, value), (901, 0.0), (902, 1.0), (904, 1.0)];
        let bench = Bench::new("", METRIC, |control| control.variables.extend(answered));
        let mut control = bench.server.control();
        control.spelling.inch = inch;
        (0..20).for_each(|_| control.step());
        assert!(control.alarm.as_ref().unwrap().contains(alarm) && control.wear[&1] == 0);
    }
}

#[test]
fn a_recording_replays_through_the_whole_stack_with_any_policy() {
    let folder = tempfile::tempdir().unwrap();
    let ran = |line: &str| {
        millrig_in(folder.path(), &format!("hil {line} --json")).json()["passes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pass| pass["offset_um"].as_f64().unwrap())
            .collect::<Vec<_>>()
    };
    let live = ran("run --virtual --set passes=8 --set cut.length_mm=30 --record run.rec");
    assert_eq!(ran("replay run.rec"), live);
    let fusion = ran("replay run.rec --policy fusion");
    assert!(fusion != live && (fusion[7] - live[7]).abs() < 15.0);
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn under_link_faults_only_the_mailbox_is_written_and_the_limits_hold(seed in 0..1000, drop in 0.0..0.08, refuse_writes in 0.0..0.3, silence in prop_oneof![Just(0.0), Just(0.005)], split_frames in any::<bool>(), alarm_after in 1..12_u64) {
        let mut bench = Bench::new(&format!("seed={seed} guard.step_limit_um=12 guard.total_limit_um=45"), METRIC, |_| ());
        bench.link.timeout_s = 0.1;
        let session = bench.open(Mode::Live).unwrap();
        bench.server.control().troubles = Troubles { drop, refuse_writes, silence, split_frames, alarm_after: Some(alarm_after), latency_ms: 0 };
        let log = session.run(&mut ()).unwrap().0.judged.log;
        let cut_with_um = bench.cut_with_um();
        prop_assert!(cut_with_um.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 12.0 && pair[1].abs() <= 45.0), "{cut_with_um:?}");
        prop_assert_eq!(offsets_um(&log.passes), cut_with_um);
        // Every change was asked for, for that very pass.
        prop_assert!(log.passes.windows(2).all(|pair| pair[1].offset_um == pair[0].offset_um || Some(pair[1].offset_um) == pair[1].written_um));
        prop_assert!(bench.server.control().writes.iter().all(|&(command, first, _)| command == WRITE_MACROS && (900..=905).contains(&first)));
    }
}
