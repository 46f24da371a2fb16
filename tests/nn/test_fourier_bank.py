import numpy as np
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view

from faultshot.nn import FourierBank
from faultshot.nn.filterbank import FLOOR
from faultshot.nn.pieces import Pieces
from faultshot.signals.windows import standardise


@pytest.mark.parametrize("length", [16, 256])
def test_bank_is_a_short_time_fourier_transform(length):
    signal = np.random.default_rng(0).standard_normal(700, "f4")
    frames = sliding_window_view(np.pad(signal, length // 4), length)[:: length // 4]
    taper = np.hanning(2 * length + 1)[1::2]
    energies = np.abs(np.fft.rfft(frames * taper, 2 * length)[:, 1::2]) ** 2 / length + FLOOR
    expected = np.concatenate([np.log(energies.mean(axis=0)), np.log(energies).mean(axis=0)])
    np.testing.assert_allclose(
        FourierBank(length)(torch.tensor(signal)[None])[0], expected, atol=1e-4
    )


def test_pieces_are_standardised_and_averaged():
    windows = np.random.default_rng(1).standard_normal((2, 26), "f4")
    expected = np.mean(
        [standardise(windows[:, start : start + 10]) for start in (0, 8, 16)], axis=0
    )
    pieces = Pieces(torch.nn.Identity(), window=26, piece=10)
    np.testing.assert_allclose(pieces(torch.tensor(windows)), expected, atol=1e-6)
