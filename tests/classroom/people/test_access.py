import io
import time

import pytest

from evalcore.classroom.people import access, roster
from evalcore.classroom.people.roles import GUEST, INSTRUCTOR, Actor
from evalcore.cli.main import main
from evalcore.core.errors import Forbidden, InputError

PASSPHRASE = "four plain test words"
ANA = Actor("student", "ana")


@pytest.fixture
def codes():
    return roster.enrol(INSTRUCTOR, b"id\nana\nben\n", "class.csv")


def test_a_code_as_people_type_it_signs_in_and_no_secret_is_stored(codes, evalcore_home):
    access.set_passphrase(PASSPHRASE)
    token = access.sign_in(f" {codes['ana'].lower().replace('-', ' ')}\n")
    assert (access.actor_of(token), access.actor_of(token[:-1]), access.actor_of("")) == (ANA, GUEST, GUEST)
    stored = b"".join(file.read_bytes() for file in evalcore_home.iterdir())
    for secret in (PASSPHRASE, token, codes["ana"], codes["ana"].replace("-", "")):
        assert secret.encode() not in stored


@pytest.mark.parametrize("end", [roster.reissue, roster.remove])
def test_a_new_code_or_removal_ends_that_students_sessions_alone(codes, end):
    tokens = [access.sign_in(code) for code in codes.values()]
    end(INSTRUCTOR, "ben")
    assert list(map(access.actor_of, tokens)) == [ANA, GUEST]
    with pytest.raises(Forbidden):
        access.sign_in(codes["ben"])


def test_sessions_end_on_signing_out_and_with_age(codes, monkeypatch):
    first, second = access.sign_in(codes["ana"]), access.sign_in(codes["ana"])
    access.sign_out(first)
    assert (access.actor_of(first), access.actor_of(second)) == (GUEST, ANA)
    later = time.time() + access.SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert access.actor_of(second) == GUEST


def test_the_command_replaces_the_passphrase_and_ends_its_sessions(monkeypatch):
    access.set_passphrase(PASSPHRASE)
    old = access.sign_in(PASSPHRASE)
    with pytest.raises(InputError, match="10 characters"):
        access.set_passphrase("short")
    assert access.actor_of(old) == INSTRUCTOR
    monkeypatch.setattr("sys.stdin", io.StringIO("새로운 암호 문구 하나\r\n"))
    with pytest.raises(SystemExit, match="0"):
        main(["passphrase"])
    assert (access.actor_of(old), access.actor_of(access.sign_in("새로운 암호 문구 하나"))) == (
        GUEST,
        INSTRUCTOR,
    )
    with pytest.raises(Forbidden):
        access.sign_in(PASSPHRASE)


def test_wrong_guesses_are_slowed_and_the_class_still_gets_in(codes, monkeypatch):
    access.set_passphrase(PASSPHRASE)
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(access, "_clear_at", {})
    for number in range(access.FREE_GUESSES):
        with pytest.raises(Forbidden, match="not right"):
            access.sign_in("wrong", f"2001:db8::{number}")
    with pytest.raises(Forbidden, match="try again in 5 s"):
        access.sign_in(PASSPHRASE, "2001:db8::1")
    assert access.actor_of(access.sign_in(codes["ana"], "2001:db8::1")) == ANA
    assert access.actor_of(access.sign_in(PASSPHRASE, "192.0.2.1")) == INSTRUCTOR
    clock[0] += access.SECONDS_A_GUESS
    assert access.actor_of(access.sign_in(PASSPHRASE, "2001:db8::1")) == INSTRUCTOR
