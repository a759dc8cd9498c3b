//! What a FANUC program prints with `DPRNT`: words, each followed by its number.

use super::table::Table;
use crate::formats::common::number::number;
use std::path::Path;

const WORDS_MAX: usize = 200;
/// The format is told from this many lines.
const SAMPLE_LINES: usize = 30;
/// Renishaw's cycles begin a line of results with the quantity and its nominal, as in `POSN X-35.0`.
const QUANTITIES: [&str; 3] = ["SIZE", "POSN", "ANG"];

struct Word {
    name: String,
    /// Its number, or the name of a quantity.
    cell: String,
}

/// The words of a line, or `None` if it holds anything else. A rule of dashes has none, and nor has a
/// warning between plus signs, which only repeats what the line above it shows.
fn words(line: &str) -> Option<Vec<Word>> {
    let mut rest = line.trim_matches(|c: char| c.is_control() || " %".contains(c));
    let mut found = Vec::new();
    if rest.starts_with("++") || !rest.contains(char::is_alphanumeric) {
        return Some(found);
    }
    while let Some(at) = rest.find(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        let (name, after) = rest.split_at(at);
        let name = name.trim_matches([' ', '*', '=', ':', '/']);
        let sign = if after.starts_with('-') { "-" } else { "" };
        // Suppressed zeros leave spaces between the sign and the digits.
        let unsigned = after.trim_start_matches(['+', '-', ' ']);
        rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let digits = &unsigned[..unsigned.len() - rest.len()];
        let is_capitals = name.chars().all(|c| c.is_ascii_uppercase() || " _*".contains(c));
        if name.is_empty() || !is_capitals || number(digits, '.').is_none() {
            return None;
        }
        let name = Vec::from_iter(name.split([' ', '*']).filter(|word| !word.is_empty())).join(" ");
        found.push(Word { name, cell: format!("{sign}{digits}") });
    }
    Some(found)
}

/// The words of a line of a probe's results in the same columns, whatever its quantity.
fn as_results(mut words: Vec<Word>) -> Vec<Word> {
    let cell_of =
        |name: &str| words.iter().find(|word| word.name == name).map(|word| word.cell.clone());
    let Some(actual) = cell_of("ACTUAL") else { return words };
    let quantity = words[0].name.clone();
    let Some(&kind) = QUANTITIES.iter().find(|kind| quantity.starts_with(**kind)) else {
        return words;
    };
    // `TOL TP` is a true position, and no limit of one coordinate.
    let tolerance = cell_of("TOL").unwrap_or_default();
    let nominal = words.swap_remove(0).cell;
    let nominal = if kind == "ANG" { format!("{nominal}°") } else { nominal };
    let cells = [("KIND", quantity), ("NOMINAL", nominal), ("ACTUAL", actual), ("±TOL", tolerance)];
    cells.map(|(name, cell)| Word { name: name.into(), cell }).into()
}

/// Whether most of the first lines that hold anything are such words.
pub fn begins(text: &str) -> bool {
    let mut lines: Vec<_> = text.lines().take(SAMPLE_LINES).map(words).collect();
    lines.retain(|words| words.as_ref().is_none_or(|words| !words.is_empty()));
    2 * lines.iter().flatten().count() > lines.len()
}

/// Other text is passed over, but a garbled line of results must not be.
fn check_lines(text: &str, last_name: &str) -> Result<(), String> {
    let has_results = |line: &str| line.contains(last_name) || line.contains("ACTUAL");
    let is_garbled = |line: &str| words(line).is_none() && line.contains('.') && has_results(line);
    match text.lines().position(is_garbled) {
        Some(line) => Err(format!(
            "line {} is garbled: it must hold only words in capitals, each followed by its number",
            line + 1
        )),
        None => Ok(()),
    }
}

/// Each word is a column. A row ends where a word comes again, and takes over the words that were
/// printed before that one, such as a part's number above its points.
pub fn table(path: &Path, text: &str) -> Result<Table, String> {
    let mut names: Vec<String> = Vec::new();
    let mut rows: Vec<(usize, Vec<String>)> = Vec::new();
    let mut row: Vec<String> = Vec::new();
    let mut first_line = 1;
    for (line, printed) in (1..).zip(text.lines()) {
        for word in as_results(words(printed).unwrap_or_default()) {
            let column = names.iter().position(|name| *name == word.name).unwrap_or(names.len());
            if column == WORDS_MAX {
                return Err(format!("it prints over {WORDS_MAX} different words"));
            }
            if column == names.len() {
                names.push(word.name);
            }
            if row.len() > column {
                rows.push((first_line, row.clone()));
                first_line = line;
            }
            row.resize(column, String::new());
            row.push(word.cell);
        }
    }
    rows.push((first_line, row));
    if let Some(last_name) = names.last() {
        check_lines(text, last_name)?;
    }
    let mut table = Table::new(path, names, Vec::new());
    for (line, row) in &rows {
        table.push(*line, row);
    }
    Ok(table)
}
