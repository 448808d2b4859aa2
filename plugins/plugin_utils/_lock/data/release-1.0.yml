---
# What the catalog of release 1.0.0 added to an environment. Its locks do not say which lines are the user's, so these
# rows tell them apart. They describe the past: never change them along with the catalog.
toolkits:
  - tensorflow: ["1.12"]
    pip: []
    opens: []
    ptxas: false
  - tensorflow: ["1.13", "1.14", "1.15", "2.0"]
    pip: []
    opens: [cudart.so.10.0, cublas.so.10.0, cufft.so.10.0, curand.so.10.0, cusolver.so.10.0, cusparse.so.10.0,
            cudnn.so.7]
    ptxas: false
  - tensorflow: ["2.1", "2.2", "2.3"]
    pip: []
    opens: [cudart.so.10.1, cublas.so.10, cufft.so.10, curand.so.10, cusolver.so.10, cusparse.so.10, cudnn.so.7]
    ptxas: false
  - tensorflow: ["2.4"]
    pip: [nvidia-cuda-nvcc-cu11==11.8.89]
    opens: [cudart.so.11.0, cublas.so.11, cublasLt.so.11, cufft.so.10, curand.so.10, cusolver.so.10, cusparse.so.11,
            cudnn.so.8, cudnn_cnn_train.so.8, cudnn_adv_train.so.8]
    ptxas: true
  - tensorflow: ["2.5", "2.6", "2.7", "2.8", "2.9", "2.10", "2.11"]
    pip: [nvidia-cuda-nvcc-cu11==11.8.89]
    opens: [cudart.so.11.0, cublas.so.11, cublasLt.so.11, cufft.so.10, curand.so.10, cusolver.so.11, cusparse.so.11,
            cudnn.so.8, cudnn_cnn_train.so.8, cudnn_adv_train.so.8]
    ptxas: true
  - tensorflow: ["2.12", "2.13"]
    pip: [nvidia-cublas-cu11==11.11.3.6, nvidia-cuda-cupti-cu11==11.8.87, nvidia-cuda-nvcc-cu11==11.8.89,
          nvidia-cuda-nvrtc-cu11==11.8.89, nvidia-cuda-runtime-cu11==11.8.89, nvidia-cudnn-cu11==8.6.0.163,
          nvidia-cufft-cu11==10.9.0.58, nvidia-curand-cu11==10.3.0.86, nvidia-cusolver-cu11==11.4.1.48,
          nvidia-cusparse-cu11==11.7.5.86]
    opens: [cudart.so.11.0, cublas.so.11, cublasLt.so.11, cufft.so.10, curand.so.10, cusolver.so.11, cusparse.so.11,
            cudnn.so.8, cudnn_cnn_train.so.8, cudnn_adv_train.so.8]
    ptxas: true
  - tensorflow: ["2.14"]
    pip: [nvidia-cublas-cu11==11.11.3.6, nvidia-cuda-cupti-cu11==11.8.87, nvidia-cuda-nvcc-cu11==11.8.89,
          nvidia-cuda-nvrtc-cu11==11.8.89, nvidia-cuda-runtime-cu11==11.8.89, nvidia-cudnn-cu11==8.7.0.84,
          nvidia-cufft-cu11==10.9.0.58, nvidia-curand-cu11==10.3.0.86, nvidia-cusolver-cu11==11.4.1.48,
          nvidia-cusparse-cu11==11.7.5.86, nvidia-nccl-cu11==2.16.5]
    opens: [cudart.so.11.0, cublas.so.11, cublasLt.so.11, cufft.so.10, curand.so.10, cusolver.so.11, cusparse.so.11,
            cudnn.so.8, cudnn_cnn_train.so.8, cudnn_adv_train.so.8]
    ptxas: true
  - tensorflow: ["2.15", "2.16", "2.17"]
    pip: []
    opens: [cudart.so.12, cublas.so.12, cublasLt.so.12, cufft.so.11, cusolver.so.11, cusparse.so.12, cupti.so.12,
            nccl.so.2, cudnn.so.8, cudnn_cnn_train.so.8, cudnn_adv_train.so.8]
    ptxas: true
  - tensorflow: ["2.18", "2.19", "2.20", "2.21", "2.22"]
    pip: []
    opens: [cudart.so.12, cublas.so.12, cublasLt.so.12, cufft.so.11, cusolver.so.11, cusparse.so.12, cupti.so.12,
            nccl.so.2, cudnn.so.9, cudnn_cnn.so.9, cudnn_adv.so.9]
    ptxas: true
defects: # One without constraints ruled the release out.
  - {tensorflow: "<2.10", constraints: ["protobuf<3.21"]}
  - {tensorflow: "<2.4", constraints: ["numpy<1.20", "h5py<3"]}
  - {tensorflow: "<1.15", constraints: ["gast==0.2.2"]}
  - {tensorflow: "==2.6.*", constraints: ["keras<2.7", "tensorflow-estimator<2.7"]}
  - {tensorflow: ">=2.7,<2.9", constraints: ["numpy<1.24"]}
  - {tensorflow: ">=2.9,<2.15", constraints: ["numpy<2"]}
  - {tensorflow: ">=2.16,<2.18", constraints: ["keras<3.11"]}
  - {tensorflow: ">=2.20", glibc: ">=2.27", capability: "<7.5", constraints: ["nvidia-cudnn-cu12==9.10.2.21"]}
  - {tensorflow: "==2.20.*", accelerator: "cuda", glibc: "<2.27", constraints: ["nvidia-cudnn-cu12<9.6"]}
  - {tensorflow: ">=2.21", capability: ">=7.5", unless_capability: "<7.5",
     constraints: ["nvidia-cudnn-cu12>=9.24.0.43"]}
  - {tensorflow: "<2.21", capability: ">=10", constraints: []}
