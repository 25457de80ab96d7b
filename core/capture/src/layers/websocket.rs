//! The WebSocket messages in Fiddler's `_w.txt`.
//!
//! Each entry is a few header lines, a blank line, and RFC 6455 frames as they were on the wire: masked if the
//! client sent them, perhaps in fragments, perhaps deflated (RFC 7692).

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::compression::Context;
use super::{Problem, field_lines};

pub struct Message<'b> {
    pub is_from_client: bool,
    /// When Fiddler had read its first frame.
    pub time: Option<&'b str>,
    pub opcode: u8,
    pub payload: Vec<u8>,
}

/// Each message, and the problem that ended the reading early.
pub fn messages(log: &[u8]) -> (Vec<Message<'_>>, Option<Problem>) {
    let mut reader = Reader {
        log,
        messages: Vec::new(),
        directions: Default::default(),
        budget: limits::INFLATED_BYTES,
    };
    let mut problem = reader.entries().err();
    for (message, _) in reader
        .directions
        .into_iter()
        .filter_map(|direction| direction.unfinished)
    {
        problem.get_or_insert(Problem::new(
            "a fragmented message has no last frame",
            log.len(),
        ));
        reader.messages.push(message);
    }
    (reader.messages, problem)
}

struct Reader<'b> {
    log: &'b [u8],
    messages: Vec<Message<'b>>,
    directions: [Direction<'b>; 2],
    /// How many more bytes inflation may give.
    budget: usize,
}

#[derive(Default)]
struct Direction<'b> {
    /// A message whose last fragment has not come, and whether it is deflated.
    unfinished: Option<(Message<'b>, bool)>,
    context: Context,
}

struct Frame {
    is_last: bool,
    is_deflated: bool,
    opcode: u8,
    payload: Vec<u8>,
}

impl<'b> Reader<'b> {
    fn entries(&mut self) -> Result<(), Problem> {
        let mut rest = self.log.trim_ascii_start();
        while !rest.is_empty() {
            let offset = self.log.len() - rest.len();
            let (is_from_client, time, mut frames) =
                entry(&mut rest).ok_or(Problem::new("a malformed or cut entry", offset))?;
            while !frames.is_empty() {
                let offset = self.log.len() - rest.len() - frames.len();
                let frame = frame(&mut frames).ok_or("a frame that is cut short");
                frame
                    .and_then(|frame| self.add(frame, is_from_client, time))
                    .map_err(|reason| Problem::new(reason, offset))?;
            }
            rest = rest.trim_ascii_start();
        }
        Ok(())
    }

    fn add(
        &mut self,
        frame: Frame,
        is_from_client: bool,
        time: Option<&'b str>,
    ) -> Result<(), &'static str> {
        let Frame {
            is_last,
            is_deflated,
            opcode,
            payload,
        } = frame;
        let direction = &mut self.directions[usize::from(is_from_client)];
        let (mut message, is_deflated) = match opcode {
            0 => {
                let (mut message, is_deflated) = direction
                    .unfinished
                    .take()
                    .ok_or("a fragment that continues nothing")?;
                message.payload.extend(payload);
                (message, is_deflated)
            }
            // Control frames may come between fragments. Other frames may not.
            1..8 if direction.unfinished.is_some() => {
                return Err("a message that starts inside another");
            }
            _ => (
                Message {
                    is_from_client,
                    time,
                    opcode,
                    payload,
                },
                is_deflated,
            ),
        };
        if !is_last && message.opcode < 8 {
            direction.unfinished = Some((message, is_deflated));
            return Ok(());
        }
        if is_deflated {
            message.payload = direction.context.inflate(&message.payload, self.budget)?;
            self.budget -= message.payload.len();
        }
        self.messages.push(message);
        Ok(())
    }
}

/// Takes one entry: whether the client sent it, when it was read, and its frames.
fn entry<'b>(rest: &mut &'b [u8]) -> Option<(bool, Option<&'b str>, &'b [u8])> {
    let head = rest.split_off(..memchr::memmem::find(rest, b"\r\n\r\n")? + 4)?;
    let field = |name: &str| {
        field_lines(head)
            .flatten()
            .find(|(own, _)| *own == name.as_bytes())
            .and_then(|(_, value)| str::from_utf8(value).ok())
    };
    let from_client = field("Request-Length");
    let length: usize = from_client
        .or_else(|| field("Response-Length"))?
        .parse()
        .ok()?;
    Some((
        from_client.is_some(),
        field("DoneRead"),
        rest.split_off(..length)?,
    ))
}

fn frame(rest: &mut &[u8]) -> Option<Frame> {
    let (&first, &second) = (rest.split_off_first()?, rest.split_off_first()?);
    let mut number = |bytes: usize| {
        Some(
            rest.split_off(..bytes)?
                .iter()
                .fold(0, |sum, &byte| sum << 8 | u64::from(byte)),
        )
    };
    let length = match second & 0x7f {
        126 => number(2)?,
        127 => number(8)?,
        length => length.into(),
    };
    let mask = if second & 0x80 != 0 {
        rest.split_off(..4)?
    } else {
        &[0]
    };
    let payload = rest
        .split_off(..usize::try_from(length).ok()?)?
        .iter()
        .zip(mask.iter().cycle())
        .map(|(byte, mask)| byte ^ mask);
    Some(Frame {
        is_last: first & 0x80 != 0,
        is_deflated: first & 0x40 != 0,
        opcode: first & 0x0f,
        payload: payload.collect(),
    })
}
