//! Whole jobs that have no peer, by the clock.

use crate::harness::{Bench, best_s, elapsed_s};
use millrig::numeric::random::Random;
use millrig::numeric::stats;
use millrig::policy::{Observation, PolicySettings};
use millrig::rig::{Answer, Event, Log, Observer, Stamped};
use millrig::scenario::Source;
use millrig::study::Run;
use std::time::Instant;

/// Jobs that are timed at two sizes.
const GROWING: [(&str, &str); 5] = [
    ("run, {} parts of titanium", "run titanium --set passes={}"),
    ("run, {} thin walls", "run thin-wall --set passes={}"),
    (
        "simulate, {} slots of 8 flutes",
        "simulate shape-c45 --set passes={} --set tool.flutes=8 --set cut.radial_depth_mm=16 --set cut.axial_depth_mm=0.2",
    ),
    ("lobes, unequal pitch at {} speeds", "lobes titanium --rpm 1000:9000:{}"),
    ("hil run --virtual, {} parts", "hil run --virtual production --set passes={}"),
];

/// The time from the end of each pass to the answer for the next.
#[derive(Default)]
struct Latencies(Option<Instant>, Vec<f64>);

impl Observer for Latencies {
    fn event(&mut self, stamped: &Stamped) -> millrig::Result<()> {
        self.0 = self.0.or(matches!(stamped.event, Event::PassEnded).then(Instant::now));
        Ok(())
    }

    fn answered(&mut self, _answer: &Answer, _log: &Log) -> millrig::Result<()> {
        self.1.extend(self.0.take().map(|since| since.elapsed().as_secs_f64()));
        Ok(())
    }
}

fn table(rows: usize) -> String {
    let mut random = Random::new(0, "bench", 0);
    let row = |row: usize| {
        let x = [0; 10].map(|_| random.normal());
        format!(
            "{},{},{}\n",
            row / 5,
            x[0] + x[1] * x[2] + 0.1 * random.normal(),
            x.map(|x| format!("{x:.5}")).join(",")
        )
    };
    format!("run,y,a,b,c,d,e,f,g,h,i,j\n{}", (0..rows).map(row).collect::<String>())
}

/// The time that `fusion` takes over one pass with three features and five points.
fn fusion_pass_s() -> f64 {
    const PASSES: u64 = 10_000;
    let mut random = Random::new(0, "bench", 0);
    let mut policy = PolicySettings::default().build(20.0).unwrap();
    let mut normals = |count: usize| Vec::from_iter((0..count).map(|_| random.normal()));
    let of_pass = |pass: u64| {
        [
            Observation::Cut {
                pass,
                offset_um: 0.0,
                features: normals(3),
                estimate_um: Vec::new(),
            },
            Observation::Measured { pass, offset_um: 0.0, errors_um: normals(5) },
        ]
    };
    let passes = Vec::from_iter((1..=PASSES).map(of_pass));
    let all_s = best_s(3, || {
        for [cut, measured] in &passes {
            policy.decide(0.0).unwrap();
            policy.observe(cut).unwrap();
            policy.observe(measured).unwrap();
        }
    });
    all_s / PASSES as f64
}

pub fn measure(bench: &mut Bench) {
    if bench.wants("fusion") {
        bench.alone("1,000 passes of fusion", 1e3 * fusion_pass_s());
    }
    if bench.wants("jobs") {
        bench.alone(
            "run shape-c45",
            (0..5).map(|_| elapsed_s(1, "run shape-c45")).fold(f64::MAX, f64::min),
        );
        bench.alone(
            "roughness, no rivals",
            elapsed_s(1, "run roughness-die-steel --set factorial.rivals=false"),
        );
        bench.alone("roughness, with rivals", elapsed_s(1, "run roughness-die-steel"));
        let folder = tempfile::tempdir().unwrap();
        for rows in [100, 10_000, 100_000] {
            let path = folder.path().join("table.csv");
            std::fs::write(&path, table(rows)).unwrap();
            bench.alone(
                &format!("fit, {rows} rows of 10"),
                elapsed_s(1, &format!("fit {} --target y --group run", path.display())),
            );
        }
        for (job, line) in GROWING {
            for size in [1, 10] {
                let line = line.replace("{}", &(200 * size).to_string());
                bench.alone(&job.replace("{}", &(200 * size).to_string()), elapsed_s(1, &line));
            }
        }
        let mut latencies = Latencies::default();
        Run::simulate(
            Source::open_with("shape-c45", &["passes=500".into()]).unwrap().nominal().clone(),
            &mut latencies,
        )
        .unwrap();
        bench.alone("decision of window, 99th percentile", stats::quantile(&latencies.1, 0.99));
        bench.alone("decision of window, commissioning", stats::range(latencies.1).1);
    }
    if bench.wants("studies") {
        bench.alone(
            "1,000 seeds of ewma, 2 threads",
            elapsed_s(2, "run shape-c45 --policy ewma --seeds 1000"),
        );
        let [one_s, two_s] =
            [1, 2].map(|threads| elapsed_s(threads, "run shape-c45 --policy fusion --seeds 1000"));
        bench.alone("1,000 seeds of fusion, 2 threads", two_s);
        bench.ratio("the same beside 1 thread", two_s, one_s, 1.8);
        bench.alone("tune, 8 by 5 at 20 seeds, 2 threads", elapsed_s(2, "tune shape-c45"));
    }
}
