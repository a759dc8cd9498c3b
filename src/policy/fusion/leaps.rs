//! Waits for a second reading before it follows one that is several tolerances off.
//!
//! The filters would follow such a leap part of the way. That spoils the next part whether it was a stray
//! or a jump, where waiting spoils it only for a jump.

/// A leap is this many tolerances from the forecast, and this many usual misses...
const LEAP_TOLERANCES: f64 = 5.0;
const LEAP_MISSES: f64 = 6.0;
/// ...and this many times the greatest that has proved true.
const LEAP_GROWTH: f64 = 1.5;
/// After this many in a row, the filters have their way.
const LEAPS_MAX: usize = 2;

pub(super) struct Leaps {
    least_um: f64,
    /// The last forecast that was given out.
    given_um: Option<f64>,
    /// How many readings in a row have leapt from that, and how far the last one did.
    in_a_row: usize,
    last_um: f64,
}

impl Leaps {
    pub fn new(tolerance_um: f64) -> Self {
        Self { least_um: LEAP_TOLERANCES * tolerance_um, given_um: None, in_a_row: 0, last_um: 0.0 }
    }

    /// Takes in a reading, with the bank's forecast of it.
    pub fn read(&mut self, reading_um: f64, forecast_um: f64, usual_miss_um2: f64) {
        let expected_um = self.given_um.filter(|_| self.in_a_row > 0).unwrap_or(forecast_um);
        self.last_um = (reading_um - expected_um).abs();
        let is_leap = self.last_um > self.least_um.max(LEAP_MISSES * usual_miss_um2.sqrt());
        self.in_a_row = if is_leap { self.in_a_row + 1 } else { 0 };
    }

    /// The forecast to give out. That for a tool which has had no reading is never held back.
    pub fn screened_um(
        &mut self,
        forecast_um: f64,
        last_was_sound: bool,
        tool_is_unread: bool,
    ) -> f64 {
        let is_confirmed = self.in_a_row > LEAPS_MAX || (self.in_a_row > 1 && last_was_sound);
        if is_confirmed {
            self.least_um = self.least_um.max(LEAP_GROWTH * self.last_um);
        }
        if is_confirmed || tool_is_unread {
            self.in_a_row = 0;
        }
        if self.in_a_row == 0 {
            self.given_um = Some(forecast_um);
        }
        self.given_um.unwrap_or(forecast_um)
    }
}
