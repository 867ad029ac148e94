from checks import ONE_LAYOUT


def test_real_profiles_share_and_the_report_says_so(check):
    cpus = ["rv64gc", "rv64gc_zbc", "rv64gc_zbb"]
    checked = check("--suite", "stubs", "--stub", "md5_implCompress", *(f"--cpu={cpu}" for cpu in cpus))
    assert [r["shared_with"] for r in checked.results(verdict="pass")] == [None, "rv64gc", None]
    assert "come from another profile's run" in checked.text


def test_an_illegal_instruction_is_not_passed_on_to_a_richer_cpu(check, plant):
    fault = plant(md5_implCompress="unchecked_zba")
    checked = check("--suite", "stubs", "--cpu", "rv64gc", "--cpu", "zba", ONE_LAYOUT, *fault)
    assert [checked.verdicts(profile=cpu) for cpu in ("rv64gc", "zba")] == [{"fail illegal-instruction"}, {"pass"}]
