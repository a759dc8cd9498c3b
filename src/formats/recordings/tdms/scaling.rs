//! The scales that turn a channel's raw values into its unit.

use super::metadata::Object;
use crate::numeric::stats;

/// A scale has at most this many terms or points.
const TERMS_MAX: usize = 10_000;
/// DAQmx's codes for the bridges of strain gauges.
const FULL_BRIDGES: [f64; 3] = [10183.0, 10184.0, 10185.0];
const HALF_BRIDGES: [f64; 2] = [10188.0, 10189.0];
const QUARTER_BRIDGES: [f64; 2] = [10271.0, 10272.0];
const NEWTON_STEPS: usize = 6;

#[derive(Clone)]
enum Scale {
    /// The constant term is first.
    Polynomial(Vec<f64>),
    /// Points of raw and scaled values, by rising raw ones.
    Table(Vec<(f64, f64)>),
    /// With v the output over the excitation, a bridge's strain is -gain v / (linear + bent v).
    Strain { zero_v: f64, excitation_v: f64, gain: f64, linear: f64, bent: f64 },
    /// A platinum resistor: R = R₀ (1 + A T + B T² + C (T - 100) T³), with C for frost alone.
    Resistor { current_a: f64, leads_ohm: f64, r0_ohm: f64, terms: [f64; 3] },
}

impl Scale {
    fn strain(number: &dyn Fn(&str) -> Option<f64>) -> Option<Self> {
        let poisson = number("Poisson_Ratio")?;
        let bridge = number("Configuration")?;
        let (linear, bent) = match FULL_BRIDGES
            .iter()
            .chain(&HALF_BRIDGES)
            .chain(&QUARTER_BRIDGES)
            .position(|code| *code == bridge)?
        {
            0 => (4.0, 0.0),
            1 => (2.0 * (1.0 + poisson), 0.0),
            2 => (2.0 * (1.0 + poisson), 2.0 * (1.0 - poisson)),
            3 => (1.0 + poisson, 2.0 * (1.0 - poisson)),
            4 => (2.0, 0.0),
            _ => (1.0, 2.0),
        };
        let leads = if FULL_BRIDGES.contains(&bridge) {
            1.0
        } else {
            1.0 + number("Lead_Wire_Resistance")? / number("Gage_Resistance")?
        };
        let gain = 4.0 * number("Bridge_Shunt_Calibration_Gain_Adjustment")? * leads
            / number("Gage_Factor")?;
        Some(Self::Strain {
            zero_v: number("Initial_Bridge_Voltage")?,
            excitation_v: number("Voltage_Excitation")?,
            gain,
            linear,
            bent,
        })
    }

    /// The scale of a kind, from the properties that `number` gives.
    fn of(kind: &str, number: &dyn Fn(&str) -> Option<f64>) -> Option<Self> {
        let list = |name: &str, usual: Option<f64>| -> Option<Vec<f64>> {
            let count = number(&format!("{name}_Size")).or(usual)? as usize;
            (count <= TERMS_MAX)
                .then(|| (0..count).map(|term| number(&format!("{name}[{term}]"))).collect())?
        };
        match kind {
            "Linear" => Some(Self::Polynomial(vec![number("Y_Intercept")?, number("Slope")?])),
            "Polynomial" => list("Coefficients", Some(4.0)).map(Self::Polynomial),
            "Table" => {
                let mut points = Vec::from_iter(
                    list("Pre_Scaled_Values", None)?.into_iter().zip(list("Scaled_Values", None)?),
                );
                points.sort_by(|one, other| one.0.total_cmp(&other.0));
                (!points.is_empty()).then_some(Self::Table(points))
            }
            "Strain" => Self::strain(number),
            "RTD" => {
                // Four wires cancel both leads, and three cancel one.
                let leads = (4.0 - number("Resistance_Configuration")?).clamp(0.0, 2.0);
                Some(Self::Resistor {
                    current_a: number("Current_Excitation")?,
                    leads_ohm: leads * number("Lead_Wire_Resistance")?,
                    r0_ohm: number("R0_Nominal_Resistance")?,
                    terms: [number("A")?, number("B")?, number("C")?],
                })
            }
            _ => None,
        }
    }

    fn scaled(&self, raw: f64) -> f64 {
        match *self {
            Self::Polynomial(ref terms) => terms.iter().rfold(0.0, |sum, term| sum * raw + term),
            Self::Table(_) if raw.is_nan() => raw,
            Self::Table(ref points) => stats::along(points, raw),
            Self::Strain { zero_v, excitation_v, gain, linear, bent } => {
                let share = (raw - zero_v) / excitation_v;
                -gain * share / (linear + bent * share)
            }
            Self::Resistor { current_a, leads_ohm, r0_ohm, terms: [a, b, c] } => {
                let rise = (raw / current_a - leads_ohm) / r0_ohm - 1.0;
                let c = if rise < 0.0 { c } else { 0.0 };
                let step = |t: f64, _| {
                    t - (t * (a + t * (b + c * (t - 100.0) * t)) - rise)
                        / (a + t * (2.0 * b + c * t * (4.0 * t - 300.0)))
                };
                (0..NEWTON_STEPS).fold(rise / a, step)
            }
        }
    }
}

/// The scales of a channel, in the order in which they apply.
#[derive(Clone)]
pub(super) struct Scaling {
    bit: Option<u32>,
    scales: Vec<Scale>,
}

/// The number of the scale that gives an object's values, if it has any.
fn last_scale(object: &Object) -> Option<u32> {
    let is_typed =
        |scale: &u32| object.properties.contains_key(&format!("NI_Scale[{scale}]_Scale_Type"));
    match object.number("NI_Number_Of_Scales") {
        Some(count) => (count as u32).checked_sub(1),
        None => (0..16).rfind(is_typed),
    }
}

impl Scaling {
    /// A channel with no scale takes that of its group, and then that of the file: its `parents`. The error
    /// is the kind of a scale that cannot be applied.
    pub fn of(channel: &Object, parents: &[&Object]) -> Result<Self, String> {
        let mut scaling = Self { bit: channel.bit, scales: Vec::new() };
        let is_scaled = |object: &Object| {
            object.properties.get("NI_Scaling_Status").is_some_and(|status| status == "scaled")
        };
        let family = [channel].into_iter().chain(parents.iter().copied());
        let Some(object) = family
            .take_while(|object| !is_scaled(object))
            .find(|object| last_scale(object).is_some())
        else {
            return Ok(scaling);
        };
        let mut next = last_scale(object);
        // Each scale names the one that feeds it. The raw data has no type.
        while let Some(scale) = next
            && let Some(kind) = object.properties.get(&format!("NI_Scale[{scale}]_Scale_Type"))
        {
            let number = |name: &str| object.number(&format!("NI_Scale[{scale}]_{kind}_{name}"));
            scaling.scales.insert(0, Scale::of(kind, &number).ok_or(kind)?);
            next =
                number("Input_Source").map(|source| source as u32).filter(|&source| source < scale);
        }
        Ok(scaling)
    }

    pub fn apply(&self, samples: &mut [f64]) {
        if let Some(bit) = self.bit {
            for sample in &mut *samples {
                *sample = f64::from((*sample as u32 >> bit) & 1);
            }
        }
        for scale in &self.scales {
            // A line has its own loop, which the compiler can turn into vectors.
            if let Scale::Polynomial(terms) = scale
                && let [zero, slope] = terms[..]
            {
                for sample in &mut *samples {
                    *sample = zero + slope * *sample;
                }
                continue;
            }
            for sample in &mut *samples {
                *sample = scale.scaled(*sample);
            }
        }
    }
}
