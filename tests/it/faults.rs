//! Each fault has its effect, and the rig stops for those that it should.

use crate::support::run;
use millrig::study::Run;

fn struck(policy: &str, fault: &str) -> Run {
    let fault = fault.replace(' ', "\t");
    run(&format!(
        "policy={policy} passes=14 cut.length_mm=60 wear.life_min=4 variation.setting_um=30 faults=[{{{fault}}}]"
    ))
}

fn means(run: &Run) -> Vec<f64> {
    run.judged.log.passes.iter().map(|record| record.error_um.unwrap()).collect()
}

#[test]
fn a_wrong_sign_or_unit_ends_the_cutting_and_is_taken_back() {
    for (kind, hint) in [
        ("wrong_sign", "sign"),
        ("inch_for_mm", "inches"),
        ("radius_for_diameter, factor: 2", "radius"),
    ] {
        let judged = struck("fusion", &format!("at_pass: 1, kind: {kind}")).judged;
        let [stop] = &judged.log.stops[..] else { panic!("{kind}: {:?}", judged.log.stops) };
        assert!(stop.halts && stop.reason.contains(hint), "{kind}: {stop:?}");
        let cut = judged.log.passes.len() as u64;
        assert!(cut == stop.after_pass && cut <= 8, "{kind}: {cut}");
        assert_eq!(judged.summary.parts_not_made, 14 - cut);
        if !kind.starts_with("radius") {
            assert_eq!(stop.taken_back_to_um, Some(0.0), "{kind}");
        }
    }
}

/// `fusion` takes the shortfall for drift and makes it up, often before the guard has its proof.
#[test]
fn halved_corrections_are_named_or_spoil_no_part_after_start_up() {
    let mut stopped = 0;
    for seed in 1..=40 {
        let policy = format!("fusion seed={seed}");
        let judged = struck(&policy, "at_pass: 1, kind: radius_for_diameter").judged;
        if let Some(stop) = judged.log.stops.first() {
            assert!(stop.halts && stop.reason.contains("radius"), "{seed}: {stop:?}");
            assert!(stop.after_pass <= 8, "{seed}: {stop:?}");
            stopped += 1;
        } else {
            assert_eq!(judged.summary.bad_passes, 0, "{seed}");
        }
    }
    // The manual gives this figure.
    assert_eq!(stopped, 12);
}

#[test]
fn an_edit_or_writes_that_never_land_end_the_cutting() {
    for (fault, reason, passes) in [
        ("kind: operator_edit, at_pass: 6", "someone else changed offset 1 by +15 µm", 5),
        ("kind: lost_write, at_pass: 2, passes: 99", "did not reach", 4),
    ] {
        let log = struck("fusion", fault).judged.log;
        assert!(log.stops[0].reason.contains(reason), "{:?}", log.stops);
        assert_eq!((log.passes.len(), log.parts_not_made), (passes, 14 - passes as u64));
    }
}

#[test]
fn a_failed_sensor_is_named_and_its_signals_are_not_acted_on() {
    for (kind, word) in [
        ("dead", "dead"),
        ("stuck", "stuck"),
        ("clipped", "clipped"),
        ("dropout", "dropping"),
        ("drift", "drifting"),
    ] {
        let fault = format!("kind: sensor_{kind}, at_pass: 2");
        let [fusion, window] = ["fusion", "window"].map(|policy| struck(policy, &fault).judged);
        assert!(
            fusion.log.stops[0].reason.starts_with("spindle_current_a")
                && fusion.log.stops[0].reason.contains(word),
            "{:?}",
            fusion.log.stops
        );
        assert!(fusion.summary.worst_um < 20.0, "fusion goes on with the probe");
        // A drift starts at nothing, so it cannot be seen at once as the other faults are. Until it
        // stands out from the noise, `window` still acts on the signal. From then on it must not.
        let seen_in_pass = if kind == "drift" { 4 } else { 2 };
        assert_eq!(window.log.stops[0].after_pass, seen_in_pass, "{kind}");
        let since_seen = &window.log.passes[seen_in_pass as usize - 1..];
        let held_um = if kind == "drift" { since_seen[0].offset_um } else { 0.0 };
        assert!(since_seen.iter().all(|record| record.offset_um == held_um), "{kind}");
    }
}

#[test]
fn passing_troubles_stop_nothing_and_scrap_nothing() {
    for kind in [
        "chip_on_stylus",
        "lost_reading",
        "late_reading",
        "repeated_reading",
        "lost_write",
        "late_write",
        "probe_bias, passes: 1",
    ] {
        let judged = struck("fusion", &format!("at_pass: 7, kind: {kind}")).judged;
        assert!(
            judged.log.stops.is_empty() && judged.summary.bad_passes == 0,
            "{kind}: {:?}",
            judged.summary
        );
    }
}

#[test]
fn process_faults_move_the_wall_from_their_pass_on() {
    let calm = means(&struck("none", "kind: hard_lot, at_pass: 99"));
    for (kind, side) in [
        ("chipped_tooth", 1.0),
        ("breakage", 1.0),
        ("unannounced_tool_change", -1.0),
        ("hard_lot", 1.0),
        ("cold_start", -1.0),
    ] {
        let errors = means(&struck("none", &format!("at_pass: 10, kind: {kind}")));
        assert!(
            errors[..9] == calm[..9] && side * (errors[10] - calm[10]) > 2.0,
            "{kind}: {errors:?} against {calm:?}"
        );
    }
    let chatter: Vec<bool> = struck("none", "at_pass: 10, kind: chatter")
        .truth
        .iter()
        .map(|truth| truth.chatter)
        .collect();
    assert_eq!(chatter.iter().position(|&chatter| chatter), Some(9));
}

#[test]
fn a_broken_tool_is_not_chased() {
    let log = struck("fusion", "kind: breakage, at_pass: 8").judged.log;
    assert!(log.stops[0].reason.contains("check the tool"), "{:?}", log.stops);
    assert_eq!(log.passes.len(), 9);
    assert_eq!(log.passes[8].offset_um, log.passes[7].offset_um);
}
