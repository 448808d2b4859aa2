"""What we know of imports that fail: those that are no fault of the environment, and the cures for others."""

from __future__ import annotations

import re

# Each row has a pattern for `PACKAGE: ERROR`, and a text in which \1 stands for the pattern's first group.
_EXCUSES = (
    (r"KeyError: 'DISPLAY'|Display(Name|Connection)Error|NoSuchDisplayException|no \$DISPLAY", "needs a display"),
    (r"lib(cuda|nvidia-ml)\.so[.\d]*: cannot open", "needs NVIDIA's driver"),
    (r"does not support Linux|No module named '(winreg|msvcrt)'|'(windll|WinDLL)'", "is for another operating system"),
    # Jupyter brings these, so freezes name them. They serve only those who also have the other package.
    (r"^matplotlib-inline: .*No module named 'matplotlib'", "is used only with Matplotlib, which is not installed"),
    (r"^qtpy: .*No Qt bindings could be found", "is used only with Qt, which is not installed"),
)
_DESKTOP_LIBRARY = r"lib(?:xcb|GL|glib-2\.0|gthread-2\.0|SM|ICE|X\w+)\.so[.\d]*: cannot open"
_LIBRARY_CURES = (
    (
        rf"^(opencv(?:-contrib)?-python): .*{_DESKTOP_LIBRARY}",
        r"It needs a desktop's libraries. Name \1-headless in its place.",
    ),
    (
        rf"(?s){_DESKTOP_LIBRARY}.*/cv2/",
        "It uses the OpenCV for desktops. Have it take opencv-python-headless, or install that library on the host.",
    ),
    (
        r"(lib[\w+.-]+\.so[.\d]*): cannot open shared object file",
        r"Install the system's package that has \1, or add one from conda-forge to conda_packages.",
    ),
)
_PYTHON_CURES = (
    (r"No module named 'pkg_resources'", "Add 'setuptools<81' to the packages, since later releases lack that module."),
    (r"No module named 'distutils'", "Add setuptools to the packages, since Python lacks that module from 3.12 on."),
    (r"No module named 'imp'", "Take a newer release of the package, or a Python before 3.12."),
    (r"No module named 'tf_keras'|pip install tf-keras", "Add tf-keras to the packages."),
    (
        r"_ARRAY_API not found|numpy\.dtype size changed|removed in the NumPy 2|numpy\.core\.\w+ failed to import",
        "It was made for NumPy 1. Take a newer release of it, or add 'numpy<2' to the packages.",
    ),
    (r"Descriptors cannot (?:not )?be created directly", "Take a newer release of it, or add 'protobuf<3.21'."),
    (
        r"(?:AttributeError: module|cannot import name '\w+' from) '(\w+)",
        r"It was written for another release of \1. Pin versions that fit, or set as_of to a day on which they did.",
    ),
    (r"No module named '(\w+)'", r"Add the package that has the module \1."),
    (r"No module named '([\w.]+)'", r"It needs a release of another package that has \1. Pin versions that fit."),
)


def excuse(package: str, error: str) -> str:
    """Why this failure says nothing against the environment, or an empty text."""
    return _first(_EXCUSES, f"{package}: {error}")


def cure(package: str, error: str, log: str) -> str:
    """A sentence on what cures it, or an empty text."""
    frames = "".join(re.findall(r'(?m)^ *File "(.*)"', log))
    return _first(_LIBRARY_CURES, f"{package}: {error}\n{frames}") or cure_for_python(error)


def cure_for_python(error: str) -> str:
    """Only the cures among Python's packages. They also hold for a framework, whose libraries have other checks."""
    return _first(_PYTHON_CURES, error)


def _first(rows: tuple[tuple[str, str], ...], text: str) -> str:
    matches = ((re.search(pattern, text), answer) for pattern, answer in rows)
    return next((found.expand(answer) for found, answer in matches if found), "")
