//! How a control spells an offset.

use serde::{Deserialize, Serialize};

/// The unit, the meaning and the increment of a wear register. A larger value leaves more material.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spelling {
    /// Whether it works in inches.
    pub inch: bool,
    /// Whether it holds a diameter, so that the path moves by half of it.
    pub diameter: bool,
    /// The decimals of its increment.
    pub decimals: i16,
    /// Whether its offset memory is C, which keeps radius and length apart. If not, it is B.
    pub memory_c: bool,
}

impl Spelling {
    /// The decimals of an increment under the bits of parameter 5042, unless more than one is set.
    pub fn decimals_of(bits: i32, inch: bool) -> Option<i16> {
        let metric = [(0, 3), (1, 2), (2, 4), (4, 5), (8, 6)]
            .iter()
            .find(|(known, _)| *known == bits & 0xf)?
            .1;
        Some(metric + i16::from(inch))
    }

    /// Micrometres in one unit of length.
    pub fn unit_um(&self) -> f64 {
        if self.inch { 25_400.0 } else { 1000.0 }
    }

    /// The register's value at this many increments.
    pub fn value(&self, increments: i64) -> f64 {
        increments as f64 / libm::exp10(self.decimals.into())
    }

    /// The increments nearest to a register's value.
    pub fn increments(&self, value: f64) -> i64 {
        (value * libm::exp10(self.decimals.into())).round() as i64
    }

    /// How far this many increments move one wall.
    pub fn wall_um(&self, increments: i64) -> f64 {
        increments as f64 * self.unit_um()
            / libm::exp10(self.decimals.into())
            / if self.diameter { 2.0 } else { 1.0 }
    }

    /// The increments that move one wall nearest to this.
    pub fn of_wall(&self, offset_um: f64) -> i64 {
        (offset_um / self.wall_um(1)).round() as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_s_offset_is_spelled_as_the_screen_shows_it() {
        for (inch, diameter, decimals, increments, shown) in [
            (false, false, 3, -127, -0.127),
            (false, true, 4, -2540, -0.254),
            (true, false, 4, -50, -0.005),
            (true, true, 5, -1000, -0.01),
        ] {
            let spelling = Spelling { inch, diameter, decimals, memory_c: true };
            assert_eq!([-127.02, -126.98].map(|um| spelling.of_wall(um)), [increments; 2]);
            assert_eq!(
                (spelling.value(increments), spelling.increments(shown)),
                (shown, increments)
            );
            assert!((spelling.wall_um(increments) + 127.0).abs() < 1e-9);
        }
    }

    #[test]
    fn the_increment_follows_the_low_bits_of_its_parameter() {
        let metric = [0, 1, 2, 4, 8, 0x42, 3].map(|bits| Spelling::decimals_of(bits, false));
        assert_eq!(metric, [Some(3), Some(2), Some(4), Some(5), Some(6), Some(4), None]);
        assert_eq!(Spelling::decimals_of(0, true), Some(4));
    }
}
