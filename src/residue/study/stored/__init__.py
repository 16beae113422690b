"""What a study stores for others to build on, and how `start_from` takes it up again.

`formats` has the files, and `packing` writes them. `source` says which of them fit a config, while
the study is planned. In a job, `texts`, `victim` and `attacks` then read them.
"""
