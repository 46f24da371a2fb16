"""The sweeps over noise and sample counts, and the tasks, of both ADPCW-ELCNN studies."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

from faultshot.errors import UsageError
from faultshot.evaluation.comparison import share_settings
from faultshot.evaluation.studies.adpcw.corpus import Corpus, choose_window, read_corpus
from faultshot.evaluation.studies.adpcw.published import paper_window
from faultshot.evaluation.studies.adpcw.splits import MOST_TESTS
from faultshot.evaluation.studies.base import Plan, Request, Task
from faultshot.methods.network import require_range
from faultshot.methods.recipe import NetworkSettings, Recipe

FORMS = {"published": False, "ours": True}
"""For each form of the single-layer networks, its setting `normalise`."""


class Point(NamedTuple):
    """One place in the sweeps."""

    snr: float
    samples: int


@dataclass(frozen=True)
class Sweep:
    """The settings that both studies have. Lists are separated by commas."""

    snr: str = "-10,-8,-6,-4,-2,0"
    """Signal-to-noise ratios in dB. Each is run with the fewest samples."""
    samples: str = "20,40,60,80,100"
    """Samples of each label, in all three parts together. Each count is run at the lowest SNR."""
    grid: bool = False
    """Run every pair of an SNR and a number of samples."""
    conditions: str = ""
    """The names of the conditions to use. Empty means all."""
    most_conditions: int = 0
    """Keep only so many, in the order of their names. 0 is all."""
    seeds: int = 5
    forms: str = "published,ours"
    """The forms of the single-layer networks: as published, or with log energies and batch norm."""
    start_scales: str = "1-64,0.5-16,0.5-4"
    """Ranges of scales, in samples, from which adpcw starts. The best on validation is tested."""
    deep_episodes: int = 0
    """The most steps of the networks whose steps are costly. 0 leaves it to `episodes`."""

    def __post_init__(self) -> None:
        require_range(self, "seeds", 1, 1000)
        require_range(self, "most_conditions", 0)
        require_range(self, "deep_episodes", 0)
        choices(self, "forms", FORMS)
        self.points()
        self.starts()

    def starts(self) -> list[dict[str, float]]:
        """The settings of adpcw for each range of `start_scales`."""
        try:
            ranges = [map(float, part.split("-")) for part in self.start_scales.split(",")]
            starts = [{"first_scale": first, "last_scale": last} for first, last in ranges]
        except ValueError:
            raise UsageError(
                "The setting start_scales must be ranges such as 1-64, separated by commas, "
                f"not {self.start_scales!r}."
            ) from None
        for start in starts:
            Recipe.of("adpcw", start)
        return starts

    def points(self) -> list[Point]:
        """The points to run. The first has the lowest SNR and the fewest samples."""
        levels = numbers(self, "snr", -60, 100, whole=False)
        sizes = [int(size) for size in numbers(self, "samples", 5, 100_000)]
        return [
            Point(snr, size)
            for snr, size in product(levels, sizes)
            if self.grid or snr == levels[0] or size == sizes[0]
        ]


@dataclass(frozen=True)
class Variant:
    """A method with the settings that the study gives it, and where it is run."""

    name: str
    method: str
    points: Sequence[Point]
    settings: Mapping[str, object] = field(default_factory=dict)
    deep: bool = False
    """Whether `deep_episodes` limits it."""
    traced: bool = False
    """Whether the course of its training is kept, at the hardest point."""


@dataclass(frozen=True, eq=False)
class Study(Corpus):
    """The plan's data: the corpus, and what the report must know of the call."""

    settings: Any
    public: str | None


def numbers(settings: Sweep, name: str, low: int, high: int, *, whole: bool = True) -> list[float]:
    """The sorted numbers of a setting that lists them."""
    text = getattr(settings, name)
    try:
        values = sorted({int(part) if whole else float(part) for part in text.split(",")})
    except ValueError:
        values = []
    if not values or not all(low <= value <= high for value in values):
        raise UsageError(
            f"The setting {name} must be {'whole ' * whole}numbers from {low} to {high}, "
            f"separated by commas, not {text!r}."
        )
    return values


def choices(settings: Sweep, name: str, known: Mapping[str, object]) -> list[str]:
    """The names in a setting that lists them, in the order of `known`."""
    text = getattr(settings, name)
    given = {part.strip() for part in text.split(",")}
    if not given <= known.keys():
        raise UsageError(
            f"The setting {name} must be any of {', '.join(known)}, separated by commas, "
            f"not {text!r}."
        )
    return [choice for choice in known if choice in given]


def quick_request(request: Request, *, episodes: int, **settings: object) -> Request:
    """The request with these values wherever the user gave none."""
    settings["start_scales"] = "0.5-16"
    if "conditions" not in request.given:
        settings["most_conditions"] = 1
    if request.episodes:
        del settings["deep_episodes"]
    free = {name: value for name, value in settings.items() if name not in request.given}
    return replace(
        request, settings=replace(request.settings, **free), episodes=request.episodes or episodes
    )


