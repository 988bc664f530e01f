from vendorwatch.server.dagster_home import environment_for


def test_the_folder_that_dagster_drops_from_the_search_path_is_not_the_users(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "/srv/drivers")
    environment = environment_for(project.open(), project.folder)
    assert environment["PYTHONPATH"].split(":")[1:] == ["/srv/drivers"]
