//! Reads an NC program. Macro statements run as they are read, ahead of the motion.

use super::expression::{Reader, Value};
use std::collections::BTreeMap;

/// The words of one block, less those whose value is vacant.
#[derive(Clone, Debug, Default)]
pub(super) struct Words(Vec<(char, f64)>);

impl Words {
    pub fn get(&self, letter: char) -> Option<f64> {
        self.0.iter().find(|word| word.0 == letter).map(|word| word.1)
    }

    pub fn has(&self, letter: char, number: u32) -> bool {
        self.0.contains(&(letter, number.into()))
    }
}

/// What one block asks of the control.
pub(super) enum Step {
    Nothing,
    Set(i32, Value),
    Block(Words),
}

pub(super) struct Interpreter {
    lines: Vec<String>,
    at: usize,
    /// For each call: the line to return to, and its local variables.
    calls: Vec<(usize, BTreeMap<i32, f64>)>,
}

impl Interpreter {
    /// Starts at the first of the programs in `text`.
    pub fn new(text: &str) -> Self {
        let bare = |line: &str| {
            line.split('(').next().unwrap_or_default().replace([' ', '%', '\t'], "").to_uppercase()
        };
        Self {
            lines: text.lines().map(bare).filter(|line| !line.is_empty()).collect(),
            at: 0,
            calls: vec![Default::default()],
        }
    }

    /// The first line from `from` on, within its program, that passes a test.
    fn seek(&self, from: usize, test: impl Fn(&str) -> bool) -> Option<usize> {
        (from + 1..self.lines.len())
            .take_while(|&line| !self.lines[line].starts_with('O'))
            .find(|&line| test(&self.lines[line]))
    }

    fn read(&mut self, shared: &dyn Fn(i32) -> Value) -> Option<Step> {
        let (line, locals, here) =
            (self.lines.get(self.at)?.clone(), self.calls.last()?.1.clone(), self.at);
        let variable =
            |number: i32| if number <= 33 { locals.get(&number).copied() } else { shared(number) };
        let (mut reader, top) = (
            Reader { rest: &line, variable: &variable },
            (0..=here).rfind(|&line| self.lines[line].starts_with('O'))?,
        );
        self.at += 1;
        if reader.eat("N") {
            reader.number()?;
        }
        if reader.eat("O") || (reader.eat("IF") && reader.factor()? != Some(1.0)) {
            return Some(Step::Nothing);
        }
        reader.eat("THEN");
        if reader.eat("GOTO") {
            let label = format!("N{}", reader.number()?);
            self.at = self.seek(top, |line| {
                line.strip_prefix(&label)
                    .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
            })?;
        } else if reader.eat("WHILE") {
            let (holds, end) = (reader.factor()? == Some(1.0), reader.rest.replace("DO", "END"));
            self.at = 1 + if holds { here } else { self.seek(here, |line| line == end)? };
        } else if reader.eat("END") {
            self.at = (top..here)
                .rfind(|&line| self.lines[line].ends_with(&format!("DO{}", reader.rest)))?;
        } else if reader.eat("#") {
            let (number, value) =
                (reader.number().filter(|_| reader.eat("="))?, reader.comparison()?);
            let (locals, true) = (&mut self.calls.last_mut()?.1, number <= 33) else {
                return Some(Step::Set(number, value));
            };
            locals.remove(&number);
            locals.extend(value.map(|value| (number, value)));
        } else {
            let mut words = Words::default();
            while let Some(letter) = reader.rest.chars().next() {
                reader.rest = reader.rest.get(1..)?;
                words.0.extend(reader.factor()?.map(|value| (letter, value)));
            }
            let called = words.get('P').filter(|_| words.has('G', 65)).and_then(|number| {
                self.lines.iter().position(|line| *line == format!("O{number}"))
            });
            if let Some(line) = called.filter(|_| self.calls.len() < 5) {
                let arguments = [('A', 1), ('B', 2), ('X', 24), ('Y', 25)]
                    .into_iter()
                    .filter_map(|(letter, number)| Some((number, words.get(letter)?)));
                self.calls.push((std::mem::replace(&mut self.at, line), arguments.collect()));
            } else if words.has('M', 99) {
                self.at = self.calls.pop()?.0;
            } else {
                return Some(Step::Block(words));
            }
        }
        Some(Step::Nothing)
    }

    /// Reads one block, or gives the one that it cannot read.
    pub fn next(&mut self, shared: &dyn Fn(i32) -> Value) -> Result<Step, String> {
        let here = self.at;
        self.read(shared).ok_or_else(|| {
            format!(
                "the block `{}` is not understood",
                self.lines.get(here).map_or("", String::as_str)
            )
        })
    }
}
