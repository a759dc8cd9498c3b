//! The one reader of NC programs: words, macros, modal state and cutter compensation.
//!
//! It follows FANUC's custom macro B. `docs/programs.md` gives the source of each rule.

mod compensation;
mod expression;
mod interpreter;
mod modal;
mod parser;
mod programs;
mod summary;

pub use compensation::{Point, Side, centre_at_end};
pub use expression::Value;
pub use interpreter::{Block, Interpreter, Step, Variables};
pub use modal::{Modal, Motion};
pub use programs::Programs;
pub use summary::Summary;

/// Why a program cannot be read or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct NcError {
    /// The line of the file, from 1.
    pub line: usize,
    /// What is wrong there.
    pub problem: String,
}

#[cfg(test)]
mod tests;
