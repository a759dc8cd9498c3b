//! Reports on studies of policies.
