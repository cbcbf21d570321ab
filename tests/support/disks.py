"""A disk that is nearly full, for code that runs in this process."""

import resource
from contextlib import contextmanager


@contextmanager
def no_file_beyond(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
