import pytest

from odm.threads import side_by_side, worked_ahead


def test_items_worked_ahead_come_in_order_and_so_does_a_failure():
    items = worked_ahead(6 // n for n in (6, 3, 2, 0))
    assert [next(items) for _ in range(3)] == [1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        next(items)
    assert list(worked_ahead(iter([0, 1]))) == [0, 1]


def test_work_side_by_side_comes_in_order_and_takes_few_items_ahead():
    numbers = iter(range(100, -1, -1))
    results = side_by_side(lambda n: 100 // n, numbers)
    assert next(results) == 1 and next(numbers) > 90
    assert list(side_by_side(str, range(50))) == list(map(str, range(50)))
    with pytest.raises(ZeroDivisionError):
        list(results)
