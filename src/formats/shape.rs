//! Finds a table's separator, decimal mark and header row.

use super::cells::{certain_mark, is_missing, is_unit, number, time_s};

/// The shape is judged on this many rows.
pub(super) const SAMPLE_ROWS: usize = 400;
const COLUMNS_MAX: usize = 20_000;

/// What stands above a table's data.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Header {
    pub names: Vec<String>,
    /// Empty for a column without one.
    pub units: Vec<String>,
    /// The first row that holds data.
    pub data_row: usize,
}

fn is_value(text: &str) -> bool {
    number(text, '.').or(number(text, ',')).or(time_s(text)).is_some()
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Rows of trimmed cells, each with the byte at which it starts. A space parts columns by any run of them.
pub(super) fn split(text: &[u8], separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).flexible(true).delimiter(separator).from_reader(text);
    reader.into_byte_records().flatten().map(move |record| {
        let cells =
            record.iter().filter(|cell| separator != b' ' || !matches!(**cell, [] | [b'#']));
        let cells =
            cells.map(|cell| String::from_utf8_lossy(cell).trim().trim_matches('"').to_string());
        (record.position().map_or(0, |position| position.byte() as usize), cells.collect())
    })
}

/// The separator that parts the most rows into the same number of cells, or `\0` for one column.
pub(super) fn separator(head: &[u8]) -> u8 {
    let rows = |separator: u8| -> Vec<Vec<String>> {
        split(head, separator)
            .map(|(_, row)| row)
            .filter(|row| filled(row) > 0)
            .take(SAMPLE_ROWS)
            .collect()
    };
    // The share of the later rows that have the commonest width, if that is two or more.
    let agreement = |separator: u8| {
        let rows = rows(separator);
        let later = &rows[rows.len() / 2..];
        let agreeing =
            |row: &Vec<String>| later.iter().filter(|other| other.len() == row.len()).count();
        let most = later.iter().filter(|row| row.len() > 1).map(agreeing).max().unwrap_or(0);
        most as f64 / later.len().max(1) as f64
    };
    // A comma may be a decimal mark, so it is the last to be believed.
    if let Some(separator) =
        [b'\t', b';', b'|'].into_iter().find(|&separator| agreement(separator) >= 0.5)
    {
        return separator;
    }
    let whole = rows(0);
    let numbers =
        whole.iter().filter(|row| number(&row[0], ',').or(number(&row[0], '.')).is_some()).count();
    let heading = whole.iter().take_while(|row| !is_value(&row[0])).last();
    let single = 2 * numbers >= whole.len() && heading.is_none_or(|row| !row[0].contains(','));
    let spaced = || {
        agreement(b' ') >= 0.9
            && rows(b' ')
                .iter()
                .rev()
                .take(3)
                .any(|row| row.iter().all(|cell| is_value(cell) && !cell.ends_with(',')))
    };
    match () {
        () if single && (heading.is_some() || agreement(b',') < 0.5) => 0,
        () if spaced() => b' ',
        () => b',',
    }
}

/// The decimal mark of these cells.
pub(super) fn decimal_mark<'a>(
    cells: impl Iterator<Item = &'a String> + Clone,
    separator: u8,
) -> Result<char, String> {
    let count = |mark| cells.clone().filter(|cell| certain_mark(cell) == Some(mark)).count();
    let doubtful =
        |mark: char| cells.clone().find(|cell| cell.contains(mark) && number(cell, mark).is_some());
    match (count(','), count('.'), doubtful(',')) {
        (0, 0, Some(_)) if doubtful('.').is_some() && separator == b',' => Ok('.'),
        (0, 0, Some(cell)) if separator == b',' => Err(format!(
            "`{cell}` could have a decimal comma or a thousands mark; save the file with decimal points"
        )),
        (0, 0, Some(_)) => Ok(','),
        (commas, points, _) => Ok(if commas > points { ',' } else { '.' }),
    }
}

