//! Results as text, JSON, JUnit, HTML and plots.
//!
//! Each job builds one [`Document`], from which the terminal's summary and the page are both made.

pub mod calibration;
mod chart;
pub mod compare;
pub mod contact;
mod document;
pub mod inspection;
pub mod log;
mod margin;
pub mod model;
mod part;
pub mod physics;
pub mod program;
pub mod regression;
pub mod replay;
pub mod roughness;
pub mod run;
mod run_charts;
pub mod seeds;
pub mod signals;
pub mod stress;
pub mod survey;
mod svg;
pub mod tables;
pub mod tap_test;
pub mod test_cuts;
pub mod tune;
mod words;

pub use chart::{Chart, Style};
pub use document::{Document, Table};
pub use words::{counted, number, percent};
