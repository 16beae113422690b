"""TextAttack, which needs an environment of its own.

The core imports `environment`, `files`, `launch`, `log` and `recipes`. The other
modules import TextAttack, and run only in that environment, starting from `worker`.
"""
