package dev.millrace.client.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.client.JobDetails;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobState;
import dev.millrace.client.Worker;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkTest {
  @AutoClose final Shell shell = new Shell();

  @Test
  void recordsEachRun() throws Exception {
    shell.queue.add("echo $$ $MILLRACE_JOB_ID é");
    shell.queue.add(
        "echo oops $MILLRACE_JOB_ATTEMPT >&2; exit 3", JobOptions.defaults().attempts(2));
    Shell.Command work = shell.run("work q --shell --until-empty");

    JsonNode result = Json.MAPPER.readTree(job("@1").result(String.class).orElseThrow());
    assertThat(result.get("host").asText()).isEqualTo(Worker.hostName());
    assertThat(result.get("exit-code").intValue()).isZero();
    assertThat(work.out())
        .isEqualTo(result.get("pid") + " @1 é\n")
        .isEqualTo(result.get("output").asText());
    assertThat(work.err()).contains("oops 1\n", "job @2 failed: exit code 3, pid ");
    assertThat(shell.run("show q @2").out())
        .containsPattern("error +exit code 3, pid \\d+ on .*\n +oops 2\n");
  }

  @Test
  void aCommandRunsAsItIsOrNotAtAll() {
    shell.queue.addAll(List.of("echo a\0b", "printf '%s.' a\\ \nprintf 'b\\n'"));
    assertThat(shell.run("work q --shell --until-empty").out()).isEqualTo("a .b\n");
    assertThat(job("@1").error().orElseThrow()).contains("zero byte");
  }

  @Test
  void givesThePayloadToAProgram() throws Exception {
    shell.queue.add("x".repeat(1 << 20));
    Shell.Command work = shell.run("work q --until-empty --json -- wc -c");
    assertThat(work.json().get("outcome").asText()).isEqualTo("completed");
    assertThat(work.json().get("output").asText().strip()).isEqualTo("1048576");
  }

  @Test
  void unreadInputAndEndlessOutputDoNoHarm() throws Exception {
    shell.queue.add("x".repeat(1 << 20));
    String program = "head -c 200000000 /dev/zero; echo end; exit 1";
    shell
        .into(
            OutputStream.nullOutputStream(),
            "work",
            "q",
            "--until-empty",
            "--",
            "sh",
            "-c",
            program)
        .ends(Exit.OK);
    assertThat(Json.MAPPER.readTree(job("@1").error().orElseThrow()).get("output").asText())
        .endsWith("\0\0end\n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void cancellingOrATimeoutStopsTheDescendantsToo(boolean cancels) throws Exception {
    shell.queue.add(
        "trap '' TERM; sleep 600 & echo $!; wait",
        JobOptions.defaults().timeout(Duration.ofSeconds(10)));
    shell.queue.add("true");
    Shell.Command work = shell.start("work q --shell --until-empty --kill-after 100ms".split(" "));
    Shell.until(() -> work.out().endsWith("\n"));
    ProcessHandle grandchild = ProcessHandle.of(Long.parseLong(work.out().strip())).orElseThrow();
    assertThat(job("@2").state()).isEqualTo(JobState.WAITING);
    Shell.until(() -> job("@1").progress(String.class).isPresent());
    if (cancels) {
      shell.queue.cancel("@1");
    } else {
      shell.clock.advance(Duration.ofSeconds(11));
    }
    assertThat(work.ends(Exit.OK).err()).contains("job @1 taken-away: exit code 137");
    Shell.until(() -> grandchild.info().command().isEmpty());
    assertThat(job("@1").state()).isEqualTo(cancels ? JobState.CANCELLED : JobState.FAILED);
    assertThat(job("@1").progress(String.class).orElseThrow()).contains("\"pid\":");
    assertThat(job("@2").state()).isEqualTo(JobState.COMPLETED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"nohup", "nohup env -i", "set -m; nohup", "setsid"})
  void aJobLastsUntilItsProcessesHaveEnded(String detach, @TempDir Path directory) {
    assumeTrue(detach.startsWith("nohup") || OS.LINUX.isCurrentOs());
    Path model = directory.resolve("model.bin");
    shell.queue.add(detach + " sh -c 'sleep 0.3; touch \"" + model + "\"' >/dev/null 2>&1 &");
    shell.queue.add("test -e '" + model + "'");
    shell.run("work q --shell --until-empty");
    assertThat(shell.queue.counts()).containsEntry(JobState.COMPLETED, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cancellation", "timeout", "shutdown"})
  void whatAProgramLeavesRunningIsStoppedWithItsJob(String cause) throws Exception {
    String detach = OS.LINUX.isCurrentOs() ? "set -m; " : "";
    shell.queue.add(
        "trap '' TERM; sleep 600 & one=$!; " + detach + "sleep 600 & echo $$ $one $!",
        JobOptions.defaults().timeout(Duration.ofSeconds(10)));
    Shell.Command work =
        shell.start("work q --shell --until-empty --grace 0s --kill-after 100ms".split(" "));
    Shell.until(() -> work.out().endsWith("\n"));
    List<Long> pids = Stream.of(work.out().strip().split(" ")).map(Long::valueOf).toList();
    Shell.until(() -> !isRunning(pids.get(0)));
    assertThat(pids.subList(1, 3)).allMatch(WorkTest::isRunning);
    assertThat(job("@1").state()).isEqualTo(JobState.ACTIVE);

    switch (cause) {
      case "cancellation" -> shell.queue.cancel("@1");
      case "timeout" -> shell.clock.advance(Duration.ofSeconds(11));
      default -> work.interrupt();
    }

    assertThat(work.ends(Exit.OK).err())
        .contains(cause.equals("shutdown") ? "job @1 handed-back" : "job @1 taken-away");
    Shell.until(() -> pids.stream().noneMatch(WorkTest::isRunning));
  }

  @Test
  void aProgramThatExitsWithZeroWhenStoppedHasNotCompleted() throws Exception {
    shell.queue.add("trap 'echo saved; exit 0' TERM; echo begun; while :; do sleep 0.05; done");
    Shell.Command work = shell.start("work q --shell --grace 0s".split(" "));
    Shell.until(() -> work.out().equals("begun\n"));
    assertThat(work.interrupt().ends(Exit.OK).out()).isEqualTo("begun\nsaved\n");
    assertThat(job("@1").state()).isEqualTo(JobState.WAITING);
    assertThat(job("@1").failures()).isZero();
  }

  @Test
  void aClosedOutputFailsNoJob() {
    shell.queue.addAll(List.of("echo one; echo two"));
    OutputStream closed =
        new OutputStream() {
          @Override
          public void write(int unused) throws IOException {
            throw new IOException("Broken pipe");
          }
        };
    shell.into(closed, "work", "q", "--shell").ends(Exit.CLOSED_PIPE);
    assertThat(job("@1").state()).isEqualTo(JobState.COMPLETED);
  }

  /** A zombie has no command. */
  private static boolean isRunning(long pid) {
    return ProcessHandle.of(pid).flatMap(process -> process.info().command()).isPresent();
  }

  private JobDetails<String> job(String id) {
    return shell.queue.get(id).orElseThrow();
  }
}
