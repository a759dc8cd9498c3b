//! Finds a table's headings among title rows, blank rows and a row of units.

use super::cells::{is_missing, is_value};
use super::moment::{DATE_HEADINGS, TIME_HEADINGS};
use super::names::{plain_name, words};
use super::unit::{is_unit, length_um};

/// A table's shape is judged on this many rows.
pub const SAMPLE_ROWS: usize = 400;
const COLUMNS_MAX: usize = 20_000;

/// What stands above a table's data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub names: Vec<String>,
    /// Empty for a column without one.
    pub units: Vec<String>,
    /// The unit of length that a title row gives to the whole table, as in `Units: inch`.
    pub title_unit: Option<String>,
    /// The date that title rows give, with its time.
    pub title_date: Option<String>,
    /// The first row that holds data.
    pub data_row: usize,
}

/// The name of a column, from 0, that has no heading.
pub fn unnamed(column: usize) -> String {
    format!("column_{}", column + 1)
}

/// A unit without the brackets around all of it.
fn unbracketed(unit: &str) -> &str {
    let within = |(open, close): (char, char)| {
        let inside = unit.strip_prefix(open)?.strip_suffix(close)?;
        (inside.find(close).is_none_or(|closed| inside[..closed].contains(open))).then_some(inside)
    };
    [('[', ']'), ('(', ')')].into_iter().find_map(within).unwrap_or(unit)
}

/// How many cells of a row are not empty.
pub fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// How many of some cells hold numbers or times, and how many hold words.
#[derive(Default)]
struct Census {
    values: usize,
    words: usize,
}

impl Census {
    fn of<'a>(cells: impl IntoIterator<Item = &'a String>) -> Self {
        let mut census = Self::default();
        for cell in cells.into_iter().filter(|cell| !is_missing(cell)) {
            if is_value(cell) {
                census.values += 1;
            } else {
                census.words += 1;
            }
        }
        census
    }
}

/// The rows of the headings, of the units and of the first data.
struct Places {
    names: Option<usize>,
    units: Option<usize>,
    data: usize,
}

/// The first rows of a table. Its later half is taken to be data, and shows what data looks like.
struct Sample<'a> {
    rows: &'a [Vec<String>],
    /// The rows that are not blank.
    used: Vec<usize>,
    /// The columns that mostly hold values.
    numeric: Vec<usize>,
    /// The most cells that a row of data fills.
    full_row: usize,
}

impl<'a> Sample<'a> {
    fn new(rows: &'a [Vec<String>], width: usize) -> Self {
        let used: Vec<usize> = (0..rows.len()).filter(|&row| filled(&rows[row]) > 0).collect();
        let later = || used[used.len() / 2..].iter().map(|&row| &rows[row]);
        let is_numeric = |&column: &usize| {
            let census = Census::of(later().filter_map(|row| row.get(column)));
            census.values > 0 && census.values >= census.words
        };
        let numeric = (0..width).filter(is_numeric).collect();
        let full_row = later().map(|row| filled(row)).max().unwrap_or(0);
        Self { rows, used, numeric, full_row }
    }

    fn in_numeric_columns(&self, row: usize) -> Census {
        Census::of(self.numeric.iter().filter_map(|&column| self.rows[row].get(column)))
    }

    fn is_wide(&self, row: usize) -> bool {
        2 * filled(&self.rows[row]) > self.full_row
    }

    fn is_headings(&self, row: usize) -> bool {
        let cells = &self.rows[row];
        // Commas that are both separator and decimal mark double the cells under the headings.
        let is_half_as_wide = filled(cells) > 1 && 2 * cells.len() == self.full_row;
        let census = self.in_numeric_columns(row);
        (self.is_wide(row) || is_half_as_wide) && census.words > census.values
    }

    fn is_data(&self, row: usize) -> bool {
        let census = self.in_numeric_columns(row);
        census.values > census.words
    }

    fn is_units(&self, row: usize) -> bool {
        self.rows[row].iter().all(|cell| is_unit(cell) || cell.starts_with(['[', '(']))
    }

