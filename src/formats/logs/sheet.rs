//! CMM reports with a row for each characteristic and a column for each part.

use super::limits::LimitPlaces;
use super::specification::Specification;
use crate::formats::common::cells::is_missing;
use crate::formats::common::left_out::LeftOut;
use crate::formats::common::names::{listed, plain_name, words};
use crate::formats::common::number::quantity;
use crate::formats::common::unit::split_unit;
use crate::formats::tables::Table;
use crate::numeric::stats;
use crate::{Error, Result};

const NOMINAL_STARTS: [&str; 5] = ["nom", "target", "soll", "nenn", "spec"];
/// Further columns of the drawing, which the rows of the log keep.
const DRAWING_HEADINGS: [&str; 8] =
    ["specification", "spec", "side", "unit", "units", "uom", "einheit", "tool"];
/// A part's sizes mostly lie within this share of their nominals.
const NEAR_SHARE: f64 = 0.1;
/// The words for a figure that is worked out from the parts.
const STATISTICS: [&str; 21] = [
    "total",
    "totals",
    "sum",
    "summe",
    "gesamt",
    "mean",
    "average",
    "avg",
    "median",
    "xbar",
    "mittelwert",
    "min",
    "max",
    "minimum",
    "maximum",
    "sigma",
    "range",
    "std",
    "stdev",
    "cp",
    "cpk",
];

/// Whether a name is that of a statistic, as `Total` is and `Total length` is not.
fn is_statistic(name: &str) -> bool {
    let words = words(name);
    let is_filler = |word: &str| ["grand", "s", "x"].contains(&word);
    let mut telling = words.iter().filter(|word| !is_filler(word)).peekable();
    telling.peek().is_some() && telling.all(|word| STATISTICS.contains(&word.as_str()))
}

/// What the headings of one family share. `Part 9` and `Part 10` have their words in common.
fn by_words(heading: &str) -> Option<String> {
    heading.contains(char::is_numeric).then(|| words(split_unit(heading).0).join(" "))
}

/// Serial numbers such as `A7X` and `K9B` have only their length in common, and so do `Part A` and `Part B`
/// apart from their first words.
fn by_shape(heading: &str) -> Option<String> {
    let heading = split_unit(heading).0;
    let (before, last) = heading.rsplit_once([' ', '_']).unwrap_or(("", heading));
    let is_code = last.contains(char::is_numeric) || !before.is_empty() || last.len() == 1;
    is_code.then(|| format!("{} {}", plain_name(before), last.chars().count()))
}

/// The columns of the family that has the most of those that are `near` their nominals, if it has most.
fn largest_family(
    table: &Table,
    near: &[usize],
    others: &[usize],
    family: fn(&str) -> Option<String>,
) -> Vec<usize> {
    let of = |column: usize| family(&table.names()[column]);
    let mut families = Vec::from_iter(near.iter().filter_map(|&column| of(column)));
    let with_a_family = families.len();
    families.sort();
    match families.chunk_by(|one, other| one == other).max_by_key(|members| members.len()) {
        Some(members) if 2 * members.len() > with_a_family => others
            .iter()
            .copied()
            .filter(|&column| of(column).as_ref() == members.first())
            .collect(),
        _ => Vec::new(),
    }
}

/// Such a report, with its columns found.
struct Sheet<'a> {
    table: &'a Table,
    nominals: usize,
    /// The other columns that are the same for every part.
    drawing: Vec<usize>,
    kind: Option<usize>,
    parts: Vec<usize>,
    /// The columns that name the rows.
    labels: Vec<usize>,
    left_out: LeftOut,
}

impl<'a> Sheet<'a> {
    fn value(&self, row: usize, column: usize) -> Option<f64> {
        let with_unit = || {
            quantity(self.table.text(row, column), self.table.mark)
                .filter(|(_, unit)| unit.micrometres().is_some())
        };
        self.table
            .number(row, column)
            .ok()
            .or_else(|| Some(with_unit()?.0))
            .filter(|value| value.is_finite())
    }

