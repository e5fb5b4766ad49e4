"""Files with the kinds of damage that copying, editing and faulty writers do."""

import random
import re

_WORDS = [
    *(b"", b"0", b"-1", b"999999", b"1e999", b"nan", b"9" * 400, b"null", b"[]", b"{}", b"true"),
    *(b'"', b";", b" ", b"\n", b"\0", b"\xff", b"-", b"+", b"A", b"S", b"[[1]]", b'{"a":[1]}'),
]


def damaged(content, count):
    """So many copies, each with one to three faults. The same content gives the same copies."""
    draw = random.Random(content)
    for _ in range(count):
        copy = content
        for _ in range(draw.randint(1, 3)):
            copy = _fault(copy, draw) or copy
        yield copy


def _fault(content, draw):
    words = [word.span() for word in re.finditer(rb'"[^"]*"|[-\w.]+', content)] or [(0, 1)]
    (start, end), other = draw.choice(words), slice(*draw.choice(words))
    place, lines = draw.randrange(len(content)), content.splitlines(keepends=True)
    line = draw.randrange(len(lines))
    return draw.choice(
        [
            *[content[:start] + draw.choice(_WORDS) + content[end:]] * 3,
            *[content[:start] + content[other] + content[end:]] * 3,
            content[:place] + draw.randbytes(2) + content[place + 2 :],
            content[:place],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
        ]
    )
