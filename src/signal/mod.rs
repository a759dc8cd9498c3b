//! Channels, synchronisation and features.
