//! NI's TDMS: a chain of segments, each with metadata and chunks of raw data.

mod channels;
mod metadata;
mod scaling;

use super::track::{CUT_OFF, Sink, Track};
use crate::formats::common::binary::{Lattice, blocks};
use crate::{Error, Result};
use channels::{Target, Timeline, channels};
use metadata::{Index, Objects, Segment};
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::Path;

/// A segment that begins within this many steps of its time follows on.
const START_SLACK_STEPS: f64 = 1.5;

/// Columns that share rows of bytes: one channel, or several interleaved.
struct Run {
    rows: u64,
    stride: usize,
    /// The object of each column, and where it lies in a row.
    columns: Vec<(usize, Lattice)>,
}

/// What one chunk of a segment holds, in order.
fn runs(objects: &Objects, segment: &Segment) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let big_endian = segment.big_endian;
    for (object, index) in objects.active() {
        match *index {
            Index::Other { bytes } => {
                runs.push(Run { rows: bytes, stride: 1, columns: Vec::new() })
            }
            Index::Plain { encoding, size, count } => {
                if runs.is_empty() || !segment.interleaved {
                    runs.push(Run { rows: count, stride: 0, columns: Vec::new() });
                }
                let Some(run) = runs.last_mut() else { continue };
                run.columns.extend(encoding.map(|encoding| {
                    (object, Lattice { encoding, big_endian, first: run.stride, stride: 0 })
                }));
                run.stride += size;
            }
            Index::Daqmx { encoding, count, buffer, first, ref widths, .. } => {
                let empty = |&stride: &usize| Run { rows: 0, stride, columns: Vec::new() };
                runs.extend(widths.iter().skip(runs.len()).map(empty));
                if let Some(run) =
                    runs.get_mut(buffer).filter(|run| first + encoding.size() <= run.stride)
                {
                    run.rows = run.rows.max(count);
                    run.columns.push((object, Lattice { encoding, big_endian, first, stride: 0 }));
                }
            }
        }
    }
    runs.retain(|run| run.rows > 0 && run.stride > 0);
    runs
}

/// Follows the times of each channel that has samples in the present segment, and gives those that it
/// starts anew.
fn follow(
    objects: &Objects,
    segment: &Segment,
    timelines: &mut HashMap<usize, Timeline>,
) -> Vec<usize> {
    let mut restarted = Vec::new();
    for (place, _) in objects.active().filter(|_| segment.has_data) {
        let is_new = !timelines.contains_key(&place);
        if (is_new || segment.has_metadata)
            && timelines.entry(place).or_default().follow(&objects.all[place])
        {
            restarted.push(place);
        }
    }
    restarted
}

/// Tells the sink of the tracks, and gives them with the target of each object that is one. Properties may
/// be written after the samples that they describe, so this goes through the whole file first.
fn survey(
    path: &Path,
    file: &mut BufReader<File>,
    sink: &mut dyn Sink,
) -> Result<(Vec<Track>, Vec<Option<Target>>)> {
    let mut objects = Objects::default();
    let mut timelines = HashMap::new();
    let mut at = 0;
    while let Some(segment) =
        objects.next_segment(file, at).map_err(|problem| Error::file(path, problem))?
    {
        follow(&objects, &segment, &mut timelines);
        at = segment.data.end;
    }
    let (tracks, targets, notes) = channels(&objects, &timelines);
    for note in notes {
        sink.note(note);
    }
    sink.start(tracks.clone())?;
    Ok((tracks, targets))
}

pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let fault = |problem: String| Error::file(path, problem);
    let mut file = BufReader::new(File::open(path).map_err(|error| Error::file(path, error))?);
    let (tracks, targets) = survey(path, &mut file, sink)?;
    // When each track's next sample is due.
    let mut due_s = Vec::from_iter(tracks.iter().map(|track| track.start_s));
    let steps_s =
        Vec::from_iter(tracks.iter().map(|track| track.rate_hz().map_or(f64::NAN, f64::recip)));
    let mut timelines = HashMap::new();

    let mut objects = Objects::default();
    let mut at = 0;
    let mut buffer = Vec::new();
    let mut samples = Vec::new();
    while let Some(segment) = objects.next_segment(&mut file, at).map_err(fault)? {
        for place in follow(&objects, &segment, &mut timelines) {
            let Some(Target { track, .. }) = targets[place] else { continue };
            let start_s = tracks[track].start_s + timelines[&place].later_s();
            if (start_s - due_s[track]).abs() > START_SLACK_STEPS * steps_s[track] {
                sink.jump(track, start_s);
            }
            due_s[track] = start_s;
        }
        let mut left = if segment.has_data { segment.data.end - segment.data.start } else { 0 };
        for run in runs(&objects, &segment).iter().cycle() {
            let length = run.rows.saturating_mul(run.stride as u64).min(left);
            let read = blocks(&mut file, length, run.stride, &mut buffer, |bytes| {
                for (object, lattice) in &run.columns {
                    if let Some(target) = &targets[*object] {
                        Lattice { stride: run.stride, ..*lattice }.decode(bytes, &mut samples);
                        target.scaling.apply(&mut samples);
                        sink.samples(target.track, &samples)?;
                        due_s[target.track] += samples.len() as f64 * steps_s[target.track];
                    }
                }
                Ok(())
            })?;
            left -= read;
            if left == 0 || read < length {
                break;
            }
        }
        at = segment.data.end;
    }
    let length = file.seek(std::io::SeekFrom::End(0)).unwrap_or(at);
    if objects.cut_off || at < length {
        sink.note(CUT_OFF.into());
    }
    Ok(())
}
