//! A table of text cells.

use crate::error::nearest;
use crate::formats::common::cells::is_missing;
use crate::formats::common::format::Format;
use crate::formats::common::header::Header;
use crate::formats::common::left_out::with_notes;
use crate::formats::common::names::{normalised, plain_name, shortened};
use crate::formats::common::number::{is_number, number};
use crate::formats::common::unit::{length_um, split_unit};
use crate::{Error, Result};
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A greater number is a mark for a missing one, or damage.
const NUMBER_MAX: f64 = 1e100;
/// A message lists this many headings at most.
const NAMES_LISTED: usize = 30;

/// Named columns of cells.
#[derive(Clone, Debug)]
pub struct Table {
    path: PathBuf,
    names: Vec<String>,
    units: Vec<String>,
    /// All cells, one after another, and where each ends.
    text: String,
    ends: Vec<usize>,
    /// The line or row of the file that each row came from.
    lines: Vec<usize>,
    /// Where each row's cells begin among the ends. A row may be short.
    starts: Vec<usize>,
    pub(in crate::formats) mark: char,
    pub(in crate::formats) format: Format,
    /// The sheet of a workbook that it is.
    pub(in crate::formats) sheet: Option<String>,
    /// The unit of length that its title gives.
    pub(in crate::formats) title_unit: Option<String>,
    /// The date that its title gives.
    pub(in crate::formats) title_date: Option<String>,
    /// Whether its headings stand in the file, and were not made by the reader.
    pub(in crate::formats) has_own_headings: bool,
    /// Whether the file does not name its parts, so that the reader has numbered them.
    pub(in crate::formats) counts_its_parts: bool,
    /// What the reader left out.
    pub(in crate::formats) notes: Vec<String>,
}

impl Table {
    pub(in crate::formats) fn new(path: &Path, names: Vec<String>, mut units: Vec<String>) -> Self {
        units.resize(names.len(), String::new());
        Self {
            path: path.into(),
            names,
            units,
            text: String::new(),
            ends: vec![0],
            lines: Vec::new(),
            starts: vec![0],
            mark: '.',
            format: Format::Delimited,
            sheet: None,
            title_unit: None,
            title_date: None,
            has_own_headings: true,
            counts_its_parts: false,
            notes: Vec::new(),
        }
    }

    pub(in crate::formats) fn under(path: &Path, header: Header) -> Self {
        Self {
            title_unit: header.title_unit,
            title_date: header.title_date,
            ..Self::new(path, header.names, header.units)
        }
    }

    /// An empty table from the same file, under other headings.
    pub(in crate::formats) fn reshaped(&self, names: Vec<String>, units: Vec<String>) -> Self {
        Self {
            mark: self.mark,
            format: self.format,
            sheet: self.sheet.clone(),
            title_unit: self.title_unit.clone(),
            title_date: self.title_date.clone(),
            has_own_headings: self.has_own_headings,
            counts_its_parts: self.counts_its_parts,
            notes: self.notes.clone(),
            ..Self::new(&self.path, names, units)
        }
    }

    /// The same with a further column, which holds one text in every row.
    pub(in crate::formats) fn with_column(&self, name: &str, text: &str) -> Self {
        let mut wider =
            self.reshaped([&self.names[..], &[name.into()]].concat(), self.units.clone());
        for row in 0..self.len() {
            wider.push(self.lines[row], &[self.row(row), vec![text]].concat());
        }
        wider
    }

    pub(in crate::formats) fn unless_empty(self) -> Result<Self> {
        if self.is_empty() {
            return Err(Error::file(&self.path, with_notes("it has no rows of data", &self.notes)));
        }
        Ok(self)
    }

    /// The decimal mark of its numbers.
    pub fn decimal_mark(&self) -> char {
        self.mark
    }

    /// The format of its file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its format, with its sheet if it has one.
    pub fn origin(&self) -> String {
        match &self.sheet {
            Some(sheet) => format!("the sheet `{sheet}` of a spreadsheet"),
            None => self.format.to_string(),
        }
    }

    /// What was left out in reading it.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Which sheet it is, if there were any, and what was left out in reading it.
    pub fn account(&self) -> Vec<String> {
        let sheet = self.sheet.iter().map(|sheet| format!("the sheet `{sheet}` was read"));
        sheet.chain(self.notes.iter().cloned()).collect()
    }

