package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.await;
import static dev.millrace.broker.internal.journal.chronicle.SpillingBroker.MB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A backlog in block files fills the disk or {@code maxdisk}, and still drains. */
class BlockSpaceTest {
  private static final long SIZE_BYTES = 24 * MB;

  @TempDir Path directory;
  private SpillingBroker rig;

  @BeforeEach
  void prepare() {
    rig = new SpillingBroker(directory);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @ParameterizedTest
  @EnumSource
  void aBacklogThatFilledTheDiskDrainsAfterARestartAndProducersReturn(Backlog kind) {
    SmallDisk disk = new SmallDisk(SIZE_BYTES);
    rig.disk = disk;
    rig.start();
    int added = fill(kind, 0, "free or add disk space");
    assertThat((long) added * Backlog.ITEM_BYTES).isGreaterThan(SIZE_BYTES / 3);
    rig.close();
    disk.fillUpTo(0);

    kind.drain(rig.start(), 0, added);

    assertThat(rig.journal.status().lastSnapshotFailed()).isFalse();
    await(() -> add(kind, added, ""));
  }

  @Test
  void maxdiskBoundsTheDirectoryAndCanBeChanged() {
    SmallDisk disk = new SmallDisk(1000 * MB);
    FaultyDisk watched = new FaultyDisk(disk);
    AtomicLong peakBytes = new AtomicLong();
    watched.hook = (operation, path) -> peakBytes.accumulateAndGet(disk.usedBytes(), Math::max);
    rig.disk = watched;
    rig.settings.put("maxdisk", "24mb");
    Broker broker = rig.start();

    int added = fill(Backlog.QUEUE, 0, "maxdisk (24 MB)");

    assertThat(peakBytes.get()).isBetween(SIZE_BYTES / 2, SIZE_BYTES);
    assertThat(rig.info("maxdisk")).isEqualTo(SIZE_BYTES);
    assertThat(rig.info("used_disk")).isGreaterThan((long) added * Backlog.ITEM_BYTES);
    assertThat(rig.info("disk_headroom")).isLessThan(2 * MB);
    broker.call("CONFIG", "SET", "maxdisk", "0");
    Backlog.QUEUE.add(broker, added);
    broker.call("CONFIG", "SET", "maxdisk", "10mb");
    assertThat(add(Backlog.QUEUE, added + 1, "maxdisk (10 MB)")).isFalse();
    Backlog.QUEUE.drain(broker, 0, added + 1);
    await(() -> add(Backlog.QUEUE, added + 1, "maxdisk"));
    assertThat(rig.info("used_disk")).isLessThan(10 * MB);
  }

  @Test
  void aFullDiskIsCompactedWhenHalfOfEveryFileIsGivenUp() {
    rig.disk = new SmallDisk(SIZE_BYTES);
    Broker broker = rig.start();
    int added = fill(Backlog.STRINGS, 0, "");

    for (int number = 0; number < added; number += 2) {
      Backlog.STRINGS.drain(broker, number, number + 1);
    }

    for (int number = 0; number < added / 4; number++) {
      int next = number;
      await(() -> add(Backlog.LIST, next, ""));
    }
    for (int number = 1; number < added; number += 2) {
      Backlog.STRINGS.drain(broker, number, number + 1);
    }
  }

  @Test
  void aConsumerCanMoveAWholeBacklogOnAFullDisk() {
    rig.disk = new SmallDisk(SIZE_BYTES);
    Broker broker = rig.start();
    int added = fill(Backlog.LIST, 0, "");

    for (int number = 0; number < added; number++) {
      broker.call("LMOVE", "list", "other", "LEFT", "RIGHT");
    }

    broker.call("RENAME", "other", "list");
    Backlog.LIST.drain(broker, 0, added);
  }

  /** Adds items until many in a row are refused with no snapshot under way, and gives their end. */
  private int fill(Backlog kind, int first, String advice) {
    int next = first;
    for (int refused = 0; refused < 50; ) {
      if (add(kind, next, advice)) {
        next++;
        refused = 0;
      } else {
        await(() -> !rig.journal.status().snapshotRunning());
        refused++;
      }
    }
    return next;
  }

  private boolean add(Backlog kind, int number, String advice) {
    try {
      kind.add(rig.broker, number);
      return true;
    } catch (BrokerException e) {
      assertThat(e).hasMessageStartingWith("MISCONF").hasMessageContaining(advice);
      return false;
    }
  }
}
