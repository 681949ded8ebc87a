from playwright.sync_api import expect

from evalcore.classroom.people import roster
from evalcore.classroom.people.roles import INSTRUCTOR
from evalcore.store import runs
from evalcore.store.db import transaction
from tests.store.sample import sample_run

OPENS_A_SOCKET = """() => new Promise(done => {
    const socket = new WebSocket(`ws://${location.host}/_stcore/stream`, "streamlit");
    socket.onopen = () => done(true);
    socket.onerror = () => done(false);
})"""


def test_a_locked_app_and_a_guest_get_nothing_from_streamlit(course):
    guest, proxied = course.guest(), {"X-Forwarded-For": "192.0.2.1"}
    request = guest.page.request
    guest.page.goto(f"{course.url}/settings")
    expect(guest.page.get_by_role("heading")).to_have_text("Sign in to evalcore")
    guest.page.goto(f"{course.url}/_stcore/health")
    assert not guest.page.evaluate(OPENS_A_SOCKET)
    assert request.get(f"{course.url}/media/a.csv").status == 403
    assert "sign in" in request.put(f"{course.url}/_stcore/upload_file/a/b").text()
    with transaction() as db:
        db.execute("DELETE FROM passphrase")
    assert guest.page.evaluate(OPENS_A_SOCKET)
    for path in ("", "sign-in", "roster", "media/a.csv", "_stcore/upload_file/a/b"):
        reply = request.get(f"{course.url}/{path}", headers=proxied)
        assert reply.status == 403 and "evalcore passphrase" in reply.text()


def test_the_sign_in_form_refuses_other_sites_and_never_leads_to_one(course):
    form, request = {"secret": course.enrol("cho")["cho"]}, course.guest().page.request

    def post(query="", **options):
        return request.post(f"{course.url}/sign-in{query}", **{"form": form} | options, max_redirects=0)

    assert post(headers={"Origin": "http://example.edu"}).status == 403
    assert post(headers={"Sec-Fetch-Site": "same-site"}).status == 403
    assert post(form={"secret": "x" * (1 << 20)}).status == 400
    for place in ("//example.edu", "/%5Cexample.edu", "/%09/example.edu", "http://example.edu"):
        assert post(f"?next={place}").headers["location"] == "/"
    cookie = post(headers={"X-Forwarded-Proto": "https"}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "Secure" in cookie and "SameSite=lax" in cookie


def test_a_student_signs_in_with_a_code_and_sees_only_their_own(course, tmp_path):
    runs.save(private := sample_run(name="The instructor's own"))
    codes = roster.enrol(INSTRUCTOR, b"id,name\nana,Ana <b>\n", "class.csv")

    ana = course.guest()
    ana.page.goto(f"{course.url}/settings")
    for secret in ("wrong", codes["ana"]):
        ana.page.get_by_label("Your personal code").fill(secret)
        ana.page.get_by_role("button", name="Sign in").click()
        if secret == "wrong":
            expect(ana.page.get_by_role("alert")).to_contain_text("not right")
    ana.shows("Only the instructor")
    expect(ana.page.get_by_test_id("stSidebar")).to_contain_text("Ana <b>")
    expect(ana.page.locator(".st-key-menu")).not_to_contain_text("Settings")
    ana.open(f"answers?run={private.id}").shows("not stored here")

    (answers := tmp_path / "mine.csv").write_text("prompt,reference,base,tuned\nTwo and two?,4,5,4\n")
    ana.menu("Upload answers").upload("Your answers", answers).click("Compare").shows("Download report")
    ana.menu("Runs").shows("tuned on mine.csv")
    expect(ana.main).not_to_contain_text(private.name)
    assert len(runs.listings("student:ana")) == 1

    ana.click("Delete")
    roster.reissue(INSTRUCTOR, "ana")
    with ana.page.expect_response(lambda reply: "host-config" in reply.url and reply.status == 403):
        ana.page.get_by_role("button", name="Delete for good").click()
    ana.page.reload()
    expect(ana.page.get_by_role("heading")).to_have_text("Sign in to evalcore")
    assert len(runs.listings("student:ana")) == 1


def test_signing_out_ends_the_session(course):
    teacher = course.instructor()
    assert teacher.page.request.get(f"{course.url}/media/a.csv").status == 404
    teacher.page.goto(f"{course.url}/sign-out")
    teacher.page.get_by_role("button", name="Sign out").click()
    expect(teacher.page.get_by_role("heading")).to_have_text("Sign in to evalcore")
    assert teacher.page.request.get(f"{course.url}/media/a.csv").status == 403
