"""The UDP datagrams in a packet capture.

dpkt unpacks the headers, but its readers are not used: they take a cut packet for a short one, and
all of a pcapng's interfaces for the first.
"""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from odm.errors import Refusal

_PCAPNG = b"\x0a\x0d\x0d\x0a"
# The byte order, and the ticks in a second.
_CLASSIC = {
    b"\xd4\xc3\xb2\xa1": ("<", 1e6),
    b"\xa1\xb2\xc3\xd4": (">", 1e6),
    b"\x4d\x3c\xb2\xa1": ("<", 1e9),
    b"\xa1\xb2\x3c\x4d": (">", 1e9),
}
PCAP_MAGICS = (_PCAPNG, *_CLASSIC)

# For each link type with an EtherType: where that stands, and where its content begins.
_ETHERTYPE = {1: (12, 14), 113: (14, 16), 276: (0, 20)}  # Ethernet, and `tcpdump -i any`
_IP_START = {0: 4, 108: 4, 12: 0, 101: 0, 228: 0, 229: 0}  # loopback, and bare IP
_IP_ETHERTYPE = {4: b"\x08\x00", 6: b"\x86\xdd"}
_LARGEST = 2**26  # of a packet or block
_IPV4 = struct.Struct(
    ">12xHBxH2xHxB"
)  # EtherType, version and header size, size, fragment, protocol


class _Packet(NamedTuple):
    time_s: float
    link_type: int
    frame: bytes


Read = Callable[[int], bytes]


def datagrams(read: Read) -> Iterator[tuple[float, bytes]]:
    """Each UDP packet's time of capture in epoch seconds, and its payload."""
    number, link_types = 0, set()
    try:
        for packet in _packets(read):
            number += 1
            link_types.add(packet.link_type)
            if (payload := _payload(packet)) is not None:
                yield packet.time_s, payload
    except (EOFError, ValueError) as error:
        raise Refusal(f"The capture is cut short or damaged at packet {number + 1}.") from error
    if link_types and not link_types & {*_ETHERTYPE, *_IP_START}:
        raise Refusal(f"The capture's link type ({min(link_types)}) is not Ethernet or IP.")


def whole_packets_end(content: bytes) -> int:
    """Where to cut a capture that is still being written. A damaged one is left to be refused."""
    end, stream = 0, io.BytesIO(content)
    with suppress(ValueError):
        try:
            for _ in _packets(stream.read):
                end = stream.tell()
        except EOFError:
            return end or len(content)
    return len(content)


def _payload(packet: _Packet) -> bytes | None:
    """None for other traffic on the same network, or from another kind of interface."""
    with suppress(LookupError, struct.error):
        frame = _as_ethernet(packet)
        kind, version, size, fragment, protocol = _IPV4.unpack_from(frame)
        # Nearly all are plain IPv4 and UDP. dpkt would take longer than all the rest of the work.
        if (kind, version, fragment & 0x1FFF, protocol) == (0x0800, 0x45, 0, 17) and size >= 28:
            return frame[42 : 14 + size]
        import dpkt

        with suppress(dpkt.UnpackError):
            layer = dpkt.ethernet.Ethernet(frame)
            while isinstance(layer, dpkt.Packet) and not isinstance(layer, dpkt.udp.UDP):
                layer = layer.data
            return bytes(layer.data) if isinstance(layer, dpkt.udp.UDP) else None
    return None


def _as_ethernet(packet: _Packet) -> bytes:
    """dpkt follows VLAN tags only behind an Ethernet header, so every frame is given one."""
    frame = packet.frame
    if packet.link_type in _ETHERTYPE:
        place, start = _ETHERTYPE[packet.link_type]
        return bytes(12) + frame[place : place + 2] + frame[start:]
    frame = frame[_IP_START[packet.link_type] :]
    return bytes(12) + _IP_ETHERTYPE[frame[0] >> 4] + frame


def _packets(read: Read) -> Iterator[_Packet]:
    """Raises EOFError where the capture is cut short, and ValueError where it is damaged."""
    import dpkt

    try:
        magic = read(4)
        yield from (_pcapng if magic == _PCAPNG else _classic)(magic, read)
    except (struct.error, dpkt.Error, LookupError) as error:
        raise ValueError from error


def _piece(read: Read, size: int, begun: bytes = b"") -> bytes:
    if size > _LARGEST or len(piece := begun + read(size - len(begun))) < size:
        raise EOFError
    return piece


def _classic(magic: bytes, read: Read) -> Iterator[_Packet]:
    order, ticks_a_second = _CLASSIC[magic]
    [link_type] = struct.unpack_from(f"{order}I", _piece(read, 24, magic), 20)
    header = struct.Struct(f"{order}4I")
    while head := read(header.size):
        if len(head) < header.size:
            raise EOFError
        seconds, ticks, size, _ = header.unpack(head)
        yield _Packet(seconds + ticks / ticks_a_second, link_type & 0xFFFF, _piece(read, size))


def _pcapng(begun: bytes, read: Read) -> Iterator[_Packet]:
    from dpkt import pcapng

    order = "<"
    interfaces: list[tuple[int, int, int]] = []
    while begun:
        head = _piece(read, 12, begun)
        if head.startswith(_PCAPNG):  # a new section, as where captures were joined
            order, interfaces = "<" if head[8] == 0x4D else ">", []
        kind, size = struct.unpack_from(f"{order}II", head)
        if size < len(head):
            raise ValueError
        block = _piece(read, size, head)
        if kind == pcapng.PCAPNG_BT_IDB:
            interfaces.append(_interface(block, order))
        elif kind in (pcapng.PCAPNG_BT_EPB, pcapng.PCAPNG_BT_PB):
            layout = "4I" if kind == pcapng.PCAPNG_BT_EPB else "H2x3I"
            interface, high, low, size = struct.unpack_from(order + layout, block, 8)
            link_type, ticks_a_second, offset_s = interfaces[interface]
            time_s = offset_s + (high << 32 | low) / ticks_a_second
            yield _Packet(time_s, link_type, block[28 : 28 + size])
        begun = read(4)


def _interface(block: bytes, order: str) -> tuple[int, int, int]:
    """Its link type, the ticks in a second, and the seconds to add to its times."""
    from dpkt import pcapng

    kind: Any = {"<": pcapng.InterfaceDescriptionBlockLE, ">": pcapng.InterfaceDescriptionBlock}
    interface = kind[order](block)
    options = {option.code: option.data for option in interface.opts}
    power = options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\x06")[0]
    [offset_s] = struct.unpack(f"{order}q", options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, bytes(8)))
    return interface.linktype, 2 ** (power & 0x7F) if power & 0x80 else 10**power, offset_s
