//! Results as text, JSON, JUnit, HTML and plots.
//!
//! Each job builds one [`Document`], from which the terminal's summary and the page are both made.

pub mod calibration;
mod chart;
pub mod survey;
mod document;
pub mod physics;
pub mod replay;
pub mod run;
mod run_charts;
pub mod seeds;
pub mod signals;
mod svg;
pub mod tables;

pub use chart::{Chart, Style};
pub use document::{Document, Table, number};
