//! The stability limit of a cut.
