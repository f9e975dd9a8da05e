package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.broker.Broker;
import dev.millrace.client.JobDetails;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobState;
import dev.millrace.client.Relay;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.Request;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandLineTest {
  @AutoClose final Shell shell = new Shell();

  @Test
  void addsAJobWithItsOptions() throws Exception {
    assertThat(
            shell
                .run(
                    "add q héllo --id a --name n --priority -3 --delay 1h30m --attempts 4 --group g")
                .out())
        .isEqualTo("a\n");
    assertThat(shell.run("show q a --json").out())
        .isEqualTo(
            """
            {"id":"a","name":"n","state":"delayed","payload":"héllo","priority":-3,"attempts":4,\
            "failures":0,"stalls":0,"created-at":"2030-01-01T00:00:00Z",\
            "due-at":"2030-01-01T01:30:00Z","group":"g","log":[]}
            """);
    String throttled = "--json add q x --dedup k --throttle 1m --lifo --backoff 1s --jitter 5";
    JsonNode first = shell.run(throttled).json();
    JsonNode second = shell.run(throttled).json();
    assertThat(second.get("id")).isEqualTo(first.get("id"));
    assertThat(List.of(first, second))
        .map(added -> added.get("status").asText())
        .containsExactly("added", "throttled");
  }

  @Test
  void anAddFollowsItsQueuesDefaultsAndLimit() throws Exception {
    Broker broker = shell.broker;
    broker.call("QUEUE.CONFIG", "q", "default-attempts", 3, "default-timeout", 9, "max-waiting", 2);
    shell.run("add q x --id usual");
    shell.run("add q x --id own --attempts 1 --timeout none");

    assertThat(broker.call("JOB.GET", "q", "usual").toString())
        .contains("\"attempts\": 3", "\"timeout\": 9");
    assertThat(broker.call("JOB.GET", "q", "own").toString())
        .contains("\"attempts\": 1")
        .doesNotContain("timeout");
    assertThat(shell.start("add", "q", "x").ends(Exit.REFUSED).err()).contains("max-waiting is 2");
  }

  @Test
  void aShardedQueueNeedsOnlyItsName() throws Exception {
    assertThat(shell.run("shard s 3").out()).hasLineCount(3).startsWith("s#0{");
    assertThat(shell.start("shard", "s", "4").ends(Exit.REFUSED).err())
        .contains("has 3 partitions, not 4");
    shell.run("add s one --id a --group ann");
    shell.run("add s two --id b --group bob");
    assertThat(shell.run("status --json").json().get("waiting").asInt()).isEqualTo(2);
    assertThat(shell.run("show s b --json").json().get("payload").asText()).isEqualTo("two");

    JsonNode first = shell.run("watch s --after 0 --limit 1 --json").json();
    JsonNode second =
        shell.run("watch s --limit 1 --json --after " + first.get("position").asText()).json();
    assertThat(List.of(first, second))
        .map(event -> event.get("id").asText())
        .containsExactlyInAnyOrder("a", "b");
    assertThat(shell.start("watch", "s", "--after", "1").ends(Exit.BAD_INPUT).err())
        .contains("3 event ids");
    assertThat(shell.run("work s --until-empty -- cat").out()).contains("one", "two");
  }

  @Test
  void aUserWhoMayOnlyAddCanAdd() {
    shell.broker.call("ACL", "SETUSER", "adder", "on", ">secret", "%W~q", "+job.madd", "+ping");
    shell.run("add q x --url redis://adder:secret@127.0.0.1:" + shell.server.port());
    assertThat(waiting()).hasSize(1);
  }

  @Test
  void aBrokerThatIsDownEndsEvenAWorkerUnlessAnotherAddressAnswers() throws Exception {
    try (Relay down = new Relay(0)) {
      String url = "redis://127.0.0.1:" + down.port();
      Shell.Command work = shell.start("work", "q", "--shell", "--url", url + "?timeout=1h");
      assertThat(work.ends(Exit.UNREACHABLE).err()).contains("127.0.0.1:" + down.port());
      shell.run("add q x --url " + url + ",127.0.0.1:" + shell.server.port());
    }
    assertThat(waiting()).hasSize(1);
  }

  @Test
  void standardInputIsKeptByteForByte() throws Exception {
    shell.feed(new byte[] {-1, 0, '\n'}, "add", "q", "-", "--id", "a").ends(Exit.OK);
    assertThat(shell.run("show q a --json").json().get("payload-base64").asText())
        .isEqualTo("/wAK");
  }

  @Test
  void aFileReadsTheSameHoweverItWasSaved() {
    String file = "\uFEFF{\"n\": 1.10}\r\n\r\n  \r\n\"echo \\\"é\\\"\"\r\n[2]";
    Shell.Command add = shell.feed(file.getBytes(UTF_8), "add", "q", "--file", "-").ends(Exit.OK);
    assertThat(add.out()).hasLineCount(3);
    assertThat(add.err()).isEqualTo("millrace-jobs: added 3 of 3\n");
    assertThat(waiting())
        .map(JobDetails::payload)
        .containsExactly("{\"n\": 1.10}", "echo \"é\"", "[2]");
    assertThat(
            shell.feed(file.getBytes(UTF_16), "add", "q", "--file", "-").ends(Exit.BAD_INPUT).err())
        .contains("line 1: not UTF-8");
  }

  @Test
  void envelopesOverrideFlags() {
    String file =
        """
        {"payload": {"n": 0.1000000000000000000010}, "group": null}
        {"payload": "urgent", "priority": -1.0, "name": "own"}
        """;
    shell
        .feed(file.getBytes(UTF_8), "add q --file - --envelopes --name shared".split(" "))
        .ends(Exit.OK);
    assertThat(waiting())
        .map(job -> job.name() + " " + job.payload())
        .containsExactly("own urgent", "shared {\"n\":0.1000000000000000000010}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"payload": 1                                  | not one JSON value
          {"payload": 1} {"payload": 2}                  | not one JSON value
          [1]                                            | not an object with a "payload"
          {"payload": 1, "dealy": "1s"}                  | dealy
          {"payload": 1, "delay": 90}                    | is not a duration
          {"payload": 1, "priority": 3000000}            | priority:
          {"payload": 1, "id": "@7"}                     | kept for the broker
          {"payload": 1, "lifo": true, "group": "g"}     | lifo cannot go with group
          {"payload": 1, "throttle": "1s"}               | needs a key
          """)
  void aBadLineIsNamedBeforeAnythingIsAdded(String line, String fault) {
    byte[] file = ("{\"payload\": 0}\n".repeat(5000) + "\n" + line).getBytes(UTF_8);
    assertThat(shell.feed(file, "add q --file - --envelopes".split(" ")).ends(Exit.BAD_INPUT).err())
        .contains("line 5002: ", fault)
        .hasLineCount(1);
    assertThat(waiting()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "nonsense, nonsense",
    "add q, give either PAYLOAD",
    "add q x --delay 5, is not a duration",
    "add q x --at tomorrow, is not a time",
    "add q --file - --id a, --id names one job",
    "add q --file no-such-file, no-such-file",
    "add q \uFFFD, LC_ALL",
    "list q --state done, is not one of",
    "retry q, give either ids",
    "work q, give either -- PROGRAM",
    "work q -- no-such-program, no executable program",
    "status --url ftp://:secret@127.0.0.1, the URL is not"
  })
  void badArgumentsAreOneLine(String line, String fault) {
    assertThat(shell.start(line.split(" ")).ends(Exit.BAD_INPUT).err())
        .contains(fault)
        .doesNotContain("secret")
        .hasLineCount(1);
  }

  @Test
  void waitsForTheOutcome() {
    assertThat(
            shell.start("add q x --id late --wait-for 1ms".split(" ")).ends(Exit.TIMED_OUT).out())
        .isEqualTo("late unfinished\n");
    shell
        .queue
        .worker(job -> job.complete(6 / Integer.parseInt(job.payload().replace('x', '1'))))
        .start();
    assertThat(shell.run("add q 2 --id a --wait").out()).isEqualTo("a completed\n3\n");
    assertThat(shell.start("add q 0 --id b --wait --json".split(" ")).ends(Exit.JOB_FAILED).out())
        .startsWith("{\"id\":\"b\",\"state\":\"failed\",\"error\":\"java.lang.Arithmetic");
  }

  @Test
  void saysWhyAJobWithATakenKeyIsNotRetried() {
    shell.run("add q x --id old --dedup k");
    shell.run("cancel q old");
    shell.run("add q x --id new --dedup k");
    assertThat(shell.start("retry", "q", "old").ends(Exit.NO_SUCH_JOB).err())
        .contains("old was not retried: another job has its deduplication key");
  }

  @Test
  void changesJobsAndQueues() {
    shell.queue.addAll(List.of("a", "b", "c"));
    shell.queue.add("d", JobOptions.defaults().delay(Duration.ofHours(1)));
    assertThat(shell.run("cancel q @1 @2").out()).isEqualTo("cancelled 2\n");
    Shell.Command retry = shell.start("retry q @1 @3 @9".split(" ")).ends(Exit.NO_SUCH_JOB);
    assertThat(retry.out()).isEqualTo("retried 1\n");
    assertThat(retry.err()).contains("@3 was not retried: it is waiting", "it is unknown");
    shell.start("show", "q", "@9").ends(Exit.NO_SUCH_JOB);
    shell.run("pause q");
    assertThat(shell.run("status").out())
        .isEqualTo(
            """
            QUEUE  WAITING  DELAYED  ACTIVE  WAITING-CHILDREN  COMPLETED  FAILED  CANCELLED  PAUSED
            q      2        1        0       0                 0          0       1          true
            """);
    shell.run("resume q");
    assertThat(shell.run("retry q --failed --json").out()).isEqualTo("{\"retried\":0}\n");
    assertThat(shell.run("status q --json").out())
        .contains("\"waiting\":2", "\"cancelled\":1", "\"paused\":false");
    assertThat(shell.run("watch q --after 0 --only paused,resumed --limit 2").out())
        .matches("\\d+ 2030-01-01T00:00:00Z paused\n\\d+ \\S+ resumed\n");
  }

  @Test
  void listsAcrossPages() {
    shell.feed("1\n".repeat(4500).getBytes(UTF_8), "add", "q", "--file", "-").ends(Exit.OK);
    shell.run("add q x --name rare --delay 1s");
    assertThat(shell.run("list q --all --json").out().lines())
        .doesNotHaveDuplicates()
        .hasSize(4501);
    assertThat(shell.run("list q --name rare").out()).hasLineCount(2).contains("delayed  rare");
    assertThat(shell.run("list q --state DELAYED --limit 1").err()).isEmpty();
    Shell.Command cut = shell.run("list q");
    assertThat(cut.out()).hasLineCount(101);
    assertThat(cut.err()).contains("there are more");
  }

  @Test
  void usersTextStaysText() throws Exception {
    String text = "a\u001b[2J\u009b\u007f\u202e\r\nb";
    shell.queue.add(text, JobOptions.defaults().id(text).name(text));
    for (String[] arguments :
        new String[][] {
          {"list", "q"}, {"show", "q", text}, {"watch", "q", "--after=0", "--limit=1"}
        }) {
      assertThat(shell.start(arguments).ends(Exit.OK).out())
          .matches("[ -~\n]+")
          .contains("\\u001b");
    }
    Shell.Command json = shell.run("list q --json");
    assertThat(json.out()).matches("[ -~]+\n");
    assertThat(json.json().get("payload").asText()).isEqualTo(text);
  }

  @Test
  void aKeyOfAnotherTypeIsRefused() {
    new InProcessTransport(shell.broker).call(new Request("SET").add("q").add("x"));
    for (String line : List.of("add q x", "watch q", "work q --shell")) {
      assertThat(shell.start(line.split(" ")).ends(Exit.REFUSED).err()).contains("WRONGTYPE");
    }
  }

  @Test
  void helpAndTheManualListTheExitCodes() throws Exception {
    String help = shell.run("--help").out();
    String manual = Files.readString(Path.of("../docs/jobs-cli.md"));
    for (Exit exit : Exit.values()) {
      assertThat(help).contains(exit.meaning);
      assertThat(manual).contains("| " + exit.code + " | " + exit.meaning + " |");
    }
    assertThat(shell.run("add --help").out()).contains("--max-backoff=DURATION");
  }

  private List<JobDetails<String>> waiting() {
    return shell.queue.list(JobState.WAITING, 0, 10).items();
  }
}
