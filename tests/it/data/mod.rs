//! Tests of the commands for users' recordings.
