//! Which channels of a recording are the hammer and the sensor, and in which units.

use crate::formats::{
    Dimension, Recording, ResponseKind, ResponseUnit, Track, Unit, listed, plain_name, split_unit,
    unit_of, words,
};
use crate::{Error, Result};
use std::path::{Path, PathBuf};

const FORCE_WORDS: [&str; 5] = ["hammer", "force", "kraft", "impact", "f"];
/// How the names of sensors begin.
const MOTION_STARTS: [&str; 5] = ["acc", "vel", "disp", "resp", "vib"];
const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

/// What the user says of raw records, where their files do not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HammerChannels {
    /// The channel of the hammer.
    pub force: Option<String>,
    /// The channel of the sensor.
    pub response: Option<String>,
    /// What one unit of the hammer's channel is, such as `lbf` or `444.8 N`.
    pub force_unit: Option<String>,
    /// What one unit of the sensor's channel is, such as `g` or `100 g`.
    pub response_unit: Option<String>,
    /// The sample rate, for files that give none.
    pub rate_hz: Option<f64>,
}

/// The force and the motion of a tap test, in SI units.
pub struct HammerRecord {
    pub(super) path: PathBuf,
    pub(super) force_name: String,
    pub(super) motion_name: String,
    pub(super) forces: Vec<f64>,
    pub(super) motions: Vec<f64>,
    pub(super) rate_hz: f64,
    pub(super) start_s: f64,
    pub(super) unit: ResponseUnit,
    /// The axis that the names of its channels give, 0 for x and 1 for y.
    pub axis: Option<usize>,
    /// What was taken from the file.
    pub notes: Vec<String>,
}

fn stated_unit(track: &Track) -> Option<Unit> {
    unit_of(&track.name, &track.unit)
}

/// The axis in a name such as `accel_x`, `Ay` or `1+X`.
fn axis_of(track: &Track) -> Option<usize> {
    let names_it = |axis: &&str| {
        words(split_unit(&track.name).0).iter().any(|word| {
            word.strip_suffix(axis)
                .is_some_and(|start| ["", "a", "f", "v", "acc", "accel"].contains(&start))
        })
    };
    AXIS_NAMES.iter().position(names_it)
}

impl HammerChannels {
    /// Whether a channel's unit or else its name is that of a force.
    pub(crate) fn is_force(track: &Track) -> bool {
        match stated_unit(track).map(|unit| unit.dimension) {
            Some(Dimension::FORCE) => true,
            Some(dimension) if ResponseKind::of_motion(dimension).is_some() => false,
            _ => words(&track.name).iter().any(|word| FORCE_WORDS.contains(&word.as_str())),
        }
    }
}

fn is_motion(track: &Track) -> bool {
    let by_name = words(&track.name)
        .iter()
        .any(|word| MOTION_STARTS.iter().any(|start| word.starts_with(start)));
    by_name
        || stated_unit(track).is_some_and(|unit| ResponseKind::of_motion(unit.dimension).is_some())
}

/// The channel that is named, or else the only one of the `likely` ones.
fn chosen(
    recording: &Recording,
    named: Option<&str>,
    likely: &[usize],
    what: &str,
    flag: &str,
) -> Result<usize, String> {
    let tracks = &recording.tracks;
    let is_named = |track: &Track| {
        [&track.name, split_unit(&track.name).0]
            .iter()
            .any(|name| Some(plain_name(name)) == named.map(plain_name))
    };
    let all = || listed(tracks.iter().map(|track| &track.name));
    match (named, likely) {
        (Some(name), _) => tracks
            .iter()
            .position(is_named)
            .ok_or_else(|| format!("it has no channel `{name}`; it has {}", all())),
        (None, [only]) => Ok(*only),
        (None, _) => Err(format!(
            "it has no columns of a frequency response, and as a raw record it does not show which of {} is {what}; name that by {flag}",
            all()
        )),
    }
}

/// The unit that the user or else the file gives a channel. `usual` is for a file that gives none.
fn settled_unit(
    track: &Track,
    given: Option<&str>,
    usual: Option<Unit>,
    fits: impl Fn(Dimension) -> bool,
    flag: &str,
) -> Result<Unit, String> {
    let name = &track.name;
    let by_user = given.map(|text| {
        Unit::parse(text).or_else(|| Unit::with_factor(text)).filter(|unit| fits(unit.dimension))
    });
    match (by_user, stated_unit(track)) {
        (Some(unit), _) => unit.ok_or_else(|| {
            format!(
                "`{}` is no unit for `{name}`; write it as in {flag}",
                given.unwrap_or_default()
            )
        }),
        (None, Some(unit)) if fits(unit.dimension) => Ok(unit),
        (None, None) if track.unit.is_empty() => {
            usual.ok_or_else(|| format!("`{name}` has no unit; give it, as in {flag}"))
        }
        (None, _) => Err(format!(
            "`{name}` is not in a unit that a tap test can use; say what one of its units is, as in {flag}"
        )),
    }
}

