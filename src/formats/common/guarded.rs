//! Calls the libraries of binary formats, which may panic on a damaged file.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn guarded<T, E: Display>(read: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(read)).map_err(|_| "it is damaged".to_string())?;
    result.map_err(|error| format!("it cannot be read: {error}"))
}
