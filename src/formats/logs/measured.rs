//! A history of measured errors, from a probe or a CMM.

use super::columns::{Deviation, LogColumns};
use super::files::LogFiles;
use super::history::{Disorder, History};
use super::readings::{FurtherColumns, Reading, number_across_files, readings, split_mixed_series};
use super::rows::{LogRows, in_long_form};
use super::series::{LoggedSize, Series};
use super::{account, keys};
use crate::formats::common::format::Format;
use crate::formats::common::left_out::{LeftOut, with_notes};
use crate::formats::tables::Table;
use crate::part::{Band, Kind};
use crate::{Error, Result};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// Names this short may differ in case alone, as `D` and `d` do on a drawing.
const CASED_BYTES_MAX: usize = 2;
/// A limit that is written in inches to five places may be this far from the same in millimetres.
const INCH_ROUNDING_UM: f64 = 0.26;

/// A whole log.
#[derive(Clone, Debug, PartialEq)]
pub struct MeasuredLog {
    /// Each series, in the order of the file.
    pub series: Vec<Series>,
    /// The format of its first file.
    pub format: Format,
    /// What was taken from it, what was assumed, and what was left out.
    pub notes: Vec<String>,
    /// The series of sizes whose side nothing gives. Their errors are the deviations of the sizes.
    pub without_side: Vec<String>,
}

/// Gathers the readings of a log into the history of each series.
struct Gathering<'a> {
    files: &'a [LogRows],
    further: &'a [FurtherColumns],
    readings: &'a [Reading],
    histories: Vec<History>,
    /// The place of each series among those.
    places: HashMap<String, usize>,
    /// Whether each `--size` has applied to a row.
    used_rules: Vec<bool>,
    /// The first reading of each series whose side is unknown, by the place of that series.
    without_side: HashMap<usize, &'a Reading>,
}

impl<'a> Gathering<'a> {
    fn place(&mut self, name: &str) -> usize {
        let key = if name.len() > CASED_BYTES_MAX {
            String::from_iter(name.nfkc()).to_lowercase()
        } else {
            name.into()
        };
        *self.places.entry(key).or_insert_with(|| {
            let is_unnamed = name.is_empty() && self.files[0].keys.is_empty();
            self.histories.push(History::new(
                if is_unnamed { "all" } else { name },
                self.files[0].table.counts_its_parts,
            ));
            self.histories.len() - 1
        })
    }

    /// Which columns would tell apart the rows of one file that share a pass and a series.
    fn advice(&self, file: usize) -> Option<String> {
        let log = &self.files[file];
        let rows =
            Vec::from_iter(self.readings.iter().filter(|its| its.file == file).map(|its| its.row));
        keys::advice(
            &log.table,
            &rows,
            log.pass,
            &log.keys,
            &account::unused(log, &self.further[file]),
        )
    }

    /// What a measured row says of its size, which its series keeps.
    fn size(&mut self, reading: &'a Reading, place: usize) -> Result<LoggedSize> {
        let rows = &self.files[reading.file];
        let kind = rows.kind_of_size(reading.row).unwrap_or_else(|| {
            self.without_side.entry(place).or_insert(reading);
            Kind::Wall
        });
        let size = LoggedSize {
            kind,
            nominal_mm: (reading.nominal_um * 1e3).round() / 1e6,
            limits: rows.limits(reading.row)?,
        };
        let known = self.histories[place].size.get_or_insert(size);
        known.limits = known.limits.or(size.limits);
        let differ = |(one, other): &(Band, Band)| {
            (one.low_um - other.low_um).abs().max((one.high_um - other.high_um).abs())
                > INCH_ROUNDING_UM
        };
        let difference = match size.limits.zip(known.limits).filter(differ) {
            Some((own, earlier)) => Some(format!(
                "its limits of {} to {} µm differ from the {} to {} µm",
                own.low_um, own.high_um, earlier.low_um, earlier.high_um
            )),
            None => (known.kind != size.kind).then(|| "its side differs from that".into()),
        };
        if let Some(difference) = difference {
            let advice = self.advice(reading.file).unwrap_or(
                "name the column that tells characteristics apart by --series-column".into(),
            );
            let problem = format_args!("{difference} of earlier rows of its series; {advice}");
            return Err(rows.table.fault(reading.row, problem));
        }
        Ok(size)
    }

    fn add(&mut self, reading: &'a Reading) -> Result<()> {
        let &Reading { file, row, ref label, deviation_um, .. } = reading;
        let (rows, further) = (&self.files[file], &self.further[file]);
        let table = &rows.table;
        let is_word = !label.contains(|letter: char| letter.is_ascii_digit());
        if label.is_empty() || (is_word && self.histories.first().is_some_and(History::is_numbered))
        {
            let problem = format_args!(
                "`{}` has no pass number here; fill it in, or delete a row of totals",
                table.names()[rows.pass]
            );
            return if deviation_um.is_nan() { Ok(()) } else { Err(table.fault(row, problem)) };
        }
        if let Some(rule) = rows.rule(row) {
            self.used_rules[rule] = true;
        }
        let features = further.features.iter().map(|&column| table.number(row, column));
        let features = features.collect::<Result<Vec<f64>>>()?;
        let place = self.place(&reading.series);
        let error_um = if deviation_um.is_finite() {
            Some(self.size(reading, place)?.kind.error_um(deviation_um))
        } else {
            None
        };
        let gathered = self.histories[place].pass(label.clone(), rows.tool(row), features.len());
        gathered.pass.errors_um.extend(error_um);
        if gathered.date.is_empty() {
            gathered.date = further.date(rows, row);
        }
        if let Some(offset) = further.offset
            && gathered.pass.offset_um.is_nan()
        {
            gathered.pass.offset_um = offset.value_um(table, row)?;
        }
        for (tally, value) in gathered.features.iter_mut().zip(features) {
            tally.add(value);
        }
        Ok(())
    }

