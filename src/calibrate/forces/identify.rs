//! Fits the coefficients to the mean forces, and finds the mounting from the waveforms.
//!
//! The force is linear in the six coefficients K. So if Fᵢ(f) is the mean force that is simulated
//! at the feed f with Kᵢ one and the others zero, then
//!
//! ```text
//! F(f) = Σ Kᵢ Fᵢ(f)
//! ```
//!
//! is fitted by least squares. That is the average-force method of Budak, Altintas and Armarego,
//! "Prediction of milling force coefficients from orthogonal cutting data" (1996), with the
//! simulator in place of its closed forms. So each record may have its own feed, depth, width and speed.
//!
//! With a size effect h₀, the edge forces build up as 1 - exp(-h / h₀). For each h₀ the fit is still linear,
//! and the best of a list is taken.

use super::waveform::{BINS, Mounting, Waveform, folded};
use super::{Coefficients, Compared, KEYS, Test};
use crate::calibrate::{Estimate, LIMIT_ERRORS};
use crate::numeric::fit::{self, Fit};
use crate::numeric::stats;
use crate::process::{Material, Setup};
use crate::{Error, Result};
use rayon::prelude::*;

/// The place of the tangential cutting coefficient in [`KEYS`].
const KTC: usize = 0;
/// The least tangential coefficient that a scenario takes.
pub(super) const KTC_MIN_N_MM2: f64 = 1.0;
/// A mounting's misfit is multiplied by this for each way in which its material would be odd.
const ODDITY_PENALTY: f64 = 4.0;
/// It is multiplied by this if the dynamometer would lie on its side.
const SIDEWAYS_PENALTY: f64 = 1.2;
/// Lets the penalties decide between mountings that fit perfectly.
const MISFIT_MIN: f64 = 1e-9;
/// The size effects that are tried go from the first of these to the second, in this many even ratios.
const SIZE_EFFECTS_UM: [f64; 2] = [3.0, 60.0];
const SIZE_EFFECT_STEPS: u32 = 24;
/// A curve needs this many records, and must leave at most this share of the straight line's squares.
const CURVE_RECORDS_MIN: usize = 3;
const CURVE_SQUARES_MAX: f64 = 0.8;
/// A straight line that misses by less than this share of the forces is as good as a dynamometer.
const STRAIGHT_MISS_SHARE: f64 = 0.004;

/// One value for each of [`KEYS`].
type CoefficientValues = [f64; KEYS.len()];

fn values_of(fit: &Fit) -> CoefficientValues {
    std::array::from_fn(|index| fit.values[index])
}

/// The force of a rigid tool.
struct SimulatedForce {
    mean_n: [f64; 3],
    waveform: Waveform,
}

fn simulate(setup: &Setup, values: CoefficientValues, size_effect_um: f64) -> SimulatedForce {
    let [ktc_n_mm2, krc_n_mm2, kac_n_mm2, kte_n_mm, kre_n_mm, kae_n_mm] = values;
    let material = Material {
        ktc_n_mm2,
        krc_n_mm2,
        kac_n_mm2,
        kte_n_mm,
        kre_n_mm,
        kae_n_mm,
        size_effect_um,
        ..Material::default()
    };
    let trace = Setup { material, ..setup.clone() }.rigid_revolution();
    let forces_n: [Vec<f64>; 3] =
        std::array::from_fn(|axis| trace.iter().map(|row| row[axis].into()).collect());
    let period = trace.len() as f64 / setup.tool.flutes as f64;
    SimulatedForce {
        mean_n: forces_n.each_ref().map(|samples| stats::mean(samples)),
        waveform: forces_n.each_ref().map(|samples| folded(samples, period)),
    }
}

/// One recording, with the force that one unit of each coefficient would give in its cut.
struct RecordBasis<'a> {
    test: &'a Test,
    unit_forces: [SimulatedForce; KEYS.len()],
}

