import pytest

from odm.words import plural


@pytest.mark.parametrize(
    ("count", "said"), [(0, "0 scenes"), (1, "1 scene"), (2, "2 scenes"), (1200, "1,200 scenes")]
)
def test_a_noun_follows_its_number(count, said):
    assert plural(count, "scene") == said


def test_a_word_may_have_a_plural_of_its_own():
    assert [plural(n, "person", "people") for n in (1, 2)] == ["1 person", "2 people"]
