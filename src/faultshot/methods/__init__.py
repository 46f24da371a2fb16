"""The table of methods. Each is a module, imported at its first use, that defines:

- `Settings`: a frozen dataclass of bool, int, float and str fields with defaults;
- `default_window(sample_rate, shortest)`: samples in a window, given the shortest signal's;
- `fit(data, settings, budget)` and `restore(layout, settings, tensors, device)`, which give a
  network's `Encoder`, or a `ViewEncoder`;
- for a network, `FIXED_LABELS`: whether its own classifier knows only the labels it was trained on;
- optionally `AUGMENT = True`, which makes that the default of the network's setting `augment`.
"""

DEFAULT_METHOD = "spectral"

METHODS = {
    "spectral": "faultshot.methods.spectral",
    "wcbdc": "faultshot.methods.wcbdc",
    "adpcw": "faultshot.methods.adpcw",
    "filterbank": "faultshot.methods.filterbank",
    "protonet": "faultshot.methods.protonet",
    "maml": "faultshot.methods.maml",
    "relation": "faultshot.methods.relation",
    "etalf": "faultshot.methods.etalf",
    "cnn": "faultshot.methods.cnn",
    "wcnn": "faultshot.methods.wcnn",
    "wdcnn": "faultshot.methods.wdcnn",
    "dca-bigru": "faultshot.methods.dca_bigru",
    "wkn": "faultshot.methods.wkn",
    "elcnn": "faultshot.methods.elcnn",
}
