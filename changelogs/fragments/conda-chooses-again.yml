---
bugfixes:
  - Where conda has to choose again for the pip packages' sake, a package from a second channel is no longer looked for in the first.
