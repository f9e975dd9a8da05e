package dev.millrace.cluster.move;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.broker.internal.keyspace.KeyExport;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.cluster.chunking.Chunker;
import dev.millrace.cluster.move.Ledger.Attempt;
import dev.millrace.cluster.move.Request.Kind;
import dev.millrace.cluster.thread.BoundedCalls;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/**
 * Copies the keys of one attempt to the target, and commits the hand-over. The slots are served
 * while their image and then their changes are copied, and are frozen only for the last few
 * changes. After any failure the attempt must be abandoned.
 */
final class SlotTransfer {

  /** A round of changes this small is short, so the next one will be too. */
  private static final int CAUGHT_UP_BYTES = 128 * 1024;

  private static final int MAX_ROUNDS = 16;

  /** Repeating a larger copy would cost more than a longer freeze does. */
  private static final long COSTLY_BYTES = 64 << 20;

  private final LocalShard shard;
  private final TargetShard target;
  private final Attempt attempt;
  private final Chunker chunker = new Chunker();

  private final long maxBacklogBytes;
  private final KeyExport export;
  private final ChangeSpool spool;
  private long sentBytes;

  /** Takes the image of the keys. The engine is held, and {@link #handOver} must follow. */
  SlotTransfer(LocalShard shard, TargetShard target, Attempt attempt) {
    this.shard = shard;
    this.target = target;
    this.attempt = attempt;
    MemoryLimit memory = shard.engine.memory();
    maxBacklogBytes = memory.heap().moveBacklogBytes();
    export =
        shard.keyTransfer.export(key -> attempt.slots().get(HashSlot.of(key)), maxBacklogBytes);
    spool =
        new ChangeSpool(
            memory.maySpill() ? shard.engine.keyspace().coldData().store() : null,
            maxBacklogBytes / 4);
  }

  /**
   * Returns when the freeze began, on {@link LocalShard#nowNanos}.
   *
   * @param longestFreeze takes the place of {@code maxFreeze} if the copy was costly
   */
  long handOver(Duration maxFreeze, Duration longestFreeze) {
    try (spool) {
      export.writeImageTo((record, length) -> send(Arrays.copyOf(record, length)));
      sendRest();
      sendLibraries();
      catchUp();
      return finish(sentBytes > COSTLY_BYTES ? longestFreeze : maxFreeze);
    } finally {
      shard.engine.run(export::close);
    }
  }

  /** Each chunk waits for the target's commit of the one before, which bounds both heaps. */
  private void send(byte[] record) {
    chunker.add(record);
    sentBytes += record.length;
    while (chunker.waitingBytes() >= Chunker.CHUNK_BYTES) {
      sendChunk();
    }
  }

  /** Changes are collected meanwhile, because a slow answer would let them outgrow the heap. */
  private void sendChunk() {
    Runnable collect = () -> shard.steps.run(this::collectChanges);
    collect.run();
    target.sendRecords(chunker.nextChunk(), collect);
  }

  private void sendLibraries() {
    for (Reply library : BoundedCalls.call(shard.broker, "FUNCTION", "LIST", "WITHCODE").asList()) {
      chunker.add(requireNonNull(library.asMap().get("library_code")).asBytes());
    }
    while (!chunker.isEmpty()) {
      target.ask(Kind.LIBRARIES, chunker.nextChunk());
    }
  }

  private void catchUp() {
    long bytes = Long.MAX_VALUE;
    for (int round = 0; round < MAX_ROUNDS && bytes > CAUGHT_UP_BYTES; round++) {
      shard.steps.run(this::collectChanges);
      bytes = spool.bytes();
      for (int left = spool.size(); left > 0; left--) {
        send(spool.remove());
      }
      sendRest();
    }
  }

  private long finish(Duration maxFreeze) {
    long frozenNanos = shard.nowNanos();
    shard.steps.run(
        () -> {
          collectChanges();
          shard.slots.set(attempt.slots(), new Standing(State.FROZEN, attempt.target()));
        });
    // Even an empty chunk is sent, because its answer shows that the target still has all the
    // others.
    do {
      while (spool.size() > 0 && chunker.waitingBytes() < Chunker.CHUNK_BYTES) {
        chunker.add(spool.remove());
      }
      Duration left = maxFreeze.minusNanos(shard.nowNanos() - frozenNanos);
      target.ask(Kind.RECORDS, chunker.nextChunk(), left);
    } while (!chunker.isEmpty() || spool.size() > 0);
    shard.steps.runCommitted(
        () -> {
          if (!takeChanges().isEmpty()) {
            throw new MoveException("a frozen slot was written to");
          }
          shard.slots.set(attempt.slots(), new Standing(State.HANDED_OVER, attempt.target()));
        });
    return frozenNanos;
  }

  /** The engine is held. */
  private void collectChanges() {
    takeChanges().forEach(spool::add);
    if (spool.heapBytes() > maxBacklogBytes || spool.bytes() > maxBacklogBytes + sentBytes) {
      throw restart("they change faster than they can be copied");
    }
  }

  private List<byte[]> takeChanges() {
    shard.ledger.requireOpen(attempt);
    String failure = export.failure();
    if (failure != null) {
      throw restart(failure);
    }
    return export.takeChanges();
  }

  private static MoveException restart(String cause) {
    return new MoveException("the keys must be copied again, because " + cause);
  }

  private void sendRest() {
    while (!chunker.isEmpty()) {
      sendChunk();
    }
  }
}
