"""Our walk over the records against libasterix's own parser."""

import numpy as np
import pandas as pd
from asterix import base
from asterix.generated import Cat_062_1_21

from odm.sources.tracks.asterix.cat062 import _FIELDS
from odm.sources.tracks.asterix.records import read_records


def value(record, field):
    name, *inner = field.split("/")
    item = record.get_item(name)
    for part in inner:
        item = None if item is None else item.variation.get_item(part)
    if item is None:
        return None
    content = getattr(item.variation, "content", None)
    if isinstance(content, base.ContentString):
        return content.as_string()
    return content.as_quantity() if isinstance(content, base.ContentQuantity) else item.as_uint()


def random_blocks(rng):
    """Noise, cut to the records that it happens to begin with. Every fourth is left as it is."""
    for number in range(600):
        noise = rng.integers(0, 256, 400) >> rng.choice([0, 0, 3, 6], 400)
        noise[:5] = noise[:5] & [0xBE, 0xFE, 0xFE, 0xFE, 0x06] | [1, 1, 1, number % 2, 0]
        content = bytes(noise.tolist())
        parsed = Cat_062_1_21.cv_record.parse(
            base.ParsingMode.StrictParsing, base.Bits.from_bytes(content)
        )
        if number % 4 == 0:
            yield content[: rng.integers(1, 60)]
        elif not isinstance(parsed, ValueError):
            yield parsed[0].unparse().to_bytes() * (1 + number % 3)


def test_random_records_are_read_and_refused_as_the_library_does():
    blocks = list(random_blocks(np.random.default_rng(0)))
    parsed = [Cat_062_1_21.cv_uap.parse(base.Bits.from_bytes(block)) for block in blocks]
    found, damaged = read_records(Cat_062_1_21, blocks, _FIELDS)
    assert damaged.tolist() == [isinstance(records, ValueError) for records in parsed]
    expected = pd.DataFrame(
        {"block": number, **{field: value(record, field) for field in _FIELDS}}
        for number in np.flatnonzero(~damaged)
        for record in parsed[number]
    )
    assert damaged.sum() > 50 and expected.count().min() > 0
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_exact=True)
