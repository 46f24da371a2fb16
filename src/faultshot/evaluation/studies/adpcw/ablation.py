"""The ablations of the ADPCW-ELCNN paper: one part of the network changed at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from faultshot.errors import UsageError
from faultshot.evaluation.figures import Chart, Heatmap, Section, Table
from faultshot.evaluation.studies.adpcw import mechanisms
from faultshot.evaluation.studies.adpcw.results import (
    MAPS_TEXT,
    Results,
    Variants,
    f1_curves,
    feature_maps,
    score_table,
    sweep_table,
)
from faultshot.evaluation.studies.adpcw.sweep import (
    FORMS,
    Point,
    Sweep,
    Variant,
    choices,
    make_plan,
    numbers,
    quick_request,
)
from faultshot.evaluation.studies.adpcw.trial import run
from faultshot.evaluation.studies.base import Plan, Request, TaskResult
from faultshot.methods.adpcw import Settings as Network

__all__ = ["Settings", "plan", "quick", "run", "sections"]

BASELINE = "baseline"


@dataclass(frozen=True)
class _Group:
    """Variants that are compared with the paper's network."""

    title: str
    text: str
    reference: str
    """What the paper's network is called among them."""
    along: str | None = None
    """`snr` or `samples` where the paper sweeps that. Else only the hardest point is run."""
    deep: bool = False


GROUPS = {
    "wavelet": _Group(
        "The wavelet",
        f"All start with the same peak frequencies, and at their own full lengths. {MAPS_TEXT}",
        "Mexican hat",
        along="snr",
    ),
    "scale": _Group(
        "Fixed, single and dual scale",
        "All start with the same spread of scales, and learn their lengths. A single scale learns "
        "only the factor that the kernels share.",
        "dual scale",
        along="snr",
    ),
    "length": _Group(
        "Fixed and learned lengths", "Scales are learned in all.", "learned", along="samples"
    ),
    "frozen": _Group(
        "Scale or length frozen",
        "A frozen parameter keeps the values that it starts with, so the frozen scale is the fixed "
        f"scale above. {MAPS_TEXT}",
        "both learned",
    ),
    "kernels": _Group(
        "The number of kernels",
        "Curves are means over the trials. One that stopped early keeps its last value.",
        f"{Network.kernels} kernels",
    ),
    "square": _Group(
        "With and without the square",
        "A ReLU takes the square's place, since with nothing there every mean would be zero. Both "
        "have the same limit on steps.",
        "square",
        deep=True,
    ),
    "depth": _Group(
        "One layer against deeper stacks",
        "Each further layer is a convolution of 3 taps, batch norm, ReLU and pooling, before the "
        "square. All have the same limit on steps.",
        "1 layer",
        deep=True,
    ),
}


@dataclass(frozen=True)
class Settings(Sweep):
    """The sweeps, and which ablations run. Lists are separated by commas."""

    groups: str = ",".join(GROUPS)
    lengths: str = "128,256,512"
    kernel_counts: str = "2,4,16,32"
    depths: str = "2,4"

    def __post_init__(self) -> None:
        super().__post_init__()
        for group in choices(self, "groups", GROUPS):
            _changes(self, group)


def quick(request: Request) -> Request:
    """One condition, three points, two seeds, and short training on small batches."""
    request = replace(request, method_settings={"batch": 32, **request.method_settings})
    return quick_request(
        request, episodes=200, deep_episodes=50, seeds=2, snr="-10,0", samples="20,100"
    )


def plan(request: Request) -> Plan:
    """Each variant in each form, at the points of every group that it is in."""
    if set(request.methods) - {"adpcw"}:
        raise UsageError(
            "This study varies adpcw alone. Leave out `methods`, or run the study adpcw."
        )
    settings: Settings = request.settings
    variants: dict[str, Variant] = {}
    for form in choices(settings, "forms", FORMS):
        for key in choices(settings, "groups", GROUPS):
            group = GROUPS[key]
            for name, changed in _members(settings, key, form).values():
                earlier = variants.get(name)
                variants[name] = Variant(
                    name,
                    "adpcw",
                    [*(earlier.points if earlier else ()), *_points(settings, group.along)],
                    {"normalise": FORMS[form], **changed},
                    deep=group.deep and settings.deep_episodes > 0,
                    traced=key == "kernels" or name == _name(BASELINE, form),
                )
    made = make_plan(request, "Ablations of ADPCW-ELCNN", list(variants.values()))
    note = (
        "Networks are scored by their own classifiers. 'published' is the network as its paper "
        "has it, and 'ours' adds a logarithm and batch norm before its linear layer. The paper's "
        "formulas were not available, so every variant is a reconstruction."
    )
    return replace(made, notes=[*made.notes, note])


