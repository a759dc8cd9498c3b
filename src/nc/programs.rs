//! A file of programs, read once.

use super::NcError;
use super::parser::{Parser, Statement};
use std::ops::Range;

/// A control's own blocks are far shorter, and a long sum would nest without end.
pub(super) const CODE_LENGTH_MAX: usize = 1024;

/// A line that holds a statement.
#[derive(Clone, Debug)]
pub(super) struct Line {
    /// Its place in the file, from 1.
    pub number: usize,
    /// Its sequence number.
    pub label: Option<u32>,
    pub statement: Statement,
    /// What stands in its brackets.
    pub comment: String,
}

/// The programs of one file. The first is the main one.
#[derive(Clone, Debug)]
pub struct Programs {
    pub(super) lines: Vec<Line>,
}

/// A line's code, in capitals and with no spaces, and its comments.
pub(super) fn split_comments(text: &str) -> (String, String) {
    let mut code = String::new();
    let mut comment = String::new();
    let mut in_comment = false;
    for letter in text.chars() {
        match letter {
            '(' if !in_comment => in_comment = true,
            ')' if in_comment => in_comment = false,
            _ if in_comment => comment.push(letter),
            '%' | ';' => {}
            _ if letter.is_whitespace() => {}
            _ => code.push(letter.to_ascii_uppercase()),
        }
    }
    (code, comment)
}

impl Programs {
    /// Reads the text of a file.
    pub fn parse(text: &str) -> Result<Self, NcError> {
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(text.lines()) {
            let (code, comment) = split_comments(text);
            if code.is_empty() {
                continue;
            }
            if code.len() > CODE_LENGTH_MAX {
                let problem = format!("the block is over {CODE_LENGTH_MAX} characters long");
                return Err(NcError { line: number, problem });
            }
            let Some((label, statement)) = Parser::line(&code) else {
                let problem = format!("the block `{code}` is not understood");
                return Err(NcError { line: number, problem });
            };
            lines.push(Line { number, label, statement, comment });
        }
        Ok(Self { lines })
    }

    /// The place of the first line of a program.
    pub(super) fn start_of(&self, program: u32) -> Option<usize> {
        self.lines.iter().position(|line| line.statement == Statement::Program(program))
    }

    /// The places of the lines of the program that this one is in.
    pub(super) fn around(&self, place: usize) -> Range<usize> {
        let is_start =
            |place: &usize| matches!(self.lines[*place].statement, Statement::Program(_));
        let start = (0..=place).rfind(is_start).unwrap_or(0);
        let end = (place + 1..self.lines.len()).find(is_start).unwrap_or(self.lines.len());
        start..end
    }
}
