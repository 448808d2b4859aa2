"""Each framework's part of the doctor. They are listed apart from the registry, so that planning does not load them."""

from __future__ import annotations

from .jax.doctor import jax_doctor
from .pytorch.doctor import pytorch_doctor
from .tensorflow.doctor import tensorflow_doctor

DOCTORS = (tensorflow_doctor.DOCTOR, pytorch_doctor.DOCTOR, jax_doctor.DOCTOR)
