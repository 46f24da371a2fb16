"""A trained WCBDC for inference: the WC shortcut, and batch norm inside the convolutions."""

import copy

from torch import Tensor, nn
from torch.nn import functional

from faultshot.nn.folding import affine
from faultshot.nn.wavelet_conv import WaveletConv, delayed_copies
from faultshot.nn.wcbdc import WCBDC


class FoldedWCBDC(nn.Module):
    """Gives what `network.eval()` gives, from a frozen copy of its weights."""

    def __init__(self, network: WCBDC) -> None:
        super().__init__()
        self.samples = network.samples
        first = network.first
        self.wavelet = copy.deepcopy(first) if isinstance(first, WaveletConv) else None
        mixture = first.mixture() if isinstance(first, WaveletConv) else first.weight[:, 0]
        kernels = [mixture[:, :, None], *network.convolutions.parameters()]
        self.kernels, self.shifts = nn.ParameterList(), nn.ParameterList()
        for kernel, norm in zip(kernels, network.norms, strict=True):
            assert isinstance(norm, nn.BatchNorm1d)
            scale, shift = affine(norm)
            self.kernels.append((kernel.detach() * scale[:, None, None])[:, :, None])
            self.shifts.append(shift)
        self.pooling = copy.deepcopy(network.pooling)
        self.requires_grad_(False)

    def forward(self, windows: Tensor) -> Tensor:
        """Standardised (n, window) to embeddings."""
        signal = windows[:, None, : self.samples]
        basis = delayed_copies(signal) if self.wavelet is None else self.wavelet.basis(signal)
        # Images one row high with the channels last get PyTorch's fastest kernels.
        maps = basis.transpose(1, 2).contiguous()[:, None].permute(0, 3, 1, 2)
        for kernel, shift in zip(self.kernels, self.shifts, strict=True):
            maps = functional.conv2d(maps, kernel, shift, padding=(0, kernel.shape[-1] // 2))
            maps = maps[..., 0::2].maximum(maps[..., 1::2]).relu()
        embeddings: Tensor = self.pooling(maps[:, :, 0])
        return embeddings
