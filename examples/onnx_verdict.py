"""Diagnose with an exported model, using only numpy and onnxruntime.

python onnx_verdict.py pump.onnx signal.npy

The array is one channel at the model's sample rate.
"""

import json
import sys

import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1])
metadata = session.get_modelmeta().custom_metadata_map
labels, window = json.loads(metadata["labels"]), int(metadata["window"])

signal = np.load(sys.argv[2]).astype(np.float32)
windows = signal[: len(signal) // window * window].reshape(-1, window)
probabilities, novelty = session.run(["probabilities", "novelty"], {"windows": windows})

pooled = probabilities.mean(axis=0)
if novelty.mean() >= float(metadata["most_novelty"]):
    print("unknown")
elif pooled.max() < float(metadata["least_probability"]):
    print("uncertain")
else:
    print(labels[pooled.argmax()])
