//! A real or virtual control and DAQ, reached over a link.
