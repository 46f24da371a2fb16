"""One level of the discrete wavelet transform, and its inverse, as fixed convolutions."""

import pywt
import torch
from torch import Tensor, nn
from torch.nn import functional


class WaveletTransform(nn.Module):
    """PyWavelets' `dwt` and `idwt` in `periodization` mode, which reconstructs exactly."""

    analysis: Tensor
    synthesis: Tensor

    def __init__(self, wavelet: str = "db10") -> None:
        super().__init__()
        bank = pywt.Wavelet(wavelet)
        analysis = torch.tensor([bank.dec_lo, bank.dec_hi]).flip(1)
        self.register_buffer("analysis", analysis[:, None], persistent=False)

        # In polyphase form the inverse needs no inserted zeros: from both bands, one
        # convolution gives the even samples and another the odd ones.
        filters = torch.tensor([bank.rec_lo, bank.rec_hi])
        half = bank.rec_len // 2
        reach = half // 2
        taps = half - 1 + torch.arange(2)[:, None] - 2 * torch.arange(-reach, reach + 1)
        synthesis = functional.pad(filters, (2, 2))[:, taps + 2].transpose(0, 1)
        self.register_buffer("synthesis", synthesis.contiguous(), persistent=False)

    def forward(self, signal: Tensor) -> tuple[Tensor, Tensor]:
        """The low and high bands, each (..., samples / 2), of an even number of samples."""
        rows = _wrap(signal.reshape(-1, 1, signal.shape[-1]), self.analysis.shape[-1] // 2 - 1)
        bands = functional.conv1d(rows, self.analysis, stride=2)
        shape = (*signal.shape[:-1], signal.shape[-1] // 2)
        return bands[:, 0].reshape(shape), bands[:, 1].reshape(shape)

    def inverse(self, low: Tensor, high: Tensor) -> Tensor:
        """The signal (..., 2 x samples) with these bands. Their leading axes broadcast."""
        bands = torch.stack(torch.broadcast_tensors(low, high), dim=-2)  # type: ignore[no-untyped-call]
        rows = _wrap(bands.reshape(-1, 2, bands.shape[-1]), self.synthesis.shape[-1] // 2)
        phases = functional.conv1d(rows, self.synthesis)
        return phases.transpose(1, 2).reshape(*bands.shape[:-2], 2 * bands.shape[-1])


def _wrap(rows: Tensor, margin: int) -> Tensor:
    """Continue (..., samples) periodically at both ends, also by more than one period."""
    periods = torch.cat([rows] * -(-margin // rows.shape[-1]), dim=-1) if margin else rows
    return torch.cat([periods[..., periods.shape[-1] - margin :], rows, periods[..., :margin]], -1)