    fn holds_text(&self, column: usize) -> bool {
        let filled = Vec::from_iter(
            (0..self.table.len()).filter(|&row| !is_missing(self.table.text(row, column))),
        );
        2 * filled.iter().filter(|&&row| self.value(row, column).is_some()).count() < filled.len()
    }

    /// Whether a column's values mostly lie near the nominals. Nominals of 0 cannot tell.
    fn is_near(&self, column: usize, nominals: &[Option<f64>]) -> bool {
        let pairs = nominals
            .iter()
            .enumerate()
            .filter_map(|(row, nominal)| nominal.zip(self.value(row, column)));
        let pairs = Vec::from_iter(pairs);
        let sized = pairs.iter().filter(|(nominal, _)| *nominal != 0.0);
        let shares = Vec::from_iter(sized.map(|(nominal, value)| (value / nominal - 1.0).abs()));
        if shares.is_empty() { !pairs.is_empty() } else { stats::median(&shares) < NEAR_SHARE }
    }

    /// Parts are the columns whose headings are of one family, and whose values lie near the nominals.
    fn find_parts(&self, others: &[usize]) -> Result<Vec<usize>> {
        let table = self.table;
        let nominal =
            |row: usize| match Specification::parse(table.text(row, self.nominals), table.mark)? {
                Specification::Size(size) => Some(size.nominal),
                _ => None,
            };
        let nominals = Vec::from_iter((0..table.len()).map(nominal));
        let candidates = Vec::from_iter(
            others.iter().copied().filter(|&column| !is_statistic(&table.names()[column])),
        );
        let near = Vec::from_iter(
            candidates.iter().copied().filter(|&column| self.is_near(column, &nominals)),
        );
        let [worded, shaped] =
            [by_words, by_shape].map(|family| largest_family(table, &near, &candidates, family));
        if shaped.len() > worded.len().max(1) {
            return Ok(shaped);
        }
        if worded.len() > 1 || (worded.len() == 1 && near.len() == 1) {
            return Ok(worded);
        }
        let named =
            |columns: &[usize]| listed(columns.iter().map(|&column| &table.names()[column]));
        let numbered = largest_family(table, &candidates, &candidates, by_words);
        let problem = if near.len() > 1 {
            format!(
                "it is not clear which of {} are parts; head those alike, as `Part 1` and `Part 2`",
                named(&near)
            )
        } else if numbered.len() > 1 {
            let nominals = &table.names()[self.nominals];
            format!(
                "the values under {} do not lie near those of `{nominals}`; they must be sizes, in the same unit",
                named(&numbered)
            )
        } else {
            return Ok(Vec::new());
        };
        Err(Error::file(table.path(), problem))
    }

    fn of(table: &'a Table) -> Result<Option<Self>> {
        let plain = Vec::from_iter(table.names().iter().map(|name| plain_name(split_unit(name).0)));
        let headed = |start: &str| plain.iter().position(|name| name.starts_with(start));
        let Some(nominals) = NOMINAL_STARTS.into_iter().find_map(headed) else { return Ok(None) };
        let limits = LimitPlaces::of(table).all();
        let is_of_drawing = |&column: &usize| {
            limits.contains(&column) || DRAWING_HEADINGS.contains(&plain[column].as_str())
        };
        let kind = table.find("kind")?;
        let rest = (0..plain.len()).filter(|&column| column != nominals && Some(column) != kind);
        let (drawing, others): (Vec<usize>, Vec<usize>) = rest.partition(is_of_drawing);
        let mut sheet = Self {
            table,
            nominals,
            drawing,
            kind,
            parts: Vec::new(),
            labels: Vec::new(),
            left_out: LeftOut::default(),
        };
        sheet.parts = sheet.find_parts(&others)?;
        if sheet.parts.is_empty() {
            return Ok(None);
        }
        sheet.find_labels(&others);
        Ok(Some(sheet))
    }

