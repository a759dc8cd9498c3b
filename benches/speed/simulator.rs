//! The simulator and the lobe solver, beside numba.

use crate::harness::{Bench, peer, program_s};
use millrig::numeric::stats;

/// The peer's chattering cut: its four modes at three tenths of their stiffness.
const CHATTER: &str = "benches/cases/chatter.yaml";

pub fn measure(bench: &mut Bench) {
    if bench.wants("simulator") {
        let numba = peer("milling_numba.py", &[]);
        let peer_s =
            |job: &str| numba.pointer(&format!("/{job}/cpu_s")).and_then(|s| s.as_f64()).unwrap();
        bench.ratio(
            "simulate shape-c45",
            program_s(20, "simulate shape-c45"),
            peer_s("time_domain"),
            10.0,
        );
        let chatter_s = program_s(10, &format!("simulate {CHATTER}"));
        bench.ratio("simulate, chattering", chatter_s, peer_s("time_domain_chatter"), 2.5);
        let limits = peer("lobe_limits.py", &[]);
        for (job, rpm) in [("benchmark_1dof", "5000:25000:200"), ("process_b", "3000:12000:200")] {
            let line = format!("lobes benches/cases/{job}.yaml --rpm {rpm} --json");
            bench.ratio(
                &format!("lobes, {job}"),
                program_s(10, &line),
                peer_s(&format!("lobes/{job}")),
                5.0,
            );
            let ours = crate::harness::program_json(&line);
            let depths = ours["lobes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|lobe| lobe["critical_depth_mm"].as_f64());
            let near = depths.zip(limits[job].as_array().unwrap()).map(|(ours, theirs)| {
                f64::from(
                    (ours.unwrap_or(10.0) / theirs.as_f64().unwrap_or(10.0) - 1.0).abs() <= 0.03,
                )
            });
            println!(
                "  {:.1}% of speeds are within 3% of the peer",
                100.0 * stats::mean(&near.collect::<Vec<_>>())
            );
        }
    }
}