impl RecordBasis<'_> {
    /// The waveform that these coefficients give.
    fn waveform(&self, values: CoefficientValues) -> Waveform {
        let force_n = |axis: usize, bin: usize| {
            let terms = values.iter().zip(&self.unit_forces);
            terms.map(|(value, unit)| value * unit.waveform[axis][bin]).sum()
        };
        std::array::from_fn(|axis| (0..BINS).map(|bin| force_n(axis, bin)).collect())
    }
}

/// All the recordings under one size effect.
struct Basis<'a> {
    size_effect_um: f64,
    records: Vec<RecordBasis<'a>>,
}

impl<'a> Basis<'a> {
    fn new(tests: &'a [Test], size_effect_um: f64) -> Self {
        let record = |test: &'a Test| {
            let unit_forces = std::array::from_fn(|index| {
                let mut values = CoefficientValues::default();
                values[index] = 1.0;
                simulate(&test.setup, values, size_effect_um)
            });
            RecordBasis { test, unit_forces }
        };
        Self { size_effect_um, records: tests.iter().map(record).collect() }
    }

    /// The coefficients that best give the mean forces of all records but the one left out.
    fn fit_means(&self, mounting: Mounting, left_out: Option<usize>) -> Option<Fit> {
        let mut columns = vec![Vec::new(); KEYS.len()];
        let mut measured_n = Vec::new();
        for (index, record) in self.records.iter().enumerate() {
            if Some(index) == left_out {
                continue;
            }
            for (column, unit) in columns.iter_mut().zip(&record.unit_forces) {
                column.extend(unit.mean_n);
            }
            measured_n.extend(mounting.turn(record.test.mean_n));
        }
        fit::linear(&columns, &measured_n).filter(|fit| fit.values[KTC] >= KTC_MIN_N_MM2)
    }
}

/// The coefficients, with the size effect that they belong to.
struct ForceLaw {
    fit: Fit,
    size_effect_um: f64,
}

impl ForceLaw {
    /// The straight line, unless one of the curves fits clearly better.
    fn best(
        straight: &Basis,
        curves: &[Basis],
        mounting: Mounting,
        left_out: Option<usize>,
    ) -> Option<Self> {
        let of = |basis: &Basis| {
            Some(Self {
                fit: basis.fit_means(mounting, left_out)?,
                size_effect_um: basis.size_effect_um,
            })
        };
        let line = of(straight)?;
        let used = (0..straight.records.len()).filter(|&index| Some(index) != left_out);
        let forces_n = used.clone().flat_map(|index| straight.records[index].test.mean_n);
        let total: f64 = forces_n.map(|force_n| force_n * force_n).sum();
        if used.count() < CURVE_RECORDS_MIN
            || line.fit.squares < STRAIGHT_MISS_SHARE * STRAIGHT_MISS_SHARE * total
        {
            return Some(line);
        }
        let curve = curves
            .iter()
            .filter_map(of)
            .min_by(|one, other| one.fit.squares.total_cmp(&other.fit.squares));
        curve
            .filter(|curve| curve.fit.squares < CURVE_SQUARES_MAX * line.fit.squares)
            .or(Some(line))
    }
}

/// The fit under one mounting.
struct MountedFit {
    mounting: Mounting,
    fit: Fit,
    /// How far its waveforms are from the measured ones, with its penalties.
    misfit: f64,
}

fn try_mounting(basis: &Basis, mounting: Mounting) -> Option<MountedFit> {
    let fit = basis.fit_means(mounting, None)?;
    let values = values_of(&fit);
    let squares_of = |record: &RecordBasis| {
        mounting.align(&record.test.waveform, &record.waveform(values)).squares
    };
    let mut misfit = basis.records.iter().map(squares_of).sum::<f64>() + MISFIT_MIN;

    // In real materials the tangential force is the largest, and none is negative.
    let [ktc, krc, kac, kte, kre, _] = values;
    for is_odd in [krc > ktc, krc < 0.0, kac > ktc, kac < 0.0, kte + kre < 0.0] {
        if is_odd {
            misfit *= ODDITY_PENALTY;
        }
    }
    if !mounting.is_upright() {
        misfit *= SIDEWAYS_PENALTY;
    }
    Some(MountedFit { mounting, fit, misfit })
}

