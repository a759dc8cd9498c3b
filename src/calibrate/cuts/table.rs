//! Reads a table of test cuts.

use crate::formats::{Dimension, Table, listed, plain_name, quantity, unit_of};
use crate::process::{Cut, Direction, Setup};
use crate::{Error, Result};

const ROWS_MAX: usize = 2000;
const SPEED_HEADINGS: [&str; 7] =
    ["spindle_rpm", "rpm", "speed_rpm", "spindle_speed", "spindle_speed_rpm", "speed", "n"];
const DEPTH_HEADINGS: [&str; 9] = [
    "axial_depth",
    "depth",
    "ap",
    "axial_depth_of_cut",
    "depth_of_cut",
    "axial_doc",
    "adoc",
    "stepdown",
    "doc",
];
const WIDTH_HEADINGS: [&str; 9] = [
    "radial_depth",
    "width",
    "ae",
    "radial_depth_of_cut",
    "width_of_cut",
    "radial_doc",
    "rdoc",
    "stepover",
    "woc",
];
/// A heading with one of these in it may be of the width, and so must not be passed over.
const WIDTH_WORDS: [&str; 6] = ["radial", "width", "step", "immersion", "engagement", "breite"];
const FEED_HEADINGS: [&str; 2] = ["feed_per_tooth", "fz"];
const LENGTH_ENDINGS: [&str; 4] = ["_mm", "", "_in", "_um"];
const RESULT_HEADINGS: [&str; 9] =
    ["result", "outcome", "stability", "state", "status", "label", "stable", "chatter", "chatters"];
const STABLE_WORDS: [&str; 6] = ["stable", "s", "ok", "good", "nochatter", "stabil"];
/// A cut on the brink counts as one that chatters.
const CHATTER_WORDS: [&str; 8] =
    ["chatter", "chatters", "chattering", "chattered", "unstable", "c", "marginal", "rattern"];
const CHATTER_GRADES: [&str; 7] = ["light", "slight", "mild", "some", "heavy", "strong", "severe"];
const YES_WORDS: [&str; 4] = ["yes", "y", "true", "1"];
const NO_WORDS: [&str; 4] = ["no", "n", "false", "0"];

/// One cut that was tried.
#[derive(Clone, Debug)]
pub struct TestCut {
    /// Its conditions.
    pub cut: Cut,
    /// Whether it chattered.
    pub chatters: bool,
}

fn seek(table: &Table, headings: &[&str], endings: &[&str]) -> Result<Option<usize>> {
    let mut names = headings
        .iter()
        .flat_map(|heading| endings.iter().map(move |ending| format!("{heading}{ending}")));
    names.find_map(|name| table.find(&name).transpose()).transpose()
}

/// The number in a cell that must have one.
fn filled(table: &Table, row: usize, column: usize) -> Result<f64> {
    let number = Some(table.number(row, column)?).filter(|number| !number.is_nan());
    number.ok_or_else(|| {
        table.fault(row, format_args!("`{}` is empty; fill it in", table.names()[column]))
    })
}

/// A column of lengths, with the millimetres in its unit.
#[derive(Clone, Copy)]
struct LengthColumn {
    place: usize,
    unit_mm: f64,
}

impl LengthColumn {
    fn seek(table: &Table, headings: &[&str], notes: &mut Vec<String>) -> Result<Option<Self>> {
        let Some(place) = seek(table, headings, &LENGTH_ENDINGS)? else { return Ok(None) };
        let name = &table.names()[place];
        let unit_m =
            unit_of(name, table.unit(place)).and_then(|unit| unit.size_as(Dimension::LENGTH));
        if unit_m.is_none() && !table.unit(place).is_empty() {
            return Err(Error::file(
                table.path(),
                format_args!("`{name}` is not in a unit of length; give it in mm or in"),
            ));
        }
        notes.extend(
            unit_m.is_none().then(|| format!("`{name}` names no unit, and was read as mm")),
        );
        Ok(Some(Self { place, unit_mm: unit_m.map_or(1.0, |unit_m| 1e3 * unit_m) }))
    }

    fn value_mm(self, table: &Table, row: usize) -> Result<f64> {
        let in_cell = quantity(table.text(row, self.place), table.decimal_mark())
            .and_then(|(value, unit)| Some(1e3 * value * unit.size_as(Dimension::LENGTH)?));
        in_cell.map_or_else(|| Ok(filled(table, row, self.place)? * self.unit_mm), Ok)
    }
}