impl HammerRecord {
    /// Reads a record. Of a sensor with several directions, it takes that of the blow, or else `axis`.
    /// `kind` says that channels with no unit are in SI units.
    pub fn read(
        path: &Path,
        channels: &HammerChannels,
        axis: Option<usize>,
        kind: Option<ResponseKind>,
    ) -> Result<Self> {
        let recording = Recording::read(path, channels.rate_hz)?;
        let tracks = &recording.tracks;
        let fault = |problem: String| Error::file(path, problem);
        let forces = Vec::from_iter(
            (0..tracks.len()).filter(|&track| HammerChannels::is_force(&tracks[track])),
        );
        let force =
            chosen(&recording, channels.force.as_deref(), &forces, "the hammer", "--force-channel")
                .map_err(fault)?;
        let mut motions =
            Vec::from_iter((0..tracks.len()).filter(|&track| {
                track != force && (tracks.len() == 2 || is_motion(&tracks[track]))
            }));
        if motions.len() > 1
            && let Some(along) = axis_of(&tracks[force]).or(axis)
        {
            motions.retain(|&track| axis_of(&tracks[track]) == Some(along));
        }
        let motion = chosen(
            &recording,
            channels.response.as_deref(),
            &motions,
            "the sensor",
            "--response-channel, or its direction by --axis",
        )
        .map_err(fault)?;
        let (hammer, sensor) = (&tracks[force], &tracks[motion]);
        let directions = [hammer, sensor].map(axis_of);
        if channels.response.is_none()
            && (directions.contains(&Some(2))
                || directions[0].zip(directions[1]).is_some_and(|(one, other)| one != other))
        {
            return Err(fault(format!(
                "`{}` and `{}` are not both along x or both along y; if they are, name the sensor by --response-channel",
                hammer.name, sensor.name
            )));
        }

        let newton = kind.map(|_| Unit::si(Dimension::FORCE));
        let is_a_force = |dimension| dimension == Dimension::FORCE;
        let force_unit = settled_unit(
            hammer,
            channels.force_unit.as_deref(),
            newton,
            is_a_force,
            "--force-unit \"444.8 N\"",
        )
        .map_err(fault)?;
        let is_a_motion = |dimension| ResponseKind::of_motion(dimension).is_some();
        let si = kind.map(|kind| Unit::si(kind.motion()));
        let motion_unit = settled_unit(
            sensor,
            channels.response_unit.as_deref(),
            si,
            is_a_motion,
            "--response-unit \"100 g\"",
        )
        .map_err(fault)?;
        let kind =
            ResponseKind::of_motion(motion_unit.dimension).unwrap_or(ResponseKind::Accelerance);
        let rate_hz = recording.even_rate_hz(path, &[force, motion])?;
        let count = recording.samples[force].len().min(recording.samples[motion].len());
        let in_si = |track: usize, unit: Unit| {
            Vec::from_iter(
                recording.samples[track][..count]
                    .iter()
                    .map(|&sample| f64::from(sample) * unit.size),
            )
        };
        let (forces, motions) = (in_si(force, force_unit), in_si(motion, motion_unit));
        if forces.iter().chain(&motions).any(|sample| !sample.is_finite()) {
            return Err(fault("samples of the hammer or the sensor are missing".into()));
        }
        let si_name = ["m", "m/s", "m/s²"][kind as usize];
        let mut notes = vec![format!(
            "the hammer is `{}`, in units of {} N, and the sensor is `{}`, in units of {} {si_name}, at {} Hz",
            hammer.name,
            force_unit.size as f32,
            sensor.name,
            motion_unit.size as f32,
            rate_hz as f32
        )];
        notes.extend(recording.account(&[force, motion]));
        Ok(Self {
            path: path.into(),
            force_name: hammer.name.clone(),
            motion_name: sensor.name.clone(),
            forces,
            motions,
            rate_hz,
            start_s: hammer.start_s,
            unit: ResponseUnit::si(kind),
            axis: directions[0].or(directions[1]).filter(|&axis| axis < 2),
            notes,
        })
    }
}
