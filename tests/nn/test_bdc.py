import math

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from faultshot.nn import BrownianDistanceCovariance


def textbook_distance_covariance(x, y):
    """The squared sample statistic as S1 + S2 - 2 S3, which involves no centring."""
    a, b = cdist(x, x), cdist(y, y)
    return (a * b).mean() + a.mean() * b.mean() - 2 * (a.mean(axis=1) * b.mean(axis=1)).mean()


@pytest.mark.parametrize("seed", range(4))
@torch.no_grad()
def test_inner_product_is_the_distance_covariance(seed):
    random = np.random.default_rng(seed)
    x = 1000 * random.standard_normal((12, 7))
    y = np.abs(x) + 300 * random.standard_normal(x.shape)
    first, second = BrownianDistanceCovariance(12, 7).double()(torch.tensor(np.stack([x, y])))
    rows, columns = np.triu_indices(12)
    product = (np.where(rows == columns, 1, 2) * (first * second).numpy()).sum() / 12**2
    assert product * 2 * 7 == pytest.approx(textbook_distance_covariance(x, y), rel=1e-4)


def test_size_and_first_temperature_are_the_papers():
    layer = BrownianDistanceCovariance(64, 32)
    assert layer(torch.rand(2, 64, 32)).shape == (2, 2080)
    assert layer.log_temperature.item() == pytest.approx(-math.log(64))


def test_gradient_is_right():
    torch.manual_seed(0)
    maps = torch.randn(2, 5, 4, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(BrownianDistanceCovariance(5, 4).double(), maps)


def test_equal_channels_keep_the_gradient_finite():
    maps = (100 * torch.rand(2, 1, 8)).repeat(1, 6, 1).requires_grad_()
    BrownianDistanceCovariance(6, 8)(maps).square().sum().backward()
    assert maps.grad.isfinite().all()
