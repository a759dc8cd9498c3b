//! The protocols that reach a control and a DAQ, and what makes a write to them safe.
