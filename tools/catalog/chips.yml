---
# The chip names that pci.ids uses, as patterns, with what each computes as. The first match counts.
# Sources: developer.nvidia.com/cuda-gpus and /cuda-legacy-gpus; ROCm/rocminfo rocm_agent_enumerator.
# Entry-level chips and cards, which people add for a screen. Data-centre boards share some of those chips.
display: |
  (?!.*(Tesla|GRID))
  (GT21|GF1(0[68]|1[79])|GK107|GK208|GM10|GP10[78]|TU117|GA107.*RTX\ A(400|1000)\b|Lexa|Polaris12|Baffin|Navi\ 24)
10de:
  - {chip: "GT21[568]", capability: "1.2"}
  - {chip: "GF1[01]0", capability: "2.0"}
  - {chip: "GF1", capability: "2.1"}
  - {chip: "GK10[467]", capability: "3.0"}
  - {chip: "GK(110|180|208)", capability: "3.5"}
  - {chip: "GK210", capability: "3.7"}
  - {chip: "GM10", capability: "5.0"}
  - {chip: "GM20", capability: "5.2"}
  - {chip: "GP100", capability: "6.0"}
  - {chip: "GP10", capability: "6.1"}
  - {chip: "GV100", capability: "7.0"}
  - {chip: "TU1", capability: "7.5"}
  - {chip: "GA100", capability: "8.0"}
  - {chip: "GA10[2-7]", capability: "8.6"}
  - {chip: "AD10", capability: "8.9"}
  - {chip: "GH100", capability: "9.0"}
  - {chip: "GB10[02]", capability: "10.0"}
  - {chip: "GB11[02]", capability: "10.3"}
  - {chip: "GB20[2-7]", capability: "12.0"}
  - {chip: "GB20B", capability: "12.1", integrated: true}
"1002":
  - {chip: "Kaveri", capability: gfx700, integrated: true}
  - {chip: "Kabini|Mullins|Temash", capability: gfx703, integrated: true}
  - {chip: "Wani", capability: gfx801, integrated: true}
  - {chip: "Stoney", capability: gfx810, integrated: true}
  - {chip: "Fiji|Ellesmere|Baffin|Lexa|Polaris", capability: gfx803}
  - {chip: "Vega 10", capability: gfx900}
  - {chip: "Raven Ridge|Picasso", capability: gfx902, integrated: true}
  - {chip: "Vega 20", capability: gfx906}
  - {chip: "Arcturus", capability: gfx908}
  - {chip: "Aldebaran", capability: gfx90a}
  - {chip: "Renoir|Cezanne|Lucienne|Barcelo", capability: gfx90c, integrated: true}
  - {chip: "Aqua Vanjaram .*MI35", capability: gfx950}
  - {chip: "Aqua Vanjaram", capability: gfx942}
  - {chip: "Navi 10", capability: gfx1010}
  - {chip: "Navi 12", capability: gfx1011}
  - {chip: "Navi 14", capability: gfx1012}
  - {chip: "Navi 21", capability: gfx1030}
  - {chip: "Navi 22", capability: gfx1031}
  - {chip: "Navi 23", capability: gfx1032}
  - {chip: "VanGogh|Sephiroth", capability: gfx1033, integrated: true}
  - {chip: "Navi 24", capability: gfx1034}
  - {chip: "Rembrandt", capability: gfx1035, integrated: true}
  - {chip: "Raphael|Granite Ridge|Mendocino", capability: gfx1036, integrated: true}
  - {chip: "Navi 31", capability: gfx1100}
  - {chip: "Navi 32", capability: gfx1101}
  - {chip: "Navi 33", capability: gfx1102}
  - {chip: "Phoenix|HawkPoint", capability: gfx1103, integrated: true}
  - {chip: "Strix Halo", capability: gfx1151, integrated: true}
  - {chip: "Strix", capability: gfx1150, integrated: true}
  - {chip: "Krackan2", capability: gfx1153, integrated: true}
  - {chip: "Krackan", capability: gfx1152, integrated: true}
  - {chip: "Navi 44", capability: gfx1200}
  - {chip: "Navi 48", capability: gfx1201}
