package dev.millrace.broker.internal.replicaof;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplicaOfTest {
  /** An RDB file with the string "k", and then a type that no Redis has. */
  private static final byte[] UNREADABLE_FILE = Bytes.of("REDIS0009\0\1k\1v\77\3odd");

  private static final byte[] ONE_KEY_FILE = Bytes.of("REDIS0009\0\1k\1v\377\0\0\0\0\0\0\0\0");

  @TempDir private Path directory;
  @AutoClose private FakePrimary primary;
  @AutoClose private Broker broker;

  @BeforeEach
  void start() throws IOException {
    primary = new FakePrimary();
    broker = Broker.open(directory);
  }

  @Test
  void onlyThePrimaryEndsAKeysTime() throws IOException {
    follow(FakePrimary.EMPTY_FILE);
    primary.send("SET a 1 PXAT 5", "HSET h f 1 g 2", "HPEXPIREAT h 5 FIELDS 1 f");
    primary.awaitAcknowledgement();
    assertThat(run("EXISTS a")).isEqualTo("0");
    assertThat(run("HKEYS h")).isEqualTo("[\"g\"]");

    // The primary was behind this clock, and for it they still lived.
    primary.send("INCR a", "PERSIST a", "HPERSIST h FIELDS 1 f");
    primary.awaitAcknowledgement();
    assertThat(run("GET a")).isEqualTo("\"2\"");
    assertThat(run("HGET h f")).isEqualTo("\"1\"");
  }

  @Test
  void aTransactionThatIsCutOffIsSentAgainWhole() throws IOException {
    follow(FakePrimary.EMPTY_FILE);
    primary.send("INCR n");
    primary.awaitAcknowledgement();
    long offset = primary.offset();
    primary.send("MULTI", "INCR n");
    primary.hangUp();

    assertThat(primary.accept()).containsExactly("PSYNC", FakePrimary.ID, "" + (offset + 1));
    assertThat(run("GET n")).isEqualTo("\"1\"");
    primary.resumeAt(offset);
    primary.send("MULTI", "INCR n", "INCR n", "EXEC");
    primary.awaitAcknowledgement();
    assertThat(run("GET n")).isEqualTo("\"3\"");
  }

  @Test
  void aCopyAndItsPositionOutlastARestart() throws IOException {
    run("SET old data");
    follow(ONE_KEY_FILE);
    primary.send("APPEND k w");
    primary.awaitAcknowledgement();
    restart();
    assertThat(primary.accept().get(2)).isEqualTo("" + (primary.offset() + 1));
    assertThat(run("KEYS *")).isEqualTo("[\"k\"]");
    assertThat(run("GET k")).isEqualTo("\"vw\"");
    assertThat(run("SET k x")).startsWith("-READONLY");
  }

  @Test
  void aCopyThatBreaksOffLeavesTheOldData() throws IOException {
    run("SET old data");
    run("REPLICAOF 127.0.0.1 " + primary.port());
    primary.accept();
    primary.write("+FULLRESYNC " + FakePrimary.ID + " 0\r\n$100\r\nREDIS");
    primary.hangUp();
    primary.accept();
    assertThat(run("REPLICAOF NO ONE")).isEqualTo("OK");
    assertThat(run("GET old")).isEqualTo("\"data\"");
  }

  @Test
  void anIncompleteCopyIsNeverServed() throws IOException {
    run("REPLICAOF 127.0.0.1 " + primary.port());
    primary.accept();
    primary.sendCopy(UNREADABLE_FILE);
    awaitStop();
    restart();
    assertThat(run("INFO replication")).contains("master_link_stopped:1", "odd");
    assertThat(run("GET k")).startsWith("-LOADING");
    assertThat(run("REPLICAOF NO ONE")).startsWith("-ERR this server lacks data");
    assertThat(run("REPLICAOF NO ONE FORCE")).isEqualTo("OK");
    assertThat(run("DBSIZE")).isEqualTo("0");
  }

  @Test
  void aFailedCommandStopsItAndTheNextTryIsAFullCopy() throws IOException {
    follow(ONE_KEY_FILE);
    primary.send("SET before 1", "LPUSH k x", "SET after 1");
    awaitStop();
    assertThat(run("INFO replication")).contains("LPUSH", "k", "WRONGTYPE");
    assertThat(run("EXISTS after")).isEqualTo("0");
    run("REPLICAOF 127.0.0.1 " + primary.port());
    assertThat(primary.accept()).containsExactly("PSYNC", "?", "-1");
  }

  @Test
  void aPrimaryCannotChangeUsersOrSettings() throws IOException {
    follow(FakePrimary.EMPTY_FILE);
    primary.send("CONFIG SET requirepass theirs");
    awaitStop();
    assertThat(run("CONFIG GET requirepass")).doesNotContain("theirs");
  }

  @Test
  void queuesAndRoutesAreNotOverwritten() {
    run("JOB.ADD mail hello");
    assertThat(run("REPLICAOF 127.0.0.1 1")).startsWith("-ERR").contains("job queue \"mail\"");
    run("DEL mail");
    assertThat(run("EXPIRY.ROUTE SET due due:* mail")).doesNotStartWith("-");
    assertThat(run("REPLICAOF 127.0.0.1 1")).startsWith("-ERR").contains("expiry routes");
    assertThat(run("SET still writable")).isEqualTo("OK");
  }

  @Test
  void aBlockedReaderIsServedButNoBlockedWriter() throws IOException {
    CompletableFuture<Reply> writer = broker.callAsync("BLPOP", "list", 0);
    follow(FakePrimary.EMPTY_FILE);
    CompletableFuture<Reply> reader = broker.callAsync("XREAD", "BLOCK", 0, "STREAMS", "s", 0);
    primary.send("RPUSH list x", "XADD s 1-1 f v");
    assertThat(reader.join().toString()).contains("1-1");
    assertThat(writer.handle((reply, failure) -> failure).join()).isNotNull();
    assertThat(run("LLEN list")).isEqualTo("1");
  }

  @Test
  void nothingIsAcknowledgedBeforeItIsDurable() throws IOException {
    try (TestBroker held = new TestBroker()) {
      Engine engine = held.broker().unwrap(Engine.class);
      StreamPosition start = new StreamPosition(FakePrimary.ID, 0, 0);
      engine.run(() -> new StoredLink(engine.keyspace().metadata()).advanceTo(start));
      held.run("REPLICAOF 127.0.0.1 " + primary.port());
      primary.accept();
      primary.resumeAt(0);
      primary.awaitAcknowledgement();
      held.journal().holdSyncs();
      int records = held.journal().records().size();
      primary.send("SET k v");
      while (held.journal().records().size() == records) {
        Thread.onSpinWait();
      }
      assertThat(primary.nextAcknowledgement()).isZero();
      held.journal().releaseSyncs(Durability.DURABLE);
      primary.awaitAcknowledgement();
      held.run("REPLICAOF NO ONE");
    }
  }

  @Test
  void theStreamBeginsInTheDatabaseThatTheCopyNames() throws IOException {
    // A primary that is itself a replica passes its stream on, and adds no SELECT.
    follow(Bytes.of("REDIS0009\372\16repl-stream-db\300\3\377\0\0\0\0\0\0\0\0"));
    primary.send("SET k v");
    primary.awaitAcknowledgement();
    assertThat(run("INFO keyspace")).contains("db3:keys=1").doesNotContain("db0");
  }

  @Test
  void noDirectiveReplacesWhatWasWrittenAfterLeaving() throws IOException {
    follow(FakePrimary.EMPTY_FILE);
    run("REPLICAOF NO ONE");
    broker.close();

    // It is the same primary under another name.
    String directive = "localhost " + primary.port();
    broker = Broker.builder().directory(directory).config("replicaof", directive).build();

    assertThat(run("SET k v")).isEqualTo("OK");
  }

  @Test
  void aPasswordThatThePrimaryRepeatsIsNotShown() throws IOException {
    run("CONFIG SET masterauth hunter2");
    run("REPLICAOF 127.0.0.1 " + primary.port());
    primary.refuse("ERR unknown command 'AUTH', with args beginning with: 'hunter2' ");
    awaitInfo("master_link_error");
    assertThat(run("INFO replication")).contains("unknown command").doesNotContain("hunter2");
  }

  @Test
  void itCannotBeLeftOnceAFailureIsStored() throws IOException {
    follow(FakePrimary.EMPTY_FILE);
    // The link stores a failure a moment before it shows as stopped.
    Engine engine = broker.unwrap(Engine.class);
    engine.run(() -> new StoredLink(engine.keyspace().metadata()).fail("a write failed"));
    assertThat(run("REPLICAOF NO ONE")).startsWith("-ERR").contains("a write failed");
  }

  @Test
  void itFollowsAgainIfStorageLosesItsLeaving() {
    try (TestBroker failing = new TestBroker()) {
      failing.run("REPLICAOF 127.0.0.1 " + primary.port());
      List<byte[]> stored = failing.journal().records();
      failing.run("REPLICAOF NO ONE");

      failing
          .broker()
          .unwrap(Engine.class)
          .storedState()
          .rebuild(out -> stored.forEach(record -> out.accept(record, record.length)));

      // The next start would follow the primary, and so overwrite this.
      assertThat(failing.run("SET k v")).startsWith("-READONLY");
      failing.run("REPLICAOF NO ONE");
    }
  }

  @Test
  void anIncompleteCopyIsNotServedByAStartThatCannotWrite() {
    List<byte[]> stored;
    try (TestBroker crashed = new TestBroker()) {
      Engine engine = crashed.broker().unwrap(Engine.class);
      StoredLink link = new StoredLink(engine.keyspace().metadata());
      engine.run(link::beginCopy);
      stored = crashed.journal().records();
      engine.run(() -> link.endCopy(StreamPosition.NONE));
    }
    ListJournal journal = new ListJournal(stored);
    journal.refuseWrites("the disk is full");

    try (Broker full =
        Broker.builder().customize(EngineAssembly.class, parts -> parts.journal(journal)).build()) {
      assertThat(TestBroker.run(full, "GET k")).startsWith("-LOADING");
    }
  }

  private void follow(byte[] file) throws IOException {
    assertThat(run("REPLICAOF 127.0.0.1 " + primary.port())).isEqualTo("OK");
    primary.accept();
    primary.sendCopy(file);
    primary.awaitAcknowledgement();
  }

  private void awaitStop() {
    awaitInfo("master_link_stopped:1");
  }

  private void awaitInfo(String text) {
    while (!run("INFO replication").contains(text)) {
      Thread.onSpinWait();
    }
  }

  private void restart() {
    broker.close();
    broker = Broker.open(directory);
  }

  private String run(String line) {
    return TestBroker.run(broker, line);
  }
}
