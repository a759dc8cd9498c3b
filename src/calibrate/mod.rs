//! From measurements to scenario parameters.
