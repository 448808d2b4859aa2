---
minor_changes:
  - >-
    Many of the plan's reasons, warnings and refusals, and many descriptions of variables, are reworded in plainer
    language, and more of them name the fix. Their codes are unchanged, so match on a code and not on the text.
