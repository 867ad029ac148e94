"""Which files system mode shares with its guest."""

from rvjdk.machines import shares


def test_arguments_name_the_files_that_are_shared(tmp_path):
    for name in ("a,b.so", "classes", "work/inner", "work/jdk"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "classes")
    arguments = [f"-agentpath:{tmp_path}/a,b.so=x:y", "../link:/no/such:/usr", f"{tmp_path}/work/inner", "/proc/self"]
    assert shares.binds(tmp_path / "work", [tmp_path / "work/jdk"], shares.named_in(arguments, tmp_path / "work")) == [
        (f"/.host{tmp_path}/a,b.so", f"{tmp_path}/a,b.so"),
        (f"/.host{tmp_path}/classes", f"{tmp_path}/classes"),
        (f"/.host{tmp_path}/classes", f"{tmp_path}/link"),
        ("/.writable", f"{tmp_path}/work"),
        (f"/.host{tmp_path}/work/jdk", f"{tmp_path}/work/jdk"),
    ]
