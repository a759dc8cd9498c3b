//! Finds the spindle's true speed from the tones of a cut, which lie at whole multiples of it.

use super::tones::{Tone, Tones};

/// The true speed is sought within this share of the one that was set.
const SEARCHED_SHARE: f64 = 0.04;
/// A tone is at an order if it lies within half a line of it, and this share for the speed's wavering.
const WAVERING_SHARE: f64 = 4e-4;
/// The speed may be that of any of this many tones of each channel, divided by an order.
const LEADING_TONES: usize = 16;
/// Within the searched share, any tone above this order lies near some order.
const TELLING_ORDER_MAX: f64 = 8.0;
/// It takes this many tones to bear out a speed that no telling order does.
const TONES_MIN: usize = 3;
const FLUTES_MAX: usize = 12;
/// With no speed to go by, the signal must repeat this often within the stretch, and at most so fast.
const PERIODS_MIN: f64 = 8.0;
const REPEAT_HZ_MAX: f64 = 3000.0;
/// The orders of the teeth stand this many times above those beside them, which runout makes.
const TOOTH_PROMINENCE: f64 = 1.5;

/// The frequency at which a cut repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repeat {
    /// That of the spindle.
    Spindle(f64),
    /// That of the teeth or of the spindle. Nothing shows which.
    Unsure(f64),
}

/// The tones that lie at whole multiples of one frequency.
struct Comb {
    hz: f64,
    /// Each with its order and its channel.
    matched: Vec<(f64, Tone, usize)>,
}

impl Comb {
    fn at(channels: &[Tones], hz: f64) -> Self {
        let mut matched = Vec::new();
        for (channel, tones) in channels.iter().enumerate() {
            for &tone in &tones.all {
                let order = (tone.hz / hz).round();
                if order >= 1.0
                    && (tone.hz - order * hz).abs()
                        <= tones.line_hz / 2.0 + WAVERING_SHARE * tone.hz
                {
                    matched.push((order, tone, channel));
                }
            }
        }
        Self { hz, matched }
    }

    /// Many weak tones must outweigh one strong tone of chatter, so amplitudes count little.
    fn score(&self) -> f64 {
        self.matched.iter().map(|(_, tone, _)| tone.share.sqrt().sqrt()).sum()
    }

    fn best(channels: &[Tones], candidates_hz: impl Iterator<Item = f64>) -> Option<Self> {
        let combs = candidates_hz.map(|hz| Self::at(channels, Self::at(channels, hz).fitted_hz()));
        combs
            .filter(|comb| !comb.matched.is_empty())
            .max_by(|one, other| one.score().total_cmp(&other.score()))
    }

    /// The frequency that fits its tones best, by least squares.
    fn fitted_hz(&self) -> f64 {
        let sum = |of: fn(f64, &Tone) -> f64| {
            self.matched
                .iter()
                .map(|(order, tone, _)| tone.share * order * of(*order, tone))
                .sum::<f64>()
        };
        if self.matched.is_empty() {
            self.hz
        } else {
            sum(|_, tone| tone.hz) / sum(|order, _| order)
        }
    }

    fn orders(&self) -> usize {
        std::collections::BTreeSet::from_iter(self.matched.iter().map(|(order, ..)| *order as u64))
            .len()
    }

    /// The amplitude at an order, over all channels.
    fn amplitude(&self, order: usize) -> f64 {
        self.matched
            .iter()
            .filter(|(its, ..)| *its == order as f64)
            .map(|(_, tone, _)| tone.share)
            .sum()
    }

    /// Whether the first two multiples of `flutes` stand above the orders beside them, of which some show.
    fn has_teeth(&self, flutes: usize) -> bool {
        let stands_out = |order: usize| {
            self.amplitude(order)
                > TOOTH_PROMINENCE * self.amplitude(order - 1).max(self.amplitude(order + 1))
        };
        let between = (1..3 * flutes)
            .filter(|order| order % flutes != 0 && self.amplitude(*order) > 0.0)
            .count();
        stands_out(flutes) && stands_out(2 * flutes) && between >= TONES_MIN.min(2 * flutes - 1)
    }
}

fn leading_hz(channels: &[Tones]) -> impl Iterator<Item = f64> {
    channels.iter().flat_map(|tones| tones.all.iter().take(LEADING_TONES)).map(|tone| tone.hz)
}

/// The spindle's frequency near the one that was set, if the tones bear one out.
pub fn spindle_near(channels: &[Tones], set_hz: f64) -> Option<f64> {
    let candidates_hz = leading_hz(channels).flat_map(|hz| {
        let [lowest, highest] =
            [1.0 + SEARCHED_SHARE, 1.0 - SEARCHED_SHARE].map(|share| hz / set_hz / share);
        (lowest.ceil().max(1.0) as u32..=highest as u32)
            .take(FLUTES_MAX)
            .map(move |order| hz / f64::from(order))
    });
    let comb = Comb::best(channels, candidates_hz)?;
    let is_telling = comb.matched.iter().any(|(order, tone, _)| {
        *order <= TELLING_ORDER_MAX && (tone.share == 1.0 || comb.orders() > 1)
    });
    (is_telling || comb.orders() >= TONES_MIN).then(|| comb.fitted_hz())
}

/// The frequency at which a cut repeats, with no speed to go by.
pub fn repeat_of(channels: &[Tones], flutes: Option<usize>) -> Option<Repeat> {
    let slowest_hz = PERIODS_MIN * channels.iter().map(|tones| tones.line_hz).fold(0.0, f64::max);
    let candidates_hz = leading_hz(channels).filter(|hz| (slowest_hz..REPEAT_HZ_MAX).contains(hz));
    let comb = Comb::best(channels, candidates_hz).filter(|comb| comb.orders() >= TONES_MIN)?;
    let counts = flutes.map_or(2..=FLUTES_MAX, |flutes| flutes.max(2)..=flutes);
    if counts.clone().any(|flutes| comb.has_teeth(flutes)) {
        return Some(Repeat::Spindle(comb.fitted_hz()));
    }
    // The tone that was found may be that of the teeth, with the spindle's own too weak to show.
    let finer = counts.map(|flutes| (flutes, Comb::at(channels, comb.fitted_hz() / flutes as f64)));
    let with_teeth =
        finer.filter(|(flutes, finer)| finer.hz >= slowest_hz / 2.0 && finer.has_teeth(*flutes));
    if let Some((_, finer)) = with_teeth.rev().max_by_key(|(_, finer)| finer.orders()) {
        return Some(Repeat::Spindle(finer.fitted_hz()));
    }
    Some(if flutes == Some(1) {
        Repeat::Spindle(comb.fitted_hz())
    } else {
        Repeat::Unsure(comb.fitted_hz())
    })
}
