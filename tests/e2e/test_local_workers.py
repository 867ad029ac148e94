"""Other tests' checks have one worker. More must give the same verdicts."""


def test_two_workers_take_a_job_each(check):
    arguments = ["--cpu=rv64gc", "--stub=md5_implCompress", "--suite=stubs,timing"]
    alone, together = check(*arguments), check(*arguments, "-j2")
    assert not (alone.out / "logs/pytest.log").exists()
    assert "2 workers" in (together.out / "logs/pytest.log").read_text()
    assert [result["verdict"] for result in alone.results()] == ["pass", "pass"]
    assert together.all_verdicts() == alone.all_verdicts()
