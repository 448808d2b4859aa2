---
security_fixes:
  - >-
    The code of source packages, and pip inside a container image, no longer get root's ``.netrc`` or ``uv.toml``, or a
    password from a mirror, an index or a proxy. The run adds the login to their downloads itself, so private indexes and
    repositories work as before. If you built packages that you do not trust with 1.0.0, change those passwords.
  - >-
    Under root, source packages are built under an unused user id in place of ``nobody``. No process or file of a build
    outlives it, and what a killed run left in ``/tmp`` is removed, including the copies of ``.netrc`` that 1.0.0 left.
  - >-
    Under root, ``tensorflow_build`` runs under an unused user id in place of ``nobody``, and no longer sees the
    password of the site's proxy.
  - Installing a wheel no longer runs its ``.pth`` files as root.
  - Verification inside a container no longer gets the proxy passwords in Docker's ``config.json``.
  - A ``uv.toml`` or ``pyproject.toml`` that another user put in ``/tmp`` can no longer choose the package index.
  - >-
    Messages and ``--diff`` hide tokens in a URL's query, passwords in an included file's address, and the values of
    ``variables`` with names such as ``HF_TOKEN``.
breaking_changes:
  - >-
    A requirement's ``--hash`` options, and a ``#sha256=`` at the end of its URL, are now checked; they were ignored. An
    environment whose requirements have ``--hash`` is built again once. If that fails, correct the hash, or add that of
    the file that the host needs. A hash must be SHA-256.
  - >-
    A requirement with a token in its URL, such as ``?private_token=``, and a conda package or channel with a password
    are refused, because every user of the host could read them. Put the login in the host's ``~/.netrc``. Revoke such a
    token too, since the generations and locks that 1.0.0 wrote still hold it.
  - >-
    Of the ``UV_`` and ``PIP_`` variables, the build of a source package gets only those that choose indexes, versions
    and build options. Give a local source package, and the folders in ``find-links``, read permission for all users
    if only ``nobody`` had it. Your git configuration is asked for logins, but its ``insteadOf`` rules no longer apply
    while resolving, so write the real address in the requirement.
bugfixes:
  - When a disk fills up while packages are installed, the message names that file system and the setting that moves the work.
  - Under root, builds and verification use ``TMPDIR`` if other users can enter it.
  - A source package from an index that only ``uv.toml`` or ``UV_INDEX`` names can now be built.
