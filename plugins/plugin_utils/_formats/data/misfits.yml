---
# Projects that people's lists name, and that must not be installed as they are written. A name may have a `*`.
# A row has one of:
#   left_out   Those under `along` go too, but only from a file that has one of these.
#   renamed    With `same_versions`, a version other than 0.0 holds for the new name.
#   marked     The line gets this marker.
#   unlabelled The version loses a local label, such as +cu118, that matches one of `labels`.
# A row holds only for files, unless it is for `anywhere`.
- note: these are for another operating system and are left out
  anywhere: true
  left_out: [pywin32, pypiwin32, pywinpty, winpty, wincertstore, win-inet-pton, win-unicode-console, win10toast, win32-setctime,
             windows-curses, winrt, "winrt-*", winsdk, winshell, wmi, comtypes, pywinauto, pyreadline, pyreadline3, pipwin, py2exe,
             twisted-iocpsupport, python-magic-bin, msvc-runtime, triton-windows, "*-directml", "*-directml-plugin",
             appnope, appscript, applaunchservices, pyobjc, "pyobjc-*", py2app, macfsevents, tensorflow-metal, jax-metal, mlx-metal, tensorflow-deps]
- note: these come with Debian or Ubuntu, not from PyPI, and are left out
  left_out: [python-apt, python-debian, apturl, command-not-found, cloud-init, cupshelpers, language-selector, screen-resolution-extra,
             sessioninstaller, system-service, ubuntu-advantage-tools, ubuntu-drivers-common, ubuntu-pro-client, ufw, unattended-upgrades,
             usb-creator, xdiagnose, xkit, "unity-scope-*", unity-lens-photos, unity-tweak-tool, reportbug, apt-listchanges, apt-xapian-index,
             python-debianbts, hibagent, ec2-hibinit-agent]
  along: [brlapi, dbus-python, defer, distro-info, duplicity, gpg, gyp, launchpadlib, lazr-restfulclient, lazr-uri, louis, macaroonbakery,
          netifaces, pycairo, pycups, pycurl, pygobject, pysimplesoap, pysmbc, python-systemd, systemd-python, sos, ssh-import-id, wadllib, xdg, unknown]
- note: these belong to Colab and are left out
  left_out: [google-colab]
- note: these belong to conda and are left out
  left_out: [conda, conda-build, conda-content-trust, conda-index, conda-libmamba-solver, conda-package-handling, conda-package-streaming,
             conda-repo-cli, conda-token, conda-verify, conda-anaconda-tos, conda-anaconda-telemetry, "anaconda-*", navigator-updater, clyent,
             menuinst, libmambapy, mkl-fft, mkl-random, mkl-service]
  along: [pycosat, ruamel-yaml-conda]
- note: these are not pip packages, and the plan chooses CUDA, so they are left out
  left_out: [cuda, cudatoolkit, cudnn]
- note: these are part of Python and are left out
  left_out: [abc, argparse, ast, asyncio, base64, collections, copy, csv, ctypes, enum, enum34, functools, functools32, futures, gc, glob, gzip,
             hashlib, importlib, io, itertools, json, logging, math, multiprocessing, operator, os, pathlib, pickle, pprint, queue, random, re,
             shutil, socket, sqlite3, statistics, string, struct, subprocess, sys, tarfile, tempfile, threading, time, timeit, tkinter,
             traceback, typing, unittest, urllib, uuid, warnings, wsgiref, zipfile]
- note: these are part of Python from 3.7 on, and are installed only before it
  marked: {dataclasses: 'python_version < "3.7"'}
- note: these are import names, so the packages that provide them are installed
  anywhere: true
  renamed: {sklearn: scikit-learn, skimage: scikit-image}
  same_versions: true
- note: these are import names, so the packages that provide them are installed
  anywhere: true
  renamed: {cv2: opencv-python, pil: pillow, yaml: pyyaml}
- note: these builds are not on PyPI, so the ordinary build of that version is taken unless the host's indexes have them
  unlabelled: [torch, torchaudio, torchcodec, torchvision, torch-cluster, torch-scatter, torch-sparse, torch-spline-conv, xformers, jaxlib]
  labels: [cpu, "cpu.*", "cu[0-9]*", "cuda[0-9]*", "rocm[0-9]*", "pt[0-9]*"]
- note: these builds are not on PyPI, so the ordinary build of that version is taken unless the host's indexes have them
  unlabelled: ["*"]
  labels: [computecanada, "dfsg*", ds, "ds[0-9]*", "ubuntu*", "zzzcolab*", mkl]
