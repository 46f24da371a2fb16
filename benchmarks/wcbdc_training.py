"""Time an episode of WCBDC: the straightforward network against what `train` runs."""

import argparse

import torch
from torch.nn import functional
from torch_timing import WARM_UP, StepTimer, hardware, noise_set

from faultshot.methods import wcbdc
from faultshot.methods.base import Budget
from faultshot.methods.crops import Crops
from faultshot.methods.devices import choose_device, generator, has_bfloat16
from faultshot.methods.episodic import PAPER_WINDOW, Episode
from faultshot.nn import WCBDC
from faultshot.nn.prototypes import prototype_logits

ROUNDS, EPISODES = 5, 20
"""The versions take turns, so that a change in the machine's load meets them all."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--window", type=int, default=PAPER_WINDOW)
    arguments = parser.parse_args()
    device = choose_device(arguments.device)
    data = noise_set(window=arguments.window, labels=10, windows=500)

    network = WCBDC(arguments.window).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    crops = Crops(data, arguments.window, generator(0, device))

    def plain_episode() -> None:
        optimiser.zero_grad()
        windows = crops.draw(crops.some_labels(5), 10)
        episode = Episode(windows.view(5, 10, -1), shots=5, bfloat16=False)
        supports, queries = episode.split(network(windows))
        logits = prototype_logits(supports.mean(dim=1), queries)
        functional.cross_entropy(logits, episode.truth).backward()
        optimiser.step()

    versions = {"fast, float32": wcbdc.Settings(mixed_precision=False)}
    if has_bfloat16(device):
        versions["fast, bfloat16"] = wcbdc.Settings()
    timers = {name: StepTimer(device) for name in ["straightforward", *versions]}
    for _ in range(ROUNDS):
        timers["straightforward"].repeat(plain_episode, EPISODES)
        for name, settings in versions.items():
            wcbdc.fit(data, settings, Budget(WARM_UP + EPISODES, 0, arguments.device, timers[name]))

    print(hardware(device))
    print(f"Median episode, 5-way 5-shot with 5 queries, windows of {arguments.window} samples")
    for name, timer in timers.items():
        ratio = timers["straightforward"].median / timer.median
        print(f"{name:16} {1000 * timer.median:8.1f} ms {ratio:6.2f} times")


if __name__ == "__main__":
    main()
