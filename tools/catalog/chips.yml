---
# The chip names that pci.ids uses, as patterns, with what each computes as. The first match counts.
# Sources: developer.nvidia.com/cuda-gpus and /cuda-legacy-gpus; ROCm/rocminfo rocm_agent_enumerator;
# LLVM's AMDGPUUsage for the chips before gfx803.
# Entry-level chips and cards, which people add for a screen. Data-centre boards share some of those chips.
display: |
  (?!.*(Tesla|GRID))
  (GM10|GP10[78]|TU117|GA107.*RTX\ A(400|1000)\b|GK208|Lexa|Polaris12|Baffin|Navi\ 24)
# Cards that no release can use count as display cards too.
useless: ["1.2", "2.0", "2.1", "3.0", r600, gfx600, gfx601, gfx602, gfx701, gfx704, gfx802]
# The first driver branch that names a card, by its pci.ids text (NVIDIA/open-gpu-kernel-modules g_nv_name_released.h).
first_branch: {L40S: "535", H200: "550", "RTX PRO 6000 Blackwell Server": "575", B300: "580"}
# What pci.ids lacks or calls by another name.
extra: {"1002:75b0": "Aqua Vanjaram [Instinct MI350X VF]", "1002:75b3": "Aqua Vanjaram [Instinct MI355X VF]",
        "1002:66a1": "Vega 20 [Instinct MI50 / MI60 / Radeon Pro VII]", "10de:1b00": "GP102 [TITAN X]"}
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
  - {chip: "Cedar|Caicos|Turks|Redwood|Juniper|Barts|Cypress|Cayman|RV[67]", capability: r600}
  - {chip: "Tahiti", capability: gfx600}
  - {chip: "Pitcairn|Curacao|Cape Verde", capability: gfx601}
  - {chip: "Oland|Mars|Opal|Sun |Jet ", capability: gfx602}
  - {chip: "Hawaii", capability: gfx701}
  - {chip: "Bonaire|Tobago", capability: gfx704}
  - {chip: "Tonga|Topaz", capability: gfx802}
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
