//! The time records of a universal file.

use super::clock::Clock;
use super::track::{CUT_OFF, Sink, Timing, Track};
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::uff::{Function, read};
use crate::formats::common::unit::{Dimension, size_of_unit};
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

const SI_LABELS: [(Dimension, &str); 5] = [
    (Dimension::LENGTH, "m"),
    (Dimension::SPEED, "m/s"),
    (Dimension::ACCELERATION, "m/s²"),
    (Dimension::FORCE, "N"),
    (Dimension::PRESSURE, "Pa"),
];

/// A record's unit. One with no label is in the file's system of units, and is turned into SI.
fn settle_unit(function: &mut Function) -> String {
    let quantity = &function.numerator;
    let Some(unit) = quantity.unit_by_system().filter(|_| quantity.label.is_empty()) else {
        return quantity.label.clone();
    };
    for sample in &mut function.real {
        *sample *= unit.size;
    }
    SI_LABELS
        .iter()
        .find(|(dimension, _)| *dimension == unit.dimension)
        .map_or("", |(_, label)| label)
        .into()
}

/// A name for each record. Those that share one get their node and direction, and then their number.
fn names(functions: &[Function]) -> Vec<String> {
    let mut names = Vec::from_iter(functions.iter().map(|function| function.name.clone()));
    let endings: [&dyn Fn(usize) -> String; 2] =
        [&|place| functions[place].response.to_string(), &|place| format!("#{}", place + 1)];
    for ending in endings {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for name in &names {
            *uses.entry(name.clone()).or_default() += 1;
        }
        for (place, name) in
            names.iter_mut().enumerate().filter(|(_, name)| uses[name.as_str()] > 1)
        {
            *name = format!("{name} {}", ending(place));
        }
    }
    names
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let (mut functions, others): (Vec<_>, Vec<_>) =
        read(path)?.into_iter().partition(Function::is_time_record);
    if functions.is_empty() {
        return Err(Error::file(
            path,
            "it holds functions of frequency and no time record; `millrig calibrate \
             modes` reads a frequency response",
        ));
    }
    let mut left_out = LeftOut::default();
    for other in &others {
        left_out.add(&other.name, "as no time record");
    }
    let mut tracks = Vec::new();
    let mut jumps = Vec::new();
    let names = names(&functions);
    for (function, name) in functions.iter_mut().zip(names) {
        let unit_s = size_of_unit(&function.abscissa.label, Dimension::TIME).unwrap_or(1.0);
        let [first_s, step_s] = <[f64; 2]>::from(function.spacing).map(|time| time * unit_s);
        let times_s: Vec<f64> = function.abscissas.iter().map(|time| time * unit_s).collect();
        let mut clock = Clock::new(&times_s, (step_s > 0.0).then_some(step_s));
        jumps.push(clock.check(&times_s));
        let start_s = if clock.timing == Timing::Uneven { clock.start_s } else { first_s };
        tracks.push(Track { name, unit: settle_unit(function), timing: clock.timing, start_s });
    }
    sink.start(tracks)?;
    let cut_off = functions.iter().any(|function| function.cut_off).then(|| CUT_OFF.into());
    for note in cut_off.into_iter().chain(left_out.notes()) {
        sink.note(note);
    }
    for (track, function) in functions.iter().enumerate() {
        jumps[track].feed(sink, track, &function.real)?;
    }
    Ok(())
}
