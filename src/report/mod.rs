//! Results as text, JSON, JUnit, HTML and plots.

pub mod data;
pub mod hil;
pub mod models;
pub mod page;
pub mod physics;
pub mod studies;
