//! Hands a file to the reader of its format.

use super::common::format::Format;
use super::common::text::{read_head, read_text};
use super::detect::detect;
use super::recordings::{self, Recording, Sink, Timing};
use super::tables::{self, Table};
use crate::{Error, Result};
use std::path::Path;

const TABLE_BYTES_MAX: u64 = 256 << 20;
/// What a table holds is told from this much of it.
const GLANCE_BYTES: u64 = 1 << 18;
const GLANCE_ROWS: usize = 400;

impl Table {
    /// Reads a table in any format that can hold one.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_sheet(path, None)
    }

    /// The same, from the sheet of a workbook that has this name.
    pub fn read_sheet(path: &Path, sheet: Option<&str>) -> Result<Self> {
        let format = detect(path)?;
        if sheet.is_some() && format != Format::Workbook {
            return Err(Error::file(
                path,
                format_args!("it is {format}, which has no sheets; leave out --sheet"),
            ));
        }
        Self::parse(path, format, sheet, || read_text(path, TABLE_BYTES_MAX))?.unless_empty()
    }

    /// Reads the first rows of a format that may hold a long recording, and all of any other.
    pub fn glance(path: &Path, sheet: Option<&str>) -> Result<Self> {
        match detect(path)? {
            Format::Delimited => {
                Self::parse(path, Format::Delimited, None, || read_head(path, GLANCE_BYTES))
            }
            Format::Parquet => {
                tables::parquet::table(path, GLANCE_ROWS).map_err(|why| Error::file(path, why))
            }
            _ => Self::read_sheet(path, sheet),
        }
    }

    /// Reads a table that may be empty. A format of text takes the file's content from `text`.
    pub(super) fn parse(
        path: &Path,
        format: Format,
        sheet: Option<&str>,
        text: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        let table = match format {
            Format::Delimited | Format::DynoWare => tables::delimited::table(path, &text()?),
            Format::CutPro => tables::cutpro::table(path, &text()?),
            Format::Workbook => tables::xlsx::table(path, sheet),
            Format::Parquet => tables::parquet::table(path, usize::MAX),
            Format::Qif => tables::qif::table(path, &text()?),
            Format::Qdas => tables::qdas::table(path, &text()?),
            Format::Dprnt => tables::dprnt::table(path, &text()?),
            Format::NcProgram => Err(format!("it is {format}, and not a table")),
            other => Err(format!("it is {other}, which is read as a recording and not as a table")),
        };
        let mut table = table.map_err(|problem| Error::file(path, problem))?;
        table.format = format;
        Ok(table)
    }
}

/// Reads a recording into a sink, in bounded memory for the formats that can be large.
pub fn stream(path: &Path, sink: &mut dyn Sink) -> Result<Format> {
    let format = detect(path)?;
    match format {
        Format::Delimited | Format::DynoWare => recordings::delimited::stream(path, sink)?,
        Format::Catman => recordings::catman::stream(path, sink)?,
        Format::Lvm => recordings::lvm::stream(path, sink)?,
        Format::Tdms => recordings::tdms::stream(path, sink)?,
        Format::Wav => recordings::wav::stream(path, sink)?,
        Format::Uff => recordings::uff::stream(path, sink)?,
        Format::Parquet => recordings::parquet::stream(path, sink)?,
        Format::Matlab => recordings::arrays::matlab::stream(path, sink)?,
        Format::Hdf5 => recordings::arrays::hdf5::stream(path, sink)?,
        Format::SinumerikEdge => recordings::sinumerik::edge::stream(path, sink)?,
        Format::SinumerikTrace => recordings::sinumerik::trace::stream(path, sink)?,
        Format::MtConnect | Format::MtConnectLog => {
            recordings::mtconnect::stream(path, format, sink)?
        }
        Format::Workbook => {
            return Err(Error::file(
                path,
                "it is a spreadsheet, which is not read as a recording; save it as CSV",
            ));
        }
        Format::CutPro | Format::Qif | Format::Qdas | Format::Dprnt | Format::NcProgram => {
            return Err(Error::file(path, format_args!("it is {format}, and not a recording")));
        }
    }
    Ok(format)
}

impl Recording {
    /// Reads a recording. `rate_hz` serves the channels for which the file gives no times.
    pub fn read(path: &Path, rate_hz: Option<f64>) -> Result<Self> {
        let mut recording = Self::default();
        stream(path, &mut recording)?;
        for track in recording.tracks.iter_mut().filter(|track| track.timing == Timing::Unknown) {
            track.timing = rate_hz.map_or(Timing::Unknown, Timing::Even);
        }
        Ok(recording)
    }
}
