---
# What a play sees if it skips the role. A run sets the real one, which takes precedence.
pytorch_result: {changed: false, skipped: true}