/// Finds the headings among title rows, blank rows and a row of units.
pub(super) fn header(rows: &[Vec<String>]) -> Result<Header, String> {
    let used: Vec<usize> = (0..rows.len()).filter(|&row| filled(&rows[row]) > 0).collect();
    let later = || used[used.len() / 2..].iter().map(|&row| &rows[row]);
    let width = used
        .iter()
        .map(|&row| rows[row].iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1))
        .max()
        .ok_or("it is empty")?;
    if width > COLUMNS_MAX {
        return Err(format!("it has {width} columns, over the limit of {COLUMNS_MAX}"));
    }
    // How many of some cells hold values, and how many hold words.
    let census = |cells: &mut dyn Iterator<Item = &String>| {
        cells.filter(|cell| !is_missing(cell)).fold((0, 0), |(values, words), cell| {
            if is_value(cell) { (values + 1, words) } else { (values, words + 1) }
        })
    };
    let numeric: Vec<usize> = (0..width).filter(|&column| matches!(census(&mut later().filter_map(|row| row.get(column))), (values, words) if values > 0 && values >= words)).collect();
    let in_numeric =
        |row: usize| census(&mut numeric.iter().filter_map(|&column| rows[row].get(column)));
    let usual = later().map(|row| filled(row)).max().unwrap_or(0);
    let is_wide = |row: usize| 2 * filled(&rows[row]) > usual;
    // Commas that are both separator and decimal mark double the cells under the headings.
    let is_heading =
        |row: usize| is_wide(row) || (filled(&rows[row]) > 1 && 2 * rows[row].len() == usual);
    let is_words = |row: usize| matches!(in_numeric(row), (values, words) if words > values);
    let is_data = |row: usize| matches!(in_numeric(row), (values, words) if values > words);
    let is_units =
        |row: usize| rows[row].iter().all(|cell| is_unit(cell) || cell.starts_with(['[', '(']));
    let found = used.windows(2).enumerate().find_map(|(index, pair)| {
        let above = index
            .checked_sub(1)
            .map(|above| used[above])
            .filter(|&above| is_heading(above) && is_words(above));
        match above.filter(|_| is_units(pair[0])) {
            _ if !is_data(pair[1]) || is_data(pair[0]) => None,
            Some(names) => Some((Some(names), Some(pair[0]), pair[0] + 1)),
            None => (is_heading(pair[0]) && is_words(pair[0])).then_some((
                Some(pair[0]),
                None,
                pair[0] + 1,
            )),
        }
    });
    // Failing that, the first full row is the header if it has words where the next has none.
    let (names, units, data_row) = found.unwrap_or_else(|| {
        let first = used.iter().copied().find(|&row| is_wide(row)).unwrap_or(used[0]);
        if census(&mut rows[first].iter()).1 > 0 {
            (Some(first), None, first + 1)
        } else {
            (None, None, first)
        }
    });
    let cell = |row: Option<usize>, column: usize| {
        row.and_then(|row| rows[row].get(column)).cloned().unwrap_or_default()
    };
    let width = names.map_or(width, |names| rows[names].len().min(width).max(1));
    let name = |column| {
        Some(cell(names, column).trim_start_matches(['#', ' ']).to_string())
            .filter(|name| !name.is_empty())
    };
    Ok(Header {
        names: (0..width)
            .map(|column| name(column).unwrap_or_else(|| format!("column_{}", column + 1)))
            .collect(),
        units: (0..width)
            .map(|column| cell(units, column).trim_matches(['[', ']', '(', ')', '-']).into())
            .collect(),
        data_row,
    })
}

/// Why a row is wider than its header.
pub(super) fn too_wide(cells: usize, names: usize, separator: u8) -> String {
    let hint = if separator == b',' {
        "; if commas are both the separator and the decimal mark, export again with semicolons"
    } else {
        ""
    };
    format!("it has {cells} cells under {names} headings{hint}")
}
