//! Reads the mean force and the waveform of the steady part of one recording.

use super::waveform::{Waveform, folded};
use crate::formats::{
    Dimension, Recording, Track, listed, plain_name, split_unit, unit_of, with_notes,
};
use crate::numeric::stats;
use crate::process::Setup;
use crate::signal::isolate_cut;
use crate::{Error, Result};
use std::ops::Range;
use std::path::Path;

const REVOLUTIONS_MIN: f64 = 3.0;
/// A revolution that lacks no more than this share of its samples counts as whole.
const REVOLUTION_SLACK: f64 = 0.01;
// A revolution is steady if its mean force is this close to that of the middle of the cut: within a
// share of that force, or within some times the usual distance there.
const STEADY_SHARE: f64 = 0.02;
const STEADY_DISTANCES: f64 = 3.0;

/// The waveform is folded from no more revolutions than this, over which the speed holds still.
const FOLDED_REVOLUTIONS_MAX: f64 = 30.0;
// The spindle's true speed is sought in steps of this share, up to 2% from the speed that was set.
const SPEED_STEP: f64 = 4e-4;
const SPEED_STEPS: i32 = 50;

/// One recording, in the dynamometer's own axes.
#[derive(Clone, Debug)]
pub struct Test {
    /// Its tool and its cut.
    pub setup: Setup,
    /// The names of the three channels.
    pub names: [String; 3],
    /// What was taken from the file, and what was left out.
    pub notes: Vec<String>,
    pub(super) file: String,
    pub(super) mean_n: [f64; 3],
    pub(super) waveform: Waveform,
}

/// The axis of a channel that is a whole force, as `Fx` or `force_x` is. One cell of a dynamometer, such as
/// `Fz1` or `Fx1+2`, is not.
fn whole_force_axis(track: &Track) -> Option<usize> {
    let name = plain_name(split_unit(&track.name).0.rsplit('/').next()?);
    let name = name.trim_end_matches("kn").trim_end_matches('n');
    let is_of = |axis: &&str| {
        [format!("f{axis}"), format!("force{axis}"), format!("{axis}force")]
            .iter()
            .any(|its| its == name)
    };
    ["x", "y", "z"].iter().position(is_of)
}

/// `Fx`, `Fy` and `Fz`, or else the only three forces, or else the only three channels.
fn force_tracks(recording: &Recording) -> Option<[usize; 3]> {
    let tracks = &recording.tracks;
    let those = |is_meant: &dyn Fn(&Track) -> bool| {
        <[usize; 3]>::try_from(Vec::from_iter(
            (0..tracks.len()).filter(|&track| is_meant(&tracks[track])),
        ))
        .ok()
    };
    let is_in_newtons = |track: &Track| {
        unit_of(&track.name, &track.unit).is_some_and(|unit| unit.dimension == Dimension::FORCE)
    };
    those(&|track| whole_force_axis(track).is_some())
        .or_else(|| {
            those(&|track| is_in_newtons(track) || plain_name(&track.name).contains("force"))
        })
        .or_else(|| those(&|_| true))
}

/// The newtons in one unit of a channel, or `None` if it names no unit.
fn unit_n(path: &Path, track: &Track) -> Result<Option<f64>> {
    let newtons = unit_of(&track.name, &track.unit).and_then(|unit| unit.size_as(Dimension::FORCE));
    if newtons.is_none() && !track.unit.is_empty() {
        return Err(Error::file(
            path,
            format_args!(
                "`{}` is in `{}`, which is no unit of force; export it in N",
                track.name, track.unit
            ),
        ));
    }
    Ok(newtons)
}

/// The cut less the revolutions at its ends in which the tool is still entering or already leaving.
/// A revolution is `revolution` samples long.
fn plateau(channels: &[Vec<f32>; 3], cut: Range<usize>, revolution: f64) -> Range<usize> {
    let revolution = revolution.max(1.0);
    let turns = (cut.len() as f64 / revolution) as usize;
    let start =
        |turn: usize| (cut.start + (turn as f64 * revolution).round() as usize).min(cut.end);
    let mean_in = |values: &[f32], turn: usize| {
        let samples = &values[start(turn)..start(turn + 1)];
        stats::sum(samples) / samples.len() as f64
    };
    let means: [Vec<f64>; 3] =
        channels.each_ref().map(|values| (0..turns).map(|turn| mean_in(values, turn)).collect());

    let middle = turns / 3..turns - turns / 3;
    let level = means.each_ref().map(|means| stats::median(&means[middle.clone()]));
    let distances: Vec<f64> = (0..turns)
        .map(|turn| stats::rms(&[0, 1, 2].map(|axis| means[axis][turn] - level[axis])))
        .collect();
    let usual_distance = stats::median(&distances[middle]);
    let limit = (STEADY_SHARE * stats::rms(&level)).max(STEADY_DISTANCES * usual_distance);

    let is_steady = |distance: &f64| *distance <= limit;
    let Some(first) = distances.iter().position(is_steady) else { return cut };
    let last = distances.iter().rposition(is_steady).unwrap_or(first);
    start(first)..start(last + 1)
}

