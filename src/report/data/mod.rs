//! Reports on users' recordings.
