import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import faultshot

RATE = 12_800


@pytest.fixture(scope="module")
def rows(record):
    y = np.array(["healthy", "outer"] * 2)
    return np.stack([record(f, seed=n, seconds=1).signal[0] for n, f in enumerate(y)]), y


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimators_unfitted",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_classifiers_regression_target",
        "check_requires_y_none",
        "check_supervised_y_no_nan",
        "check_estimators_empty_data_messages",
        "check_complex_data",
        "check_fit1d",
    ],
)
def test_the_checks_of_scikit_learn_that_fit_no_tiny_table(check):
    """The others fit rows of a few numbers, which are no vibration signal."""
    classifier = faultshot.FaultClassifier(sample_rate=RATE)
    getattr(estimator_checks, check)("FaultClassifier", classifier)


def test_it_knows_its_number_of_features_and_takes_rows_that_hold_a_window(rows):
    X, y = rows
    classifier = faultshot.FaultClassifier(sample_rate=RATE).fit(X, y)
    assert classifier.n_features_in_ == RATE
    assert classifier.predict(np.hstack([X, X])).tolist() == y.tolist()
    with pytest.raises(
        ValueError, match=f"X has 1 features, but FaultClassifier is expecting {RATE}"
    ):
        classifier.predict(X[:, :1])


def test_a_failed_fit_leaves_it_unfitted(rows):
    X, y = rows
    classifier = faultshot.FaultClassifier(sample_rate=RATE)
    with pytest.raises(faultshot.InputError):
        classifier.fit(0 * X, y)
    with pytest.raises(NotFittedError):
        classifier.predict(X)
