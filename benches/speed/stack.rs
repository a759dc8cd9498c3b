//! Features and learning, beside numpy, SciPy and scikit-learn, on the peer's own sizes.

use crate::harness::{Bench, best_s, peer};
use millrig::learn::{Elm, Forest, Growth, Mlp, Rows, Training, mape_percent};
use millrig::numeric::random::Random;
use millrig::signal::{Block, Channel, Layout, Moments, Synchroniser};

pub fn peer_s(job: &str) -> f64 {
    peer("python_stack.py", &["--only", job, "--repeat", "2"])["best_cpu_s"][job].as_f64().unwrap()
}

fn normals(count: usize, index: u64) -> impl Iterator<Item = f64> {
    let mut random = Random::new(0, "bench", index);
    (0..count).map(move |_| random.normal())
}

fn samples(count: usize, index: u64) -> Vec<f32> {
    normals(count, index).map(|value| 1.0 + value as f32).collect()
}

fn task(rows: usize, width: usize, noise: f64, law: fn(&[f64]) -> f64) -> (Rows, Vec<f64>) {
    let inputs = Rows::of(width, normals(rows * width, 0));
    let targets =
        inputs.iter().zip(normals(rows, 1)).map(|(row, error)| law(row) + noise * error).collect();
    (inputs, targets)
}

fn synchronise_s(slow: usize, fast: usize) -> f64 {
    let channels = |count| vec![Channel { name: String::new(), unit: String::new() }; count];
    let layout = Layout {
        daq: channels(fast),
        daq_rate_hz: 12_800.0,
        controller: channels(slow),
        controller_rate_hz: 20.0,
    };
    let (polls, daq): (_, Vec<_>) =
        (samples(1201 * slow, 0), (0..fast as u64).map(|index| samples(768_000, index)).collect());
    best_s(10, || {
        let mut synchroniser = Synchroniser::new(&layout, &vec![true; slow + fast], 0.1);
        (0..).zip(polls.chunks(slow)).for_each(|(index, poll)| {
            synchroniser.push(f64::from(index) / 20.0, Block::Controller(poll))
        });
        synchroniser.push(0.0, Block::Daq(&daq));
        synchroniser.finish().iter().flatten().map(Moments::statistics).collect::<Vec<_>>()
    })
}

pub fn measure(bench: &mut Bench) {
    if bench.wants("signal") {
        bench.ratio(
            "spline and statistics, 11 channels",
            synchronise_s(11, 0),
            peer_s("sync_11"),
            4.0,
        );
        bench.ratio(
            "spline and statistics, 23 channels",
            synchronise_s(12, 11),
            peer_s("sync_23"),
            4.0,
        );
        let forces = samples(960 * 3 * 2000, 0);
        let ours_s = best_s(10, || {
            forces.chunks(2000).map(|window| Moments::of(window).features()).collect::<Vec<_>>()
        });
        bench.ratio("12 features of 2,880 windows", ours_s, peer_s("features"), 4.0);
    }
    if bench.wants("mlp") {
        let (rows, targets) =
            task(160, 14, 0.1, |row| row[..4].iter().map(|&x| libm::tanh(x)).sum());
        let ours_s = best_s(20, || {
            let mut random = Random::new(0, "bench", 2);
            let mut network = Mlp::new(14, &[32, 8], &mut random);
            network.train(
                &rows,
                &targets,
                Training { learning_rate: 0.001, dropout: 0.0, epochs: 1000 },
                &mut random,
            );
            network
        });
        bench.ratio("MLP, 1,000 epochs", ours_s, peer_s("mlp"), 8.0);
    }
    if bench.wants("elm") {
        let (rows, targets) =
            task(960, 39, 0.1, |row| 10.0 + row[..3].iter().map(|&x| libm::tanh(x)).sum::<f64>());
        let (train, test) = (rows.take(0..768), rows.take(768..960));
        let ours_s = best_s(50, || {
            let sizes = Elm::new(39, 200, 1.0, 0).search(&train, &targets[..768], &test, &[1e-6]);
            sizes
                .iter()
                .map(|predicted| mape_percent(predicted, &targets[768..]))
                .fold(f64::MAX, f64::min)
        });
        bench.ratio("ELM, search of 200 sizes", ours_s, peer_s("elm_search"), 2.5);
    }
    if bench.wants("forest") {
        let (rows, targets) =
            task(800, 150, 0.3, |x| 2.0 * x[0] + x[1] * x[1] + libm::sin(2.0 * x[2]) + x[3]);
        for (job, label, feature_share) in [
            ("forest", "forest, all features", 1.0),
            ("forest_third", "forest, a third at each split", 1.0 / 3.0),
        ] {
            let grow =
                || Forest::fit(&rows, &targets, Growth { feature_share, ..Growth::default() }, 0);
            bench.ratio(label, best_s(3, grow), peer_s(job), 15.0);
            let importances = grow().importances;
            assert!(
                importances[..4].iter().all(|real| importances[4..].iter().all(|idle| real > idle))
            );
        }
    }
}
