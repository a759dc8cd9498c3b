//! The native client: one connection, one request in flight.

use super::Transport;
use super::codec::{self, CLOSE, COMMANDS, OPEN, Reply, Request};
use crate::link::Settings;
use crate::{Error, Result};
use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::mpsc::Sender;
use std::time::Duration;

/// Speaks FOCAS2 itself.
pub struct Client {
    address: (String, u16),
    timeout: Duration,
    blocks_max: usize,
    socket: Option<TcpStream>,
    /// Is sent each frame as a line of hexadecimal.
    pub tap: Option<Sender<String>>,
}

/// Connects within a time, which then bounds each read and write too.
pub(crate) fn connect(address: impl ToSocketAddrs, timeout: Duration) -> io::Result<TcpStream> {
    let attempts =
        address.to_socket_addrs()?.map(|address| TcpStream::connect_timeout(&address, timeout));
    let socket = attempts
        .reduce(|first, next| first.or(next))
        .unwrap_or(Err(io::ErrorKind::NotFound.into()))?;
    socket
        .set_nodelay(true)
        .and(socket.set_read_timeout(Some(timeout)))
        .and(socket.set_write_timeout(Some(timeout)))?;
    Ok(socket)
}

impl Client {
    /// A client that connects at its first exchange.
    pub fn new(settings: &Settings) -> Self {
        let (address, timeout) =
            ((settings.host.clone(), settings.port), Duration::from_secs_f64(settings.timeout_s));
        Self { address, timeout, blocks_max: settings.blocks_max, socket: None, tap: None }
    }

    fn ask(&self, mut socket: &TcpStream, kind: u16, payload: &[u8]) -> io::Result<(u16, Vec<u8>)> {
        let tap = |way: char, bytes: &[u8]| {
            self.tap.iter().for_each(|tap| {
                _ = tap.send(format!(
                    "{way} {}\n",
                    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
                ))
            })
        };
        let (request, mut head) = (codec::frame(1, kind, payload), [0; 10]);
        tap('>', &request);
        socket.write_all(&request)?;
        socket.read_exact(&mut head)?;
        let (kind, length) =
            codec::header(head).ok_or(io::Error::other("the reply is not FOCAS"))?;
        let mut reply = vec![0; length];
        socket.read_exact(&mut reply)?;
        tap('<', &[&head[..], &reply].concat());
        Ok((kind, reply))
    }

    fn open(&self) -> Result<TcpStream, String> {
        let socket = connect(&self.address, self.timeout).map_err(|error| {
            format!(
                "cannot connect: {error}; check the address, the port and that the control is on"
            )
        })?;
        match self.ask(&socket, OPEN, &[0, 2]) {
            Ok((kind, _)) if kind == OPEN + 1 => Ok(socket),
            Ok(_) => Err(
                "the control refused the connection; its few are probably taken by other programs"
                    .into(),
            ),
            Err(error) => {
                Err(format!("it accepts connections, but the FOCAS handshake failed: {error}"))
            }
        }
    }

    fn exchange_on(
        &mut self,
        socket: &TcpStream,
        mut requests: &[Request],
    ) -> Result<Vec<Reply>, String> {
        let mut replies = Vec::new();
        while !requests.is_empty() {
            let batch = &requests[..requests.len().min(self.blocks_max)];
            match self
                .ask(socket, COMMANDS, &Request::encode(batch))
                .map_err(|error| format!("no reply: {error}"))?
            {
                (kind, _) if kind == COMMANDS + 2 && batch.len() > 1 => {
                    self.blocks_max = batch.len() / 2
                }
                (kind, payload) => {
                    replies.extend(
                        Request::decode_replies(batch, &payload)
                            .filter(|_| kind == COMMANDS + 1)
                            .ok_or("the reply does not answer the request")?,
                    );
                    requests = &requests[batch.len()..];
                }
            }
        }
        Ok(replies)
    }
}

impl Transport for Client {
    fn exchange(&mut self, requests: &[Request]) -> Result<Vec<Reply>> {
        // A socket that has failed is dropped, or a late reply would be taken for the next.
        let replies = self.socket.take().map_or_else(|| self.open(), Ok).and_then(|socket| {
            self.exchange_on(&socket, requests).inspect(|_| self.socket = Some(socket))
        });
        replies.map_err(|problem| {
            Error::Fault(format!("{}:{}: {problem}", self.address.0, self.address.1))
        })
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.socket.iter().for_each(|socket| _ = self.ask(socket, CLOSE, &[]));
    }
}
