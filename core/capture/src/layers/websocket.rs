//! WebSocket frames (RFC 6455) as they are on the wire: masked if the client sent them, perhaps in
//! fragments, perhaps deflated (RFC 7692). An [`Assembler`] makes messages of them.
//!
//! Fiddler's `_w.txt` is a log of such frames. Each entry is a few header lines, a blank line, and
//! the frames.
//!
//! The log goes in, and whole, plain messages come out. A problem ends the reading, and never costs
//! the messages before it.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::Problem;
use super::compression::MessageInflater;
use super::fields::field_lines;

// The first byte of a frame.
const FINAL_BIT: u8 = 0x80;
const DEFLATED_BIT: u8 = 0x40;
const OPCODE_MASK: u8 = 0x0f;

// The second byte. Its two highest lengths mean that the real one follows.
const MASKED_BIT: u8 = 0x80;
const LENGTH_MASK: u8 = 0x7f;
const LENGTH_IN_2_BYTES: u8 = 126;
const LENGTH_IN_8_BYTES: u8 = 127;

const MASKING_KEY_BYTES: usize = 4;

/// The opcode of every fragment of a message but the first.
const CONTINUATION: u8 = 0;
/// Opcodes from this one up are those of control frames: close, ping and pong.
const FIRST_CONTROL_OPCODE: u8 = 8;

/// One whole message.
pub(crate) struct Message<'b> {
    pub is_from_client: bool,
    /// When Fiddler had read its first frame.
    pub time: Option<&'b str>,
    /// The opcode of its first frame.
    pub opcode: u8,
    /// Unmasked, joined and inflated.
    pub payload: Vec<u8>,
}

/// The messages in `log`, and the problem that ended the reading early, if one did.
///
/// A message whose last fragment is missing comes at the end, as far as it got, and not inflated.
pub(crate) fn messages(log: &[u8]) -> (Vec<Message<'_>>, Option<Problem>) {
    let mut reader = Reader::default();
    let mut problem = reader.read_log(log).err();

    for (is_from_client, assembler) in [(false, reader.from_server), (true, reader.from_client)] {
        if let Some(unfinished) = assembler.unfinished {
            let reason = "a fragmented message has no last frame";
            problem.get_or_insert(Problem::new(reason, log.len()));
            reader
                .messages
                .push(Message::new(is_from_client, unfinished));
        }
    }
    (reader.messages, problem)
}

impl<'b> Message<'b> {
    fn new(is_from_client: bool, assembled: Assembled<Option<&'b str>>) -> Self {
        Self {
            is_from_client,
            time: assembled.stamp,
            opcode: assembled.opcode,
            payload: assembled.payload,
        }
    }
}

/// Reads Fiddler's log.
#[derive(Default)]
struct Reader<'b> {
    /// The messages that are complete.
    messages: Vec<Message<'b>>,
    from_server: Assembler<Option<&'b str>>,
    from_client: Assembler<Option<&'b str>>,
    /// How many bytes all messages together have inflated to.
    inflated_bytes: usize,
}

impl<'b> Reader<'b> {
    /// Reads entries up to the end of the log, or up to the first problem.
    fn read_log(&mut self, log: &'b [u8]) -> Result<(), Problem> {
        let mut rest = log.trim_ascii_start();
        while !rest.is_empty() {
            let entry_start = log.len() - rest.len();
            let Some(entry) = Entry::take(&mut rest) else {
                return Err(Problem::new("a malformed or cut entry", entry_start));
            };
            let entry_end = log.len() - rest.len();

            let mut frames = entry.frames;
            while !frames.is_empty() {
                let frame_start = entry_end - frames.len();
                let Some(frame) = Frame::take(&mut frames) else {
                    return Err(Problem::new("a frame that is cut short", frame_start));
                };
                self.add_frame(frame, &entry)
                    .map_err(|reason| Problem::new(reason, frame_start))?;
            }
            rest = rest.trim_ascii_start();
        }
        Ok(())
    }

