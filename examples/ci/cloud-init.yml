#cloud-config
# User data for the image of runner.pkr.hcl. The machine takes one job from GitHub Actions, and powers off.
# Replace JIT_CONFIG with what this command prints, once for each machine. The runner gets only the labels named here.
#   gh api repos/OWNER/REPOSITORY/actions/runners/generate-jitconfig -f name=NAME -F runner_group_id=1 \
#     -f 'labels[]=self-hosted' -f 'labels[]=linux' -f 'labels[]=gpu' --jq .encoded_jit_config
write_files:
  - path: /etc/actions-runner.env
    permissions: "0600"
    content: |
      ACTIONS_RUNNER_INPUT_JITCONFIG=JIT_CONFIG
  # Its name matches actions.runner.*, so it starts only after the machine has passed its check.
  - path: /etc/systemd/system/actions.runner.ephemeral.service
    content: |
      [Unit]
      Description=GitHub Actions runner for one job
      Wants=network-online.target
      After=network-online.target
      SuccessAction=poweroff
      FailureAction=poweroff

      [Service]
      User=runner
      WorkingDirectory=/opt/actions-runner
      EnvironmentFile=/etc/actions-runner.env
      ExecStart=/opt/actions-runner/run.sh
runcmd:
  - systemctl daemon-reload && systemctl start --no-block actions.runner.ephemeral.service
