//! How the virtual control answers each command, those that FANUC's library sends included.

use super::{SERIES, VirtualControl};
use crate::link::focas::codec::{self, RADIUS_WEAR, Reply, Request, command::*, real, words};
use crate::link::{Slot, Spelling};

const UNKNOWN: i16 = 1;
const LENGTH: i16 = 2;
const NUMBER: i16 = 3;
const ATTRIBUTE: i16 = 4;
const PROTECTED: i16 = 7;

/// The numbers of a range of common variables.
fn common(first: i32, last: i32) -> Result<std::ops::RangeInclusive<i32>, i16> {
    let within = |low, high| low <= first && first <= last && last <= high;
    if within(100, 199) || within(500, 999) { Ok(first..=last) } else { Err(NUMBER) }
}

impl VirtualControl {
    fn in_alarm(&self) -> bool {
        let (finished, started) = (self.slot(Slot::Finished), self.slot(Slot::Started));
        self.alarm.is_some()
            || self
                .troubles
                .alarm_after
                .is_some_and(|pass| pass as f64 == finished && started == finished)
    }

    /// `count` channels from `first` on, in `slots` numbers of so many decimals.
    fn channels(&self, (first, count): (usize, usize), slots: usize, decimals: i16) -> Vec<u8> {
        let inches = self.spelling.inch && (2..6).contains(&first);
        let (decimals, unit) = if inches { (decimals + 2, 25.4) } else { (decimals, 1.0) };
        let value = |slot: usize| {
            if slot < count { f64::from(self.channels[first + slot]) / unit } else { 0.0 }
        };
        (0..slots)
            .flat_map(|slot| {
                real((value(slot) * libm::exp10(decimals.into())).round() as i32, decimals)
            })
            .collect()
    }

    fn write(
        &mut self,
        Request { command, arguments: [first, last, selector, _], data, .. }: &Request,
    ) -> Reply {
        self.writes.insert((*command, *first, *selector));
        let (values, rest) = data.as_chunks::<8>();
        if self.random.uniform() < self.troubles.refuse_writes {
            return Err(PROTECTED);
        }
        let last =
            if *command == 0xa8 { first.saturating_add(values.len() as i32 - 1) } else { *last };
        (rest.is_empty() && i64::from(last) - i64::from(*first) + 1 == values.len() as i64)
            .then_some(())
            .ok_or(LENGTH)?;
        if *command == WRITE_OFFSETS {
            (*selector == RADIUS_WEAR).then_some(()).ok_or(PROTECTED)?;
            (*first >= 1 && last <= 999).then_some(()).ok_or(NUMBER)?;
            self.wear.extend(
                (*first as u32..)
                    .zip(values.iter().map(|value| codec::long(value, 0).map_or(0, i64::from))),
            );
            return Ok(Vec::new());
        }
        for (number, value) in common(*first, last)?.zip(values) {
            self.set(
                number,
                if *command == 0xa8 {
                    Some(f64::from_be_bytes(*value)).filter(|value| value.is_finite())
                } else {
                    codec::real_at(value, 0)
                },
            );
        }
        Ok(if *command == 0xa8 { (values.len() as i32).to_be_bytes().into() } else { Vec::new() })
    }

