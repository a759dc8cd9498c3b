//! Tests of the commands for stability and calibration.
