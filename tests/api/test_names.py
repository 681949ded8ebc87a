import evalcore


def test_every_public_name_can_be_imported():
    assert [getattr(evalcore, name).__name__ for name in evalcore.__all__] == evalcore.__all__
