import math

import pytest
import torch

from odm import OrderedLoss


def at(*degrees):
    angles = torch.tensor(degrees, dtype=torch.float32).deg2rad()
    return torch.stack([angles.cos(), angles.sin()], dim=1)


def with_means(*degrees, **options):
    loss = OrderedLoss(2, len(degrees), **options).eval()
    loss.means.data = at(*degrees)
    return loss


def test_interclass_by_hand():
    # Distances: 1 to its own mean, so it pulls 1 - 0.6. To the others 0.5 and 1: 0.9 and 0.4.
    sample, label = 3 * at(90), torch.tensor([0])
    equal = with_means(0, 150, 180, temperature=0).interclass(sample, label)
    assert equal.item() == pytest.approx(0.4 + (0.9 + 0.4) / 2 / 2)
    near = math.exp(2 * 0.9) / (math.exp(2 * 0.9) + math.exp(2 * 0.4))
    weighted = with_means(0, 150, 180, temperature=2).interclass(sample, label)
    assert weighted.item() == pytest.approx(0.4 + (near * 0.9 + (1 - near) * 0.4) / 2)


def test_a_huge_temperature_leaves_the_hardest_class_and_does_not_overflow():
    loss = with_means(0, 150, 180, temperature=1000).interclass(at(90), torch.tensor([0]))
    assert loss.item() == pytest.approx(0.4 + 0.9 / 2)


def test_a_sample_inside_its_circle_and_beyond_the_others_costs_nothing():
    assert with_means(0, 180)(at(60), torch.tensor([0])).item() == 0


def test_intracluster_by_hand():
    # The first cluster's pairs are 0.5, 2 and 1.5 apart. The last sample is alone.
    samples, clusters = at(0, 60, 180, 90), torch.tensor([7, 7, 7, 8])
    assert OrderedLoss(2).intracluster(samples, clusters).item() == pytest.approx(4)
    mean = OrderedLoss(2, reduction="mean").intracluster(samples, clusters)
    assert mean.item() == pytest.approx(4 / 2 / 4)


def test_clusters_default_to_runs_of_equal_labels():
    loss, samples, labels = with_means(0, 180), at(0, 60, 180, 300), torch.tensor([0, 0, 1, 0])
    assert loss(samples, labels).item() == pytest.approx(0.5)
    assert loss(samples, labels, torch.tensor([0, 0, 1, 0])).item() == pytest.approx(2.5)


def test_the_means_start_apart_and_are_learnt():
    torch.manual_seed(0)
    loss = OrderedLoss(512)
    assert torch.pdist(torch.nn.functional.normalize(loss.means)).min() > 1.2
    loss, sample = with_means(0, 180), at(90)
    optimiser = torch.optim.SGD(loss.parameters(), lr=0.1)
    loss(sample, torch.tensor([0])).backward()
    optimiser.step()
    own, other = (loss.means @ sample[0]).tolist()
    assert own > 0.05 and other < -0.05


def test_a_first_batch_of_one_class_has_finite_gradients():
    samples = at(0, 170, 200).requires_grad_()
    OrderedLoss(2)(samples, torch.tensor([2, 2, 2])).backward()
    assert samples.grad.isfinite().all()
    assert samples.grad.any()


def test_descent_sorts_random_points_into_their_classes():
    torch.manual_seed(0)
    points, labels = torch.randn(50, 8, requires_grad=True), torch.arange(50) // 2 % 5
    loss, optimiser = OrderedLoss(8), torch.optim.Adam([points], lr=0.1)
    for _ in range(100):
        optimiser.zero_grad()
        loss(points, labels).backward()
        optimiser.step()
    assert (points @ loss.means.T).argmax(dim=1).equal(labels)


def test_levels_passed_as_labels_and_a_margin_past_alpha_are_explained():
    with pytest.raises(ValueError, match="from 0 to 4"):
        OrderedLoss(2)(at(0), torch.tensor([5]))
    with pytest.raises(ValueError, match="margin"):
        OrderedLoss(2, alpha=0.5)