/// The waveform of a tooth period near `period` samples long. The spindle is never quite at its set
/// speed, and a small error would smear the waveform, so the sharpest is taken.
fn sharpest_waveform(forces_n: [&[f64]; 3], period: f64) -> Waveform {
    let fold = |step: i32| {
        let period = period * (1.0 + SPEED_STEP * f64::from(step));
        forces_n.map(|samples| folded(samples, period))
    };
    let sharpness =
        |waveform: &Waveform| waveform.iter().map(|axis| stats::deviation(axis)).sum::<f64>();
    let waveforms = (-SPEED_STEPS..=SPEED_STEPS).map(fold);
    waveforms.max_by(|one, other| sharpness(one).total_cmp(&sharpness(other))).unwrap_or_default()
}

impl Test {
    /// Reads one recording of the cut in `setup`.
    pub fn read(path: &Path, rate_hz: Option<f64>, setup: Setup) -> Result<Self> {
        let mut recording = Recording::read(path, rate_hz)?;
        let tracks = force_tracks(&recording).ok_or_else(|| {
            let names = listed(recording.tracks.iter().map(|track| &track.name));
            let problem = format!(
                "it must have three force channels, such as Fx, Fy and Fz, and it has {names}"
            );
            Error::file(path, with_notes(&problem, &recording.notes))
        })?;
        let rate_hz = recording.even_rate_hz(path, &tracks)?;
        let units_n: Vec<Option<f64>> = tracks
            .iter()
            .map(|&track| unit_n(path, &recording.tracks[track]))
            .collect::<Result<_>>()?;
        let names = tracks.map(|track| recording.tracks[track].name.clone());
        let unit = if units_n.contains(&None) {
            "which name no unit and were read as N"
        } else {
            &format!(
                "in {}",
                Some(&recording.tracks[tracks[0]].unit)
                    .filter(|unit| !unit.is_empty())
                    .map_or("the unit of their names", String::as_str)
            )
        };
        let mut notes =
            vec![format!("the forces are {}, {unit}, at {} Hz", listed(&names), rate_hz as f32)];
        notes.extend(recording.account(&tracks));
        let mut channels = tracks.map(|track| std::mem::take(&mut recording.samples[track]));

        let revolution = rate_hz * 60.0 / setup.cut.spindle_rpm;
        let cut = isolate_cut(&mut channels, rate_hz, Some(revolution / rate_hz));
        let cut = plateau(&channels, cut, revolution);
        let revolutions = (cut.len() as f64 / revolution + REVOLUTION_SLACK).floor();
        let count = (revolutions * revolution).round().min(cut.len() as f64) as usize;
        let has_holes = channels.iter().flatten().any(|value| !value.is_finite());
        if (count as f64) < REVOLUTIONS_MIN * revolution || has_holes {
            let problem =
                "it must hold three revolutions of cutting at least, with no sample missing";
            return Err(Error::file(path, problem));
        }

        let newtons = |axis: usize| {
            let unit_n = units_n[axis].unwrap_or(1.0);
            channels[axis][cut.start..][..count].iter().map(move |&value| f64::from(value) * unit_n)
        };
        let folded_count = count.min((FOLDED_REVOLUTIONS_MAX * revolution) as usize);
        let skipped = (count - folded_count) / 2;
        let middle_n: [Vec<f64>; 3] =
            std::array::from_fn(|axis| newtons(axis).skip(skipped).take(folded_count).collect());
        let tooth_period = revolution / setup.tool.flutes as f64;
        Ok(Self {
            setup,
            file: path.file_name().unwrap_or_default().display().to_string(),
            names,
            notes,
            mean_n: std::array::from_fn(|axis| newtons(axis).sum::<f64>() / count as f64),
            waveform: sharpest_waveform(middle_n.each_ref().map(Vec::as_slice), tooth_period),
        })
    }
}