def make_plan(request: Request, title: str, variants: Sequence[Variant]) -> Plan:
    """A task for each variant at each of its points, in each condition and with each seed."""
    sweep: Sweep = request.settings
    recipes = _recipes(request, variants)
    corpus, notes = read_corpus(request, sweep.conditions, most=sweep.most_conditions)
    seeds, points = range(request.seed, request.seed + sweep.seeds), sweep.points()
    most = max(point.samples for point in points)
    window, sized = choose_window(
        corpus, seeds, most, paper=paper_window(request.public), given=request.window
    )
    first = (next(iter(corpus.conditions)), seeds[0])
    tasks = [
        Task(
            f"{variant.name}: {condition}, {point.snr:g} dB, {point.samples} samples, seed {seed}",
            {
                "variant": variant.name,
                "method": variant.method,
                "settings": recipe.settings,
                "candidates": sweep.starts() if variant.method == "adpcw" else [{}],
                "condition": condition,
                "snr_db": point.snr,
                "samples": point.samples,
                "window": window,
                "seed": seed,
                "episodes": (variant.deep and sweep.deep_episodes) or request.episodes,
                "device": request.device,
                "trace": variant.traced and point == points[0],
                "maps": point == points[0] and (condition, seed) == first,
            },
        )
        for point, seed, condition in product(points, seeds, corpus.conditions)
        for variant, recipe in zip(variants, recipes, strict=True)
        if point in variant.points
    ]
    data = Study(corpus.sample_rate, corpus.signals, corpus.conditions, sweep, request.public)
    notes = [*_protocol(corpus, sweep), sized, *_limits(request, variants), *notes]
    return Plan(title, data, corpus.fingerprint(), tasks, notes)


def _recipes(request: Request, variants: Sequence[Variant]) -> list[Recipe]:
    given = request.method_settings
    decided = {name for variant in variants for name in variant.settings}
    decided |= {"first_scale", "last_scale"}
    if taken := sorted(given.keys() & (decided | asdict(NetworkSettings()).keys())):
        raise UsageError(
            f"This study decides the setting {taken[0]} itself. Leave it out. "
            f"The study's own settings are: {', '.join(asdict(request.settings))}."
        )
    shared = share_settings(list(dict.fromkeys(variant.method for variant in variants)), given)
    recipes = (Recipe.of(one.method, shared[one.method] | dict(one.settings)) for one in variants)
    return [recipe.unaugmented() for recipe in recipes]


def _protocol(corpus: Corpus, sweep: Sweep) -> list[str]:
    fewest = min(
        len({corpus.signals[source].recording for source in sources})
        for labels in corpus.conditions.values()
        for sources in labels.values()
    )
    divided = {
        1: "Where a label has one recording, that is divided by time. Its test windows then come "
        "from the recording that was trained on, which proves nothing about another day or part.",
        2: "Where a label has two recordings, one is tested, and the other is divided by time.",
    }
    return [
        f"Each model is trained and tested within one condition ({', '.join(corpus.conditions)}). "
        "A label's signal is first divided 7:2:1 into training, validation and test, with no data "
        f"point in two parts. {divided.get(fewest, 'Whole recordings go to each part.')}",
        "Training and validation get seven and two tenths of the stated samples, as that many "
        "windows' length of signal. A trainer may crop anywhere within it. Validation decides "
        "when to stop. The paper does not give the scales at which adpcw's kernels start, so it "
        f"is trained from each of these ranges, in samples: {sweep.start_scales}. The one with the "
        "lowest validation loss is tested, and nothing is selected on the test part.",
        "The paper tests on the remaining tenth: 2 windows a label at 20 samples. Here every "
        f"model is tested on the whole test part, in up to {MOST_TESTS} windows a label that "
        "overlap by half at most. They are the same at every number of samples.",
        "White Gaussian noise is added to all three parts, in proportion to each one's own power "
        "without its mean. It is seeded, and the same for every method. Every window is scaled to "
        "zero mean and unit variance, and no method is told the speed.",
        f"A trial is one condition and one of {sweep.seeds} seeds, which decides the division, "
        "the noise and the first weights. Intervals are Student's 95% over trials, and differences "
        "are paired by trial. Trials share their recordings, so the intervals do not cover other "
        "recordings, and p-values are not corrected for the number of comparisons.",
    ]


def _limits(request: Request, variants: Sequence[Variant]) -> list[str]:
    notes = []
    if request.episodes:
        notes.append(f"Training was limited to {request.episodes} steps.")
    deep = dict.fromkeys(variant.name.partition(",")[0] for variant in variants if variant.deep)
    if (steps := request.settings.deep_episodes) and deep:
        notes.append(f"These had a limit of {steps} steps: {', '.join(deep)}.")
    return (
        [" ".join([*notes, "A network that ran to its limit may do better with more."])]
        if notes
        else []
    )
