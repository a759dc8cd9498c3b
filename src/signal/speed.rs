//! Finds the spindle's true speed from the tones of a cut, which lie at whole multiples of it.
//!
//! Each speed is scored by the tones at its orders, less what chance would put there. A tone's amplitude
//! counts for little, since one of chatter may be a hundred times as strong as those of the teeth.

use super::tones::{Tone, Tones};
use crate::numeric::stats;

/// The true speed is sought within this share of the one that was set.
const SEARCHED_SHARE: f64 = 0.04;
/// A tone is at an order if it lies within half a line of it, and this share for the speed's wavering.
const WAVERING_SHARE: f64 = 2e-4;
const ORDERS_MAX: usize = 48;
/// The evidence has this many places to a line, and chance is its mean over this many parts.
const PLACES_PER_LINE: f64 = 4.0;
const CHANCE_PARTS: usize = 32;
const PLACES_MAX: f64 = 1e6;
/// A tone this many times above the noise counts in full.
const FULL_PROMINENCE: f64 = 50.0;
/// The best speed must score this many times as much as any that differs from it by this share.
const LEAD_MIN: f64 = 1.5;
const RIVAL_SHARE: f64 = 0.003;
/// Within the searched share, any tone above this order lies near some order.
const TELLING_ORDER_MAX: usize = 8;
/// It takes this many orders to bear out a speed that no telling order does.
const ORDERS_MIN: usize = 3;
/// With no speed to go by, the signal must repeat this often within the stretch, and at most so fast.
const PERIODS_MIN: f64 = 8.0;
const REPEAT_HZ_MAX: f64 = 3000.0;
const FLUTES_MAX: usize = 8;
/// The orders of the teeth have this share of the power, and the second stands this many times above those
/// beside it, which runout makes.
const TEETH_SHARE_MIN: f64 = 0.7;
const TOOTH_PROMINENCE: f64 = 1.25;

/// The frequency at which a cut repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repeat {
    /// That of the spindle.
    Spindle(f64),
    /// That of the teeth or of the spindle. Nothing shows which.
    Unsure(f64),
}

fn reach_hz(tones: &Tones, hz: f64) -> f64 {
    tones.line_hz / 2.0 + WAVERING_SHARE * hz
}

/// What all the channels show at each frequency, less what chance gives near it.
struct Evidence {
    step_hz: f64,
    weights: Vec<f64>,
}

impl Evidence {
    fn of(channels: &[Tones]) -> Self {
        let top_hz = stats::greatest(channels.iter().map(|tones| tones.nyquist_hz));
        let step_hz = (stats::least(channels.iter().map(|tones| tones.line_hz)) / PLACES_PER_LINE)
            .max(top_hz / PLACES_MAX);
        let mut weights = vec![0.0; (top_hz / step_hz) as usize + 1];
        for tones in channels {
            for tone in &tones.all {
                let weight = (libm::log(tone.prominence) / libm::log(FULL_PROMINENCE)).min(1.0);
                let [first, last] = [-1.0, 1.0].map(|side| {
                    ((tone.hz + side * reach_hz(tones, tone.hz)) / step_hz).round() as usize
                });
                for place in weights.iter_mut().take(last + 1).skip(first) {
                    *place += weight;
                }
            }
        }
        let part = weights.len().div_ceil(CHANCE_PARTS);
        for part in weights.chunks_mut(part) {
            let chance = stats::mean(part);
            for weight in part {
                *weight -= chance;
            }
        }
        Self { step_hz, weights }
    }

    /// How many orders of a frequency are counted.
    fn orders(&self, hz: f64) -> usize {
        (((self.weights.len() - 1) as f64 * self.step_hz / hz) as usize).min(ORDERS_MAX)
    }

    /// Each frequency between two with its score. From one to the next, the highest order moves by one place.
    fn scores(&self, from_hz: f64, to_hz: f64) -> impl Iterator<Item = (f64, f64)> {
        let next = |&hz: &f64| Some(hz + self.step_hz / self.orders(hz).max(1) as f64);
        let at = |hz: f64| self.weights[(hz / self.step_hz + 0.5) as usize];
        let score =
            move |hz: f64| (hz, (1..=self.orders(hz)).map(|order| at(order as f64 * hz)).sum());
        std::iter::successors(Some(from_hz), next)
            .take_while(move |&hz| hz <= to_hz && self.orders(hz) > 0)
            .map(score)
    }
}

fn best(scores: impl Iterator<Item = (f64, f64)>) -> Option<(f64, f64)> {
    scores.max_by(|one, other| one.1.total_cmp(&other.1)).filter(|(_, score)| *score > 0.0)
}

/// The tones that lie at the orders of one frequency, each with its order.
struct Comb(Vec<(usize, Tone)>);

impl Comb {
    fn at(channels: &[Tones], hz: f64) -> Self {
        let mut matched = Vec::new();
        for tones in channels {
            for &tone in &tones.all {
                let order = (tone.hz / hz).round() as usize;
                if (1..=ORDERS_MAX).contains(&order)
                    && (tone.hz - order as f64 * hz).abs() <= 1.5 * reach_hz(tones, tone.hz)
                {
                    matched.push((order, tone));
                }
            }
        }
        Self(matched)
    }

