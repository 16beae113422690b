# Snakemake loads this profile by itself. It also loads beside any other profile and wins over it,
# one whole key at a time, so keep cores and default resources out of here.

# Not `code`: that trigger fires when a script is merely touched, as by a checkout or an upgrade.
# Each rule has a fingerprint of its script and library code in `params` instead.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
# The default solves an integer program after every job, which takes a good share of a core.
scheduler: greedy
