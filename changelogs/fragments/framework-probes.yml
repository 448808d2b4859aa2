---
minor_changes:
  - PyTorch and JAX climb the verification ladder, with an all-reduce between cards and ``torch.compile`` or ``jit``, and have probes for the benchmark.
  - Excluded cards are hidden from PyTorch and JAX too, also where one of them is a second framework in a newly built environment.
  - In a checkout, ``tools/prove.py`` runs the probes on a machine's GPUs with any Python that has a framework, and needs no network, root or Ansible.
bugfixes:
  - While several cards are verified or timed together, NCCL listens only on the loopback interface.
