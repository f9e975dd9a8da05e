"""Unpacks the archive that `mvn -Pdist verify` made, and uses it."""

import subprocess
import zipfile

import pytest
from links import broken_links

from millrace import PATIENCE_SECONDS, ROOT, Server


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    directory = tmp_path_factory.mktemp("with space")
    archive = max(ROOT.glob("target/millrace-*.tar.gz"), key=lambda path: path.stat().st_mtime)
    subprocess.run(["tar", "-xzf", archive, "-C", directory], check=True)
    return next(directory.iterdir())


def test_it_serves_redis_cli_and_millrace_jobs_with_the_sample_config(home, tmp_path):
    server = Server(tmp_path, str(home / "millrace.conf"), home=home)
    try:
        assert server.cli("SET", "greeting", "hello") == ["OK"]
        command = [home / "bin/millrace-jobs", "--url", server.url, "add", "mail", "{}"]
        subprocess.run(command, check=True, timeout=PATIENCE_SECONDS)
        assert server.terminate() == 0
        server.start()
        assert server.cli("GET", "greeting") == ["hello"]
        assert server.cli("TYPE", "mail") == ["queue"]
    finally:
        server.kill()


def test_it_has_the_cluster_command(home, tmp_path):
    command = [home / "bin/millrace-cluster", "new-key", tmp_path / "key"]
    subprocess.run(command, check=True, timeout=PATIENCE_SECONDS)
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600


def test_the_single_server_has_no_ratis(home):
    with zipfile.ZipFile(next(home.glob("lib/millrace-resp-server-*-all.jar"))) as jar:
        assert [name for name in jar.namelist() if "org/apache/ratis" in name] == []


def test_it_has_the_manual_and_names_what_it_bundles(home):
    assert (home / "docs/configuration.md").is_file()
    assert "Apache License" in (home / "LICENSE").read_text()
    assert "chronicle-queue" in (home / "licenses/in-resp-server.txt").read_text()
    assert "bcpkix" in (home / "licenses/in-resp-server.txt").read_text()
    assert "ratis-server" in (home / "licenses/in-cluster.txt").read_text()
    assert "lettuce-core" in (home / "licenses/in-client.txt").read_text()


def test_the_manual_links_only_to_what_it_has(home):
    assert (home / "README.md").is_file()
    assert broken_links(home.rglob("*.md"), home) == []


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("broker", "broker/Broker"),
        ("resp-server", "server/junit/MillraceServer"),
        ("client", "client/Worker"),
    ],
)
def test_each_library_has_sources_and_javadoc(module, name):
    for kind, suffix in [("sources", "java"), ("javadoc", "html")]:
        with zipfile.ZipFile(next(ROOT.glob(f"{module}/target/*-{kind}.jar"))) as jar:
            assert f"dev/millrace/{name}.{suffix}" in jar.namelist()
