package dev.millrace.cluster.move;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.cluster.move.Ledger.Attempt;
import dev.millrace.cluster.move.Request.Kind;
import java.time.Duration;
import java.util.BitSet;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The source's side of slot moves, which makes every decision. One thread may call.
 *
 * <p>One record in the source's log, the hand-over, decides whether an attempt has succeeded.
 * Whoever leads the source tells the target to take over if that record is committed, and otherwise
 * to abandon its copy. It repeats that until the target confirms, and only then begins the next
 * attempt.
 */
final class Exporter {
  private static final Logger LOG = LoggerFactory.getLogger(Exporter.class);

  // Each batch walks all keys and changes the catalog, and so should not be small. But its slots
  // are frozen together, and a failure repeats it whole.
  private static final int MIN_BATCH_SLOTS = 256;
  private static final int MAX_BATCH_SLOTS = 2048;
  private static final long BATCH_BYTES = 16 << 20;
  private static final int MAX_HALVINGS = Integer.numberOfTrailingZeros(MAX_BATCH_SLOTS);

  /** This is less than the time for which a command waits for a frozen slot. */
  private static final Duration FIRST_MAX_FREEZE = Duration.ofSeconds(1);

  private static final int MAX_FREEZE_DOUBLINGS = 3;

  private record Batch(String target, BitSet slots) {}

  private final LocalShard shard;
  private final ClusterContext context;

  /**
   * Each failure halves the batch, and allows a longer freeze. Each success cancels one failure.
   */
  private int failures;

  private boolean awaitingTakeOver;
  private long handedAttempt;
  private long frozenNanos;

  Exporter(LocalShard shard, ClusterContext context) {
    this.shard = shard;
    this.context = context;
  }

  /**
   * Hands over one batch, if any is due, and says whether it was. {@link #conclude} must follow.
   */
  boolean handOverNext() {
    // This node's copy of the catalog may be too old to act on. It is looked at first, so that an
    // idle cluster does not keep asking the voters.
    Batch batch =
        nextBatch(context.knownPlan())
            .flatMap(unused -> nextBatch(context.currentPlan()))
            .orElse(null);
    if (batch == null) {
      return false;
    }
    Attempt attempt =
        shard.steps.callCommitted(
            () -> {
              if (shard.slots.isImporting()) {
                throw new MoveException("a file is being imported");
              }
              if (shard.ledger.openAttempt() != null || !shard.allAre(batch.slots, State.SERVED)) {
                throw new MoveException("another leader has been moving slots");
              }
              return shard.ledger.open(batch.target, batch.slots);
            });
    TargetShard target = targetOf(attempt);
    target.ask(Kind.BEGIN, batch.slots.toByteArray());
    Duration maxFreeze =
        FIRST_MAX_FREEZE.multipliedBy(1L << Math.min(failures, MAX_FREEZE_DOUBLINGS));
    int earlierFailures = failures;
    failures = Math.min(earlierFailures + 1, MAX_HALVINGS);
    frozenNanos =
        shard
            .steps
            .call(() -> new SlotTransfer(shard, target, attempt))
            .handOver(maxFreeze, FIRST_MAX_FREEZE.multipliedBy(1L << MAX_FREEZE_DOUBLINGS));
    handedAttempt = attempt.number();
    failures = Math.max(earlierFailures - 1, 0);
    return true;
  }

  /** Whether the last {@link #conclude} left slots that no shard may be serving. */
  boolean isAwaitingTakeOver() {
    return awaitingTakeOver;
  }

  /** Ends the open attempt, whoever began it, and says whether there was one. */
  boolean conclude() {
    awaitingTakeOver = false;
    Attempt attempt = shard.steps.call(shard.ledger::openAttempt);
    if (attempt == null) {
      return false;
    }
    boolean handedOver =
        shard.steps.callCommitted(
            () -> {
              shard.ledger.requireOpen(attempt);
              if (shard.allAre(attempt.slots(), State.FROZEN)) {
                shard.serve(attempt.slots());
              }
              return shard.allAre(attempt.slots(), State.HANDED_OVER);
            });
    if (handedOver) {
      complete(attempt);
    } else {
      abandon(attempt);
    }
    return true;
  }

  private void complete(Attempt attempt) {
    boolean prompt =
        handedAttempt == attempt.number()
            && shard.nowNanos() - frozenNanos < FIRST_MAX_FREEZE.toNanos();
    awaitingTakeOver = true;
    tell(attempt, prompt ? Kind.TAKE_OVER : Kind.TAKE_OVER_LATE);
    awaitingTakeOver = false;
    long tookNanos = shard.nowNanos() - frozenNanos;
    // From here on the catalog redirects the clients, so this node's copy must know.
    BitSet listed = context.currentPlan().listed().getOrDefault(shard.id, new BitSet());
    if (listed.intersects(attempt.slots())) {
      takeBack(attempt);
      throw new MoveException("the target was flushed before it took the slots over");
    }
    if (prompt) {
      LOG.info(
          "Shard {} moved {} slots to {}, in {} ms from their freeze to the catalog",
          shard.id,
          attempt.slots().cardinality(),
          attempt.target(),
          NANOSECONDS.toMillis(tookNanos));
    }
    shard.steps.run(
        () -> {
          shard.ledger.close(attempt);
          shard.drop(attempt.slots());
        });
  }

  /**
   * A target answers a take-over only once it has claimed what it serves. So if it has not claimed
   * these slots, it has lost their keys, and will never take them over in this attempt.
   */
  private void takeBack(Attempt attempt) {
    shard.steps.run(
        () -> {
          shard.ledger.close(attempt);
          shard.serve(attempt.slots());
        });
  }

  private void abandon(Attempt attempt) {
    tell(attempt, Kind.ABANDON);
    shard.steps.run(() -> shard.ledger.close(attempt));
  }

  private void tell(Attempt attempt, Kind ending) {
    try {
      targetOf(attempt).ask(ending, Bytes.EMPTY);
    } catch (MoveException e) {
      if (context.currentPlan().listed().containsKey(attempt.target())) {
        throw e;
      }
    }
  }

  private Optional<Batch> nextBatch(SlotPlan plan) {
    for (String target : plan.wanted().keySet()) {
      BitSet due = plan.due(shard.id, target);
      if (!due.isEmpty()) {
        BitSet slots = new BitSet();
        due.stream().limit(batchSize()).forEach(slots::set);
        return Optional.of(new Batch(target, slots));
      }
    }
    return Optional.empty();
  }

  private long batchSize() {
    Keyspace keyspace = shard.engine.keyspace();
    long fitting =
        shard.steps.call(
            () ->
                BATCH_BYTES
                    * shard.slotsWith(Standing.SERVED).cardinality()
                    / Math.max(1, keyspace.heapBytes() + keyspace.coldData().diskBytes()));
    return Math.max(1, Math.min(MAX_BATCH_SLOTS, Math.max(MIN_BATCH_SLOTS, fitting)) >> failures);
  }

  private TargetShard targetOf(Attempt attempt) {
    return new TargetShard(context, shard.id, attempt);
  }
}
