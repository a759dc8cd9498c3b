//! The simulator behind a FOCAS server and an NC interpreter.
