//! Serves a virtual control on the loopback interface.

use super::VirtualControl;
use crate::formats::Stored;
use crate::link::focas::codec::{
    self, CLOSE, COMMANDS, OPEN, PAYLOAD_MAX, Request, command::STATUS, words,
};
use crate::link::{Chunk, Clock, Daq, StreamHeader};
use crate::rig::Machine;
use crate::{Error, Result};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

/// A real control takes five clients. FANUC's library opens two sockets for each.
const SOCKETS_MAX: usize = 10;

/// A listening control. It stops serving when this is dropped.
pub struct Server {
    control: Arc<Mutex<VirtualControl>>,
    /// The port that it listens on.
    pub port: u16,
}

fn locked(control: &Mutex<VirtualControl>) -> MutexGuard<'_, VirtualControl> {
    control.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn listen(port: u16) -> Result<(TcpListener, u16)> {
    let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .and_then(|listener| Ok((listener.local_addr()?.port(), listener)));
    bound
        .map(|(port, listener)| (listener, port))
        .map_err(|error| Error::Fault(format!("cannot listen on 127.0.0.1:{port}: {error}")))
}

/// The type and payload of the reply to one frame.
fn reply(
    control: &mut VirtualControl,
    kind: u16,
    payload: &[u8],
    lockstep: bool,
) -> (u16, Vec<u8>) {
    let refusal = (kind.wrapping_add(2), words(&[0, -17_i16 as u16, 0, 0]));
    match (kind, Request::decode(payload)) {
        (OPEN, _) => (
            OPEN + 1,
            [
                words(&[
                    8, 5, 2, 32, 8, 10, 3, 3, 3, 3, 1, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0x204d, 1, 0, 3,
                    3, 1, 1, 1,
                ]),
                vec![0; 304],
            ]
            .concat(),
        ),
        (CLOSE, _) => (CLOSE + 1, Vec::new()),
        (COMMANDS, Some(requests)) => {
            (lockstep && requests.iter().any(|request| request.command == STATUS))
                .then(|| control.step());
            let replies: Vec<_> = requests.iter().map(|request| control.answer(request)).collect();
            Some((COMMANDS + 1, Request::encode_replies(&requests, &replies)))
                .filter(|(_, payload)| payload.len() <= PAYLOAD_MAX)
                .unwrap_or(refusal)
        }
        _ => refusal,
    }
}

fn converse(
    mut socket: TcpStream,
    control: &Weak<Mutex<VirtualControl>>,
    lockstep: bool,
    crowded: bool,
) -> io::Result<()> {
    socket.set_nodelay(true)?;
    loop {
        let mut head = [0; 10];
        socket.read_exact(&mut head)?;
        let ((kind, length), control) =
            codec::header(head).zip(control.upgrade()).ok_or(io::ErrorKind::InvalidData)?;
        let mut payload = vec![0; length];
        socket.read_exact(&mut payload)?;
        if crowded {
            return socket.write_all(&codec::frame(3, OPEN + 2, &words(&[0, 2, 0, 0])));
        }
        let mut state = locked(&control);
        let ((answer, payload), troubles, chance) = (
            reply(&mut state, kind, &payload, lockstep),
            state.troubles.clone(),
            state.random.uniform(),
        );
        drop(state);
        std::thread::sleep(Duration::from_millis(troubles.latency_ms.into()));
        let frame = codec::frame(3, answer, &payload);
        match chance - troubles.drop {
            ..0.0 => return Ok(()),
            left if left < troubles.silence => {}
            _ => frame
                .chunks(if troubles.split_frames { frame.len() / 2 + 1 } else { frame.len() })
                .try_for_each(|piece| socket.write_all(piece))?,
        }
        if kind == CLOSE {
            return Ok(());
        }
    }
}

impl Server {
    /// Listens on a port, or on any for 0. Time runs at `speed`, or with none by one step for each poll.
    pub fn start(control: VirtualControl, port: u16, speed: Option<f64>) -> Result<Self> {
        let ((listener, port), period_s, control) =
            (listen(port)?, control.period_s, Arc::new(Mutex::new(control)));
        let (served, ticked, sockets) =
            (Arc::downgrade(&control), Arc::downgrade(&control), Arc::new(()));
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| served.strong_count() > 0) {
                let (control, counted) = (served.clone(), sockets.clone());
                std::thread::spawn(move || {
                    converse(
                        socket,
                        &control,
                        speed.is_none(),
                        Arc::strong_count(&counted) > SOCKETS_MAX + 1,
                    )
                });
            }
        });
        if let Some(clock) = speed.map(Clock::start) {
            std::thread::spawn(move || {
                (1_u64..).try_for_each(|step| {
                    (
                        clock.wait_until(step as f64 * period_s),
                        ticked.upgrade().map(|control| locked(&control).step()),
                    )
                        .1
                })
            });
        }
        Ok(Self { control, port })
    }

    /// The control's state.
    pub fn control(&self) -> MutexGuard<'_, VirtualControl> {
        locked(&self.control)
    }

    fn header(&self) -> StreamHeader {
        let layout = self.control().simulated.layout().clone();
        StreamHeader { rate_hz: layout.daq_rate_hz, channels: layout.daq, simulated: true }
    }

    /// Hands the DAQ's samples over within this process, on the control's own clock.
    pub fn daq(&self) -> Daq {
        let (sender, chunks) = std::sync::mpsc::channel();
        self.control().samples = Some(Box::new(move |time_s, samples| {
            _ = sender.send(Chunk { time_s, samples: samples.into(), after_gap: false })
        }));
        Daq { header: self.header(), chunks }
    }

    /// Serves them as a plain sample stream to the latest client instead, and gives the port.
    pub fn stream(&self, port: u16) -> Result<u16> {
        let ((listener, port), header, control) =
            (listen(port)?, self.header(), Arc::downgrade(&self.control));
        std::thread::spawn(move || {
            for (mut socket, control) in
                listener.incoming().flatten().map_while(|socket| Some((socket, control.upgrade()?)))
            {
                let mut open = socket
                    .set_write_timeout(Some(Duration::from_secs(1)))
                    .and_then(|()| socket.write_all(header.to_stored().as_bytes()))
                    .is_ok();
                let send = move |time_s: f64, samples: &[Vec<f32>]| {
                    open = open
                        && socket
                            .write_all(&StreamHeader::encode_block(
                                (time_s * header.rate_hz).round() as u64,
                                samples,
                            ))
                            .is_ok()
                };
                locked(&control).samples = Some(Box::new(send));
            }
        });
        Ok(port)
    }
}

impl Drop for Server {
    /// Wakes the listener once the control is gone, so that it ends too.
    fn drop(&mut self) {
        let port = self.port;
        std::thread::spawn(move || {
            (
                std::thread::sleep(Duration::from_millis(20)),
                TcpStream::connect((Ipv4Addr::LOCALHOST, port)),
            )
        });
    }
}
