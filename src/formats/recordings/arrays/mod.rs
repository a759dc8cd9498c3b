//! Files of named arrays, as MATLAB and HDF5 keep them.
//!
//! Such a file has no fixed layout. Each vector is a channel, and a matrix has one for each row or column
//! of its shorter side. A vector of times, or a lone number with the name of a rate, times its neighbours.

mod catalogue;
pub(in crate::formats) mod hdf5;
mod hdf5_deflated;
pub(in crate::formats) mod matlab;
mod matlab_elements;
mod timing;
