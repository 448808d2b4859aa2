---
# The plugins for the ROCm that comes as wheels. Only AMD's own index has them, so they have not been measured.
- &documented
  rocm: "7.14.1"
  jax: ["0.9.1", "0.10.0"]
  python: ["3.12"]
  glibc: {x86_64: "2.28"}
  source: AMD-Ecosystem/ai-ecosystem docs/frameworks/jax
- {<<: *documented, rocm: "10.0.0", jax: ["0.10.0", "0.10.2", "0.11.0"]}
- {<<: *documented, rocm: "10.1.0", jax: ["0.10.0", "0.10.2", "0.11.0"]}
- {<<: *documented, rocm: "10.2.0", jax: ["0.10.2", "0.11.1", "0.11.2"]}
