//! NI-DAQmx, loaded at run time.
#![allow(unsafe_code)]

use super::StreamHeader;
use crate::signal::Channel;
use crate::{Error, Result};
use serde::Deserialize;
use std::ffi::{CStr, CString, c_char};

/// Samples were lost, and the task must be started again.
const OVERRUNS: [i32; 3] = [-200_279, -200_361, -200_010];
const TIMED_OUT: i32 = -200_284;
const BLOCK_S: f64 = 0.05;

/// One input. With a sensitivity it is an IEPE accelerometer or microphone, and otherwise a voltage.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    name: String,
    /// Such as `cDAQ1Mod1/ai0`.
    input: String,
    /// Plus or minus, in volts or m/s².
    range: Option<f64>,
    /// What one volt is in the channel's own unit.
    per_volt: Option<f64>,
    mv_g: Option<f64>,
    mv_pa: Option<f64>,
}

pub(super) struct Task {
    library: libloading::Library,
    handle: usize,
    pub header: StreamHeader,
    scales: Vec<f64>,
    next: u64,
}

/// Calls a function of the driver, and gives its status.
macro_rules! call {
    ($task:expr, $name:literal, $($argument:expr => $kind:ty),*) => {
        // SAFETY: each signature is NI's, and each pointer outlives its call.
        unsafe {
            let function = $task.library.get::<unsafe extern "system" fn($($kind),*) -> i32>(concat!("DAQmx", $name).as_bytes());
            function.map_or(i32::MIN, |function| function($($argument),*))
        }
    };
}

type Text = *const c_char;

impl Task {
    fn checked(&self, status: i32, step: &str) -> Result<()> {
        if status >= 0 {
            return Ok(());
        }
        let mut text = [0_u8; 2048];
        _ = call!(self, "GetExtendedErrorInfo", text.as_mut_ptr() => *mut u8, 2047 => u32);
        Err(Error::Fault(format!(
            "NI-DAQmx, {step}: error {status}. {}",
            CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy()
        )))
    }

    fn add(&self, input: &Input) -> i32 {
        let place = CString::new(input.input.as_str()).unwrap_or_default();
        let (task, place, unnamed, none, range) = (
            self.handle,
            place.as_ptr(),
            c"".as_ptr(),
            std::ptr::null(),
            input.range.unwrap_or(if input.mv_g.is_some() { 400.0 } else { 5.0 }),
        );
        // -1 is the default terminal, and 10200 the module's own 2 mA for IEPE.
        match (input.mv_g, input.mv_pa) {
            (Some(mv_g), _) => {
                call!(self, "CreateAIAccelChan", task => usize, place => Text, unnamed => Text, -1 => i32, -range => f64, range => f64,
                12470 => i32, mv_g => f64, 12509 => i32, 10200 => i32, 0.002 => f64, none => Text)
            }
            (_, Some(mv_pa)) => {
                call!(self, "CreateAIMicrophoneChan", task => usize, place => Text, unnamed => Text, -1 => i32, 10081 => i32,
                mv_pa => f64, 130.0 => f64, 10200 => i32, 0.002 => f64, none => Text)
            }
            _ => {
                call!(self, "CreateAIVoltageChan", task => usize, place => Text, unnamed => Text, -1 => i32, -range => f64, range => f64, 10348 => i32, none => Text)
            }
        }
    }

    /// Starts all inputs on one clock. A task that fails half way is cleared as it is dropped.
    pub fn start(path: Option<&str>, rate_hz: f64, inputs: &[Input]) -> Result<Self> {
        let path = path.unwrap_or(if cfg!(windows) { "nicaiu.dll" } else { "libnidaqmx.so.1" });
        // SAFETY: this is NI's driver, or a file that the user names as it.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            Error::Fault(format!("NI-DAQmx ({path}) cannot be loaded: {error}"))
        })?;
        let channels = inputs
            .iter()
            .map(|input| Channel { name: input.name.clone(), unit: String::new() })
            .collect();
        let (header, scales) = (
            StreamHeader { rate_hz, channels, simulated: false },
            inputs.iter().map(|input| input.per_volt.unwrap_or(1.0)).collect(),
        );
        let mut task = Self { library, handle: 0, header, scales, next: 0 };
        let (handle, granted_hz) = (&raw mut task.handle, &raw mut task.header.rate_hz);
        task.checked(
            call!(task, "CreateTask", c"".as_ptr() => Text, handle => *mut usize),
            "creating the task",
        )?;
        inputs.iter().try_for_each(|input| task.checked(task.add(input), &input.input))?;
        task.checked(call!(task, "CfgSampClkTiming", task.handle => usize, c"".as_ptr() => Text, rate_hz => f64, 10280 => i32, 10123 => i32, (10.0 * rate_hz) as u64 => u64), "setting the rate")?;
        task.checked(
            call!(task, "GetSampClkRate", task.handle => usize, granted_hz => *mut f64),
            "reading the rate back",
        )?;
        crate::Invalid::outside("the DAQ's rate_hz", task.header.rate_hz, 20.0..=1e7)?;
        task.checked(call!(task, "StartTask", task.handle => usize), "starting").map(|()| task)
    }

    /// The next block. After an overrun the index jumps, which marks the gap.
    pub fn read(&mut self) -> Option<(u64, Vec<Vec<f32>>)> {
        let (wanted, channels) = ((BLOCK_S * self.header.rate_hz) as usize, self.scales.len());
        let mut values = vec![0.0; wanted * channels];
        loop {
            let mut count = 0;
            let status = call!(self, "ReadAnalogF64", self.handle => usize, wanted as i32 => i32, 2.0 => f64, 1 => u32, values.as_mut_ptr() => *mut f64,
                values.len() as u32 => u32, &raw mut count => *mut i32, std::ptr::null_mut() => *mut u32);
            if OVERRUNS.contains(&status) {
                _ = call!(self, "StopTask", self.handle => usize);
                (call!(self, "StartTask", self.handle => usize) >= 0).then_some(())?;
                self.next += wanted as u64;
                continue;
            }
            let count = Some((count.max(0) as usize).min(wanted))
                .filter(|_| status >= 0 || status == TIMED_OUT)?;
            let channel = |(channel, scale): (usize, &f64)| {
                values[..count * channels]
                    .iter()
                    .skip(channel)
                    .step_by(channels)
                    .map(|value| (value * scale) as f32)
                    .collect()
            };
            self.next += count as u64;
            return Some((
                self.next - count as u64,
                self.scales.iter().enumerate().map(channel).collect(),
            ));
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        _ = call!(self, "ClearTask", self.handle => usize);
    }
}