/// Whether a row chattered. Yes and no mean something only under a heading that asks.
fn chatters(table: &Table, row: usize, column: usize) -> Result<bool> {
    let word = plain_name(&table.label(row, column));
    let is_among = |words: &[&str]| words.contains(&word.as_str());
    let heading = plain_name(&table.names()[column]);
    let yes_chatters = heading.starts_with("chatter");
    let asks = yes_chatters || heading == "stable";
    let is_graded = CHATTER_GRADES.iter().any(|grade| word.strip_prefix(grade) == Some("chatter"));
    if is_graded || is_among(&CHATTER_WORDS) || is_among(&STABLE_WORDS) {
        Ok(!is_among(&STABLE_WORDS))
    } else if asks && (is_among(&YES_WORDS) || is_among(&NO_WORDS)) {
        Ok(is_among(&YES_WORDS) == yes_chatters)
    } else {
        Err(table.fault(
            row,
            format_args!("`{}` is no result; write stable or chatter", table.text(row, column)),
        ))
    }
}

fn direction(table: &Table, row: usize, column: usize) -> Result<Direction> {
    match plain_name(table.text(row, column)).trim_end_matches("milling") {
        "up" | "conventional" => Ok(Direction::Up),
        "down" | "climb" => Ok(Direction::Down),
        _ => Err(table.fault(
            row,
            format_args!("`{}` is no direction; write up or down", table.text(row, column)),
        )),
    }
}

impl TestCut {
    /// The cuts of a table. What it leaves out is as in `setup`.
    pub fn all(table: &Table, setup: &Setup, notes: &mut Vec<String>) -> Result<Vec<Self>> {
        if table.len() > ROWS_MAX {
            return Err(Error::file(
                table.path(),
                format_args!("it has over {ROWS_MAX} test cuts"),
            ));
        }
        let lacking = |name: &str| {
            let has = listed(table.names());
            Error::file(table.path(), format_args!("there is no column `{name}`; it has {has}"))
        };
        let speed = seek(table, &SPEED_HEADINGS, &[""])?.ok_or_else(|| lacking("spindle_rpm"))?;
        let is_in_rpm = ["", "rpm", "1min", "min1", "revmin", "rmin", "umin"]
            .contains(&plain_name(table.unit(speed)).as_str());
        if !is_in_rpm {
            return Err(Error::file(
                table.path(),
                format_args!("`{}` must be in rpm", table.names()[speed]),
            ));
        }
        let depth = LengthColumn::seek(table, &DEPTH_HEADINGS, notes)?
            .ok_or_else(|| lacking("axial_depth_mm"))?;
        let result = seek(table, &RESULT_HEADINGS, &[""])?.ok_or_else(|| lacking("result"))?;
        let width = LengthColumn::seek(table, &WIDTH_HEADINGS, notes)?;
        let feed = LengthColumn::seek(table, &FEED_HEADINGS, notes)?;
        let way = table.find("direction")?;

        let used = [
            Some(speed),
            Some(depth.place),
            Some(result),
            width.map(|its| its.place),
            feed.map(|its| its.place),
            way,
        ];
        let (taken, unused): (Vec<usize>, Vec<usize>) =
            (0..table.names().len()).partition(|&column| used.contains(&Some(column)));
        let named =
            |columns: &[usize]| listed(columns.iter().map(|&column| &table.names()[column]));
        let may_be_width = |&&column: &&usize| {
            WIDTH_WORDS.iter().any(|word| plain_name(&table.names()[column]).contains(word))
        };
        if let Some(&column) = unused.iter().find(may_be_width).filter(|_| width.is_none()) {
            let name = &table.names()[column];
            return Err(Error::file(
                table.path(),
                format_args!(
                    "`{name}` may be the width; give that as a length under `radial_depth_mm`, or delete the column"
                ),
            ));
        }
        notes.extend(table.account());
        notes.push(format!(
            "{} cuts were taken from {}, and all else from the scenario",
            table.len(),
            named(&taken)
        ));
        notes.extend(
            (!unused.is_empty()).then(|| format!("nothing was taken from {}", named(&unused))),
        );

        let of_row = |row: usize| {
            let usual = &setup.cut;
            let cut = Cut {
                spindle_rpm: filled(table, row, speed)?,
                axial_depth_mm: depth.value_mm(table, row)?,
                radial_depth_mm: width
                    .map_or(Ok(usual.radial_depth_mm), |its| its.value_mm(table, row))?,
                feed_per_tooth_mm: feed
                    .map_or(Ok(usual.feed_per_tooth_mm), |its| its.value_mm(table, row))?,
                direction: way
                    .map_or(Ok(usual.direction), |column| direction(table, row, column))?,
                ..usual.clone()
            };
            cut.check(&setup.tool).map_err(|invalid| {
                table.fault(row, format_args!("{}: {}", invalid.key, invalid.problem))
            })?;
            Ok(Self { cut, chatters: chatters(table, row, result)? })
        };
        (0..table.len()).map(of_row).collect()
    }
}