    /// Each series with its passes in order.
    fn finish(
        &mut self,
        late_features: usize,
        has_points: bool,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Series>> {
        let mut all = Vec::new();
        for history in std::mem::take(&mut self.histories) {
            let refusal = |disorder| {
                match disorder {
                Disorder::Other(problem) => problem,
                Disorder::StartsAgain => format!("the pass numbers start again; {}", self.advice(0).unwrap_or(
                    "number them on, name the column that tells the stretches apart by --series-column or \
                     --tool-column, or add a `point` column if they are further points of the same passes".into()
                )),
            }
            };
            let finished = history.finish(late_features, has_points, notes);
            all.push(
                finished.map_err(|disorder| {
                    Error::file(self.files[0].table.path(), refusal(disorder))
                })?,
            );
        }
        let has_several_rows =
            all.iter().flat_map(|series| &series.passes).any(|pass| pass.errors_um.len() > 1);
        if has_several_rows && !has_points {
            let advice = self.advice(0).map_or(String::new(), |advice| format!("; {advice}"));
            notes.push(format!("the rows of one pass were taken as points of one wall{advice}"));
        }
        Ok(all)
    }

    fn unknown_side(&self) -> Option<Error> {
        let (_, reading) = self.without_side.iter().min_by_key(|(place, _)| **place)?;
        let rows = &self.files[reading.file];
        let name = rows.description(reading.row);
        let name = if name.is_empty() { "this size".into() } else { format!("`{name}`") };
        Some(rows.table.fault(reading.row, format_args!(
            "the file does not say on which side of {name} the material is. Give --size inside,2 for a \
             bore or a slot, outside,2 for a boss or a width, outside,1 for one wall, or inside,1 for a \
             depth; with TEXT= before it, as in --size diameter=inside,2, it applies to some"
        )))
    }
}

impl MeasuredLog {
    /// Reads a log from any table, or from the files of a folder.
    pub fn read(path: &Path, columns: &LogColumns) -> Result<Self> {
        Self::read_all(&[path.into()], columns)
    }

    /// Reads several files or folders as one log.
    pub fn read_all(paths: &[PathBuf], columns: &LogColumns) -> Result<Self> {
        let (log, unknown_side) = Self::gather(&LogFiles::read(paths, columns, false)?, columns)?;
        unknown_side.map_or(Ok(log), Err)
    }

    /// Reads a log to show it, for which the sides of its sizes need not be known, and one part will do.
    pub fn look_at(path: &Path, columns: &LogColumns) -> Result<Self> {
        Ok(Self::gather(&LogFiles::read(&[path.into()], columns, true)?, columns)?.0)
    }

    /// Whether a table has the columns of a log. One that cannot be made out is taken to be one, so that
    /// the reason is given.
    pub fn is_in(table: &Table) -> bool {
        let columns = LogColumns::default();
        let Ok(long) = in_long_form(table.clone(), &columns) else { return true };
        match columns.deviation(&long) {
            Ok(None) => false,
            Ok(Some(Deviation::OfSizes { .. })) => true,
            _ => !matches!(keys::pass_column(&long, &columns), Ok(None)),
        }
    }

    /// The log, and the refusal of its first size whose side is unknown.
    fn gather(log: &LogFiles, columns: &LogColumns) -> Result<(Self, Option<Error>)> {
        let files = &log.files[..];
        let path = files[0].table.path();
        let further: Vec<_> =
            files.iter().map(|rows| FurtherColumns::of(rows, columns)).collect::<Result<_>>()?;
        let has_points = further.iter().any(|its| !its.points.is_empty());
        let mut notes = Vec::from_iter(
            (files.len() > 1).then(|| format!("{} files were read as one log", files.len())),
        );
        notes.extend(
            files
                .iter()
                .zip(&further)
                .flat_map(|(rows, further)| account::notes(rows, further, columns)),
        );
        notes.extend(log.notes.iter().cloned());

        let mut left_out = LeftOut::default();
        let mut readings = readings(files, columns, &mut left_out)?;
        notes.extend(left_out.notes());
        notes.extend(split_mixed_series(&mut readings, files, has_points));
        notes.extend(number_across_files(&mut readings, log, columns)?);
        let mut gathering = Gathering {
            files,
            further: &further,
            readings: &readings,
            histories: Vec::new(),
            places: HashMap::new(),
            used_rules: vec![false; columns.sizes.len()],
            without_side: HashMap::new(),
        };
        for reading in &readings {
            gathering.add(reading)?;
        }
        let series = gathering.finish(columns.features.len(), has_points, &mut notes)?;
        if series.iter().flat_map(|series| &series.passes).all(|pass| pass.errors_um.is_empty()) {
            return Err(Error::file(
                path,
                with_notes("no pass has a measured error", &left_out.notes()),
            ));
        }
        if let Some(unused) = gathering.used_rules.iter().position(|used| !used) {
            return Err(Error::file(
                path,
                format_args!("--size {} applies to no series", columns.sizes[unused]),
            ));
        }
        let mut said = HashSet::new();
        notes.retain(|note| said.insert(note.clone()));
        let sideless = series
            .iter()
            .enumerate()
            .filter(|(place, _)| gathering.without_side.contains_key(place));
        let without_side = sideless.map(|(_, series)| series.name.clone()).collect();
        Ok((
            Self { series, format: files[0].table.format, notes, without_side },
            gathering.unknown_side(),
        ))
    }
}
