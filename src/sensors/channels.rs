//! What each DAQ channel measures, and how well.

use super::Settings;
use super::filters::Response;
use crate::process::column::{ACCELERATION, FORCE, TORQUE};
use std::f64::consts::TAU;

const SPINDLE_IDLE_NM: f64 = 0.8;
const SPINDLE_NM_A: f64 = 0.9;
const MAGNETISING_A: f64 = 8.0;
/// Each axis's current without cutting, and what a newton on the tool adds. The feed axis
/// overcomes friction, y stands still behind its stiction, and z carries the head.
const AXES: [(f64, f64); 3] = [(1.2, -1.5e-3), (0.0, -0.7e-3), (3.0, 0.7e-3)];
const WINDING_OHM: f64 = 0.8;
/// The share of the tool's acceleration that reaches the spindle's housing.
const HOUSING: f64 = 0.02;

/// The steady motion of the machine during a pass.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Motion {
    pub spindle_rpm: f64,
    pub feed_mm_s: f64,
}

/// One channel: `base + gain * input`, where the input is one column of the trace or two.
pub(super) struct Spec {
    pub name: String,
    pub unit: &'static str,
    pub columns: std::ops::Range<usize>,
    pub response: Response,
    pub base: f64,
    pub gain: f64,
    /// A constant that adds at right angles, as a motor's magnetising current does.
    pub quadrature: f64,
    pub noise: f64,
    /// The noise that each millimetre of flank land adds by rubbing.
    pub rubbing: f64,
    /// The deviation of the rate at which the zero runs off during a pass.
    pub ramp: f64,
    pub range: f64,
}

/// The current that makes the spindle's torque.
pub(super) fn spindle_current_a(torque_nm: f64) -> f64 {
    (SPINDLE_IDLE_NM + torque_nm) / SPINDLE_NM_A
}

pub(super) fn axis_current_a(axis: usize, force_n: f64) -> f64 {
    AXES[axis].0 + AXES[axis].1 * force_n
}

fn spec(
    name: &str,
    unit: &'static str,
    column: usize,
    [base, gain, noise, range]: [f64; 4],
) -> Spec {
    Spec {
        name: name.into(),
        unit,
        columns: column..column + 1,
        response: Response::Flat,
        base,
        gain,
        quadrature: 0.0,
        noise,
        rubbing: 0.0,
        ramp: 0.0,
        range,
    }
}

/// The shape-error paper's 11 channels, then the dynamometer's three.
pub(super) fn specs(settings: &Settings, motion: Motion) -> Vec<Spec> {
    let spindle = |spec: Spec| Spec { response: Response::Lag { corner_hz: 30.0 }, ..spec };
    let servo = |spec: Spec| Spec { response: Response::Lag { corner_hz: 60.0 }, ..spec };
    let (idle_a, per_nm) = (spindle_current_a(0.0), 1.0 / SPINDLE_NM_A);
    // Above its base speed the drive weakens the field, and the voltage stops rising.
    let induced_v = (0.3 * TAU * motion.spindle_rpm / 60.0).min(400.0);
    let current = spec("spindle_current_a", "A", TORQUE, [idle_a, per_nm, 0.05, 200.0]);
    let voltage = [induced_v + 0.4 * idle_a, 0.4 * per_nm, 0.5, 1000.0];
    let mut specs = vec![
        spindle(Spec { quadrature: MAGNETISING_A, ..current }),
        spindle(spec("spindle_voltage_v", "V", TORQUE, voltage)),
    ];
    let axes = ["x", "y", "z"].into_iter().zip(AXES).enumerate();
    for (axis, (name, (base, gain))) in axes.clone() {
        specs.push(servo(spec(
            &format!("{name}_current_a"),
            "A",
            FORCE + axis,
            [base, gain, 0.02, 50.0],
        )));
    }
    for (axis, (name, (base, gain))) in axes.clone() {
        let induced_v = if axis == 0 { 0.25 * motion.feed_mm_s } else { 0.0 };
        let voltage = [induced_v + WINDING_OHM * base, WINDING_OHM * gain, 0.2, 500.0];
        specs.push(servo(spec(&format!("{name}_voltage_v"), "V", FORCE + axis, voltage)));
    }
    let sound = spec("sound_pa", "Pa", ACCELERATION, [0.0, 2e-3, 0.02, 100.0]);
    specs.push(Spec { columns: ACCELERATION..ACCELERATION + 2, rubbing: 2.0, ..sound });
    for (axis, (name, _)) in axes.clone().take(2) {
        let name = format!("{name}_acceleration_m_s2");
        specs.push(spec(&name, "m/s²", ACCELERATION + axis, [0.0, HOUSING, 0.05, 500.0]));
    }
    if let Some(plate) = &settings.dynamometer {
        let (frequency_hz, damping_ratio) = (plate.resonance_hz, plate.damping_ratio);
        let response = Response::Resonance { frequency_hz, damping_ratio };
        for (axis, (name, _)) in axes {
            let force = spec(
                &format!("{name}_force_n"),
                "N",
                FORCE + axis,
                [0.0, 1.0, plate.noise_n, plate.range_n],
            );
            specs.push(Spec { response, ramp: plate.drift_n_s, ..force });
        }
    }
    specs
}
