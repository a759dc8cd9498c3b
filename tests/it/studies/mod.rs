//! Tests of the commands for studies of policies.
