from testbed.rig import Daemon


def test_a_reload_reports_the_daemons_verdict(coopd, models, tmp_path):
    def table(name, **more):
        return {"sources": {name: {"folder": str(tmp_path)}}, **more}

    with Daemon(tmp_path, table("first")) as daemon:
        command = "service", "reload", "--config", daemon.config_file
        assert "no daemon is running" in coopd(*command, status=1).stderr
        daemon.start().source("first", "idle")

        daemon.configure(table("second", plugins={"enable": ["absent"]}))
        assert "plugin absent is not installed" in coopd(*command, status=1).stderr
        daemon.configure(table("third"))
        coopd(*command)
        assert "third" in coopd("status", "--config", daemon.config_file).stdout
