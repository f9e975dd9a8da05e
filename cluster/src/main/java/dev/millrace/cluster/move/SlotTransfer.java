package dev.millrace.cluster.move;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.broker.internal.keyspace.KeyExport;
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

  private final LocalShard shard;
  private final TargetShard target;
  private final Attempt attempt;
  private final Chunker chunker = new Chunker();

  SlotTransfer(LocalShard shard, TargetShard target, Attempt attempt) {
    this.shard = shard;
    this.target = target;
    this.attempt = attempt;
  }

  /** Returns when the freeze began, on {@link LocalShard#nowNanos}. */
  long handOver(Duration maxFreeze) {
    KeyExport export =
        shard.steps.call(
            () ->
                shard.keyTransfer.export(
                    key -> attempt.slots().get(HashSlot.of(key)),
                    shard.engine.memory().heap().moveBacklogBytes()));
    try {
      sendImage(export);
      sendLibraries();
      catchUp(export);
      return finish(export, maxFreeze);
    } finally {
      shard.engine.run(export::close);
    }
  }

  private void sendImage(KeyExport export) {
    export.writeImageTo(
        (record, length) -> {
          chunker.add(Arrays.copyOf(record, length));
          while (chunker.waitingBytes() >= Chunker.CHUNK_BYTES) {
            shard.steps.run(() -> requireSound(export));
            target.ask(Kind.RECORDS, chunker.nextChunk());
          }
        });
    sendAll(Kind.RECORDS);
  }

  private void sendLibraries() {
    for (Reply library : BoundedCalls.call(shard.broker, "FUNCTION", "LIST", "WITHCODE").asList()) {
      chunker.add(requireNonNull(library.asMap().get("library_code")).asBytes());
    }
    sendAll(Kind.LIBRARIES);
  }

  private void catchUp(KeyExport export) {
    long bytes = Long.MAX_VALUE;
    for (int round = 0; round < MAX_ROUNDS && bytes > CAUGHT_UP_BYTES; round++) {
      shard.steps.call(() -> changesOf(export)).forEach(chunker::add);
      bytes = chunker.waitingBytes();
      sendAll(Kind.RECORDS);
    }
  }

  private long finish(KeyExport export, Duration maxFreeze) {
    long frozenNanos = shard.nowNanos();
    shard.steps.run(
        () -> {
          changesOf(export).forEach(chunker::add);
          shard.slots.set(attempt.slots(), new Standing(State.FROZEN, attempt.target()));
        });
    // Even an empty chunk is sent, because its answer shows that the target still has all the
    // others.
    do {
      Duration left = maxFreeze.minusNanos(shard.nowNanos() - frozenNanos);
      target.ask(Kind.RECORDS, chunker.nextChunk(), left);
    } while (!chunker.isEmpty());
    shard.steps.runCommitted(
        () -> {
          if (!changesOf(export).isEmpty()) {
            throw new MoveException("a frozen slot was written to");
          }
          shard.slots.set(attempt.slots(), new Standing(State.HANDED_OVER, attempt.target()));
        });
    return frozenNanos;
  }

  private List<byte[]> changesOf(KeyExport export) {
    requireSound(export);
    return export.takeChanges();
  }

  private void requireSound(KeyExport export) {
    shard.ledger.requireOpen(attempt);
    if (export.failure() != null) {
      throw new MoveException("the keys must be copied again, because " + export.failure());
    }
  }

  private void sendAll(Kind kind) {
    while (!chunker.isEmpty()) {
      target.ask(kind, chunker.nextChunk());
    }
  }
}
