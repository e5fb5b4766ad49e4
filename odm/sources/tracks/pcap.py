"""The UDP datagrams in a packet capture."""

import io
import struct
from collections.abc import Iterator

from odm.errors import Refusal

PCAP_MAGICS = (
    *(b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4"),  # microseconds, in either byte order
    *(b"\x4d\x3c\xb2\xa1", b"\xa1\xb2\x3c\x4d"),  # nanoseconds
    b"\x0a\x0d\x0d\x0a",  # pcapng
)


class _Whole(io.BytesIO):
    """dpkt takes a short read for a short packet, so the end of the file is watched here."""

    def read(self, size: int | None = -1) -> bytes:
        content = super().read(size)
        if size and len(content) < size and (content or size > 16):
            raise EOFError
        return content


def datagrams(content: bytes) -> Iterator[tuple[float, bytes]]:
    """Each UDP packet's time of capture in epoch seconds, and its payload."""
    import dpkt

    links = {
        0: dpkt.loopback.Loopback,
        1: dpkt.ethernet.Ethernet,
        101: dpkt.ip.IP,
        113: dpkt.sll.SLL,  # tcpdump -i any
        228: dpkt.ip.IP,
        276: dpkt.sll2.SLL2,
    }
    number = 0
    try:
        capture = dpkt.pcap.UniversalReader(_Whole(content))
        if (link := links.get(capture.datalink())) is None:
            raise Refusal(f"The capture's link type ({capture.datalink()}) is not Ethernet or IP.")
        for time_s, frame in capture:
            number += 1
            try:
                layer = link(frame)
            except (dpkt.UnpackError, IndexError):
                continue  # other traffic on the same network
            while isinstance(layer, dpkt.Packet) and not isinstance(layer, dpkt.udp.UDP):
                layer = layer.data
            if isinstance(layer, dpkt.udp.UDP):
                yield float(time_s), bytes(layer.data)
    except (EOFError, ValueError, struct.error, dpkt.Error) as error:
        raise Refusal(f"The capture is cut short or damaged at packet {number + 1}.") from error
