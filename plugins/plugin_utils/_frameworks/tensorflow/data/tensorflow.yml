---
# TensorFlow's minor releases. A patch release gets its minor's row, its line of releases.tsv, and its GPU code from
# measured.tsv.
- version: "1.12"
  packages: {cpu: tensorflow, cuda: tensorflow-gpu}
  built_with: {cuda: "9.0", cudnn: "7"}
  toolkit: cuda-9.0
  disk_mb: {cpu: 1100}
  source: the wheels' cuda_config.h, build_info.py and metadata; tensorflow/docs site/en/install/source.md
- version: "1.13"
  like: "1.12"
  python_glibc: {"3.7": "2.23"} # More than the wheels' tag promises: tensorflow/tensorflow#25593, #26826.
  built_with: {cuda: "10.0", cudnn: "7.4"}
  toolkit: cuda-10.0
  disk_mb: {cpu: 1400, cuda: 3900}
- {version: "1.14", like: "1.13"}
- {version: "1.15", like: "1.13", python_glibc: {}}
- {version: "2.0", like: "1.15"}
- version: "2.1"
  like: "2.0"
  packages: {cpu: tensorflow-cpu, cuda: tensorflow}
  built_with: {cuda: "10.1", cudnn: "7.6"}
  toolkit: cuda-10.1
  disk_mb: {cpu: 1500, cuda: 4600}
- {version: "2.2", like: "2.1"}
- {version: "2.3", like: "2.1"}
- version: "2.4"
  like: "2.3"
  built_with: {cuda: "11.0", cudnn: "8.0"}
  toolkit: cuda-11.0
  disk_mb: {cpu: 1700, cuda: 6800}
- {version: "2.5", like: "2.4", built_with: {cuda: "11.2", cudnn: "8.1"}, toolkit: cuda-11.2}
- {version: "2.6", like: "2.5"}
- {version: "2.7", like: "2.5"}
- {version: "2.8", like: "2.5"}
- {version: "2.9", like: "2.5"}
- {version: "2.10", like: "2.5"}
- {version: "2.11", like: "2.5"}
- version: "2.12"
  like: "2.11"
  built_with: {cuda: "11.8", cudnn: "8.6"}
  toolkit: cuda-11.8-cudnn-8.6
  disk_mb: {cpu: 2400, cuda: 6000}
- {version: "2.13", like: "2.12", disk_mb: {cpu: 1900, cuda: 5700}}
- {version: "2.14", like: "2.13", built_with: {cuda: "11.8", cudnn: "8.7", nccl: "2.16"}, toolkit: cuda-11.8}
- version: "2.15"
  like: "2.14"
  built_with: {cuda: "12.2", cudnn: "8.9", nccl: "2.16"}
  toolkit: cuda-12.2
  libraries: ["nvidia-cublas-cu12==12.2.5.6", "nvidia-cudnn-cu12==8.9.4.25", "nvidia-nccl-cu12==2.16.5", "nvidia-cuda-nvcc-cu12==12.2.140"]
- version: "2.16"
  like: "2.15"
  keras: "3"
  built_with: {cuda: "12.3", cudnn: "8.9", nccl: "2.19"}
  toolkit: cuda-12.3
  libraries: ["nvidia-cublas-cu12==12.3.4.1", "nvidia-cudnn-cu12==8.9.7.29", "nvidia-nccl-cu12==2.19.3", "nvidia-cuda-nvcc-cu12==12.3.107"]
- {version: "2.17", like: "2.16"}
- version: "2.18"
  like: "2.17"
  built_with: {cuda: "12.5", cudnn: "9.3", nccl: "2.21"}
  toolkit: cuda-12.5
  libraries: ["nvidia-cublas-cu12==12.5.3.2", "nvidia-cudnn-cu12==9.3.0.75", "nvidia-nccl-cu12==2.21.5", "nvidia-cuda-nvcc-cu12==12.5.82"]
  disk_mb: {cpu: 2000, cuda: 5500}
- version: "2.19"
  like: "2.18"
  built_with: {cuda: "12.5", cudnn: "9.3", nccl: "2.23"}
  libraries: ["nvidia-cublas-cu12==12.5.3.2", "nvidia-cudnn-cu12==9.3.0.75", "nvidia-nccl-cu12==2.23.4", "nvidia-cuda-nvcc-cu12==12.5.82"]
- version: "2.20"
  like: "2.18"
  built_with: {cuda: "12.5", cudnn: "9.3", nccl: "2.25"}
  toolkit: cuda-12.9
  libraries: ["nvidia-cublas-cu12>=12.5.3.2", "nvidia-cudnn-cu12>=9.3.0.75", "nvidia-nccl-cu12>=2.25.1"]
  disk_mb: {cpu: 2300, cuda: 7000}
- version: "2.21"
  like: "2.20"
  built_with: {cuda: "12.5", cudnn: "9.3", nccl: "2.27"}
  libraries: ["nvidia-cublas-cu12>=12.5.3.2", "nvidia-cudnn-cu12>=9.3.0.75", "nvidia-nccl-cu12>=2.27.7"]
- version: "2.22"
  like: "2.20"
  built_with: {cuda: "12.5", cudnn: "9.10", nccl: "2.30"}
  libraries: ["nvidia-cublas-cu12>=12.5.3.2", "nvidia-cudnn-cu12>=9.10.2.21", "nvidia-nccl-cu12>=2.30.7"]
  disk_mb: {cpu: 2500, cuda: 8300}
