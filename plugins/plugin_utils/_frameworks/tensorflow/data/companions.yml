---
# What the packages that are used with TensorFlow do not declare. A row applies where all of its conditions hold.
- code: tensorboard
  release: ">=2.21"
  requirements: [tensorboard]
  matching: {"2.21": "tensorboard<2.22", "2.22": "tensorboard<2.23"}
  message: Keras's callback and tf.summary need TensorBoard, on which this release no longer depends
  source: installed with 2.21.0 and 2.22.1, where it served what Keras's callback wrote
- code: tensorboard-pkg-resources
  release: "<2.21"
  python: ">=3.9"
  since: "2026-02-06"
  constraints: ["setuptools<81"]
  message: TensorBoard before 2.21 needs pkg_resources, which newer setuptools lacks
  source: installed and started with the plans of 2.7 to 2.19; the sources of TensorBoard 2.20.0 and 2.21.0
- code: old-tensorboard-by-pin
  like: tensorboard-pkg-resources
  release: ">=2.21"
  packages: ["tensorboard<2.21", "grpcio<1.74"]
- code: old-tensorboard-by-date
  like: tensorboard-pkg-resources
  release: ">=2.21"
  before: "2026-06-29"
- code: tf-keras
  packages: [tf-keras, tensorflow-hub, tensorflow-probability, tensorflow-model-optimization, tensorflow-recommenders, transformers]
  release: ">=2.16"
  constraints: ["tf-keras>=2.16"]
  message: older tf-keras declares no TensorFlow version, and the resolver would fall back to it
  source: resolved to tf-keras 2.15.0 beside 2.8 to 2.14; installed and used with 2.17.1, 2.19.1 and 2.22.1
- code: hub
  packages: [tensorflow-hub]
  python: ">=3.9"
  since: "2026-02-06"
  constraints: ["setuptools<81"]
  requirements: [setuptools]
  message: tensorflow-hub needs pkg_resources, which newer setuptools lacks
  source: its sources; installed, and loaded a model, with 2.4.4, 2.8.4, 2.11.1, 2.15.1, 2.19.1 and 2.22.1
- code: probability
  packages: [tensorflow-probability, tf-agents]
  matching:
    "1.15": tensorflow-probability<0.9
    "2.0": tensorflow-probability<0.9
    "2.1": tensorflow-probability<0.10
    "2.2": tensorflow-probability<0.11
    "2.3": tensorflow-probability<0.12
    "2.4": tensorflow-probability<0.13
    "2.5": tensorflow-probability<0.14
    "2.6": tensorflow-probability<0.15
    "2.7": tensorflow-probability<0.16
    "2.8": tensorflow-probability<0.17
    "2.9": tensorflow-probability<0.18
    "2.10": tensorflow-probability<0.19
    "2.11": tensorflow-probability<0.20
    "2.12": tensorflow-probability<0.21
    "2.13": tensorflow-probability<0.22
    "2.14": tensorflow-probability<0.23
    "2.15": tensorflow-probability<0.24
    "2.16": tensorflow-probability<0.25
    "2.17": tensorflow-probability<0.25
  message: newer tensorflow-probability refuses to be imported with this release
  source: the version check in each wheel; installed, and sampled, with 2.4.4, 2.8.4, 2.11.1, 2.14.1, 2.15.1 and 2.17.1
- code: probability-keras-2
  packages: [tensorflow-probability]
  release: ">=2.16"
  requirements: [tf-keras]
  message: tensorflow-probability imports Keras 2 without depending on it
  source: its sources; installed, and sampled, with 2.17.1, 2.19.1 and 2.22.1
- code: distutils
  packages: [tensorflow-probability, tensorflow-model-optimization]
  release: ">=2.22"
  python: ">=3.12"
  requirements: [setuptools]
  message: tensorflow-probability and tensorflow-model-optimization import distutils, which only setuptools has on this Python
  source: their sources; installed and used with 2.22.1 on Python 3.14
- code: addons-keras-3
  packages: [tensorflow-addons]
  release: ">=2.16"
  refused: true
  message: tensorflow-addons ended with TensorFlow 2.15, and cannot be imported beside Keras 3
  source: fails to import beside Keras 3; its last wheel declares up to 2.15, and was installed and used with 2.15.1