    /// Adds a row, unless it is blank, a comment or the header again.
    pub(in crate::formats) fn push(&mut self, line: usize, row: &[impl AsRef<str>]) {
        let cells = row.iter().map(AsRef::as_ref).take(self.names.len());
        let filled = cells.clone().filter(|cell| !cell.is_empty()).count();
        let remark = filled == 1 && self.names.len() > 1 && row[0].as_ref().starts_with('#');
        if filled == 0 || remark || cells.clone().eq(self.names.iter().map(String::as_str)) {
            return;
        }
        for cell in cells {
            self.text += cell;
            self.ends.push(self.text.len());
        }
        self.starts.push(self.ends.len() - 1);
        self.lines.push(line);
    }

    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The headings.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A column's unit, from the row of units or from brackets in its heading.
    pub fn unit(&self, column: usize) -> &str {
        if self.units[column].is_empty() {
            split_unit(&self.names[column]).1
        } else {
            &self.units[column]
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// One cell.
    pub fn text(&self, row: usize, column: usize) -> &str {
        let at = self.starts[row] + column;
        if at < self.starts[row + 1] { &self.text[self.ends[at]..self.ends[at + 1]] } else { "" }
    }

    /// The cells of a row.
    pub(in crate::formats) fn row(&self, row: usize) -> Vec<&str> {
        (0..self.names.len()).map(|column| self.text(row, column)).collect()
    }

    /// One cell as a label: empty if it is missing, and the same for `1`, `1.0` and `1,0`.
    pub fn label(&self, row: usize, column: usize) -> String {
        match self.text(row, column) {
            text if is_missing(text) && !text.eq_ignore_ascii_case("none") => String::new(),
            text if text.contains([',', '.', '+']) => {
                number(text, self.mark).map_or_else(|| normalised(text), |value| value.to_string())
            }
            text => normalised(text),
        }
    }

    /// The line of the file that a row came from.
    pub(in crate::formats) fn line(&self, row: usize) -> usize {
        self.lines[row]
    }

    /// An error that names a row.
    pub fn fault(&self, row: usize, problem: impl Display) -> Error {
        Error::file(&self.path, format_args!("line {}: {problem}", self.lines[row]))
    }

    /// The number in a cell; NaN if it is missing.
    pub fn number(&self, row: usize, column: usize) -> Result<f64> {
        let text = self.text(row, column);
        match number(text, self.mark).filter(|value| value.abs() < NUMBER_MAX) {
            Some(value) => Ok(value),
            None if is_missing(text) => Ok(f64::NAN),
            None => {
                let doubt = if self.mark == ',' && is_number(text) {
                    "; its point could be a decimal point or a thousands mark, so save it without thousands marks"
                } else {
                    ""
                };
                let (cell, heading, mark) = (shortened(text), &self.names[column], self.mark);
                Err(self.fault(row, format_args!("`{cell}` under `{heading}` is not a number with the decimal mark `{mark}`{doubt}")))
            }
        }
    }

    /// The numbers of a column.
    pub fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        (0..self.len()).map(|row| self.number(row, column)).collect()
    }

    /// Whether any column holds numbers alone.
    pub fn has_numbers(&self) -> bool {
        (0..self.names.len()).any(|column| self.numbers(column).is_ok())
    }

    /// Whether any column holds something else.
    pub fn has_text(&self) -> bool {
        (0..self.names.len()).any(|column| self.numbers(column).is_err())
    }

    /// The column with this heading, in any case and spacing, with or without its unit.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let wanted = plain_name(name);
        let spellings: [&dyn Fn(usize) -> bool; 4] = [
            &|column| self.names[column] == name,
            &|column| plain_name(&self.names[column]) == wanted,
            &|column| {
                plain_name(&format!("{}{}", self.names[column], self.units[column])) == wanted
            },
            &|column| plain_name(split_unit(&self.names[column]).0) == wanted,
        ];
        for spelling in spellings {
            match (0..self.names.len()).filter(|&column| spelling(column)).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(Some(only)),
                _ => {
                    return Err(Error::file(
                        &self.path,
                        format_args!("more than one column is headed `{name}`; rename one"),
                    ));
                }
            }
        }
        Ok(None)
    }

    /// The same, for a column that must be there.
    pub fn column(&self, name: &str) -> Result<usize> {
        if let Some(column) = self.find(name)? {
            return Ok(column);
        }
        let names = || self.names.iter().map(String::as_str);
        let way_out = match nearest(name, names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!(
                "it has {}",
                Vec::from_iter(names().take(NAMES_LISTED).map(shortened)).join(", ")
            ),
        };
        Err(Error::file(&self.path, format_args!("there is no column `{name}`; {way_out}")))
    }

    /// A column's unit, or else the unit of length that its heading ends with, as in `error_um`.
    pub(in crate::formats) fn written_unit(&self, column: usize) -> &str {
        let ending = self.names[column].rsplit_once(['_', ' ', '/', '-']).map(|(_, ending)| ending);
        // A capital M is a letter of the drawing, and no metre.
        let ending = ending.filter(|ending| *ending != "M" && length_um(ending).is_some());
        if self.unit(column).is_empty() { ending.unwrap_or_default() } else { self.unit(column) }
    }

    /// Micrometres in one unit of a column, if its heading or its units say.
    pub(in crate::formats) fn length_um(&self, column: usize) -> Option<f64> {
        length_um(self.written_unit(column))
    }
}