    /// Answers one command.
    pub fn answer(&mut self, request: &Request) -> Reply {
        let ([first, second, third, _], Spelling { inch, diameter, decimals, memory_c }) =
            (request.arguments, self.spelling);
        let (names, longs) = ([b"X\0\0\0", b"Y\0\0\0", b"Z\0\0\0"], |longs: &[i32]| {
            longs.iter().flat_map(|long| long.to_be_bytes()).collect::<Vec<u8>>()
        });
        let (alarm, variable) = (self.in_alarm(), |number| self.variables.get(&number).copied());
        Ok(match request.command {
            SYSTEM => [&words(&[0x0202, 32])[..], b"31 M", SERIES.as_bytes(), b"01.003"].concat(),
            STATUS => words(&[
                1,
                3 * u16::from(self.running),
                (self.channels[2] > 0.0).into(),
                0,
                0,
                alarm.into(),
                0,
            ]),
            ALARMS => longs(&[i32::from(alarm) << 8]),
            0x23 if alarm => [
                longs(&[3000, 8, 0, 5]),
                b"ALARM"
                    .iter()
                    .copied()
                    .chain(std::iter::repeat(0))
                    .take(request.arguments[3].clamp(32, 64) as usize)
                    .collect(),
            ]
            .concat(),
            0x23 => Vec::new(),
            0x1c => longs(&[1000, 1000]),
            0x1d => longs(&[0]),
            FEED => self.channels((2, 1), 1, 0),
            SPEED => self.channels((0, 1), 1, 0),
            POSITION if (0..=9).contains(&first) && second == -1 => {
                self.channels((3, if matches!(first, 3 | 7 | 9) { 0 } else { 3 }), 32, 3)
            }
            POSITION if (1..=3).contains(&second) => self.channels((2 + second as usize, 1), 1, 3),
            SERVO if (0..=3).contains(&first) => {
                self.channels((if first == 3 { 9 } else { 6 }, 3), 32, 2)
            }
            SPINDLE if matches!(first, 0 | 4) => self.channels((1, 1), 8, 2),
            SPINDLE => self.channels((0, 1), 8, 0),
            POSITION | SERVO => return Err(ATTRIBUTE),
            AXIS_NAMES => {
                names.iter().flat_map(|name| name.repeat(if first == -1 { 4 } else { 1 })).collect()
            }
            0x8a => b"S1\0\0".into(),
            READ_MACROS => common(first, second)?
                .flat_map(|number| codec::macro_real(variable(number)))
                .collect(),
            0xa7 => common(first, first.saturating_add(second).saturating_sub(1))?
                .flat_map(|number| variable(number).map_or([0xff; 8], f64::to_be_bytes))
                .collect(),
            WRITE_MACROS | WRITE_OFFSETS | 0xa8 => self.write(request)?,
            OFFSET_MEMORY => {
                words(&[0, 999, u16::from(!self.memory_a) * (1 + u16::from(memory_c)), 0])
            }
            READ_OFFSETS if !(1 <= first && first <= second && second <= 999) => {
                return Err(NUMBER);
            }
            READ_OFFSETS if !matches!(third, 0..4 | 1000..1004) => return Err(ATTRIBUTE),
            READ_OFFSETS => (first..=second)
                .flat_map(|register| {
                    real(
                        self.wear
                            .get(&(register as u32))
                            .filter(|_| matches!(third, 3 | RADIUS_WEAR))
                            .map_or(0, |&wear| wear as i32),
                        decimals,
                    )
                })
                .collect(),
            PARAMETER => {
                let increment = (0..16)
                    .find(|&bits| Spelling::decimals_of(bits, inch) == Some(decimals))
                    .unwrap_or(0);
                let bits = [
                    (0, 4 * i32::from(inch)),
                    (1013, 0),
                    (5004, 4 * i32::from(diameter)),
                    (5042, increment),
                ]
                .iter()
                .find(|known| known.0 == first)
                .ok_or(NUMBER)?
                .1;
                [longs(&[first, 0]), real(bits, 0).repeat(32)].concat()
            }
            0x8001 => vec![
                0;
                usize::try_from(i64::from(second) - i64::from(first) + 1)
                    .ok()
                    .filter(|&bytes| bytes <= 2000)
                    .ok_or(LENGTH)?
            ],
            0xe1 => vec![0; 4],
            0x98 => vec![0; 2],
            0xa4 => words(&[if first % 2 == 0 { 3 } else { 1 }]),
            0x88 if first >= 3 => words(&[3 + u16::from(inch); 64]),
            0x88 => words(&[inch.into(); 64]),
            0xa3 => vec![0; 128],
            0x1b => [
                longs(&[9]),
                words(&[if first == 1 { decimals as u16 } else { 3 + 2 * u16::from(inch) }; 2])
                    .repeat(if first == 0 { 32 } else { 1 }),
            ]
            .concat(),
            _ => return Err(UNKNOWN),
        })
    }
}