    fn add_frame(&mut self, frame: Frame, entry: &Entry<'b>) -> Result<(), &'static str> {
        let assembler = if entry.is_from_client {
            &mut self.from_client
        } else {
            &mut self.from_server
        };
        if let Some(whole) = assembler.add(frame, entry.time, &mut self.inflated_bytes)? {
            self.messages
                .push(Message::new(entry.is_from_client, whole));
        }
        Ok(())
    }
}

/// Puts the frames of one side together into messages. `T` says when a frame came.
#[derive(Default)]
pub(crate) struct Assembler<T> {
    /// The message whose last fragment has not come yet.
    unfinished: Option<Assembled<T>>,
    inflater: MessageInflater,
}

/// The fragments of a message, joined.
pub(crate) struct Assembled<T> {
    /// That of its first frame.
    pub stamp: T,
    pub opcode: u8,
    pub payload: Vec<u8>,
    /// Only the first fragment says so.
    is_deflated: bool,
}

impl<T> Assembler<T> {
    /// Starts or continues a message, and gives it if `frame` is its last. `inflated_bytes` counts
    /// what the messages of both sides have inflated to.
    pub fn add(
        &mut self,
        frame: Frame,
        stamp: T,
        inflated_bytes: &mut usize,
    ) -> Result<Option<Assembled<T>>, &'static str> {
        // A control frame may come between the fragments of a message, and has no fragments itself.
        let is_control = frame.opcode >= FIRST_CONTROL_OPCODE;

        let mut message = if frame.opcode == CONTINUATION {
            let unfinished = self.unfinished.take();
            let mut message = unfinished.ok_or("a fragment that continues nothing")?;
            message.payload.extend(frame.payload);
            message
        } else if self.unfinished.is_some() && !is_control {
            return Err("a message that starts inside another");
        } else {
            Assembled {
                stamp,
                opcode: frame.opcode,
                payload: frame.payload,
                is_deflated: frame.is_deflated,
            }
        };
        if !frame.is_final && !is_control {
            self.unfinished = Some(message);
            return Ok(None);
        }

        if message.is_deflated {
            let budget = limits::INFLATED_BYTES - *inflated_bytes;
            message.payload = self.inflater.inflate(&message.payload, budget)?;
            *inflated_bytes += message.payload.len();
        }
        Ok(Some(message))
    }

    /// How much it has of a message whose last fragment has not come yet.
    pub fn unfinished_bytes(&self) -> usize {
        self.unfinished
            .as_ref()
            .map_or(0, |message| message.payload.len())
    }
}

/// One entry of the log.
struct Entry<'b> {
    is_from_client: bool,
    /// When Fiddler had read it.
    time: Option<&'b str>,
    /// One or more frames, as they were on the wire.
    frames: &'b [u8],
}

impl<'b> Entry<'b> {
    /// Takes an entry off the front of `rest`, unless it is malformed or cut short.
    fn take(rest: &mut &'b [u8]) -> Option<Self> {
        const BLANK_LINE: &[u8] = b"\r\n\r\n";
        let head_length = memchr::memmem::find(rest, BLANK_LINE)? + BLANK_LINE.len();
        let head = rest.split_off(..head_length)?;

        // The name of the length says who sent the frames.
        let request_length = header(head, "Request-Length");
        let length = request_length.or_else(|| header(head, "Response-Length"))?;
        let length: usize = length.parse().ok()?;
        Some(Self {
            is_from_client: request_length.is_some(),
            time: header(head, "DoneRead"),
            frames: rest.split_off(..length)?,
        })
    }
}

/// The value of the first line of an entry's head that has exactly that name.
fn header<'b>(head: &'b [u8], wanted: &str) -> Option<&'b str> {
    let mut fields = field_lines(head).flatten();
    let (_, value) = fields.find(|(name, _)| *name == wanted.as_bytes())?;
    str::from_utf8(value).ok()
}

/// One frame, unmasked.
pub(crate) struct Frame {
    /// Whether it is the last of its message.
    is_final: bool,
    is_deflated: bool,
    opcode: u8,
    payload: Vec<u8>,
}

impl Frame {
    /// Takes a frame off the front of `input`, unless it is cut short.
    pub fn take(input: &mut &[u8]) -> Option<Self> {
        let mut rest = *input;
        let first_byte = *rest.split_off_first()?;
        let second_byte = *rest.split_off_first()?;
        let length = match second_byte & LENGTH_MASK {
            LENGTH_IN_2_BYTES => big_endian(rest.split_off(..2)?),
            LENGTH_IN_8_BYTES => big_endian(rest.split_off(..8)?),
            length => u64::from(length),
        };
        let masking_key = if second_byte & MASKED_BIT != 0 {
            rest.split_off(..MASKING_KEY_BYTES)?
        } else {
            // XOR with zero changes nothing.
            &[0]
        };

        let masked = rest.split_off(..usize::try_from(length).ok()?)?;
        *input = rest;
        let with_key = masked.iter().zip(masking_key.iter().cycle());
        Some(Self {
            is_final: first_byte & FINAL_BIT != 0,
            is_deflated: first_byte & DEFLATED_BIT != 0,
            opcode: first_byte & OPCODE_MASK,
            payload: with_key.map(|(byte, key)| byte ^ key).collect(),
        })
    }
}

/// The number that up to eight bytes spell, with the most significant first.
fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |number, &byte| (number << 8) | u64::from(byte))
}
