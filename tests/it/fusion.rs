//! `fusion` on plants that it was not tuned on.

use millrig::numeric::random::Random;
use millrig::numeric::stats;
use millrig::policy::{Observation, PolicySettings};

/// Errors count from the fourth part.
const STARTUP: usize = 3;

/// The offset of each part, from the readings of those before it.
fn offsets_um(readings_um: &[f64], tolerance_um: f64) -> Vec<f64> {
    let mut policy = PolicySettings::default().build(tolerance_um).unwrap();
    let mut offset_um = 0.0;
    let cut = |(pass, reading_um): (u64, &f64)| {
        offset_um = policy.decide(offset_um).unwrap().offset_um;
        policy
            .observe(&Observation::Cut {
                pass,
                offset_um,
                features: Vec::new(),
                estimate_um: Vec::new(),
            })
            .unwrap();
        policy
            .observe(&Observation::Measured {
                pass,
                offset_um,
                errors_um: vec![reading_um + offset_um],
            })
            .unwrap();
        offset_um
    };
    (1..).zip(readings_um).map(cut).collect()
}

fn ewma_offsets_um(readings_um: &[f64], gain: f64) -> Vec<f64> {
    let mut level_um = readings_um[0];
    let step = |&reading_um: &f64| {
        let before_um = level_um;
        level_um = stats::lerp(level_um, reading_um, gain);
        -before_um
    };
    readings_um.iter().map(step).collect()
}

fn rms_um(walls_um: &[Vec<f64>], offsets_um: impl Fn(usize) -> Vec<f64>) -> f64 {
    let of_series = |series: usize| {
        walls_um[series]
            .iter()
            .zip(offsets_um(series))
            .map(|(wall_um, offset_um)| wall_um + offset_um)
            .skip(STARTUP)
    };
    stats::rms(&Vec::from_iter((0..walls_um.len()).flat_map(of_series)))
}

/// Gives the next size from the number of the part, and may keep a level of its own.
type Plant = fn(&mut Random, u32, &mut f64) -> f64;

fn family(name: &str, parts: u32, plant: Plant) -> Vec<Vec<f64>> {
    let series = |index: u64| {
        let mut random = Random::new(1, name, index);
        let mut level = 0.0;
        (0..parts).map(|part| plant(&mut random, part, &mut level)).collect()
    };
    (0..100).map(series).collect()
}

/// Each with its parts and its tolerance.
const PLANTS: [(&str, u32, f64, Plant); 9] = [
    ("batches of five", 40, 50.0, |random, part, level| {
        if part % 5 == 0 {
            *level = 12.0 * random.normal();
        }
        *level + random.normal()
    }),
    ("an operator who turns the offset back", 60, 25.0, |random, _, level| {
        *level = if *level > 15.0 {
            random.between(-12.0, -4.0)
        } else {
            *level + random.between(0.0, 2.0)
        };
        *level + 1.5 * random.normal()
    }),
    ("steps of one size that stay", 20, 100.0, |random, _, level| {
        if random.uniform() < 0.12 {
            *level += 25.0_f64.copysign(random.normal());
        }
        *level + 2.0 * random.normal()
    }),
    ("rare steps beyond the tolerance", 50, 20.0, |random, _, level| {
        if random.uniform() < 0.06 {
            *level = random.between(-30.0, 30.0);
        }
        *level + random.normal()
    }),
    ("the warmth of the day", 72, 15.0, |random, part, _| {
        6.0 * libm::sin(f64::from(part) / 4.0) + 1.5 * random.normal()
    }),
    ("two pallets", 30, 20.0, |random, part, _| 3.0 * f64::from(part % 2) + random.normal()),
    ("a coarse gauge", 25, 50.0, |random, _, level| {
        *level += 2.0 * random.normal();
        5.0 * (*level / 5.0).round()
    }),
    ("noise that comes in bursts", 40, 30.0, |random, part, level| {
        *level += 0.5 * random.normal();
        *level + random.normal() * if part % 13 < 3 { 6.0 } else { 1.5 }
    }),
    ("nothing but even noise", 20, 50.0, |random, _, _| random.between(-6.0, 6.0)),
];

#[test]
fn it_is_within_five_percent_of_the_best_ewma_in_hindsight() {
    let ratios = PLANTS.map(|(name, parts, tolerance_um, plant)| {
        let sizes_um = family(name, parts, plant);
        let of_gain = |tenths: u32| {
            rms_um(&sizes_um, |series| ewma_offsets_um(&sizes_um[series], f64::from(tenths) / 10.0))
        };
        let own_um = rms_um(&sizes_um, |series| offsets_um(&sizes_um[series], tolerance_um));
        (name, own_um / stats::least((1..=10).map(of_gain)))
    });
    println!("{ratios:.3?}");
    assert!(ratios.iter().all(|(_, ratio)| *ratio <= 1.05), "{ratios:.3?}");
}

#[test]
fn strays_cost_little_and_a_ramp_is_caught_at_once() {
    let walls_um =
        family("warm-up", 120, |random, part, _| 0.15 * f64::from(part) + 2.0 * random.normal());
    let mut random = Random::new(1, "gauge", 0);
    let mut scored = |walls_um: &[Vec<f64>], stray_share: f64| {
        let mut read = |wall_um: &f64| {
            let stray_um =
                if random.uniform() < stray_share { random.between(25.0, 60.0) } else { 0.0 };
            wall_um + stray_um + 0.7 * random.normal()
        };
        let readings_um = Vec::from_iter(
            walls_um.iter().map(|series| Vec::from_iter(series.iter().map(&mut read))),
        );
        rms_um(walls_um, |series| offsets_um(&readings_um[series], 20.0))
    };
    let steep_um = family("ramp", 20, |_, part, _| 4.0 * f64::from(part));
    let gentle_um = family("ramp", 20, |_, part, _| 1.5 * f64::from(part));
    let found_um = [
        scored(&walls_um, 0.0),
        scored(&walls_um, 0.1),
        scored(&walls_um, 0.2),
        scored(&steep_um, 0.0),
        scored(&gentle_um, 0.0),
    ];
    println!("{found_um:.2?}");
    assert!(
        found_um
            .iter()
            .zip([2.3, 3.7, 5.0, 1.7, 1.4])
            .all(|(found_um, most_um)| *found_um <= most_um),
        "{found_um:?}"
    );
}

#[test]
fn no_reading_however_absurd_gives_an_offset_that_is_no_number() {
    for absurd_um in [0.0, 1e-9, 1e6, -1e15, 1e100] {
        let mut readings_um = vec![5.0; 400];
        readings_um[0] = absurd_um;
        readings_um[40] = absurd_um;
        let offsets_um = offsets_um(&readings_um, 20.0);
        assert!(offsets_um.iter().all(|offset_um| offset_um.is_finite()), "{absurd_um}");
        assert!((offsets_um[399] + 5.0).abs() < 0.1, "{absurd_um}: {}", offsets_um[399]);
    }
}