    /// The frequency that its tones give.
    fn hz(&self) -> f64 {
        stats::median(&Vec::from_iter(self.0.iter().map(|(order, tone)| tone.hz / *order as f64)))
    }

    fn has(&self, order: usize) -> bool {
        self.0.iter().any(|(its, _)| *its == order)
    }

    fn orders(&self) -> usize {
        (1..=ORDERS_MAX).filter(|&order| self.has(order)).count()
    }

    /// The power at the orders that are meant, over all channels.
    fn power(&self, is_meant: impl Fn(usize) -> bool) -> f64 {
        self.0
            .iter()
            .filter(|(order, _)| is_meant(*order))
            .map(|(_, tone)| tone.share * tone.share)
            .sum()
    }

    /// Whether the multiples of `flutes` stand out from the orders between them.
    fn has_teeth(&self, flutes: usize) -> bool {
        let amplitude = |order: usize| self.power(|its| its == order).sqrt();
        let stands_out = |order: usize| {
            amplitude(order)
                > TOOTH_PROMINENCE * (amplitude(order - 1) + amplitude(order + 1)) / 2.0
        };
        let lead =
            self.power(|order| order % flutes == 0) >= TEETH_SHARE_MIN * self.power(|_| true);
        lead && stands_out(flutes) && stands_out(2 * flutes)
    }
}

/// The spindle's frequency near the one that was set, if the tones bear one out.
pub fn spindle_near(channels: &[Tones], set_hz: f64) -> Option<f64> {
    channels.first()?;
    let evidence = Evidence::of(channels);
    let scores = Vec::from_iter(
        evidence.scores(set_hz * (1.0 - SEARCHED_SHARE), set_hz * (1.0 + SEARCHED_SHARE)),
    );
    let (hz, score) = best(scores.iter().copied())?;
    let comb = Comb::at(channels, hz);
    let lowest_order = (1..=ORDERS_MAX).find(|&order| comb.has(order))?;
    // A speed is no rival while it still has the same tones at its orders.
    let line_hz = stats::greatest(channels.iter().map(|tones| tones.line_hz));
    let apart_hz = (RIVAL_SHARE * hz).max(2.0 * line_hz / lowest_order as f64);
    let rival = best(scores.into_iter().filter(|(other_hz, _)| (other_hz - hz).abs() > apart_hz));
    let leads = rival.is_none_or(|(_, its)| score >= LEAD_MIN * its);
    let is_borne_out = lowest_order <= TELLING_ORDER_MAX || comb.orders() >= ORDERS_MIN;
    // A wrong speed shares some orders with the true one, and the rest would pass for chatter.
    let is_refuted = || match repeat_of(channels, None) {
        Some(Repeat::Spindle(other_hz)) => {
            let ratio = (hz / other_hz).max(other_hz / hz);
            (ratio / ratio.round() - 1.0).abs() > SEARCHED_SHARE
        }
        _ => false,
    };
    (leads && is_borne_out && !is_refuted()).then(|| comb.hz())
}

/// The frequency at which a cut repeats, with no speed to go by.
pub fn repeat_of(channels: &[Tones], flutes: Option<usize>) -> Option<Repeat> {
    channels.first()?;
    let evidence = Evidence::of(channels);
    let slowest_hz = PERIODS_MIN * stats::greatest(channels.iter().map(|tones| tones.line_hz));
    // Half a frequency has the same tones among twice as many orders, and must score less.
    let over_its_scatter = |(hz, score): (f64, f64)| {
        (hz, score / (evidence.orders(hz).max(TELLING_ORDER_MAX) as f64).sqrt())
    };
    let (found_hz, _) = best(evidence.scores(slowest_hz, REPEAT_HZ_MAX).map(over_its_scatter))?;
    let comb = Comb::at(channels, found_hz);
    let low_orders = (1..=TELLING_ORDER_MAX).filter(|&order| comb.has(order)).count();
    if low_orders < ORDERS_MIN {
        return None;
    }
    let mut counts = flutes.map_or(2..=FLUTES_MAX, |flutes| flutes.max(2)..=flutes);
    if flutes == Some(1) || counts.clone().any(|flutes| comb.has_teeth(flutes)) {
        return Some(Repeat::Spindle(comb.hz()));
    }
    // What was found may be the teeth, with runout between their orders.
    let with_runout = counts.find_map(|flutes| {
        let finer = Comb::at(channels, comb.hz() / flutes as f64);
        let between =
            (1..3 * flutes).filter(|&order| order % flutes != 0 && finer.has(order)).count();
        (between >= ORDERS_MIN && finer.has(1) && finer.has_teeth(flutes)).then(|| finer.hz())
    });
    Some(with_runout.map_or(Repeat::Unsure(comb.hz()), Repeat::Spindle))
}
