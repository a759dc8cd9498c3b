//! What instruments would see of the process.
