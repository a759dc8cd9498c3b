//! A machine that plays back a log of measurements.
