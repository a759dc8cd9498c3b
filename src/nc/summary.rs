//! What a program names, found without running it.

use super::expression::Expression;
use super::parser::{Parser, Statement};
use super::programs::{CODE_LENGTH_MAX, split_comments};
use serde::Serialize;

/// Each list of a summary keeps this many values.
const VALUES_MAX: usize = 200;
const INCH: f64 = 20.0;
const METRIC: f64 = 21.0;
const CUTTER_COMPENSATION: [f64; 2] = [41.0, 42.0];

/// The words of a file of programs, each value once, in the order in which they first come.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// How many blocks it has.
    pub blocks: usize,
    /// The numbers of its programs.
    pub programs: Vec<f64>,
    /// The values of G.
    pub g_codes: Vec<f64>,
    /// The values of T.
    pub tools: Vec<f64>,
    /// The values of S.
    pub spindle_speeds: Vec<f64>,
    /// The values of F.
    pub feeds: Vec<f64>,
    /// The values of D.
    pub radius_offsets: Vec<f64>,
    /// The values of H.
    pub length_offsets: Vec<f64>,
    /// The first lines that are not understood.
    pub unread_lines: Vec<usize>,
}

fn add<T: PartialEq>(values: &mut Vec<T>, value: T) {
    if values.len() < VALUES_MAX && !values.contains(&value) {
        values.push(value);
    }
}

impl Summary {
    /// Goes through the text of a file.
    pub fn of(text: &str) -> Self {
        let mut summary = Self::default();
        for (line, text) in (1..).zip(text.lines()) {
            let (code, _) = split_comments(text);
            if code.is_empty() {
                continue;
            }
            summary.blocks += 1;
            match (code.len() <= CODE_LENGTH_MAX).then(|| Parser::line(&code)).flatten() {
                Some((_, statement)) => summary.take(&statement),
                None => add(&mut summary.unread_lines, line),
            }
        }
        summary
    }

    fn take(&mut self, statement: &Statement) {
        let words = match statement {
            Statement::Words(words) => words,
            Statement::Program(number) => return add(&mut self.programs, (*number).into()),
            _ => return,
        };
        // In a macro's call, the letters are its arguments.
        let is_call = words.iter().any(|word| {
            word.letter == 'G' && matches!(word.value, Expression::Number(65.0 | 66.0))
        });
        for word in words.iter().filter(|word| !is_call || word.letter == 'G') {
            let Expression::Number(value) = word.value else { continue };
            let values = match word.letter {
                'G' => &mut self.g_codes,
                'T' => &mut self.tools,
                'S' => &mut self.spindle_speeds,
                'F' => &mut self.feeds,
                'D' => &mut self.radius_offsets,
                'H' => &mut self.length_offsets,
                _ => continue,
            };
            add(values, value);
        }
    }

    /// `mm` or `in`, if the program sets one of them alone.
    pub fn unit(&self) -> Option<&'static str> {
        match [METRIC, INCH].map(|code| self.g_codes.contains(&code)) {
            [true, false] => Some("mm"),
            [false, true] => Some("in"),
            _ => None,
        }
    }

    /// Whether a radius offset can move its cutter.
    pub fn has_cutter_compensation(&self) -> bool {
        CUTTER_COMPENSATION.iter().any(|code| self.g_codes.contains(code))
    }
}