    /// Rows are named by the text before their numbers, or else by the first column that is left.
    fn find_labels(&mut self, others: &[usize]) {
        let rest = Vec::from_iter(
            others.iter().copied().filter(|column| self.parts.binary_search(column).is_err()),
        );
        let texts = Vec::from_iter(rest.iter().copied().filter(|&column| self.holds_text(column)));
        let first_number = self.parts[0].min(self.nominals);
        self.labels = texts.iter().copied().filter(|&column| column < first_number).collect();
        if self.labels.is_empty() {
            self.labels
                .extend(texts.first().or(rest.first().filter(|&&column| column < first_number)));
        }
        for column in rest.into_iter().filter(|column| !self.labels.contains(column)) {
            self.left_out.add(&self.table.names()[column], "as no part");
        }
    }

    fn empty_long_table(&self) -> Result<Table> {
        let table = self.table;
        if self.parts.iter().any(|&part| table.length_um(part) != table.length_um(self.parts[0])) {
            return Err(Error::file(
                table.path(),
                "its columns of parts differ in their units; give them all the same",
            ));
        }
        let mut names =
            Vec::from(["part", "characteristic", "kind", "nominal", "measured"].map(String::from));
        let mut units = vec![String::new(); 3];
        units.extend(
            [self.nominals, self.parts[0]].map(|column| table.written_unit(column).to_string()),
        );
        for &column in &self.drawing {
            names.push(table.names()[column].clone());
            units.push(table.unit(column).into());
        }
        let mut long = table.reshaped(names, units);
        long.has_own_headings = false;
        Ok(long)
    }

    /// A line with a name alone heads the characteristics of one feature.
    fn heads_a_feature(&self, row: usize) -> bool {
        self.parts
            .iter()
            .chain([&self.nominals])
            .all(|&column| self.table.text(row, column).is_empty())
    }
}

/// The same results with one row for each part and characteristic, if the table is such a report.
pub(super) fn lengthened(wide: &Table) -> Result<Option<Table>> {
    let Some(mut sheet) = Sheet::of(wide)? else { return Ok(None) };
    let mut long = sheet.empty_long_table()?;
    let mut feature = String::new();
    let mut names = std::collections::HashSet::new();
    for row in 0..wide.len() {
        let labels = sheet
            .labels
            .iter()
            .map(|&column| wide.text(row, column))
            .filter(|text| !text.is_empty());
        let label = Vec::from_iter(labels).join("/");
        if sheet.heads_a_feature(row) {
            feature = if label.is_empty() { label } else { label + "/" };
            continue;
        }
        if is_statistic(&label) {
            sheet.left_out.add(&label, "as a statistic, and no characteristic");
            continue;
        }
        let plain = plain_name(&label);
        let by_name =
            plain.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches("between");
        let kind = sheet.kind.map_or(by_name, |column| wide.text(row, column));
        let mut name = format!("{feature}{label}");
        // Each row is a characteristic of its own, whatever it is called.
        if !names.insert((name.clone(), kind.to_string())) {
            name = format!("{name} (line {})", wide.line(row));
        }
        for &part in &sheet.parts {
            let mut cells = vec![
                split_unit(&wide.names()[part]).0,
                &name,
                kind,
                wide.text(row, sheet.nominals),
                wide.text(row, part),
            ];
            cells.extend(sheet.drawing.iter().map(|&column| wide.text(row, column)));
            long.push(wide.line(row), &cells);
        }
    }
    let parts = listed(sheet.parts.iter().map(|&part| &wide.names()[part]));
    long.notes.push(format!(
        "its parts are {parts}, and their nominals stand under `{}`",
        wide.names()[sheet.nominals]
    ));
    long.notes.extend(sheet.left_out.notes());
    Ok(Some(long))
}
