package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CombinedAddsTest {
  private static final JobOptions OPTIONS = JobOptions.defaults();

  @AutoClose final Broker broker = Broker.inMemory();
  private final Transport direct = new InProcessTransport(broker);

  /** The commands that have been sent and not answered yet. */
  private final ConcurrentLinkedQueue<Sent> sent = new ConcurrentLinkedQueue<>();

  private record Sent(Request request, CompletableFuture<Response> reply) {
    long jobs() {
      return Math.max(1, request.words().stream().filter(w -> text(w).equals("JOB")).count());
    }
  }

  @AutoClose
  final JobClient client =
      JobClient.on(
          new Transport() {
            @Override
            public CompletableFuture<Response> send(Request request) {
              if (!text(request.words().get(0)).endsWith("ADD")) {
                return direct.send(request);
              }
              Sent command = new Sent(request, new CompletableFuture<>());
              sent.add(command);
              return command.reply;
            }

            @Override
            public Line openLine() {
              return direct.openLine();
            }

            @Override
            public boolean resends() {
              return true;
            }

            @Override
            public void close() {}
          });

  private final JobQueue<String> queue = client.queue("q", String.class);
  private final AtomicInteger combinedCommands = new AtomicInteger();

  @Test
  void eachCallerGetsItsOwnIdAndStatus() throws Exception {
    for (int round = 0; combinedCommands.get() == 0; round++) {
      String prefix = round + "-";
      List<String> outcomes =
          together(
              24,
              number -> {
                AddResult result = queue.tryAdd("x", OPTIONS.id(prefix + number / 2));
                return result.id() + " " + result.status();
              },
              this::answer);

      for (int pair = 0; pair < 12; pair++) {
        assertThat(outcomes.subList(2 * pair, 2 * pair + 2))
            .containsExactlyInAnyOrder(prefix + pair + " added", prefix + pair + " exists");
      }
    }
  }

  @Test
  void aJobThatIsRefusedFailsNoOther() throws Exception {
    for (int round = 1; combinedCommands.get() == 0; round++) {
      List<String> outcomes =
          together(
              24,
              number -> queue.add("x", number % 2 == 0 ? OPTIONS : OPTIONS.id("@99999")),
              this::answer);

      for (int number = 0; number < 24; number++) {
        assertThat(outcomes.get(number).equals("ERR")).isEqualTo(number % 2 == 1);
      }
      assertThat(queue.counts()).containsEntry(JobState.WAITING, 12L * round);
    }
  }

  @Test
  void aQueueFillsUpToItsLimit() throws Exception {
    for (int round = 1; combinedCommands.get() == 0; round++) {
      broker.call("QUEUE.CONFIG", "q", "max-waiting", 5 * round);
      List<String> outcomes = together(24, number -> queue.add("x"), this::answer);

      assertThat(outcomes).filteredOn("FULL"::equals).hasSize(19);
    }
  }

  @Test
  void anErrorAfterTheJobsWereAddedAddsNoneTwice() throws Exception {
    broker.call("QUEUE.CONFIG", "q", "keep-completed", 0, "resend-ids", 0);
    while (combinedCommands.get() == 0) {
      AtomicInteger worked = new AtomicInteger();
      List<String> ids =
          together(
              24,
              number -> queue.add("x"),
              command -> {
                Response reply = direct.call(command.request);
                worked.addAndGet(workAll());
                if (command.jobs() == 1) {
                  command.reply.complete(reply);
                } else {
                  command.reply.completeExceptionally(MillraceException.of("MISCONF lost", null));
                }
              });

      assertThat(ids).doesNotHaveDuplicates().doesNotContain("MISCONF");
      assertThat(worked).hasValue(24);
    }
  }

  @Test
  void anOutageFailsEveryCallerAndSendsNothingAgain() throws Exception {
    while (combinedCommands.get() == 0) {
      AtomicInteger jobs = new AtomicInteger();
      List<String> outcomes =
          together(
              24,
              number -> queue.add("x"),
              command -> {
                jobs.addAndGet((int) command.jobs());
                command.reply.completeExceptionally(MillraceException.of("UNREACHABLE down", null));
              });

      assertThat(outcomes).containsOnly("UNREACHABLE");
      assertThat(jobs).hasValue(24);
    }
  }

  @Test
  void longIdsAndHeadersMakeNoCommandTooLarge() throws Exception {
    while (combinedCommands.get() == 0) {
      List<Integer> sizes = new ArrayList<>();
      together(
          48,
          number ->
              queue.add(
                  "x",
                  OPTIONS
                      .id(number + "i".repeat(number % 8 == 7 ? 300_000 : 8_000))
                      .header("h", "v".repeat(16_000))),
          command -> {
            if (command.jobs() > 1) {
              sizes.add(command.request.words().stream().mapToInt(word -> word.length).sum());
            }
            answer(command);
          });

      assertThat(sizes).allMatch(bytes -> bytes < 300_000);
    }
  }

  @Test
  void anInterruptLooksTheSameInProcess() {
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS)) {
      JobQueue<String> paused = rig.client.queue("q", String.class);
      rig.broker.call("CLIENT", "PAUSE", 60_000, "WRITE");

      assertThat(
              onNewThread(
                      () -> {
                        Thread.currentThread().interrupt();
                        return paused.add("x");
                      })
                  .join())
          .isEqualTo("UNREACHABLE");
    }
  }

  @Test
  void manyThreadsKeepTheOrderOfTheirGroups() throws Exception {
    try (Rig rig = new Rig(Rig.Way.NETWORK)) {
      JobQueue<Integer> numbers = rig.client.queue("numbers", Integer.class);
      List<List<Integer>> seen =
          IntStream.range(0, 16).<List<Integer>>mapToObj(group -> new ArrayList<>()).toList();
      CountDownLatch handled = new CountDownLatch(1600);
      numbers
          .worker(
              job -> {
                seen.get(job.payload() / 100).add(job.payload() % 100);
                handled.countDown();
              })
          .start();
      for (int thread = 0; thread < 16; thread++) {
        int group = thread;
        var unused =
            onNewThread(
                () -> {
                  for (int i = 0; i < 100; i++) {
                    numbers.add(100 * group + i, OPTIONS.group("g" + group));
                  }
                  return "";
                });
      }
      handled.await();

      assertThat(seen).containsOnly(IntStream.range(0, 100).boxed().toList());
    }
  }

  /**
   * Gives each caller's result, or its error's code. Nothing is answered before every job has been
   * sent, so this also shows that no add waits for good behind an unanswered one. How the jobs are
   * combined is up to the scheduler, so a test repeats this until some were.
   */
  private List<String> together(int callers, IntFunction<String> add, Consumer<Sent> answer)
      throws InterruptedException {
    List<CompletableFuture<String>> outcomes =
        IntStream.range(0, callers).mapToObj(n -> onNewThread(() -> add.apply(n))).toList();
    Rig.until(() -> sent.stream().mapToLong(Sent::jobs).sum() == callers);
    Rig.until(
        () -> {
          for (Sent command = sent.poll(); command != null; command = sent.poll()) {
            combinedCommands.addAndGet(command.jobs() > 1 ? 1 : 0);
            answer.accept(command);
          }
          return outcomes.stream().allMatch(CompletableFuture::isDone);
        });
    return outcomes.stream().map(CompletableFuture::join).toList();
  }

  private void answer(Sent command) {
    try {
      command.reply.complete(direct.call(command.request));
    } catch (MillraceException e) {
      command.reply.completeExceptionally(e);
    }
  }

  private int workAll() {
    var jobs = broker.call("JOB.TAKE", "q", "COUNT", 100).asList();
    jobs.forEach(
        job ->
            broker.call(
                "JOB.DONE", "q", job.asList().get(0).asString(), job.asList().get(1).asString()));
    return jobs.size();
  }

  private static CompletableFuture<String> onNewThread(Supplier<String> call) {
    return CompletableFuture.supplyAsync(call, task -> new Thread(task).start())
        .exceptionally(failure -> ((MillraceException) failure.getCause()).code());
  }

  private static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
