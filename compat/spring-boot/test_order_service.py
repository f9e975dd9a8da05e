"""Runs the jar of examples/order-service, which the spring-boot step has built."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from millrace import HOST, PATIENCE_SECONDS, QUICK_JVM, ROOT, free_port, wait_until

JAR = ROOT / "examples/order-service/target/order-service.jar"


class Service:
    def __init__(self, directory, properties):
        self.port = free_port()
        self.log = directory / f"service-{self.port}.log"
        command = ["java", *QUICK_JVM, "-jar", JAR, f"--server.port={self.port}"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command + [f"--{each}" for each in properties],
                cwd=directory,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def wait_until_up(self):
        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            return "Started OrderApplication" in self.log.read_text()

        wait_until(is_up, 3 * PATIENCE_SECONDS)
        return self

    def call(self, method, path):
        """Returns the status and the body."""
        request = urllib.request.Request(f"http://{HOST}:{self.port}{path}", method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=PATIENCE_SECONDS) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def place(self, order, customer, cents=1):
        return self.call("PUT", f"/orders/{order}?customer={customer}&cents={cents}")[0]

    def pay(self, order):
        return self.call("POST", f"/orders/{order}/payment")[0]

    def get(self, path):
        return json.loads(self.call("GET", path)[1])

    def mails(self, to):
        return self.get(f"/mail-server/sent?to={to}")


class Postgres:
    def __init__(self, directory):
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        owner = {"user": "nobody", "cwd": directory} if os.geteuid() == 0 else {}
        if owner:
            shutil.chown(directory, "nobody")
        create = ["initdb", "--no-sync", "--auth=trust", "--username=orders", directory]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **owner)
        serve = ["postgres", "-D", directory, "-h", HOST, "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen(serve, stderr=subprocess.DEVNULL, **owner)
        self._address = ["-h", HOST, "-p", str(self.port), "-U", "orders", "-d", "postgres"]
        self.url = f"jdbc:postgresql://{HOST}:{self.port}/postgres?user=orders"

    def is_ready(self):
        return subprocess.run(["pg_isready", "-q", *self._address], check=False).returncode == 0

    def sql(self, statements):
        command = ["psql", *self._address, "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", statements]
        return subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS).split()


@pytest.fixture
def postgres():
    with tempfile.TemporaryDirectory() as directory:
        database = Postgres(directory)
        try:
            wait_until(database.is_ready)
            yield database
        finally:
            database.process.send_signal(signal.SIGQUIT)
            database.process.wait()


@pytest.fixture
def start_service(tmp_path):
    started = []

    def start(*properties):
        started.append(Service(tmp_path, properties))
        return started[-1]

    yield start
    for service in started:
        service.process.kill()
        service.process.wait()


def check_an_order_from_start_to_end(service):
    assert service.place("too-dear", "ann", cents=1_000_000) == 402
    assert service.place("first", "ann") == 200
    wait_until(lambda: service.mails("ann"))
    assert service.pay("first") == 200
    wait_until(lambda: len(service.mails("ann")) >= 3)
    assert service.mails("ann") == [
        "We have your order first",
        "Order first is packed",
        "Order first is shipped",
    ]
    assert service.get("/actuator/health")["status"] == "UP"


def test_embedded(start_service):
    service = start_service(
        "millrace.queues.mail.backoff=1ms", "orders.report-cron=* * * * * *"
    ).wait_until_up()
    check_an_order_from_start_to_end(service)
    wait_until(lambda: service.mails("office"))

    service.call("PUT", "/mail-server?up=false")
    service.place("second", "bob")

    def failures():
        return [each for each in service.get("/failed-mails") if each["mail"]["to"] == "bob"]

    wait_until(failures)
    assert "the mail server is down" in failures()[0]["error"]
    service.call("PUT", "/mail-server?up=true")
    service.call("POST", f"/failed-mails/replay?id={failures()[0]['id']}")
    wait_until(lambda: service.mails("bob") == ["We have your order second"])

    service.process.terminate()
    assert service.process.wait(PATIENCE_SECONDS) == 128 + signal.SIGTERM
    assert " ERROR " not in service.log.read_text()


def test_missing_jvm_flags_are_explained(tmp_path):
    # Java reads the manifest's entries only with -jar.
    launcher = ["-cp", JAR, "org.springframework.boot.loader.launch.JarLauncher"]
    quick = ["--spring.main.web-application-type=none", "--spring.main.lazy-initialization=true"]
    run = subprocess.run(
        ["java", *QUICK_JVM, *launcher, *quick],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=3 * PATIENCE_SECONDS,
        check=False,
    )
    assert "APPLICATION FAILED TO START" in run.stdout
    assert "Add-Opens: java.base/java.lang.reflect" in run.stdout


def test_against_a_server_with_kills(start_service, start_server, postgres):
    """One instance dies between sending rows and deleting them, with transactions under way."""
    server = start_server()
    # PostgreSQL's CREATE TABLE IF NOT EXISTS fails if two instances run it at once.
    postgres.sql((JAR.parent / "classes/schema.sql").read_text())
    both = [f"millrace.url={server.url}", f"spring.datasource.url={postgres.url}"]
    victim = start_service(*both, "millrace.listener.enabled=false")
    survivor = start_service(*both, "millrace.outbox.poll-interval=50ms")
    victim.wait_until_up()
    check_an_order_from_start_to_end(survivor.wait_until_up())

    def outbox(condition="TRUE"):
        return int(postgres.sql(f"SELECT COUNT(*) FROM millrace_outbox WHERE {condition}")[0])

    def info(queue, field):
        with server.client() as client:
            words = client.execute_command("QUEUE.INFO", queue)
            return words[words.index(field) + 1]

    wait_until(lambda: outbox() == 0 and info("mail", "unfinished") == 0)
    mails_before = info("mail", "total-added")
    with server.client() as client:
        for queue in ("mail", "fulfilment"):
            client.execute_command("QUEUE.PAUSE", queue)

    def shop(customer):
        """Orders and pays through each instance in turn, until the victim is dead."""
        for number in range(1000):
            order = f"{customer}-{number:03}"
            here, there = (victim, survivor) if number % 2 else (survivor, victim)
            try:
                assert here.place(f"{order}-dear", customer, cents=1_000_000) == 402
                assert here.place(order, customer) == 200
                assert there.pay(order) == 200
            except OSError:
                return

    customers = ["c1", "c2", "c3"]
    with ThreadPoolExecutor(len(customers)) as threads:
        shoppers = [threads.submit(shop, customer) for customer in customers]
        try:
            wait_until(lambda: info("mail", "total-added") > mails_before + 40)
            postgres.sql("""
                CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                    AS 'BEGIN RAISE EXCEPTION ''not now''; END';
                CREATE TRIGGER keep_sent_rows BEFORE DELETE ON millrace_outbox
                    FOR EACH ROW WHEN (OLD.producer IS NOT NULL) EXECUTE FUNCTION refuse()""")
            wait_until(lambda: "not now" in victim.log.read_text())
        finally:
            victim.process.kill()
        for shopper in shoppers:
            shopper.result()
    assert outbox("producer IS NOT NULL") > 0

    # The broker is killed too, and has lost the ids that could stop a second add.
    wait_until(lambda: "not now" in survivor.log.read_text())
    server.restart()
    with server.client() as client:
        client.execute_command("QUEUE.DRAIN", "mail", "DELAYED")
    postgres.sql("DROP TRIGGER keep_sent_rows ON millrace_outbox")
    wait_until(lambda: outbox() == 0)

    placed = postgres.sql("SELECT id FROM orders WHERE customer <> 'ann'")
    assert info("mail", "total-added") - mails_before == 2 * len(placed)
    with server.client() as client:
        jobs = client.execute_command("JOB.LIST", "fulfilment", "waiting", "COUNT", 10_000)[1]
    steps = [json.loads(job[job.index("payload") + 1]) for job in jobs]
    for customer in customers:
        paid = f"SELECT id FROM orders WHERE customer = '{customer}' AND status = 'paid' ORDER BY 1"
        assert [(s["order"], s["status"]) for s in steps if s["customer"] == customer] == [
            (order, status) for order in postgres.sql(paid) for status in ("packed", "shipped")
        ]
