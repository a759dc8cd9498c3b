//! Tests of the commands for trained models.
