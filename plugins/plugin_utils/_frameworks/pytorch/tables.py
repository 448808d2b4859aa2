from pathlib import Path
DATA = Path(__file__).with_name("data")
IN_STEP = ("torchvision", "torchaudio")
RELEASE_COLUMNS = (
    *("version", "date", "state", "glibc", "python", "cuda", "cudnn", "machine_code", "compiles_before", "stack"),
    *(*IN_STEP, "arm_glibc", "arm_python", "arm_machine_code"),
)
CONDA_COLUMNS = ("version", "kind", "python", "torchvision", "torchvision_python", "torchaudio", "torchaudio_python")
