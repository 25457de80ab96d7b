// Writes the bytes of TCP connections to a pcap, as the Ethernet frames that would have carried them.

import fs from "node:fs";

const SEGMENT_BYTES = 1448;
const ETHERNET_BYTES = 14;
const IP_BYTES = 20;
const TCP_BYTES = 32;
const RECORD_HEADER_BYTES = 16;
const FLUSH_BYTES = 1 << 20;
const FIRST_SECOND = Date.UTC(2026, 0, 1) / 1000;
const MICROSECONDS_PER_PACKET = 100;

const FIN = 0x01;
const SYN = 0x02;
const PSH = 0x08;
const ACK = 0x10;

/** Little-endian, version 2.4, microseconds, a snap length of 262144, Ethernet. */
const FILE_HEADER = Buffer.from("d4c3b2a10200040000000000000000000000040001000000", "hex");
/** A segment size of 1460 and a window scale of 7, padded. */
const SYN_OPTIONS = Buffer.from("020405b40103030700000000", "hex");

/** The checksum of RFC 1071. `sum` is that of what is covered besides `bytes`. */
function checksum(bytes, sum = 0) {
  let total = sum;
  for (let at = 0; at < bytes.length; at += 2) total += (bytes[at] << 8) | (bytes[at + 1] ?? 0);
  while (total > 0xffff) total = (total & 0xffff) + (total >>> 16);
  return 0xffff - total;
}

function frame(from, to, flags, payload) {
  const bytes = Buffer.alloc(ETHERNET_BYTES + IP_BYTES + TCP_BYTES + payload.length);
  bytes.set([2, 0, ...to.address, 2, 0, ...from.address, 0x08, 0x00]);

  const ip = bytes.subarray(ETHERNET_BYTES, ETHERNET_BYTES + IP_BYTES);
  const tcp = bytes.subarray(ETHERNET_BYTES + IP_BYTES);
  const protocol = 6;
  ip.set([0x45, 0, 0, 0, 0, 0, 0x40, 0, 64, protocol, 0, 0, ...from.address, ...to.address]);
  ip.writeUInt16BE(IP_BYTES + tcp.length, 2);
  ip.writeUInt16BE(checksum(ip), 10);

  tcp.writeUInt16BE(from.port, 0);
  tcp.writeUInt16BE(to.port, 2);
  tcp.writeUInt32BE(from.sequence, 4);
  tcp.writeUInt32BE(flags & ACK ? to.sequence : 0, 8);
  tcp.set([(TCP_BYTES / 4) << 4, flags, 0xff, 0xff], 12);
  // Other segments have no options, only the padding that stands where timestamps would.
  tcp.fill(flags & SYN ? SYN_OPTIONS : 0, 20, TCP_BYTES);
  tcp.set(payload, TCP_BYTES);
  const addressSum = 0xffff - checksum(ip.subarray(12));
  tcp.writeUInt16BE(checksum(tcp, addressSum + protocol + tcp.length), 16);
  return bytes;
}

export class PcapFile {
  size = 0;
  #file;
  #pending = [];
  #flushedSize = 0;
  #packets = 0;

  constructor(path) {
    this.#file = fs.openSync(path, "w");
    this.#append(FILE_HEADER);
  }

  write(bytes) {
    const microseconds = this.#packets++ * MICROSECONDS_PER_PACKET;
    const header = Buffer.alloc(RECORD_HEADER_BYTES);
    header.writeUInt32LE(FIRST_SECOND + Math.floor(microseconds / 1e6), 0);
    header.writeUInt32LE(microseconds % 1e6, 4);
    header.writeUInt32LE(bytes.length, 8);
    header.writeUInt32LE(bytes.length, 12);
    this.#append(header);
    this.#append(bytes);
  }

  close() {
    this.#flush();
    fs.closeSync(this.#file);
  }

  #append(bytes) {
    this.#pending.push(bytes);
    this.size += bytes.length;
    if (this.size - this.#flushedSize > FLUSH_BYTES) this.#flush();
  }

  #flush() {
    fs.writeFileSync(this.#file, Buffer.concat(this.#pending.splice(0)));
    this.#flushedSize = this.size;
  }
}

/** One connection to port 443. Making it writes the handshake. */
export class TcpConnection {
  #pcap;
  #isClosed = false;

  constructor(pcap, number) {
    this.#pcap = pcap;
    // The sequence numbers are spread over their range, so that some wrap.
    const sequence = Math.imul(number + 1, 0x9e3779b1) >>> 0;
    this.client = { address: [192, 0, 2, 1 + (number % 200)], port: 32768 + (number % 28001), sequence };
    this.server = { address: [198, 51, 100, 1], port: 443, sequence: ~sequence >>> 0 };
    this.#segment(this.client, SYN);
    this.#segment(this.server, SYN | ACK);
    this.#segment(this.client, ACK);
  }

  /** Writes `bytes` from `client` or `server`. The other acknowledges every second segment, and the last. */
  send(from, bytes) {
    if (this.#isClosed) return;
    const count = Math.ceil(bytes.length / SEGMENT_BYTES);
    for (let number = 1; number <= count; number++) {
      const isLast = number === count;
      const payload = bytes.subarray((number - 1) * SEGMENT_BYTES, number * SEGMENT_BYTES);
      this.#segment(from, isLast ? PSH | ACK : ACK, payload);
      if (isLast || number % 2 === 0) this.#segment(this.#peerOf(from), ACK);
    }
  }

  close() {
    this.#isClosed = true;
    this.#segment(this.client, FIN | ACK);
    this.#segment(this.server, FIN | ACK);
    this.#segment(this.client, ACK);
  }

  #peerOf(end) {
    return end === this.client ? this.server : this.client;
  }

  #segment(from, flags, payload = Buffer.alloc(0)) {
    this.#pcap.write(frame(from, this.#peerOf(from), flags, payload));
    const length = flags & (SYN | FIN) ? 1 : payload.length;
    from.sequence = (from.sequence + length) >>> 0;
  }
}
