"""Fixtures for a user's own tests (docs/commands.md). pytest always loads this, so it imports little until used."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from rvjdk.base.errors import BadInput, RvjdkError

if TYPE_CHECKING:
    from rvjdk.javarun import Runner
    from rvjdk.jvm.target import Target
    from rvjdk.riscv.profiles import Profile
    from rvjdk.tools.jdk_choice import Source


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("rvjdk").addoption
    add("--rvjdk-jdk", metavar="JDK", help="a folder, a tarball, a release of Debian's, or `patched`")
    add("--rvjdk-source", metavar="DIR", type=Path, help="an OpenJDK tree to build (default: the one that you are in)")
    add("--rvjdk-cpu", metavar="CPU", action="append", default=[], help="run on this CPU")
    add("--rvjdk-matrix", metavar="NAME", action="append", default=[], help="run on this matrix (default: quick)")
    add("--rvjdk-intrinsics", metavar="FILE", type=Path, action="append", default=[], help="describes your own stubs")
    add("--rvjdk-backend", choices=["user", "system"], default="user", help="how QEMU runs the JDK")
    add("--rvjdk-image", metavar="DIR", type=Path, help="Buildroot's output, for system mode")
    add("--rvjdk-board", metavar="HOST", help="run on this board, through ssh (default CPU: its own)")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "rvjdk_cpus(*cpus): the CPUs for this test, unless the command line names some")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "rvjdk_profile" not in metafunc.fixturenames:
        return
    from rvjdk.riscv.profiles import Catalog

    cpus, matrices = metafunc.config.getoption("--rvjdk-cpu"), metafunc.config.getoption("--rvjdk-matrix")
    marker = metafunc.definition.get_closest_marker("rvjdk_cpus")
    if marker and (marker.kwargs or not marker.args or not all(isinstance(cpu, str) for cpu in marker.args)):
        pytest.fail('rvjdk: rvjdk_cpus needs the names of CPUs, as in rvjdk_cpus("zvkn", "k230")', pytrace=False)
    board = metafunc.config.getoption("--rvjdk-board")
    if not cpus and not matrices and board is None:
        cpus, matrices = (marker.args, []) if marker else ([], ["quick"])
    try:
        profiles = Catalog().select(cpus, matrices) if cpus or matrices else [_own_profile(board)]
    except RvjdkError as error:
        pytest.fail(f"rvjdk: {error}", pytrace=False)
    # pytest would skip a test that has no parameters.
    if not profiles:
        pytest.fail("rvjdk: no CPU is chosen for this test", pytrace=False)
    metafunc.parametrize("rvjdk_profile", profiles, ids=[profile.name for profile in profiles])


def _own_profile(board: str) -> "Profile":
    from rvjdk.machines.board import connection

    return connection.connect(connection.parse_destination(board))[1].profile


def pytest_report_collectionfinish(config: pytest.Config, items: Sequence[pytest.Item]) -> list[str]:
    if not any("_rvjdk_target" in getattr(item, "fixturenames", ()) for item in items):
        return []
    from rvjdk.tools import jdk_choice

    try:
        return [f"JDK: {jdk_choice.describe(config.getoption('--rvjdk-jdk'), _source(config))}"]
    except BadInput as error:
        pytest.exit(f"rvjdk: {error}", pytest.ExitCode.USAGE_ERROR)


def _source(config: pytest.Config) -> "Source | None":
    from rvjdk.tools import jdk_choice

    # A test may have changed the current folder.
    with contextlib.chdir(config.invocation_params.dir):
        return jdk_choice.choose_source(config.getoption("--rvjdk-jdk"), config.getoption("--rvjdk-source"))


@pytest.fixture(scope="session")
def _rvjdk_target(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> "Target":
    from rvjdk.intrinsics import registry
    from rvjdk.intrinsics.userfile import UserFile
    from rvjdk.jvm.targetspec import TargetSpec
    from rvjdk.machines.board import connection
    from rvjdk.tools.jdk import fetch_programs

    jdk, backend, image = (pytestconfig.getoption(f"--rvjdk-{name}") for name in ("jdk", "backend", "image"))
    base = tmp_path_factory.getbasetemp()
    try:
        registry.use([UserFile.read(file) for file in pytestconfig.getoption("--rvjdk-intrinsics")])
        source = _source(pytestconfig)
        if source is None:
            fetch_programs(jdk)
        spec = TargetSpec(jdk, "system" if image else backend, image, source=source)
        if (board := pytestconfig.getoption("--rvjdk-board")) is not None:
            if spec.backend != "user":
                raise BadInput("--rvjdk-backend and --rvjdk-image are for QEMU, and do not go with --rvjdk-board")
            spec = spec.on_board(connection.parse_destination(board))
        return spec.target(base, base / "consoles")
    except BadInput as error:
        pytest.exit(f"rvjdk: {error}", pytest.ExitCode.USAGE_ERROR)


@pytest.fixture
def rvjdk(_rvjdk_target: "Target", rvjdk_profile: "Profile", tmp_path: Path) -> "Runner":
    """Runs Java on one profile. A test that uses it is repeated for each profile."""
    from rvjdk.javarun import Runner

    return Runner(_rvjdk_target, rvjdk_profile, tmp_path)
