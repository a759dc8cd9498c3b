//! The headers that LabVIEW writes again before each segment of an LVM file.

use crate::formats::common::moment::{DateOrder, date_s};
use crate::formats::common::number::ungrouped_number;
use std::collections::HashMap;

/// The row of headings, which ends a header, begins with this.
pub const TIME_HEADING: &str = "X_Value";
/// Steps that differ by less than this share are the same.
const STEP_SLACK: f64 = 1e-6;

/// The rows of a header, each by its first cell.
#[derive(Clone, Default)]
pub struct Keys(HashMap<String, Vec<String>>);

impl Keys {
    /// Takes in a line, and says whether it ends the header.
    pub fn add(&mut self, line: &[u8], separator: u8) -> bool {
        let text = encoding_rs::WINDOWS_1252.decode_without_bom_handling(line).0;
        let cells: Vec<String> =
            text.trim_end().split(separator as char).map(|cell| cell.trim().into()).collect();
        let is_last = cells[0] == TIME_HEADING;
        self.0.insert(cells[0].clone(), cells);
        is_last
    }

    pub fn row(&self, key: &str) -> Option<&[String]> {
        self.0.get(key).map(Vec::as_slice)
    }

    pub fn cell(&self, key: &str, column: usize) -> &str {
        self.row(key).and_then(|cells| cells.get(column)).map_or("", String::as_str)
    }

    pub fn number(&self, key: &str, column: usize) -> Option<f64> {
        ungrouped_number(self.cell(key, column))
    }

    pub fn step_s(&self, column: usize) -> Option<f64> {
        self.number("Delta_X", column).filter(|step_s| *step_s > 0.0)
    }

    fn moment_s(&self, column: usize) -> Option<f64> {
        date_s(
            &format!("{} {}", self.cell("Date", column), self.cell("Time", column)),
            DateOrder::DayFirst,
        )
    }

    /// Refuses a segment whose channels are not those of the `first`.
    pub fn check_against(&self, first: &Self) -> Result<(), String> {
        for key in [TIME_HEADING, "Y_Unit_Label"] {
            if self.row(key) != first.row(key) {
                return Err("a later segment has other channels or units than the first; save each to its own file".into());
            }
        }
        for column in 0..first.row(TIME_HEADING).map_or(0, <[String]>::len) {
            if let Some((was_s, now_s)) = first.step_s(column).zip(self.step_s(column))
                && (now_s / was_s - 1.0).abs() > STEP_SLACK
            {
                let [was_hz, now_hz] = [was_s, now_s].map(|step_s| step_s.recip() as f32);
                return Err(format!(
                    "its rate changes from {was_hz} Hz to {now_hz} Hz; save each segment to its own file"
                ));
            }
        }
        Ok(())
    }

    /// When this segment of a column begins, unless it only repeats what the `first` says.
    pub fn start_s(&self, first: &Self, column: usize) -> Option<f64> {
        let [first_s, own_s] = [first, self].map(|keys| keys.number("X0", column).unwrap_or(0.0));
        if own_s != first_s {
            return Some(own_s);
        }
        let later_s = self.moment_s(column)? - first.moment_s(column)?;
        (later_s != 0.0).then_some(first_s + later_s)
    }
}
