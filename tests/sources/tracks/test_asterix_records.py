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


def random_item(rng, item):
    """The first noise that is such an item. Its first octets often say that another follows."""
    while True:
        noise = rng.integers(0, 256, 200) >> rng.choice([0, 0, 6], 200)
        extents = rng.integers(0, 7)
        noise[:extents] |= 1
        parsed = item.parse(base.Bits.from_bytes(bytes(noise.tolist())))
        if not isinstance(parsed, ValueError):
            return parsed[0]


def random_blocks(rng):
    """Every other one has a wrong octet, or is cut short."""
    items = Cat_062_1_21.cv_record.cv_items_dict
    records = [
        {name: random_item(rng, item) for name, item in items.items() if rng.random() < 0.5}
        for _ in range(80)
    ]
    encoded = [Cat_062_1_21.cv_record.create(record).unparse().to_bytes() for record in records]
    for number, record in enumerate(encoded):
        yield record + encoded[0] * (number % 4 == 0)
        place = rng.integers(1, len(record))
        yield record[:place] if number % 4 == 0 else record[:place] + b"\xff" + record[place + 1 :]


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
    assert damaged.sum() > 15 and expected.count().min() > 0
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_exact=True)
