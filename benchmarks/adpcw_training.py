"""Time a training step of ADPCW-ELCNN: the convolution form against what `train` runs."""

import argparse
import time

import numpy as np
import torch
from torch.nn import functional
from torch_timing import StepTimer, hardware, noise_set

from faultshot.methods import adpcw
from faultshot.methods.base import Budget
from faultshot.methods.devices import choose_device
from faultshot.methods.energy import PAPER_WINDOW
from faultshot.methods.supervised import EPOCH
from faultshot.nn import ADPCW

LABELS, WINDOWS, STEPS = 4, 16, 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--window", type=int, default=PAPER_WINDOW)
    arguments = parser.parse_args()
    device = choose_device(arguments.device)
    data = noise_set(window=arguments.window, labels=LABELS, windows=WINDOWS)

    network = ADPCW(LABELS).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    batch = torch.from_numpy(np.concatenate(data.signals)).view(-1, arguments.window).to(device)
    labels = torch.arange(LABELS, device=device).repeat_interleave(WINDOWS)

    def convolution_step() -> None:
        optimiser.zero_grad()
        functional.cross_entropy(network(batch), labels).backward()
        optimiser.step()

    plain, epochs = StepTimer(device), StepTimer(device)
    plain.repeat(convolution_step, 3)
    start = time.perf_counter()
    adpcw.fit(data, adpcw.Settings(patience=STEPS), Budget(STEPS, 0, arguments.device, epochs))
    whole = time.perf_counter() - start

    print(hardware(device))
    print(f"A step on {len(batch)} windows of {arguments.window} samples")
    for name, seconds in {
        "convolution": plain.median,
        "shortcut, with validation": epochs.median / EPOCH,
        f"shortcut, a whole fit / {STEPS}": whole / STEPS,
    }.items():
        print(f"{name:30} {1000 * seconds:9.2f} ms {plain.median / seconds:7.0f} times")


if __name__ == "__main__":
    main()
