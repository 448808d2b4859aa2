---
tensorflow_environments: [] # No framework, also under the collection's own playbooks.
conda_env_name: tools
conda_env_packages: [rclone]
conda_env_test_command: rclone version
