//! Packet captures: made up, or taken apart to be changed.

/// `LINKTYPE_ETHERNET` and `LINKTYPE_RAW`.
pub const ETHERNET: u32 = 1;
pub const RAW_IP: u32 = 101;

pub const FIN: u8 = 0x01;
pub const SYN: u8 = 0x02;
pub const RESET: u8 = 0x04;
pub const ACK: u8 = 0x10;

/// 2026-01-01, in microseconds.
const FIRST_TIME: u64 = 1_767_225_600_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Client,
    Server,
}

#[derive(Clone)]
pub struct Frame {
    /// In microseconds since 1970.
    pub time: u64,
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct Frames {
    pub link_type: u32,
    pub frames: Vec<Frame>,
    /// Longer frames are cut to this when they are written.
    pub snap_length: usize,
}

fn u32_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(bytes[offset..offset + 4].try_into().unwrap())
}

impl Frames {
    pub fn new(link_type: u32) -> Self {
        Self {
            link_type,
            frames: Vec::new(),
            snap_length: usize::MAX,
        }
    }

    /// Reads a little-endian pcap in microseconds, or a pcapng in nanoseconds with one interface.
    pub fn read(file: &[u8]) -> Self {
        let is_pcapng = file.starts_with(b"\n\r\r\n");
        let mut read = Self::new(u32_at(file, 20));
        let mut rest = &file[if is_pcapng { 0 } else { 24 }..];
        while !rest.is_empty() {
            let field = |offset| u64::from(u32_at(rest, offset));
            let mut length = field(4);
            if !is_pcapng {
                length = 16 + field(8);
                let bytes = rest[16..length as usize].to_vec();
                read.frames.push(Frame {
                    time: field(0) * 1_000_000 + field(4),
                    bytes,
                });
            } else if field(0) == 1 {
                read.link_type = field(8) as u32 & 0xffff;
            } else if field(0) == 6 {
                let bytes = rest[28..][..field(20) as usize].to_vec();
                read.frames.push(Frame {
                    time: (field(12) << 32 | field(16)) / 1000,
                    bytes,
                });
            }
            rest = &rest[length as usize..];
        }
        read
    }

    /// Adds a frame, a millisecond after the last.
    pub fn push(&mut self, bytes: Vec<u8>) {
        let time = self
            .frames
            .last()
            .map_or(FIRST_TIME, |last| last.time + 1000);
        self.frames.push(Frame { time, bytes });
    }

    pub fn pcap(&self) -> Vec<u8> {
        self.pcap_in_order(u32::to_le_bytes, 0x0004_0002)
    }

    pub fn big_endian_pcap(&self) -> Vec<u8> {
        self.pcap_in_order(u32::to_be_bytes, 0x0002_0004)
    }

    fn pcap_in_order(&self, encode: fn(u32) -> [u8; 4], version: u32) -> Vec<u8> {
        let mut file = [0xa1b2_c3d4, version, 0, 0, 1 << 18, self.link_type]
            .map(encode)
            .concat();
        for Frame { time, bytes } in &self.frames {
            let kept = &bytes[..bytes.len().min(self.snap_length)];
            let header = [
                time / 1_000_000,
                time % 1_000_000,
                kept.len() as u64,
                bytes.len() as u64,
            ];
            file.extend(header.map(|field| encode(field as u32)).concat());
            file.extend(kept);
        }
        file
    }

    pub fn pcapng(&self) -> Vec<u8> {
        let mut file = pcapng_block(0x0a0d_0d0a, &[0x1a2b_3c4d, 1, u32::MAX, u32::MAX], b"");
        file.extend(pcapng_block(1, &[self.link_type, 0], b""));
        for Frame { time, bytes } in &self.frames {
            let length = bytes.len() as u32;
            file.extend(pcapng_block(
                6,
                &[0, (time >> 32) as u32, *time as u32, length, length],
                bytes,
            ));
        }
        file
    }
}