/// Sets a recording beside what these coefficients give.
fn compare(test: &Test, mounting: Mounting, law: &ForceLaw) -> Compared {
    let simulated = simulate(&test.setup, values_of(&law.fit), law.size_effect_um);
    let cut = &test.setup.cut;
    let measured_n = mounting.turn(test.mean_n);
    let misses_n = [0, 1, 2].map(|axis| simulated.mean_n[axis] - measured_n[axis]);
    let measured = mounting.align(&test.waveform, &simulated.waveform).waveform;
    Compared {
        feed_per_tooth_mm: cut.feed_per_tooth_mm,
        axial_depth_mm: cut.axial_depth_mm,
        radial_depth_mm: cut.radial_depth_mm,
        spindle_rpm: cut.spindle_rpm,
        measured_n,
        simulated_n: simulated.mean_n,
        error_percent: 100.0 * stats::rms(&misses_n) / stats::rms(&measured_n),
        waveforms: [measured, simulated.waveform],
    }
}

fn not_in_step(tests: &[Test]) -> Error {
    let each: Vec<String> = tests
        .iter()
        .map(|test| format!("{} at {:.3} mm", test.file, test.setup.cut.feed_per_tooth_mm))
        .collect();
    let taken = each.join(", ");
    Error::Input(format!(
        "the forces do not rise in step with the feed; give two feeds or more, in the order of \
        the files. They were taken as {taken}"
    ))
}

/// Fits the mean forces. The mounting is the one, of all 48, whose simulated waveform fits best.
pub fn fit(tests: &[Test]) -> Result<Coefficients> {
    let straight = Basis::new(tests, 0.0);
    let MountedFit { mounting, fit, .. } = Mounting::all()
        .into_iter()
        .filter_map(|mounting| try_mounting(&straight, mounting))
        .min_by(|one, other| one.misfit.total_cmp(&other.misfit))
        .ok_or_else(|| not_in_step(tests))?;
    // Two feeds fix all six coefficients, and leave nothing to show their errors.
    let has_errors = tests.len() > 2;
    if has_errors && fit.errors[KTC] > fit.values[KTC] / LIMIT_ERRORS {
        return Err(not_in_step(tests));
    }

    let [least_um, most_um] = SIZE_EFFECTS_UM;
    let size_effect_um = |step: u32| {
        least_um * libm::pow(most_um / least_um, f64::from(step) / f64::from(SIZE_EFFECT_STEPS))
    };
    let curves = Vec::from_par_iter(
        (0..=SIZE_EFFECT_STEPS).into_par_iter().map(|step| Basis::new(tests, size_effect_um(step))),
    );
    let law =
        ForceLaw::best(&straight, &curves, mounting, None).ok_or_else(|| not_in_step(tests))?;
    let mut compared = Vec::new();
    for (index, test) in tests.iter().enumerate() {
        let of_others = ForceLaw::best(&straight, &curves, mounting, Some(index));
        compared.push(compare(test, mounting, of_others.as_ref().unwrap_or(&law)));
    }
    let straight = values_of(&fit);
    let ForceLaw { fit, size_effect_um } = law;
    let estimates = std::array::from_fn(|index| Estimate {
        value: fit.values[index],
        error: if has_errors { fit.errors[index] } else { f64::NAN },
    });
    let axes = mounting.0.map(|axis| {
        let sign = if axis.sign < 0.0 { '-' } else { '+' };
        format!("{sign}{}", tests[0].names[axis.channel])
    });
    Ok(Coefficients { estimates, size_effect_um, straight, axes, compared })
}
