//! Reads frequency responses from a universal file or a table.

use super::response::{Response, ResponseKind};
use super::table::Columns;
use super::uff::responses;
use crate::formats::common::format::Format;
use crate::formats::common::left_out::with_notes;
use crate::formats::common::uff::{self, Function};
use crate::formats::detect::detect;
use crate::formats::tables::Table;
use crate::{Error, Result};
use std::path::Path;

impl Response {
    /// Whether a table's headings are those of a frequency response.
    pub fn is_in(table: &Table) -> bool {
        Columns::of(table).is_some()
    }

    /// Whether a file holds signals in time, from which a response has yet to be formed.
    pub fn is_raw(path: &Path) -> Result<bool> {
        Ok(match detect(path)? {
            Format::Uff => {
                let functions = uff::read(path)?;
                functions.iter().any(Function::is_time_record)
                    && !functions.iter().any(Function::is_frequency_response)
            }
            Format::Delimited | Format::Parquet => Table::glance(path, None)
                .is_ok_and(|table| !Self::is_in(&table) && Columns::unheaded(&table).is_none()),
            other => other.is_only_for_signals(),
        })
    }

    /// Reads each direct response of a UFF 58 file or a table, and notes what it took and left out.
    /// `kind` serves a file that gives no unit.
    pub fn read(
        path: &Path,
        kind: Option<ResponseKind>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Self>> {
        let fault = |problem: String| Error::file(path, problem);
        let written = if detect(path)? == Format::Uff {
            responses(&uff::read(path)?, notes).map_err(fault)?
        } else {
            let table = Table::read(path)?;
            let columns = Columns::of(&table).or_else(|| Columns::unheaded(&table));
            let lack = "it needs columns of frequency and of real and imaginary parts, or of magnitude and phase";
            notes.extend(table.account());
            columns.ok_or_else(|| fault(lack.into()))?.responses(&table, notes)?
        };
        if written.is_empty() {
            return Err(fault(with_notes(
                "it holds no direct frequency response in x or y",
                notes,
            )));
        }
        written.into_iter().map(|written| written.convert(kind, notes).map_err(fault)).collect()
    }
}
