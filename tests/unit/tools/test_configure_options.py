"""The user's options for configure: how they meet rvjdk's own, and what they mean for the cache."""

from pathlib import Path

import pytest

from rvjdk.base.errors import BadInput
from rvjdk.tools.build import Request, diagnosis, settings
from rvjdk.tools.build.choices import read_choices
from rvjdk.tools.build.tools import Tools
from sourcetrees import source_with

TOOLS = Tools(Path("/tools"), Path("/sysroot"), Path("/libraries"))


@pytest.fixture
def source(tmp_path):
    features = "".join(f"desc_{name}, " for name in ("dtrace", "jfr", "zgc"))
    files = {"make/autoconf/jvm-features.m4": features, "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp": ""}
    return source_with(tmp_path, files)


def in_effect(source, *options, debug=False):
    """Of two options with one name, configure takes the later."""
    given = settings.configure_options(source, TOOLS, Path("/boot"), read_choices(debug, options), [])
    return dict(option.partition("=")[::2] for option in given)


@pytest.mark.parametrize(
    ("options", "features"),
    [
        ([], "-dtrace,-jfr,-zgc"),
        (["--with-jvm-features=zgc"], "-dtrace,-jfr,zgc"),
        (["--with-jvm-features=jfr -cds"], "-dtrace,-zgc,jfr,-cds"),
        (["--enable-jvm-feature-zgc", "--enable-dtrace"], "-jfr"),
    ],
)
def test_a_feature_that_the_user_names_is_not_turned_off(source, options, features):
    assert in_effect(source, *options)["--with-jvm-features"] == features


@pytest.mark.parametrize(
    ("debug", "option", "level"),
    [
        (False, "--enable-debug", "fastdebug"),
        (True, "--with-debug-level=release", "release"),
        (True, "--disable-debug", "release"),
        (True, "--with-debug-level=slowdebug", "slowdebug"),
    ],
)
def test_the_users_debug_level_wins(source, debug, option, level):
    found = in_effect(source, option, debug=debug)
    # configure refuses the two together.
    assert (found["--with-debug-level"], "--enable-debug" in found) == (level, False)
    assert ("-O0" in settings.custom_spec(source, TOOLS, read_choices(debug, [option]))) == (level == "slowdebug")


def test_the_users_options_come_last(source):
    names = list(in_effect(source, "--enable-warnings-as-errors"))
    assert names.index("--enable-warnings-as-errors") > names.index("--disable-warnings-as-errors")


@pytest.mark.parametrize(
    ("debug", "symbols", "has_own_tables"),
    [(False, "none", True), (True, "none", True), (False, "external", False), (True, "internal", False)],
)
def test_the_generators_get_line_tables_unless_they_have_full_symbols(source, debug, symbols, has_own_tables):
    chosen = read_choices(debug, [f"--with-native-debug-symbols={symbols}"])
    assert ("-g1" in settings.custom_spec(source, TOOLS, chosen)) == has_own_tables


def test_options_have_their_own_key_and_workspace():
    requests = [Request(), Request(debug=True), *(Request(configure=(f"--with-extra-cflags=-D{n}",)) for n in "AB")]
    assert [request.workspace_name for request in requests[:2]] == ["series-26-release", "series-26-debug"]
    assert len({request.workspace_name for request in requests}) == 4
    assert len({repr(settings.cache_key_parts(request.choices)) for request in requests}) == 4
    assert Request(configure=("--enable-debug",)).choices == requests[1].choices


@pytest.mark.parametrize(
    ("option", "may_borrow"),
    [
        ("--with-jvm-features=zgc", True),
        ("--disable-precompiled-headers", True),
        ("--with-extra-cflags=-march=rv64gcv", False),
        ("--with-vendor-name=Me", False),
        ("--disable-headless-only", False),
        ("CXX=g++", False),
    ],
)
def test_only_options_for_hotspot_alone_may_borrow_a_class_library(option, may_borrow):
    assert read_choices(False, [option]).beyond_hotspot == ([] if may_borrow else [option])


@pytest.mark.parametrize(
    "option", ["", "images", "--help", "--with-jvm-variants=zero", "--openjdk-target=x86_64-linux"]
)
def test_an_option_that_cannot_give_a_jdk_to_check_is_refused(option):
    with pytest.raises(BadInput):
        read_choices(False, [option])


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_complaint_keeps_the_notice_with_the_cause(place):
    lines = ["checking x... yes", "configure: Unknown JVM features: 'zcg'", "configure exiting with result code 1"]
    lines.insert(place, "configure: error: Cannot continue")
    log = "\n".join(["configure: Using the default", "checking y... no", *lines])
    assert diagnosis.find_complaint(log) == "Unknown JVM features: 'zcg'. Cannot continue"