    /// The headings that stand just above data, with or without units between.
    fn above_data(&self) -> Option<Places> {
        for (index, pair) in self.used.windows(2).enumerate() {
            let row = pair[0];
            if self.is_data(row) || !self.is_data(pair[1]) {
                continue;
            }
            let above = index.checked_sub(1).map(|above| self.used[above]);
            if self.is_units(row) && above.is_some_and(|above| self.is_headings(above)) {
                return Some(Places { names: above, units: Some(row), data: row + 1 });
            }
            if self.is_headings(row) {
                return Some(Places { names: Some(row), units: None, data: row + 1 });
            }
        }
        None
    }

    /// Failing that, the first full row holds the headings if it has any word.
    fn at_top(&self) -> Places {
        let first =
            self.used.iter().copied().find(|&row| self.is_wide(row)).unwrap_or(self.used[0]);
        if Census::of(&self.rows[first]).words > 0 {
            Places { names: Some(first), units: None, data: first + 1 }
        } else {
            Places { names: None, units: None, data: first }
        }
    }
}

/// The unit of length that follows a word for it in a row, as in `All dimensions in mm`.
fn stated_unit(row: &[String]) -> Option<String> {
    const LEADS: [&str; 6] = ["unit", "units", "einheit", "dimensions", "values", "lengths"];
    let words = words(&row.join(" "));
    let after = &words[words.iter().position(|word| LEADS.contains(&word.as_str()))? + 1..];
    // `in` is a unit only where no word follows it.
    let is_filler = |place: usize| {
        ["are", "of", "length"].contains(&after[place].as_str())
            || (after[place] == "in" && place + 1 < after.len())
    };
    let unit = &after[(0..after.len()).find(|&place| !is_filler(place))?];
    length_um(unit).map(|_| unit.clone())
}

/// What follows one of these labels in a title, in the next cell or after a colon.
fn labelled<'a>(title: &'a [Vec<String>], labels: &[&str]) -> Option<&'a str> {
    let in_cell = |row: &'a [String], place: usize| {
        let (label, rest) = row[place].split_once(':').unwrap_or((&row[place], ""));
        let next = row.get(place + 1).map_or("", String::as_str);
        let value = if rest.trim().is_empty() { next } else { rest.trim() };
        (labels.contains(&plain_name(label).as_str()) && !value.is_empty()).then_some(value)
    };
    title.iter().find_map(|row| (0..row.len()).find_map(|place| in_cell(row, place)))
}

fn stated_date(title: &[Vec<String>]) -> Option<String> {
    let date = labelled(title, &DATE_HEADINGS)?.trim_end_matches(" 00:00:00.000");
    let time = labelled(title, &TIME_HEADINGS).filter(|_| !date.contains(':'));
    Some(time.map_or(date.into(), |time| format!("{date} {time}")))
}

impl Header {
    /// Finds it in the first rows of a table.
    pub fn of(rows: &[Vec<String>]) -> Result<Self, String> {
        let last_columns =
            rows.iter().filter_map(|row| row.iter().rposition(|cell| !cell.is_empty()));
        let mut width = 1 + last_columns.max().ok_or("it is empty")?;
        if width > COLUMNS_MAX {
            return Err(format!("it has {width} columns, over the limit of {COLUMNS_MAX}"));
        }
        let sample = Sample::new(rows, width);
        let places = sample.above_data().unwrap_or_else(|| sample.at_top());
        if let Some(row) = places.names {
            width = rows[row].len().clamp(1, width);
        }
        let cell = |row: Option<usize>, column: usize| {
            row.and_then(|row| rows[row].get(column)).map_or("", String::as_str)
        };
        let title = &rows[..places.names.unwrap_or(places.data)];
        let title_unit = title.iter().find_map(|row| stated_unit(row));
        let title_date = stated_date(title);
        let mut header = Self { data_row: places.data, title_unit, title_date, ..Self::default() };
        for column in 0..width {
            let name = cell(places.names, column).trim_start_matches(['#', ' ']);
            header.names.push(if name.is_empty() { unnamed(column) } else { name.into() });
            header.units.push(unbracketed(cell(places.units, column)).trim_matches('-').into());
        }
        Ok(header)
    }
}
