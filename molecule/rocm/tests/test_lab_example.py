"""examples/lab on its server with AMD's cards. tests/hosts/test_lab_example.py has the other hosts."""

from tests.lab.example_lab import Lab
from tests.lab.hardware import MI300X


def test_check_mode_plans_the_driver_and_pytorch_for_a_bare_server(new_server, vendor, tmp_path):
    lab, host = Lab(tmp_path), new_server("ubuntu2404", MI300X)
    lab.connect("train-03", host, gpu_host_mirrors=vendor.mirrors(), pytorch_packages=[])
    run = lab.run("ansible-playbook lab.yml --check --diff --limit train-03")
    run.says("+GPU: Instinct MI300X", "amdgpu-dkms", "PyTorch 2.", "ROCm")
    assert host.out("ls -d /scratch /opt/rocm* /opt/gpulab/envs/* 2>/dev/null; true") == ""
