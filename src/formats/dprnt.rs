//! What a FANUC program prints with `DPRNT`: words, each followed by its number.

use super::table::Table;
use std::path::Path;

/// The words of a line with their numbers, or `None` if it holds anything else.
fn words(line: &str) -> Option<Vec<(String, String)>> {
    let (mut rest, mut found) =
        (line.trim_matches(|c: char| c.is_control() || " %".contains(c)), Vec::new());
    while let Some(at) = rest.find(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        let (word, after) = rest.split_at(at);
        let word = word.trim_matches([' ', '*', '=', ':', '/']);
        // Suppressed zeros leave spaces between the sign and the digits.
        let digits = after.trim_start_matches(['+', '-', ' ']);
        let (digits, left) = digits.split_at(
            digits.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(digits.len()),
        );
        let lettered =
            !word.is_empty() && word.chars().all(|c| c.is_ascii_uppercase() || " _*".contains(c));
        (lettered && digits.parse::<f64>().is_ok()).then_some(())?;
        found.push((
            word.into(),
            format!("{}{digits}", if after.starts_with('-') { "-" } else { "" }),
        ));
        rest = left;
    }
    Some(found)
}

pub(super) fn begins(text: &str) -> bool {
    let lines: Vec<_> = text
        .lines()
        .take(30)
        .map(words)
        .filter(|words| words.as_ref().is_none_or(|words| !words.is_empty()))
        .collect();
    2 * lines.iter().flatten().count() > lines.len()
}

/// Each word is a column. A row ends where a word comes again, and takes over the words that were
/// printed before that one, such as a part's number above its points.
pub(super) fn table(path: &Path, text: &str) -> Result<Table, String> {
    let (mut names, mut row, mut rows) = (Vec::<String>::new(), Vec::<String>::new(), Vec::new());
    let mut began = 1;
    for (line, (word, value)) in (1..)
        .zip(text.lines())
        .flat_map(|(line, text)| words(text).into_iter().flatten().map(move |word| (line, word)))
    {
        let column = names.iter().position(|name| *name == word).unwrap_or(names.len());
        names.extend(Some(word).filter(|_| column == names.len()));
        if names.len() > 200 {
            return Err("it prints over 200 different words".into());
        }
        if row.len() > column {
            rows.push((std::mem::replace(&mut began, line), row.clone()));
        }
        row.resize(column, String::new());
        row.push(value);
    }
    // Other text is passed over, but a garbled line of results must not be.
    let garbled = |line: &str| {
        words(line).is_none()
            && line.contains('.')
            && names.last().is_some_and(|word| line.contains(word))
    };
    if let Some(line) = text.lines().position(garbled) {
        return Err(format!(
            "line {} is garbled: it must hold only words in capitals, each followed by its number",
            line + 1
        ));
    }
    let mut table = Table::new(path, names, Vec::new());
    rows.iter().chain([&(began, row)]).for_each(|(line, row)| table.push(*line, row));
    Ok(table)
}
