package dev.millrace.cluster.replication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;

class LogCursorTest {
  /** Each epoch's entries meet one fault or none. The model keeps the records wholly before it. */
  @Property(tries = 200, seed = "1")
  void followersGetWholeRecordsUpToTheFirstFault(@ForAll long seed) {
    Random random = new Random(seed);
    LogCursor cursor = new LogCursor(LogCursor.Point.START);
    long index = 0;
    for (int epoch = 0; epoch < 3; epoch++) {
      long term = 1L + epoch / 2;
      PendingEntries pending = new PendingEntries(term, epoch);
      int faultAt = 1 + random.nextInt(6);
      ByteString expected = ByteString.EMPTY;
      for (int i = 0; i < 6; i++) {
        byte[] record = new byte[length(random)];
        record[random.nextInt(record.length)] = (byte) (i + 1);
        if (pending.add(record, record.length) < faultAt) {
          expected = expected.concat(ByteString.copyFrom(record));
        }
        if (random.nextInt(3) == 0) {
          pending.closeOpen();
        }
      }
      List<ShardLogEntry> entries = new ArrayList<>();
      while (pending.hasClosed() || pending.hasOpenEffects()) {
        entries.add(pending.take());
      }

      boolean isGap = random.nextBoolean();
      ByteString applied = ByteString.EMPTY;
      for (ShardLogEntry entry : entries) {
        assertThat(entry.effects().size()).isLessThanOrEqualTo(PendingEntries.ENTRY_BYTES);
        long sequence = entry.stamp().sequence();
        if (isGap && sequence == faultAt) {
          continue;
        }
        long logTerm = !isGap && sequence >= faultAt ? term + 1 : term;
        ByteString records =
            cursor.read(TermIndex.valueOf(logTerm, index++), ShardLogEntry.decode(entry.encode()));
        assertThat(records == null).isEqualTo(sequence >= faultAt);
        applied = records == null ? applied : applied.concat(records);
      }
      assertThat(applied.equals(expected)).isTrue();
    }
  }

  @Example
  void anotherFormatVersionIsNamed() {
    assertThatThrownBy(() -> ShardLogEntry.decode(ByteString.copyFrom(new byte[] {3})))
        .hasMessageContaining("format version 3");
  }

  private static int length(Random random) {
    return switch (random.nextInt(8)) {
      case 0 -> PendingEntries.ENTRY_BYTES - 1 + random.nextInt(3);
      case 1 -> 1 + random.nextInt(3 * PendingEntries.ENTRY_BYTES);
      default -> 1 + random.nextInt(100);
    };
  }
}
