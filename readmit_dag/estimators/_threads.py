"""Sums round differently when threads share them, so steps that choose by them run on one."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

# Finding the loaded libraries takes longer than a small fit.
_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    return _controller().limit(limits=1)
