//! Frames, command blocks and numbers. Everything is big-endian.

/// The commands that the rig uses.
#[allow(missing_docs)]
pub mod command {
    pub const READ_OFFSETS: u16 = 0x08;
    pub const WRITE_OFFSETS: u16 = 0x09;
    pub const OFFSET_MEMORY: u16 = 0x0a;
    pub const READ_MACROS: u16 = 0x15;
    pub const WRITE_MACROS: u16 = 0x16;
    pub const SYSTEM: u16 = 0x18;
    pub const STATUS: u16 = 0x19;
    pub const ALARMS: u16 = 0x1a;
    pub const FEED: u16 = 0x24;
    pub const SPEED: u16 = 0x25;
    pub const POSITION: u16 = 0x26;
    pub const SPINDLE: u16 = 0x40;
    pub const SERVO: u16 = 0x56;
    pub const AXIS_NAMES: u16 = 0x89;
    pub const PARAMETER: u16 = 0x8d;
}

/// The type of a request to open. Its reply has the next number, and its refusal the one after.
pub const OPEN: u16 = 0x0101;
/// The type of a request that holds commands.
pub const COMMANDS: u16 = 0x2101;
/// The type of a request to close.
pub const CLOSE: u16 = 0x0201;
/// The largest payload that a control sends.
pub const PAYLOAD_MAX: usize = 2913;
/// The selector of the wear of a radius. Lower ones count the other way, and 0 is a tool's length.
pub const RADIUS_WEAR: i32 = 1000;
const MAGIC: [u8; 4] = [0xa0; 4];

/// A frame with its header. Requests carry version 1, and replies 3.
pub fn frame(version: u16, kind: u16, payload: &[u8]) -> Vec<u8> {
    [&MAGIC[..], &words(&[version, kind, payload.len() as u16]), payload].concat()
}

/// The type and the payload's length in a frame's first ten bytes, if they are sound.
pub fn header([a, b, c, d, _, _, e, f, g, h]: [u8; 10]) -> Option<(u16, usize)> {
    ([a, b, c, d] == MAGIC)
        .then_some((u16::from_be_bytes([e, f]), u16::from_be_bytes([g, h]).into()))
}

/// Some 16-bit words as bytes.
pub fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// The 16-bit word at a byte.
pub fn word(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The 32-bit number at a byte.
pub fn long(bytes: &[u8], at: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// A decimal number of eight bytes.
pub fn real(mantissa: i32, decimals: i16) -> Vec<u8> {
    [&mantissa.to_be_bytes()[..], &words(&[10, decimals as u16])].concat()
}

/// A value to nine digits, or a vacant one.
pub fn macro_real(value: Option<f64>) -> Vec<u8> {
    let Some(value) = value else { return real(0, -1) };
    let decimals = (8.0 - libm::log10(value.abs().max(1.0)).floor()).max(0.0);
    real((value * libm::exp10(decimals)).round() as i32, decimals as i16)
}

/// The number at a place among such numbers, at the scale that it gives. A vacant one is `None`.
pub fn real_at(bytes: &[u8], index: usize) -> Option<f64> {
    let (mantissa, base, decimals) =
        (long(bytes, 8 * index)?, word(bytes, 8 * index + 4)?, word(bytes, 8 * index + 6)? as i16);
    let value = f64::from(mantissa) / libm::pow(base.into(), decimals.into());
    Some(value).filter(|value| {
        value.is_finite()
            && matches!(base, 2 | 10)
            && !(decimals == -1 && matches!(mantissa, 0 | -1))
    })
}

/// One command.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// 1 for the CNC and 2 for the PMC, and the path.
    pub target: [u16; 2],
    /// What is asked.
    pub command: u16,
    /// Its arguments.
    pub arguments: [i32; 4],
    /// What is written.
    pub data: Vec<u8>,
}

/// The answer to one command: its data, or the control's error code.
pub type Reply = Result<Vec<u8>, i16>;

/// Each block of a payload, if the count and every length are sound.
fn blocks(payload: &[u8], fixed: usize) -> Option<Vec<&[u8]>> {
    let mut rest = payload.get(2..)?;
    let block = |_| {
        let block = rest.split_off(..usize::from(word(rest, 0)?))?;
        (usize::from(word(block, fixed - 2)?) + fixed == block.len()).then_some(block)
    };
    (0..word(payload, 0)?).map(block).collect::<Option<Vec<_>>>().filter(|_| rest.is_empty())
}

impl Request {
    /// A command to the first path of the CNC.
    pub fn new(command: u16, arguments: &[i32]) -> Self {
        Self {
            target: [1, 1],
            command,
            arguments: std::array::from_fn(|at| arguments.get(at).copied().unwrap_or(0)),
            data: Vec::new(),
        }
    }

    fn block(&self, middle: &[u8], data: &[u8]) -> Vec<u8> {
        let head = words(&[
            (10 + middle.len() + data.len()) as u16,
            self.target[0],
            self.target[1],
            self.command,
        ]);
        [&head, middle, &words(&[data.len() as u16]), data].concat()
    }

    /// The payload that asks these.
    pub fn encode(requests: &[Self]) -> Vec<u8> {
        let block = |request: &Self| {
            request.block(
                &[request.arguments.map(i32::to_be_bytes).as_flattened(), &[0, 0]].concat(),
                &request.data,
            )
        };
        words(&[requests.len() as u16]).into_iter().chain(requests.iter().flat_map(block)).collect()
    }

    /// The requests in a payload.
    pub fn decode(payload: &[u8]) -> Option<Vec<Self>> {
        let request = |block: &[u8]| {
            let arguments = [long(block, 8)?, long(block, 12)?, long(block, 16)?, long(block, 20)?];
            Some(Self {
                target: [word(block, 2)?, word(block, 4)?],
                command: word(block, 6)?,
                arguments,
                data: block[28..].into(),
            })
        };
        blocks(payload, 28)?.into_iter().map(request).collect()
    }

    /// The payload that answers these.
    pub fn encode_replies(requests: &[Self], replies: &[Reply]) -> Vec<u8> {
        let block = |(request, reply): (&Self, &Reply)| {
            request.block(
                &words(&[*reply.as_ref().err().unwrap_or(&0) as u16, 0, 0]),
                reply.as_deref().unwrap_or_default(),
            )
        };
        words(&[replies.len() as u16])
            .into_iter()
            .chain(requests.iter().zip(replies).flat_map(block))
            .collect()
    }

    /// The replies in a payload, if they echo these requests.
    pub fn decode_replies(requests: &[Self], payload: &[u8]) -> Option<Vec<Reply>> {
        let reply = |(block, request): (&[u8], &Self)| {
            let error = word(block, 8).filter(|_| word(block, 6) == Some(request.command))? as i16;
            Some(if error == 0 { Ok(block[16..].into()) } else { Err(error) })
        };
        blocks(payload, 16)
            .filter(|blocks| blocks.len() == requests.len())?
            .into_iter()
            .zip(requests)
            .map(reply)
            .collect()
    }
}

/// What an error code means.
pub fn explain(code: i16) -> String {
    let meaning = match code {
        1 => "the control does not know this command",
        3 => "there is no such number",
        5 | 15 => "the value is out of range",
        6 => "the option is not installed",
        7 | 17 => "it is write-protected",
        12 | 13 => "the control refuses it in this mode",
        -15 => "FANUC's library lacks the DLL for this series; the network was not tried",
        -16 => "the connection was refused, closed or timed out",
        _ => "see FANUC's list of EW codes",
    };
    format!("error {code}, {meaning}")
}
