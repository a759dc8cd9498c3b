//! The integration tests, linked as one program.
//!
//! Tests marked `#[ignore]` need the measured data or outside programs. CI always runs them.
