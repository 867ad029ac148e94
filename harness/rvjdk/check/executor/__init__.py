"""Runs a plan's jobs. It is the only part of rvjdk's checks that knows pytest."""

from rvjdk.check.executor.launcher import Execution, Watcher, execute, list_tests, wants_listing

__all__ = ["Execution", "Watcher", "execute", "list_tests", "wants_listing"]
