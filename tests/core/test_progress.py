from evalcore.core.progress import Status, Steps, time_left


def test_time_left_follows_computed_work_and_ignores_stored_results():
    told, now = [], 0.0
    steps = Steps(told.append, lambda: now)
    steps.expect(200)
    progress = steps.start("Loss", 100)
    progress(5, 10)
    now = 2.0
    progress(10, 10)
    assert told == [
        Status("Loss", 0, None),
        Status("Loss (5 of 10)", 0.25, None, counting=True),
        Status("Loss (10 of 10)", 0.5, 4, counting=True),
    ]


def test_time_left_is_rounded_for_reading():
    assert [time_left(s) for s in (1, 60, 170)] == [
        "about 5 seconds left",
        "about 1 minute left",
        "about 3 minutes left",
    ]