def sections(plan: Plan, task_results: Sequence[TaskResult]) -> list[Section]:
    """One for each group, and one on how scales and lengths move."""
    results = Results(plan, task_results)
    settings: Settings = results.study.settings
    forms = choices(settings, "forms", FORMS)
    made = []
    for key in choices(settings, "groups", GROUPS):
        items = [
            item
            for form in forms
            for item in _items(
                results, key, form, {k: v[0] for k, v in _members(settings, key, form).items()}
            )
        ]
        items.sort(key=lambda item: [Table, Chart, Heatmap].index(type(item)))
        made.append(Section(GROUPS[key].title, GROUPS[key].text, items))
    baselines = {form: name for form in forms if results.runs(name := _name(BASELINE, form))}
    made += [mechanisms.scales_and_lengths(results, baselines), mechanisms.fault_energy(results)]
    made.insert(0, mechanisms.beside_published(results, baselines))
    return [section for section in made if section.items]


def _items(results: Results, key: str, form: str, field: Variants) -> list[Table | Chart | Heatmap]:
    group, title = GROUPS[key], f"{form.capitalize()} form" if form != "ours" else "Our form"
    items: list[Table | Chart | Heatmap] = [score_table(results, field, group.reference, title)]
    if group.along and len(points := results.sweep(group.along)) > 1:
        items.append(sweep_table(results, field, points, [group.reference], title))
        items.append(f1_curves(results, field, group.along, title))
    if key == "scale":
        items.append(mechanisms.final_scales(results, field, title))
    if key == "kernels":
        items += mechanisms.convergence(results, field, title)
    if key in ("wavelet", "frozen"):
        items += feature_maps(results, {f"{k}, {form}": v for k, v in field.items()}, labels=1)
    return items


def _name(variant: str, form: str) -> str:
    return f"{variant}, {form}"


def _points(settings: Settings, along: str | None) -> list[Point]:
    hardest, *others = settings.points()
    if along is None:
        return [hardest]
    held = "samples" if along == "snr" else "snr"
    return [
        hardest,
        *(p for p in others if settings.grid or getattr(p, held) == getattr(hardest, held)),
    ]


def _members(
    settings: Settings, key: str, form: str
) -> dict[str, tuple[str, Mapping[str, object]]]:
    """For each name in the group's tables, its variant's name and what that changes."""
    group = GROUPS[key]
    limited = group.deep and settings.deep_episodes > 0
    baseline = f"{BASELINE} at {settings.deep_episodes} steps" if limited else BASELINE
    members: dict[str, tuple[str, Mapping[str, object]]] = {
        group.reference: (_name(baseline, form), {})
    }
    for name, changed in _changes(settings, key).items():
        # One training serves both groups that have it.
        variant = "fixed scale" if name == "frozen scale" else name
        members.setdefault(name, (_name(variant, form), changed))
    return members


def _changes(settings: Settings, key: str) -> dict[str, dict[str, object]]:
    changes: dict[str, dict[str, dict[str, object]]] = {
        "wavelet": {name: {"wavelet": name.lower()} for name in ("db4", "coif4", "Morlet")},
        "scale": {f"{name} scale": {"scale": name} for name in ("single", "fixed")},
        "length": {f"length {n}": {"length": n} for n in numbers(settings, "lengths", 9, 1025)},
        "frozen": {"frozen scale": {"scale": "fixed"}, "frozen length": {"length": "frozen"}},
        "kernels": {
            f"{n} kernels": {"kernels": n} for n in numbers(settings, "kernel_counts", 1, 256)
        },
        "square": {"no square": {"square": False}},
        "depth": {f"{n} layers": {"layers": n} for n in numbers(settings, "depths", 2, 8)},
    }
    return changes[key]
