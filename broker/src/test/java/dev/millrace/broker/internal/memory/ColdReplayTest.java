package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListBlocks;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.broker.time.ManualClock;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One small record may change far more cold data than the heap holds. */
class ColdReplayTest {
  private static final int COUNT = 160;
  private static final String PAYLOAD = "x".repeat(100_000);

  @AutoClose private final TestBroker broker = TestBroker.spillingAt("2mb");

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChangeToManyJobsIsReplayedInLittleHeap(boolean follows) {
    for (int i = 0; i < COUNT; i++) {
      broker.call("JOB.ADD", "q", PAYLOAD, "DELAY", 9999);
    }
    broker.expect("QUEUE.PROMOTE q => " + COUNT);

    assertReplaysInLittleHeap(broker.journal().records(), follows);
  }

  /** The steps of a pipeline share a record, and so do those of a Raft entry. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void changesToManyValuesAreReplayedInLittleHeap(boolean follows) {
    for (int i = 0; i < COUNT; i++) {
      broker.call("SET", "k" + i, PAYLOAD);
    }
    List<byte[]> records = new ArrayList<>(broker.journal().records());
    for (int i = 0; i < COUNT; i++) {
      broker.call("SETRANGE", "k" + i, 0, "y");
    }
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    broker.journal().records().stream().skip(records.size()).forEach(joined::writeBytes);
    records.add(joined.toByteArray());

    assertReplaysInLittleHeap(records, follows);
  }

  private void assertReplaysInLittleHeap(List<byte[]> records, boolean follows) {
    ListJournal journal = new ListJournal(follows ? List.of() : records, new ListBlocks());
    journal.refuseWrites("it is only being read");
    try (Broker copy =
        Broker.builder()
            .customize(EngineAssembly.class, parts -> parts.journal(journal))
            .config("maxmemory", "2mb")
            .clock(new ManualClock(TestBroker.START))
            .build()) {
      Engine engine = copy.unwrap(Engine.class);
      if (follows) {
        ReplicatedState replica = journal.asReplica();
        replica.hold(() -> records.forEach(record -> replica.follow(record, record.length)));
      }
      assertThat(engine.call(() -> engine.memory().peakBytes())).isLessThan(8 << 20);
      assertThat(TestBroker.dump(copy)).isEqualTo(TestBroker.dump(broker.broker()));
    }
  }
}
