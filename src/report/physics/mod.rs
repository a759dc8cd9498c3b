//! Reports on stability and calibration.
