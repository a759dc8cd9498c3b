//! Times each job beside its peer, on one thread, and prints the ratios.
//!
//! `cargo bench -- WORD` runs the groups whose name contains `WORD`.

mod data;
mod harness;
mod models;
mod physics;
mod studies;

fn main() {
    let mut bench = harness::Bench::from_arguments();
    models::measure(&mut bench);
    physics::measure(&mut bench);
    data::measure(&mut bench);
    studies::measure(&mut bench);
}