- code: addons
  packages: [tensorflow-addons]
  release: "<2.16"
  constraints: ["typeguard<3"]
  matching:
    "2.2": tensorflow-addons<0.11
    "2.3": tensorflow-addons<0.12
    "2.4": tensorflow-addons<0.13
    "2.5": tensorflow-addons<0.14
    "2.6": tensorflow-addons<0.15
    "2.7": tensorflow-addons<0.16
    "2.8": tensorflow-addons<0.17
    "2.9": tensorflow-addons<0.18
    "2.10": tensorflow-addons<0.19
    "2.11": tensorflow-addons<0.20
    "2.12": tensorflow-addons<0.21
    "2.13": tensorflow-addons<0.22
    "2.14": tensorflow-addons<0.23
  message: each tensorflow-addons has operations that are compiled for one TensorFlow, and was written for typeguard 2
  source: the range in each wheel; installed, and ran a compiled operation, with 2.4.4, 2.8.4, 2.11.1, 2.14.1 and 2.15.1
- code: io
  packages: [tensorflow-io]
  matching:
    "2.2": tensorflow-io<0.15
    "2.3": tensorflow-io<0.17
    "2.4": tensorflow-io<0.18
    "2.5": tensorflow-io<0.20
    "2.6": tensorflow-io<0.22
    "2.7": tensorflow-io<0.24
    "2.8": tensorflow-io<0.26
    "2.9": tensorflow-io<0.27
    "2.10": tensorflow-io<0.28
    "2.11": tensorflow-io<0.32
    "2.12": tensorflow-io<0.33
    "2.13": tensorflow-io<0.35
    "2.14": tensorflow-io<0.36
    "2.15": tensorflow-io<0.37
  message: each tensorflow-io has operations that are compiled for one TensorFlow
  source: its README's table; installed, and ran a compiled operation, with 2.4.4, 2.8.4, 2.11.1, 2.14.1 and 2.15.1
- code: io-ended
  packages: [tensorflow-io]
  release: ">=2.18"
  refused: true
  message: the compiled operations of tensorflow-io load only up to TensorFlow 2.17
  source: installed 0.37.1, which works with 2.17.1 and fails with 2.18.1 and 2.19.1
- code: text-cpu
  packages: [tensorflow-text]
  release: "==2.19.*"
  project: tensorflow-cpu
  refused: true
  message: tensorflow-text 2.19 needs a function that the CPU build of TensorFlow 2.19 lacks
  source: "installed with 2.19.1, where it fails, and with 2.15.1 to 2.18.1 and 2.22.1, where it works; NVIDIA/JAX-Toolbox#1605"
- code: agents-keras-3
  packages: [tf-agents]
  release: ">=2.16"
  unless: {keras: "2"}
  refused: true
  message: tf-agents ended with TensorFlow 2.15, and cannot be used beside Keras 3
  source: installed with 2.15.1, where it works, and with 2.16.2, where it fails
- code: datasets
  packages: [tensorflow-datasets, keras-cv]
  requirements: [importlib-resources]
  python: ">=3.10"
  message: tensorflow-datasets imports importlib-resources without depending on it
  source: its sources; installed, and made a data set, with 2.15.1, 2.19.1 and 2.22.1
- code: metadata
  packages: [tensorflow-datasets, tensorflow-metadata, keras-cv]
  release: "<2.20"
  since: "2026-06-09"
  constraints: ["tensorflow-metadata<1.21"]
  message: newer tensorflow-metadata needs a protobuf that this release does not allow
  source: the protobuf check in its wheel; installed 1.17.3 and used it with 2.15.1 and 2.19.1
- code: transformers
  packages: [transformers]
  constraints: ["transformers<5"]
  message: transformers 5 has no TensorFlow models
  source: installed 4.57.6, and ran a model, with 2.15.1, 2.19.1 and 2.22.1
