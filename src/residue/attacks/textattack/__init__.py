"""TextAttack, which needs an environment of its own.

The core imports `environment`, `downloads`, `files` and `launch`. The other modules import
TextAttack, and run only in that environment, starting from `worker`.
"""
