//! Run-to-run control by an exponentially weighted moving average, with or without a trend.

use super::tool_life::{Reading, ToolLife};
use super::{Decision, Observation, Policy, Settings};
use crate::Result;

/// A reading this early in a tool's life shows what a new tool needs.
const NEW_TOOL_PASSES: usize = 5;
/// The start of a new tool is the mean over about this many earlier ones.
const TOOLS_REMEMBERED: f64 = 4.0;

/// Smooths the uncompensated error, and with a trend weight its change from pass to pass too.
pub(super) struct Ewma {
    weight: f64,
    trend_weight: f64,
    clip_um: f64,
    tool: ToolLife,
    /// The smoothed error when the tool was `level_age` passes old.
    level_um: Option<f64>,
    level_age: usize,
    trend_um: f64,
    readings: f64,
    new_tool_um: f64,
    tools: f64,
}

impl Ewma {
    pub fn single(settings: &Settings, tolerance_um: f64) -> Self {
        Self { trend_weight: 0.0, ..Self::double(settings, tolerance_um) }
    }

    pub fn double(settings: &Settings, tolerance_um: f64) -> Self {
        Self {
            weight: settings.weight(),
            trend_weight: settings.trend_weight,
            clip_um: settings.clip_um.unwrap_or(2.0 * tolerance_um),
            tool: ToolLife::default(),
            level_um: None,
            level_age: 0,
            trend_um: 0.0,
            readings: 0.0,
            new_tool_um: 0.0,
            tools: 0.0,
        }
    }

    fn expected_um(&self, age: usize) -> Option<f64> {
        Some(self.level_um? + self.trend_um * (age - self.level_age) as f64)
    }

    fn take(&mut self, reading: &Reading) {
        let error_um = reading.mean_um();
        self.readings += 1.0;
        match self.expected_um(reading.age).filter(|_| self.readings > 1.0) {
            Some(expected_um) => {
                let surprise_um = (error_um - expected_um).clamp(-self.clip_um, self.clip_um);
                // A plain mean at first, or a small weight would trust the first reading for long.
                let step_um = self.weight.max(1.0 / self.readings) * surprise_um;
                self.level_um = Some(expected_um + step_um);
                let passes = (reading.age - self.level_age) as f64;
                self.trend_um += self.trend_weight * self.weight * surprise_um / passes;
            }
            None => {
                self.level_um = Some(error_um);
                if reading.age < NEW_TOOL_PASSES {
                    self.tools = TOOLS_REMEMBERED.min(self.tools + 1.0);
                    self.new_tool_um += (error_um - self.new_tool_um) / self.tools;
                }
            }
        }
        self.level_age = reading.age;
    }
}

impl Policy for Ewma {
    fn observe(&mut self, observation: &Observation) -> Result<()> {
        if *observation == Observation::ToolChange {
            (self.level_um, self.level_age) = (Some(self.new_tool_um), 0);
            (self.trend_um, self.readings) = (0.0, 0.0);
        }
        if let Some(reading) = self.tool.follow(observation) {
            self.take(&reading);
        }
        Ok(())
    }

    fn decide(&mut self, in_force_um: f64) -> Result<Decision> {
        let expected_um = self.expected_um(self.tool.age());
        Ok(Decision::offset(expected_um.map_or(in_force_um, |error_um| 0.0 - error_um)))
    }
}
