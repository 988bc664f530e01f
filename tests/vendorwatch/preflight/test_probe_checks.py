from testbed.programs import free_port
from testbed.web import WebServer


def said(project, subject="acme api", code=0):
    found = project.json("check", code=code)
    return [(each["level"], each["message"]) for each in found if each["subject"] == subject]


def test_check_warns_of_a_url_that_only_redirects(project, api):
    api.respond = lambda h: h.reply(302 if h.path == "/" else 503, b"", {"Location": "/page"})
    probe = project.vendor["probes"]["api"]
    [(level, message)] = said(project)
    assert (level, message.split(",")[0]) == ("warning", "the URL only redirects (HTTP 302)")
    probe["follow_redirects"] = True
    assert said(project)[0][1].startswith("failed just now (HTTP 503")
    probe["expect_status"] = [302]
    assert said(project) == [("ok", "answers")]


def test_check_warns_of_text_that_is_absent(project, api):
    project.vendor["probes"]["api"]["expect_text"] = "helo"
    [(level, message)] = said(project)
    assert (level, "the reply lacks 'helo'" in message) == ("warning", True)


def test_head_with_expect_text_is_refused(project, api):
    project.vendor["probes"]["api"] |= {"method": "HEAD", "expect_text": "hello"}
    assert "probes.api.expect_text: a reply to HEAD has no text" in project.refusal("check")


def test_check_names_a_way_out_that_no_control_vouches_for(project, api):
    with WebServer() as control:
        project.config["controls"] = [control.url]
        assert said(project, "controls") == [("ok", "answering")]
        closed = project.vendor["probes"]["api"]["url"] = f"https://127.0.0.1:{free_port()}/"
        assert said(project, "controls")[1] == (
            "warning",
            "none goes out by https with no proxy, so silence from acme api is uncorroborated",
        )
        project.config["controls"].append(closed)
        assert said(project, "controls", code=1)[1][0] == "problem"
