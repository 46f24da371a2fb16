import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import faultshot

FAULTS = ("healthy", "inner", "outer")
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("method", "window"), [("adpcw", 8192), ("filterbank", None), ("wcbdc", None)]
)
def test_onnxruntime_matches_diagnose(method, window, record, tmp_path):
    model = faultshot.train(list(map(record, FAULTS)), method=method, window=window, episodes=10)
    path = tmp_path / "model.onnx"
    faultshot.export(model, path)
    session = onnxruntime.InferenceSession(path)
    metadata = session.get_modelmeta().custom_metadata_map
    assert (json.loads(metadata["labels"]), float(metadata["sample_rate"])) == (
        list(FAULTS),
        12_800,
    )

    signals = [record(f, rpm=1700, seed=1).signal[0, : model.window] for f in (*FAULTS, "gear")]
    windows = np.float32(signals) * 50 + 20
    probabilities, novelty = session.run(["probabilities", "novelty"], {"windows": windows})
    answers = model.diagnose([faultshot.Recording(window, 12_800) for window in windows])
    expected = [list(answer.probabilities.values()) for answer in answers]
    np.testing.assert_allclose(probabilities, expected, atol=1e-3)
    np.testing.assert_allclose(novelty, [answer.novelty for answer in answers], atol=1e-3)
    broken = np.float32([np.ones(model.window), np.full(model.window, np.nan)])
    assert session.run(["novelty"], {"windows": broken})[0].tolist() == [1, 1]
    assert str(ROOT).encode() not in path.read_bytes()

    if method == "adpcw":
        assert path.stat().st_size <= 55_000
        np.save(tmp_path / "signal.npy", record("outer", seed=1).signal[0])
        example = [
            sys.executable,
            ROOT / "examples" / "onnx_verdict.py",
            path,
            tmp_path / "signal.npy",
        ]
        assert subprocess.check_output(example, text=True).strip() == "outer"


def test_spectral_says_what_to_use_instead(record, tmp_path):
    with pytest.raises(faultshot.UsageError, match="method=filterbank"):
        faultshot.export(faultshot.train(record("healthy")), tmp_path / "model.onnx")
