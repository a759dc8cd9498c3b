//! FANUC's own library, loaded at run time, behind the same commands as the native client.
#![allow(unsafe_code)]

use super::Transport;
use super::codec::{self, Reply, Request, command::*};
use crate::link::Settings;
use crate::{Error, Result};
use std::ffi::CString;
use std::marker::PhantomData;

/// A handle works only on the thread that opened it, so this cannot be sent to another.
pub struct Library {
    library: libloading::Library,
    settings: Settings,
    handle: Option<u16>,
    thread: PhantomData<*const ()>,
}

/// The library copies as much as the control sent, whatever the size of the struct.
#[repr(align(8))]
struct Buffer([u8; 8192]);

impl Buffer {
    fn short(&self, at: usize) -> i16 {
        i16::from_ne_bytes([self.0[at], self.0[at + 1]])
    }

    /// Each `long` of the library is 32 bits wide.
    fn long(&self, at: usize) -> i32 {
        i32::from_ne_bytes([0, 1, 2, 3].map(|byte| self.0[at + byte]))
    }
}

impl Library {
    /// Loads the library that the settings name.
    pub fn load(settings: &Settings, path: &str) -> Result<Self> {
        // SAFETY: the user names this file as FANUC's library, and so vouches for its start-up code.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            Error::Fault(format!("{path} cannot be loaded, so the network was not tried: {error}"))
        })?;
        let library =
            Self { library, settings: settings.clone(), handle: None, thread: PhantomData };
        // Without this the first connection aborts the process on Linux. Windows has no such call.
        let _ = library.call("cnc_startupprocess", [0, c"".as_ptr() as isize, 0, 0, 0, 0]);
        Ok(library)
    }

    /// Every argument of these functions is a whole number or a pointer, and so travels as a word.
    fn call(&self, name: &str, [a, b, c, d, e, f]: [isize; 6]) -> Result<(), i16> {
        const { assert!(size_of::<isize>() == 8, "only 64-bit callers may pass spare arguments") };
        // SAFETY: callers pass what FANUC documents for `name`, with buffers larger than any reply.
        let code = unsafe {
            let function = self.library.get::<unsafe extern "system" fn(
                isize,
                isize,
                isize,
                isize,
                isize,
                isize,
            ) -> i16>(name.as_bytes());
            function.map_err(|_| 1_i16)?(a, b, c, d, e, f)
        };
        if code == 0 { Ok(()) } else { Err(code) }
    }

    /// Calls a function that takes the handle, some numbers, and last a buffer to fill.
    fn read(&self, name: &str, numbers: &[isize]) -> Result<Box<Buffer>, i16> {
        let (mut buffer, mut arguments) =
            (Box::new(Buffer([0; 8192])), [self.handle.unwrap_or(0) as isize; 6]);
        arguments[1..=numbers.len()].copy_from_slice(numbers);
        arguments[numbers.len() + 1] = buffer.0.as_mut_ptr() as isize;
        self.call(name, arguments).map(|()| buffer)
    }

    /// Each axis's record of one type of one class, as its name and its value.
    fn axis_data(&self, class: isize, mut kind: i16, names: bool) -> Reply {
        let mut count = 32_i16;
        let records = self
            .read("cnc_rdaxisdata", &[class, &raw mut kind as isize, 1, &raw mut count as isize])?;
        let record = |at: usize| {
            if names {
                records.0[at..at + 4].into()
            } else {
                codec::real(records.long(at + 4), records.short(at + 8))
            }
        };
        Ok((0..count.clamp(0, 32) as usize).flat_map(|axis| record(16 * axis)).collect())
    }

    fn answer(&self, Request { command, arguments, data, .. }: &Request) -> Reply {
        let ([first, last, selector, _], handle) =
            (arguments.map(|argument| argument as isize), self.handle.unwrap_or(0) as isize);
        let (mantissa, decimals) = (
            codec::long(data, 0).unwrap_or(0) as isize,
            codec::word(data, 6).unwrap_or(0) as i16 as isize,
        );
        Ok(match *command {
            SYSTEM => self.read("cnc_sysinfo", &[])?.0[..18].into(),
            STATUS => self.read("cnc_statinfo", &[]).map(|status| {
                codec::words(&[4, 6, 8, 10, 12, 14, 16].map(|at| status.short(at) as u16))
            })?,
            ALARMS => self.read("cnc_alarm2", &[])?.long(0).to_be_bytes().into(),
            FEED | SPEED => self.axis_data(5, (*command == SPEED).into(), false)?,
            POSITION | AXIS_NAMES => self.axis_data(1, 0, *command == AXIS_NAMES)?,
            SERVO => self.axis_data(2, if first == 1 { 1 } else { 2 }, false)?,
            SPINDLE => self.axis_data(3, 0, false)?,
            READ_MACROS => {
                let range = self.read("cnc_rdmacror", &[first, last, 16 + 8 * (last - first)])?;
                (1..=(last - first + 1) as usize)
                    .flat_map(|index| {
                        codec::real(range.long(8 * index), range.short(8 * index + 4))
                    })
                    .collect()
            }
            WRITE_MACROS => self
                .call("cnc_wrmacro", [handle, first, 10, mantissa, decimals, 0])
                .map(|()| Vec::new())?,
            OFFSET_MEMORY => self
                .read("cnc_rdtofsinfo", &[])
                .map(|info| codec::words(&[0, info.short(2) as u16, info.short(0) as u16, 0]))?,
            READ_OFFSETS => {
                let (mut digits, mut input) = (0_i16, [0_i16; 64]);
                self.read(
                    "cnc_getfigure",
                    &[1, &raw mut digits as isize, input.as_mut_ptr() as isize],
                )?;
                codec::real(
                    self.read("cnc_rdtofs", &[first, selector - 1000, 8])?.long(4),
                    input[0],
                )
            }
            WRITE_OFFSETS => self
                .call("cnc_wrtofs", [handle, first, selector - 1000, 8, mantissa, 0])
                .map(|()| Vec::new())?,
            PARAMETER => {
                [vec![0; 8], codec::real(self.read("cnc_rdparam", &[first, 0, 5])?.0[4].into(), 0)]
                    .concat()
            }
            _ => return Err(1),
        })
    }

    fn close(&mut self) {
        self.handle
            .take()
            .into_iter()
            .for_each(|handle| _ = self.call("cnc_freelibhndl", [handle as isize, 0, 0, 0, 0, 0]));
    }
}

impl Transport for Library {
    fn exchange(&mut self, requests: &[Request]) -> Result<Vec<Reply>> {
        let Settings { host, port, timeout_s, .. } = self.settings.clone();
        let fault = |code| Error::Fault(format!("{host}:{port}: {}", codec::explain(code)));
        if self.handle.is_none() {
            let (name, mut handle) = (CString::new(host.as_str()).unwrap_or_default(), 0_u16);
            self.call(
                "cnc_allclibhndl3",
                [
                    name.as_ptr() as isize,
                    port as isize,
                    timeout_s.ceil() as isize,
                    &raw mut handle as isize,
                    0,
                    0,
                ],
            )
            .map_err(fault)?;
            self.handle = Some(handle);
        }
        // After one of these errors the handle stays dead.
        let alive = |reply: Reply| {
            if let Err(code @ (-8 | -16 | -17)) = reply { Err(fault(code)) } else { Ok(reply) }
        };
        requests
            .iter()
            .map(|request| alive(self.answer(request)))
            .collect::<Result<_>>()
            .inspect_err(|_| self.close())
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        self.close();
    }
}
