from hypothesis import settings

from rvjdk.base import collector

collector.collect_rarely()
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


def pytest_sessionfinish():
    collector.spare_at_exit()
