//! Tests of the library and the program, as users meet them.
//!
//! Tests marked `#[ignore]` need the reference data or outside programs. CI runs them too.

mod support;
