import numpy as np
import pytest
import torch
from torch.nn import functional

from faultshot.methods import episodic, protonet, wcbdc
from faultshot.methods.base import Budget, Layout, TrainingSet
from faultshot.nn.prototypes import prototype_logits

NOISE = TrainingSet(
    Layout(1000, 32, 2), list(np.random.default_rng(0).standard_normal((2, 1, 500))), [0, 1]
)


def test_loss_is_cross_entropy_of_negative_squared_distances():
    embeddings = 5 + torch.randn(3, 6, 10, generator=torch.Generator().manual_seed(0))
    distances = torch.cdist(embeddings[:, 2:].flatten(0, 1), embeddings[:, :2].mean(dim=1))
    expected = functional.cross_entropy(-distances.square(), torch.arange(3).repeat_interleave(4))
    episode = episodic.Episode(torch.empty(3, 6, 32), shots=2, bfloat16=False)
    supports, queries = episode.split(embeddings.flatten(0, 1))
    logits = prototype_logits(supports.mean(dim=1), queries)
    actual = functional.cross_entropy(logits, episode.truth)
    assert actual.item() == pytest.approx(expected.item(), rel=1e-5)


def test_learning_rate_follows_the_papers_schedule(monkeypatch):
    rates = []
    monkeypatch.setattr(
        torch.optim.Adam, "step", lambda self: rates.append(self.param_groups[0]["lr"])
    )
    wcbdc.fit(NOISE, wcbdc.Settings(), Budget(10, device="cpu"))
    assert rates == pytest.approx([1e-3] * 7 + [1e-4] * 2 + [1e-5])


def test_protonet_is_wcbdc_with_both_parts_off():
    budget = Budget(2, device="cpu")
    ours = protonet.fit(NOISE, protonet.Settings(), budget).tensors()
    np.testing.assert_equal(
        ours, wcbdc.fit(NOISE, wcbdc.Settings(wavelet=False, bdc=False), budget).tensors()
    )
    assert not any("level" in name or "temperature" in name for name in ours)


def test_training_in_bfloat16_keeps_float32_weights(monkeypatch):
    budget = Budget(2, device="cpu")
    monkeypatch.setattr(episodic, "has_bfloat16", lambda device: True)
    mixed, full = (
        wcbdc.fit(NOISE, wcbdc.Settings(mixed_precision=on), budget).tensors()[
            "norms.3.running_var"
        ]
        for on in (True, False)
    )
    assert mixed.dtype == np.float32
    assert not np.array_equal(mixed, full)
    np.testing.assert_allclose(mixed, full, rtol=0.1)
