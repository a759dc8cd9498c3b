//! A frequency response as a file has it.

use super::response::{Response, ResponseKind, ResponseLine};
use super::unit::ResponseUnit;

pub(super) struct Written {
    /// Where it stands in the file, and in which unit, for a note.
    pub source: String,
    pub lines: Vec<ResponseLine>,
    pub unit: Option<ResponseUnit>,
    pub axis: Option<usize>,
}

impl Written {
    /// As receptance. The user's `kind` stands for a unit in SI, or corrects the kind of the file's.
    pub fn convert(
        self,
        kind: Option<ResponseKind>,
        notes: &mut Vec<String>,
    ) -> Result<Response, String> {
        let unit = match (self.unit, kind) {
            (Some(mut unit), Some(kind)) if unit.kind != kind => {
                notes.push(format!("its unit is that of {}, and --kind overrules that", unit.kind));
                unit.kind = kind;
                unit
            }
            (Some(unit), _) => unit,
            (None, Some(kind)) => ResponseUnit::si(kind),
            (None, None) => {
                return Err("it does not give its unit; add --kind, for SI units".into());
            }
        };
        let assumed = if self.unit.is_none() { " in SI units" } else { "" };
        notes.push(format!("{} was read as {}{assumed}", self.source, unit.kind));
        let lines = self.lines.into_iter().filter(|line| line.hz > 0.0 && line.hz.is_finite());
        let lines = lines
            .map(|line| unit.receptance(line))
            .filter(|line| line.value.norm_sqr().is_finite());
        Ok(Response { lines: lines.collect(), axis: self.axis })
    }
}
