//! Tests of the library and the program, as users meet them.
//!
//! Tests marked `#[ignore]` need the reference data or outside programs. CI runs them too.

mod determinism;
mod faults;
mod loop_laws;
mod oracles;
mod pages;
mod physics;
mod reference;
mod scenarios;
mod shortcuts;
mod support;
