//! Reports on links and the virtual control.
