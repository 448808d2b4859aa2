---
# AMD targets that need more than a ROCm release that lists them. An override is sound only between
# chips with one instruction set, so there is none for gfx803, gfx101x or gfx120x.
- name: gfx803
  pcie_atomics: true
  source: ROCm's README for 2.10 to 3.10
- name: gfx1031
  runs_as: gfx1030
  override: "10.3.0"
  grade: costly
  source: "ROCm/tensorflow-upstream#2488; ROCm/legacy-rocm-build#1698, #2353"
- {name: gfx1032, like: gfx1031}
- {name: gfx1033, like: gfx1031, grade: unproven, source: the same instruction set; no report was found}
- {name: gfx1034, like: gfx1033}
- {name: gfx1035, like: gfx1033}
- name: gfx1101
  runs_as: gfx1100
  override: "11.0.0"
  grade: unproven
  source: users' reports with other frameworks
- {name: gfx1102, like: gfx1101}
- {name: gfx1103, like: gfx1101}
- {name: gfx1150, like: gfx1101}
- {name: gfx1151, like: gfx1101}
