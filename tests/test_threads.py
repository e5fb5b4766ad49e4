import pytest

from odm.threads import worked_ahead


def test_items_worked_ahead_come_in_order_and_so_does_a_failure():
    items = worked_ahead(6 // n for n in (6, 3, 2, 0))
    assert [next(items) for _ in range(3)] == [1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        next(items)
    assert list(worked_ahead(iter([0, 1]))) == [0, 1]
