//! Comparing, tuning, falsifying and regression-testing policies.