- code: transformers-keras-2
  packages: [transformers]
  release: ">=2.16"
  requirements: [tf-keras]
  message: the TensorFlow models of transformers need Keras 2
  source: its sources; installed, and ran a model, with 2.19.1 and 2.22.1
- code: recommenders
  packages: [tensorflow-recommenders]
  release: ">=2.16"
  requirements: [tf-keras]
  unless: {keras: "3"}
  variables: {TF_USE_LEGACY_KERAS: "1"}
  message: tensorflow-recommenders can be imported only where tf.keras is Keras 2
  source: its sources; installed and used with 2.22.1
- code: keras-hub
  packages: [keras-hub, keras-nlp]
  release: ">=2.16"
  constraints: ["keras<3.16"]
  message: keras-hub imports a private function that Keras 3.16 lacks
  source: installed 0.32.0 with 2.22.1, where it fails with Keras 3.16.0 and works with the one before
- code: onnx
  packages: [tf2onnx, onnx]
  release: "<2.19"
  constraints: ["onnx!=1.19.0"]
  message: onnx 1.19.0 needs a newer ml-dtypes than it declares
  source: installed with 2.15.1, where tf2onnx fails with onnx 1.19.0 and works with 1.18
- code: keras2onnx
  packages: [keras2onnx]
  release: ">=2.6"
  refused: true
  message: keras2onnx has ended, and was written for the Keras inside older releases of TensorFlow
  source: installed with 2.11.0, where it fails to import, and with 2.3.4, where it imports; the releases between were not tried
- code: tensorflowjs
  packages: [tensorflowjs]
  release: ">=2.13"
  constraints: ["tensorflowjs>=4.10"]
  message: older tensorflowjs cannot be imported with today's NumPy, and the resolver would fall back to it
  source: resolved to a release beside 2.22.1 that fails to import; installed and imported with 2.18.0
- code: tensorflowjs-ended
  packages: [tensorflowjs]
  release: ">=2.19.1"
  refused: true
  message: tensorflowjs needs tensorflow-decision-forests, which has no release for a TensorFlow after 2.19.0
  source: resolved against the index with 2.20.0 to 2.22.1; the metadata of tensorflow-decision-forests 1.12.0
- code: decision-forests-cpu
  packages: [tensorflowjs, tensorflow-decision-forests]
  release: "==2.19.*"
  project: tensorflow-cpu
  refused: true
  message: the compiled operations of tensorflow-decision-forests do not load in the CPU build of TensorFlow 2.19
  source: installed with 2.19.0, where it fails to import, and with 2.18.0, where it imports
- code: ydf
  packages: [tensorflowjs, tensorflow-decision-forests, ydf]
  release: ">=2.16,<2.20"
  constraints: ["ydf<0.16"]
  message: newer ydf needs a protobuf that this release does not allow
  source: the protobuf check in the wheels of 0.15.0 and 0.16.0; installed with 2.19.0
- code: old-flask
  packages: ["flask<2.3"]
  constraints: ["werkzeug<3"]
  message: this Flask imports a function that Werkzeug 3 lacks
  source: installed Flask 2.0 with 2.8.4, where it fails to import beside Werkzeug 3 and imports beside 2
- code: desktop-opencv
  packages: [opencv-python, opencv-contrib-python, imgaug]
  in_file: true
  conda_packages: [libgl, libglib, libxcb, xorg-libsm, xorg-libxext, xorg-libxrender]
  message: your requirements bring the OpenCV for desktops, whose libraries a server lacks
  source: installed and imported OpenCV 3.4 and 4 on a Debian 12 without a desktop
- code: torch-triton
  packages: [torch]
  release: ">=2.20,<2.22"
  constraints: ["torch<2.12"]
  message: the triton of torch 2.12 and later crashes a process that has imported TensorFlow 2.20 or 2.21
  source: "tensorflow/tensorflow#124205; triton was installed as for the next row, and torch was not"
- code: triton
  packages: [triton]
  release: ">=2.20,<2.22"
  constraints: ["triton<3.7"]
  message: newer triton crashes a process that has imported this release
  source: "tensorflow/tensorflow#124205; installed with 2.21.0, which crashes with triton 3.9 and works with 3.6"
