# Snakemake loads this profile by itself. It also loads beside any other profile and wins over it,
# one whole key at a time, so keep cores and default resources out of here.

# Not `code`: that trigger fires when a script is merely touched, as by a checkout or an upgrade.
# Each rule has a fingerprint of its script and library code in `params` instead. Nor `input`, which
# fires when a file of the user's has only moved: the jobs' records see a change of inputs.
rerun-triggers: [mtime, params, software-env]
rerun-incomplete: true
# The default solves an integer program after every job, which takes a good share of a core.
scheduler: greedy
