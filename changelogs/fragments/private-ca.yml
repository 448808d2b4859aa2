---
bugfixes:
  - >-
    A private CA in the system's certificates is now trusted for all of pip's downloads, also where Ansible runs on a
    Python from conda, as the quick start's does. ``bundle`` failed there with ``CERTIFICATE_VERIFY_FAILED``.
