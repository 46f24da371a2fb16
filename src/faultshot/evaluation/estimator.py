"""faultshot as a scikit-learn classifier."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from faultshot.arrays import FloatArray
from faultshot.diagnosis.answer import Diagnosis
from faultshot.errors import InputError, UsageError
from faultshot.methods import DEFAULT_METHOD
from faultshot.methods.recipe import Recipe
from faultshot.model.training import train
from faultshot.recordings import Recording, label_key
from faultshot.recordings.names import as_text


class FaultClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies an array (n, samples) or (n, channels, samples), or a list of `Recording`.

    An array needs `sample_rate`; `rpm` is the speed of all its rows. `predict` always names the
    likeliest class, as scikit-learn expects. `diagnose` also says when that should not be trusted.
    `n_features_in_` is the number of samples in a training row. Later rows may have another
    length, if they hold one window of the model.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        sample_rate: float | None = None,
        rpm: float | None = None,
        window: int | None = None,
        episodes: int | None = None,
        seed: int = 0,
        device: str = "auto",
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.method = method
        self.sample_rate = sample_rate
        self.rpm = rpm
        self.window = window
        self.episodes = episodes
        self.seed = seed
        self.device = device
        self.settings = settings

    def fit(self, X: Any, y: ArrayLike, conditions: ArrayLike | None = None) -> Self:
        """Train. `conditions` name each row's speed and load, from which the head calibrates."""
        if y is None:
            raise UsageError("FaultClassifier requires y to be passed, but the target y is None.")
        targets = column_or_1d(y)
        assert_all_finite(targets, input_name="y")
        check_classification_targets(targets)
        recordings = self._recordings(X)
        check_consistent_length(recordings, targets, conditions)
        classes, numbers = np.unique(targets, return_inverse=True)
        names = _names(classes)
        states = [r.condition for r in recordings] if conditions is None else np.ravel(conditions)
        labelled = [
            replace(recording, label=names[number], condition=state)
            for recording, number, state in zip(recordings, numbers, states, strict=True)
        ]
        rate = min(recording.sample_rate for recording in recordings)
        shortest = min(round(recording.seconds * rate) for recording in recordings)
        usual = Recipe.of(self.method, self.settings).default_window(rate, shortest)
        self.model_ = train(
            labelled,
            method=self.method,
            window=self.window or min(usual, shortest),
            episodes=self.episodes,
            seed=self.seed,
            device=self.device,
            settings=self.settings,
            on_skip=_refuse,
        )
        self.classes_, self.names_, self.n_features_in_ = classes, names, shortest
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def diagnose(self, X: Any) -> list[Diagnosis]:
        """The full answer for each row."""
        check_is_fitted(self)
        return self.model_.diagnose(self._recordings(X), jobs=1)

    def predict_proba(self, X: Any) -> FloatArray:
        """(n, classes)."""
        check_is_fitted(self)
        recordings, model = self._recordings(X), self.model_
        shortest = min(round(recording.seconds * model.sample_rate) for recording in recordings)
        if shortest < min(model.window, self.n_features_in_):
            raise InputError(
                f"X has {shortest} features, but FaultClassifier is expecting "
                f"{self.n_features_in_} features as input, or at least a window of {model.window}."
            )
        answers = self.diagnose(recordings)
        for answer in answers:
            if answer.status == "unusable":
                _refuse(f"{answer.file}: {answer.reason}")
        return np.array([[a.probabilities[name] for name in self.names_] for a in answers])

    def predict(self, X: Any) -> NDArray[Any]:
        """(n,)."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        classes: NDArray[Any] = self.classes_[likeliest]
        return classes

    def _recordings(self, X: Any) -> list[Recording]:
        rows = list(X.to_numpy() if hasattr(X, "to_numpy") else X)
        if rows and all(isinstance(row, Recording) for row in rows):
            return [replace(row, rpm=row.rpm or self.rpm) for row in rows]
        if self.sample_rate is None:
            raise UsageError("An array does not state its sample rate. Pass sample_rate.")
        if len({np.shape(row) for row in rows}) <= 1:  # Signals in a list may differ in length.
            rows = list(check_array(X, allow_nd=True, ensure_all_finite=False, input_name="X"))
        return [
            Recording(row, self.sample_rate, rpm=self.rpm, file=f"Row {number}")
            for number, row in enumerate(rows)
        ]


def _names(classes: NDArray[Any]) -> list[str]:
    """A label for each class. Labels ignore case and spaces, and classes do not."""
    names = [as_text(value) or "" for value in classes]
    if all(names) and len(set(map(label_key, names))) == len(names):
        return names
    return [f"class {number}" for number in range(len(names))]


def _refuse(reason: str) -> NoReturn:
    raise InputError(reason)
