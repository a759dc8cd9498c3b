//! NI's TDMS: a chain of segments, each with metadata and chunks of raw data.

mod metadata;
mod scaling;

use super::binary::{Lattice, blocks};
use super::clock::time_scale;
use super::{Sink, Timing, Track};
use crate::{Error, Result};
use metadata::{Index, Objects, Segment};
use scaling::Scaling;
use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::Path;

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
            Index::Plain { kind, size, count } => {
                if runs.is_empty() || !segment.interleaved {
                    runs.push(Run { rows: count, stride: 0, columns: Vec::new() });
                }
                let Some(run) = runs.last_mut() else { continue };
                run.columns.extend(kind.map(|kind| {
                    (object, Lattice { kind, big_endian, first: run.stride, stride: 0 })
                }));
                run.stride += size;
            }
            Index::Daqmx { kind, count, buffer, first, ref widths, .. } => {
                let empty = |&stride: &usize| Run { rows: 0, stride, columns: Vec::new() };
                runs.extend(widths.iter().skip(runs.len()).map(empty));
                if let Some(run) =
                    runs.get_mut(buffer).filter(|run| first + kind.size() <= run.stride)
                {
                    run.rows = run.rows.max(count);
                    run.columns.push((object, Lattice { kind, big_endian, first, stride: 0 }));
                }
            }
        }
    }
    runs.retain(|run| run.rows > 0 && run.stride > 0);
    runs
}

/// The group and the channel of a path such as `/'group'/'channel'`.
fn names(path: &str) -> Option<(String, String)> {
    let (group, channel) = path.strip_prefix("/'")?.strip_suffix('\'')?.split_once("'/'")?;
    Some((group.replace("''", "'"), channel.replace("''", "'")))
}

pub(super) fn stream(path: &Path, sink: &mut dyn Sink) -> Result<()> {
    let fault = |problem: String| Error::file(path, problem);
    let mut file = BufReader::new(File::open(path).map_err(|error| Error::file(path, error))?);
    // Properties may be written after the samples that they describe, so they are gathered first.
    let (mut described, mut at) = (Objects::default(), 0);
    while let Some(segment) = described.next_segment(&mut file, at).map_err(fault)? {
        at = segment.data.end;
    }
    let channels: Vec<_> = (0..)
        .zip(&described.all)
        .filter(|(_, object)| object.numeric)
        .filter_map(|(index, object)| Some((index, object, names(&object.path)?)))
        .collect();
    let (mut tracks, mut targets) = (Vec::new(), vec![None; described.all.len()]);
    for (index, object, (group, name)) in &channels {
        let twins = channels.iter().filter(|(.., (_, other))| other == name).count();
        let unit = object.properties.get("wf_xunit_string");
        let scale = unit.and_then(|unit| time_scale("time", unit, 0.0)).unwrap_or(1.0);
        let step_s = object.number("wf_increment").filter(|step| *step > 0.0 && step.is_finite());
        targets[*index] = Some((tracks.len(), Scaling::of(object).map_err(fault)?));
        tracks.push(Track {
            name: if twins > 1 { format!("{group}/{name}") } else { name.clone() },
            unit: object.properties.get("unit_string").cloned().unwrap_or_default(),
            timing: step_s.map_or(Timing::Unknown, |step| Timing::Even(1.0 / scale / step)),
            start_s: object.number("wf_start_offset").unwrap_or(0.0) * scale,
        });
    }
    sink.start(tracks)?;

    let (mut objects, mut at, mut buffer, mut samples) =
        (Objects::default(), 0, Vec::new(), Vec::new());
    while let Some(segment) = objects.next_segment(&mut file, at).map_err(fault)? {
        let (runs, mut left) = (
            runs(&objects, &segment),
            if segment.has_data { segment.data.end - segment.data.start } else { 0 },
        );
        for run in runs.iter().cycle() {
            let length = run.rows.saturating_mul(run.stride as u64).min(left);
            let read = blocks(&mut file, (length, run.stride), &mut buffer, |bytes| {
                for (object, lattice) in &run.columns {
                    if let Some((track, scaling)) = &targets[*object] {
                        Lattice { stride: run.stride, ..*lattice }.decode(bytes, &mut samples);
                        scaling.apply(&mut samples);
                        sink.samples(*track, &samples)?;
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
    (objects.cut_off || at < length)
        .then(|| sink.note("the file is cut off; its complete samples were read".into()));
    Ok(())
}
