//! Tests of the commands for links and the virtual control.
