"""The fast and the folded forms of WCBDC against the straightforward one."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional

from faultshot.nn import WCBDC
from faultshot.nn.polyphase import add_margins, narrowing, widening, with_margins
from faultshot.nn.wcbdc_fast import training_pass
from faultshot.nn.wcbdc_folded import FoldedWCBDC

SWITCHES = [(True, True), (True, False), (False, True), (False, False)]


def disturbed(window, wavelet=True, bdc=True):
    """A network whose norms have scales of both signs, and statistics of their own."""
    torch.manual_seed(window)
    network = WCBDC(window, wavelet=wavelet, bdc=bdc)
    for norm in network.norms:
        for values in (norm.weight, norm.bias, norm.running_mean):
            nn.init.normal_(values, std=0.7)
        nn.init.uniform_(norm.running_var, 0.5, 2)
    return network


def gradients(network, embeddings):
    return torch.autograd.grad(embeddings.sin().sum(), list(network.parameters()))


def test_shapes_are_the_papers():
    windows = torch.randn(2, 512)
    assert WCBDC().feature_maps(windows).shape == (2, 64, 32)
    assert WCBDC()(windows).shape == (2, 2080)
    assert WCBDC(wavelet=False, bdc=False)(windows).shape == (2, 2048)


@pytest.mark.parametrize(
    ("count", "window", "wavelet", "bdc"),
    [(3, 75, *switches) for switches in SWITCHES]
    + [(2, window, True, True) for window in (32, 144, 256, 272)]
    + [(19, 512, True, True)],
)
def test_training_pass_matches_in_value_gradient_and_statistics(count, window, wavelet, bdc):
    plain = disturbed(window, wavelet, bdc).double()
    fast = copy.deepcopy(plain)
    windows = torch.randn(count, window, dtype=torch.float64)
    expected, actual = plain(windows), training_pass(fast, windows)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(gradients(fast, actual), gradients(plain, expected))
    for ours, theirs in zip(fast.norms, plain.norms, strict=True):
        torch.testing.assert_close(ours.running_mean, theirs.running_mean)
        torch.testing.assert_close(ours.running_var, theirs.running_var)


@pytest.mark.parametrize("threads", [1, 2, 3, 5])
def test_any_number_of_threads_shares_the_windows_rightly(threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    # 24 windows of 29 tiles do not fill the last share.
    plain, windows = disturbed(464).double(), torch.randn(24, 464, dtype=torch.float64)
    fast = copy.deepcopy(plain)
    expected, actual = plain(windows), training_pass(fast, windows)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(gradients(fast, actual), gradients(plain, expected))


@pytest.mark.parametrize(
    ("bfloat16", "error", "cosine"), [(False, 2e-5, 0.9999), (True, 0.03, 0.98)]
)
def test_training_pass_rounds_little(bfloat16, error, cosine):
    network, windows = disturbed(128), torch.randn(6, 128)
    fast = copy.deepcopy(network)
    expected, actual = network(windows), training_pass(fast, windows, bfloat16=bfloat16)
    assert actual.dtype == torch.float32
    assert (actual - expected).norm() < error * expected.norm()
    ours, theirs = (
        torch.cat([part.flatten() for part in gradients(*pair)])
        for pair in ((fast, actual), (network, expected))
    )
    assert functional.cosine_similarity(ours, theirs, dim=0) > cosine


@pytest.mark.parametrize("bfloat16", [False, True])
def test_training_pass_never_reads_a_value_back(bfloat16):
    # The meta device holds no values, so anything that would wait for a GPU fails on it.
    network = WCBDC(64).to("meta")
    embeddings = training_pass(network, torch.empty(4, 64, device="meta"), bfloat16=bfloat16)
    assert all(part.is_meta for part in gradients(network, embeddings))


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
@pytest.mark.parametrize(("phases", "wide"), [(2, False), (4, False), (4, True), (8, True)])
def test_polyphase_products_are_the_convolution(phases, wide, dtype):
    torch.manual_seed(phases)
    # Small whole numbers are exact in bfloat16 too.
    signal, weight = torch.randint(-3, 4, (2, 3, 5 * phases)), torch.randint(-3, 4, (4, 3, 3))
    maps = signal.unflatten(2, (5, phases)).permute(3, 0, 2, 1)[None].contiguous().to(dtype)
    kernel = weight.permute(2, 1, 0).to(dtype)
    result = widening(kernel, with_margins(maps)) if wide else add_margins(narrowing(kernel, maps))
    expected = functional.conv1d(signal.double(), weight.double(), padding=1)
    torch.testing.assert_close(result[0].permute(1, 3, 2, 0).flatten(2).double(), expected)


@pytest.mark.parametrize(("wavelet", "bdc"), SWITCHES)
def test_folding_changes_nothing(wavelet, bdc):
    network = disturbed(100, wavelet, bdc).double().eval()
    windows = torch.randn(3, 100, dtype=torch.float64)
    folded = FoldedWCBDC(network)
    torch.testing.assert_close(folded(windows), network(windows))
    assert not any(isinstance(module, nn.BatchNorm1d) for module in folded.modules())
