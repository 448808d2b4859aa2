---
bugfixes:
  - >-
    ``state: absent`` now removes a driver, a toolkit or ROCm whose installation a power cut interrupted while dpkg was
    unpacking. Before, the installation had to be finished first.
