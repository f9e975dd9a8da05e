package dev.millrace.cluster.rdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.keyspace.KeyRecorder;
import dev.millrace.broker.time.ManualClock;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.SlotMap;
import dev.millrace.cluster.chunking.Chunker;
import dev.millrace.cluster.rdb.ClusterImport.Existing;
import dev.millrace.cluster.rdb.ClusterImport.Options;
import dev.millrace.cluster.transfer.BackupCalls;
import dev.millrace.cluster.transfer.ImportCalls;
import dev.millrace.server.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** The tests share one cluster, and each leaves it open to clients. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ClusterImportTest {
  private static final int JOBS = 600;
  private static final String RUN = "interrupted";

  private TestCluster cluster;
  private Path directory;

  @BeforeAll
  void start(@TempDir Path home) throws IOException {
    cluster = new TestCluster(home, 2, Map.of());
  }

  @BeforeEach
  void empty(@TempDir Path own) {
    directory = own;
    SampleData.leaders(cluster).forEach(leader -> leader.call("FLUSHALL"));
  }

  @AfterAll
  void stop() {
    cluster.close();
  }

  @Test
  void whatAClusterCannotHoldIsRefusedBeforeAnyChange() throws IOException {
    Path databases =
        save(
            "databases",
            broker -> {
              broker.call("SET", "a", 0);
              broker.call("SET", "b", 3);
              broker.call("MOVE", "b", 3);
            });
    Path flow =
        save(
            "flow",
            broker ->
                broker.call(
                    "FLOW.ADD", 2, "up", "down", "JOB", "up", 0, "p", "JOB", "down", 1, "c"));
    byte[] whole = Files.readAllBytes(save("whole", SampleData::fill));
    Path cut = Files.write(directory.resolve("cut.rdb"), Arrays.copyOf(whole, whole.length - 4));

    assertRefused(databases, Existing.REFUSE, "it uses the databases [3]");
    assertRefused(flow, Existing.REFUSE, "'up' waits for a child in 'down'");
    assertRefused(cut, Existing.REFUSE, "cut off");
    assertRefused(directory.resolve("missing"), Existing.REFUSE, "no such file");
    assertThat(keys()).isEmpty();

    newImport().run(databases, new Options(Existing.REFUSE, 3, false));
    assertThat(keys()).containsExactly("b");
  }

  @Test
  void dataThatWouldNotFitIsRefused() throws IOException {
    Path file =
        save(
            "set",
            broker ->
                broker.call(
                    "EVAL",
                    "for i = 1, 3000 do redis.call('SADD', 's', string.rep('x', 999) .. i) end",
                    0));
    leaderOf("s").call("CONFIG", "SET", "maxmemory", "1mb");
    try {
      assertRefused(file, Existing.REFUSE, "that cannot move to disk");
    } finally {
      leaderOf("s").call("CONFIG", "SET", "maxmemory", "0");
    }
  }

  @Test
  void keysThatExistAreOverwrittenOnlyWhenAsked() throws IOException {
    Path file = save("two", broker -> broker.call("MSET", "a", "file", "b", "file"));
    leaderOf("b").call("RPUSH", "b", "cluster");
    leaderOf("c").call("SET", "c", "cluster");

    assertRefused(file, Existing.REFUSE, "the cluster has 2 keys");
    assertRefused(file, Existing.MERGE, "has the key 'b' already");
    assertThat(keys()).containsExactlyInAnyOrder("b", "c");

    run(file, Existing.REPLACE);
    assertThat(leaderOf("b").call("GET", "b").asString()).isEqualTo("file");
    run(save("other", broker -> broker.call("SET", "d", "file")), Existing.MERGE);
    assertThat(keys()).containsExactlyInAnyOrder("a", "b", "c", "d");
  }

  @Test
  void aKeyThatIsOverdueBecomesAJobOfTheRouteThatComesWithIt() throws IOException {
    ManualClock clock = new ManualClock(Instant.parse("2020-01-01T00:00:00Z"));
    Path file = directory.resolve("dump.rdb");
    try (Broker broker =
        Broker.builder()
            .clock(clock)
            .config("dir", directory.toString())
            .config("appendonly", "no")
            .config("save", "")
            .build()) {
      broker.call("EXPIRY.ROUTE", "SET", "late", "late:*", "overdue");
      broker.call("JOB.ADD", "overdue", "earlier");
      IntStream.range(0, 20).forEach(i -> broker.call("SET", "late:" + i, i, "PX", 1));
      broker.call("SAVE");
    }

    run(file, Existing.REFUSE);

    TestServer.await(() -> waiting("overdue") == 21);
  }

  @Test
  void anInterruptedImportKeepsClientsOutUntilItIsRunAgain() throws IOException {
    Path file = save("queue", ClusterImportTest::addJobs);
    sendHalf(file, false);

    assertThat(cluster.admin.status().state()).isEqualTo("importing");
    assertThatThrownBy(() -> waiting("jobs")).hasMessageStartingWith("LOADING");
    assertThatThrownBy(() -> leaderOf("jobs").call("FLUSHALL")).hasMessageStartingWith("LOADING");
    assertThatThrownBy(
            () ->
                new ClusterBackup(cluster.admin.connection(), line -> {})
                    .run(directory.resolve("backup")))
        .hasMessage("an import is under way");
    assertThat(directory.toFile().list()).containsExactly("queue");
    assertRefused(
        save("other", broker -> broker.call("SET", "a", 1)), Existing.REPLACE, "another file");

    run(file, Existing.REFUSE);

    assertThat(waiting("jobs")).isEqualTo(JOBS);
    assertThat(cluster.admin.status().state()).isEqualTo("ok");
  }

  @Test
  void anImageIsRefusedIfJobsWereForwardedWhileItWasTaken() throws IOException {
    ShardLink link = links().get(0);
    byte[] backup = Bytes.of("late");
    // A hold that has run out leaves the shard as if there had been none.
    link.call(BackupCalls.FREEZE, backup);

    assertThatThrownBy(() -> link.callOnce(BackupCalls.RESUME, backup))
        .hasMessageContaining("took too long");
    link.call(BackupCalls.END, backup);
  }

  /** A recovery from a survivor that was behind sets an outbox back in the same way. */
  @Test
  void anOutboxThatIsSetBackLosesNoNewJob() throws IOException {
    String queue = cluster.keyOutside(cluster.leaderOf("{a}"));
    leaderOf("{a}").call("EXPIRY.ROUTE", "SET", "lapse", "{a}*", queue);
    expireAndForward("{a}first");
    leaderOf(queue).call("DEL", queue);
    Path backup = directory.resolve("backup");
    new ClusterBackup(cluster.admin.connection(), line -> {}).run(backup);
    expireAndForward("{a}second");

    run(backup, Existing.REPLACE);
    expireAndForward("{a}third");

    assertThat(waiting(queue)).isEqualTo(2);
  }

  private void expireAndForward(String key) {
    Broker source = leaderOf(key);
    source.call("SET", key, "value", "PX", 1);
    TestServer.await(() -> !source.exists(key));
    String outbox = source.call("KEYS", "__outbox__:*").asList().get(0).asString();
    TestServer.await(
        () -> {
          var counts = source.call("QUEUE.COUNTS", outbox).asMap();
          return List.of("waiting", "active", "delayed").stream()
              .allMatch(state -> counts.get(state).asLong() == 0);
        });
  }

  @Test
  void anAbortLeavesNoHalfOfAKey() throws IOException {
    Path file = save("queue", ClusterImportTest::addJobs);
    leaderOf("kept").call("SET", "kept", 1);
    sendHalf(file, true);

    newImport().abort();

    assertThat(keys()).containsExactly("kept");
    assertThatThrownBy(newImport()::abort).hasMessage("no import is under way");
  }

  @Test
  void aNewLeaderGoesOnInTheMiddleOfAKey() throws IOException {
    Path file = save("queue", ClusterImportTest::addJobs);
    KeySender sender = sendHalf(file, false);
    int lost = cluster.indexOf(cluster.leaderOf("jobs"));
    cluster.kill(lost);
    cluster.awaitSettled();

    sender.send(RUN);
    links().get(0).call(ImportCalls.COMPLETE, Bytes.of(RUN));
    // Once a shard is complete, running the command again only opens the shards.
    run(file, Existing.REFUSE);

    assertThat(waiting("jobs")).isEqualTo(JOBS);
    cluster.start(lost);
    cluster.awaitSettled();
  }

  /** Leaves the cluster as a command does that dies within the file's only key. */
  private KeySender sendHalf(Path path, boolean merges) throws IOException {
    SourceFile file = new SourceFile(path, null, line -> {});
    Chunker records = new Chunker();
    KeyRecorder recorder = new KeyRecorder(new EffectWriter());
    AtomicLong number = new AtomicLong();
    RecordConsumer firstTwo =
        (record, length) -> {
          if (number.incrementAndGet() <= 2) {
            records.add(
                new EffectWriter().putLong(number.get()).putBytes(record, 0, length).toBytes());
          }
        };
    String contents =
        file.read("", (key, value, deadline) -> recorder.write(0, key, value, deadline, firstTwo))
            .identity();
    assertThat(number.get()).isGreaterThan(3);
    List<ShardLink> links = links();
    for (ShardLink link : links) {
      link.call(ImportCalls.CLOSE, Json.write(new ImportCalls.Run(RUN, contents, merges)));
    }
    List<String> ids = links.stream().map(link -> link.shard.id()).toList();
    SlotMap owners = cluster.catalog().owners();
    int[] shardOfSlot =
        IntStream.range(0, HashSlot.COUNT).map(slot -> ids.indexOf(owners.shardOf(slot))).toArray();
    links
        .get(shardOfSlot[HashSlot.of(Bytes.of("jobs"))])
        .call(
            ImportCalls.RECORDS,
            new EffectWriter().putBytes(Bytes.of(RUN)).putBytes(records.nextChunk()).toBytes());
    return new KeySender(file, links, shardOfSlot);
  }

  private static void addJobs(Broker broker) {
    IntStream.range(0, JOBS).forEach(i -> broker.call("JOB.ADD", "jobs", "x".repeat(1000)));
  }

  private List<ShardLink> links() {
    return cluster.catalog().shards().stream()
        .map(shard -> new ShardLink(cluster.admin.connection(), shard))
        .toList();
  }

  private void assertRefused(Path file, Existing existing, String cause) {
    assertThatThrownBy(() -> run(file, existing)).hasMessageContaining(cause);
  }

  private void run(Path file, Existing existing) throws IOException {
    newImport().run(file, new Options(existing, null, false));
  }

  private ClusterImport newImport() throws IOException {
    return new ClusterImport(cluster.admin.connection(), line -> {});
  }

  private Path save(String name, Consumer<Broker> filling) {
    return SampleData.save(directory.resolve(name), filling);
  }

  private Broker leaderOf(String key) {
    return cluster.leaderOf(key).broker();
  }

  private long waiting(String queue) {
    return leaderOf(queue).call("QUEUE.COUNTS", queue).asMap().get("waiting").asLong();
  }

  private List<String> keys() {
    return SampleData.leaders(cluster).stream()
        .flatMap(leader -> leader.call("KEYS", "*").asList().stream())
        .map(key -> key.asString())
        .toList();
  }
}
