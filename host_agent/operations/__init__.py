"""The handlers behind every door, in a folder for each subject.

An operation that `base/operations/` declares is handled by the method of its name. `dispatcher` takes a
request there. The other files at this level are what handlers share.
"""
