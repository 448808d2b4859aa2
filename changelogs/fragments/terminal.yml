---
major_changes:
  - >-
    The stdout callback ``gpulab.stack.progress`` shows what each host is doing, with progress bars on downloads and builds, and then the
    report. It prints a failure once, as text, and leaves your own tasks as they are. The quick start uses it; ``-v`` gives Ansible's usual view.
minor_changes:
  - Under any callback, a long step says how far it is at least every 30 seconds.
  - The report says what to check when a host cannot be reached.
  - The report names the task of yours that failed, such as one in ``gpu_host_before_disruption``.
security_fixes:
  - If a task of yours with ``no_log`` fails in ``gpu_host_before_disruption`` or ``gpu_host_after_disruption``, the report no longer shows its message.
bugfixes:
  - Control characters in a host's messages no longer reach the terminal through the report.