/// The block of a pcapng that has a key log.
pub fn secrets_block(key_log: &[u8]) -> Vec<u8> {
    pcapng_block(10, &[0x544c_534b, key_log.len() as u32], key_log)
}

fn pcapng_block(kind: u32, fields: &[u32], data: &[u8]) -> Vec<u8> {
    let length = (12 + 4 * fields.len() + data.len().next_multiple_of(4)) as u32;
    let header = [&[kind, length], fields].concat();
    let mut block: Vec<u8> = header.into_iter().flat_map(u32::to_le_bytes).collect();
    block.extend(data);
    block.resize(length as usize - 4, 0);
    block.extend(length.to_le_bytes());
    block
}

/// IPv4 between 10.0.0.1 and the server, 10.0.0.2, around a header that starts with the two ports.
pub fn ip_packet(sender: Peer, protocol: u8, ports: [u16; 2], rest: &[u8]) -> Vec<u8> {
    let mut addresses = [[10, 0, 0, 1], [10, 0, 0, 2]];
    let mut ports = ports.map(u16::to_be_bytes);
    if sender == Peer::Server {
        addresses.reverse();
        ports.reverse();
    }
    let [high, low] = (24 + rest.len() as u16).to_be_bytes();
    let header = [0x45, 0, high, low, 0, 0, 0, 0, 64, protocol, 0, 0];
    [
        &header,
        addresses.as_flattened(),
        ports.as_flattened(),
        rest,
    ]
    .concat()
}

/// A TCP connection to port 80, as raw IP.
pub struct Talk {
    pub frames: Frames,
    pub client_port: u16,
    /// The next sequence number of the client and of the server.
    pub sequences: [u32; 2],
}

impl Talk {
    /// A connection whose handshake is not in the capture. The client's numbers will soon wrap.
    pub fn under_way() -> Self {
        Self {
            frames: Frames::new(RAW_IP),
            client_port: 50_000,
            sequences: [u32::MAX - 20, 7000],
        }
    }

    pub fn open() -> Self {
        let mut talk = Self::under_way();
        talk.shake_hands();
        talk
    }

    pub fn shake_hands(&mut self) -> &mut Self {
        self.send(Peer::Client, SYN, b"");
        self.send(Peer::Server, SYN | ACK, b"");
        self.send(Peer::Client, ACK, b"")
    }

    pub fn client(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.send(Peer::Client, ACK, bytes.as_ref())
    }

    pub fn server(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.send(Peer::Server, ACK, bytes.as_ref())
    }

    /// Takes the last segment out of the capture. Its receiver still got it.
    pub fn missed(&mut self) -> &mut Self {
        self.frames.frames.pop();
        self
    }

    pub fn send(&mut self, sender: Peer, flags: u8, payload: &[u8]) -> &mut Self {
        let sequence = self.sequences[sender as usize];
        let acknowledged = self.sequences[1 - sender as usize];
        let numbers = [sequence.to_be_bytes(), acknowledged.to_be_bytes()];
        let rest = [
            numbers.as_flattened(),
            &[0x50, flags, 0xff, 0xff, 0, 0, 0, 0],
            payload,
        ]
        .concat();
        self.frames
            .push(ip_packet(sender, 6, [self.client_port, 80], &rest));

        let length = payload.len() as u32 + u32::from(flags & (SYN | FIN) != 0);
        self.sequences[sender as usize] = sequence.wrapping_add(length);
        self
    }

    pub fn pcap(&self) -> Vec<u8> {
        self.frames.pcap()
    }
}

pub const HTTP2_PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

pub fn http2_frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

/// A block of HPACK in which every field is spelled out, in fewer than 127 bytes.
pub fn hpack(fields: &[(&str, &str)]) -> Vec<u8> {
    let spell = |(name, value): &(&str, &str)| {
        [
            &[0, name.len() as u8],
            name.as_bytes(),
            &[value.len() as u8],
            value.as_bytes(),
        ]
        .concat()
    };
    fields.iter().flat_map(spell).collect()
}
