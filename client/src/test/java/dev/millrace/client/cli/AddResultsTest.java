package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AddResultsTest {
  @AutoClose final Shell shell = new Shell();

  @Test
  void anAddThatAddedNothingSaysSo() {
    assertThat(shell.run("add q x --id a --dedup k --must-add").err()).isEmpty();
    Shell.Command again = shell.run("add q y --id a");
    assertThat(again.out()).isEqualTo("a\n");
    assertThat(again.err()).contains("added nothing: the id a is in use");
    assertThat(
            shell.start("add", "q", "y", "--dedup", "k", "--must-add").ends(Exit.NO_SUCH_JOB).err())
        .contains("added nothing: deduplicated in favour of the job a");
  }

  @Test
  void aJobIsReplacedUnlessItIsRunning() {
    String id = shell.queue.add("old");
    shell.run("add q new --replace --id " + id);
    assertThat(shell.queue.get(id).orElseThrow().payload()).isEqualTo("new");
    shell.broker.call("JOB.TAKE", "q");
    assertThat(
            shell.start("add", "q", "late", "--replace", "--id", id).ends(Exit.NO_SUCH_JOB).err())
        .contains("the job " + id + " is running");
    assertThat(shell.start("add", "q", "x", "--replace").ends(Exit.BAD_INPUT).err())
        .contains("replace: it needs the id");
  }

  @Test
  void aFileCountsOnlyWhatItAdded() {
    shell.run("add q old --id a");
    shell.run("add q old --id b");
    byte[] file =
        """
        {"payload": "new", "id": "a"}
        {"payload": "new", "id": "b", "replace": false}
        {"payload": "new", "id": "c"}
        """
            .getBytes(UTF_8);
    Shell.Command add =
        shell
            .feed(file, "add", "q", "--file", "-", "--envelopes", "--replace", "--json")
            .ends(Exit.OK);
    assertThat(add.out())
        .isEqualTo(
            """
            {"id":"a","status":"replaced"}
            {"id":"b","status":"exists"}
            {"id":"c","status":"added"}
            """);
    assertThat(add.err()).endsWith("added 2 of 3 (exists: 1)\n");
  }
}
