package dev.millrace.cluster.move;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings the slots of one replica's shard in line with the catalog, whenever that replica leads.
 * Any thread may call.
 */
public final class SlotMover implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SlotMover.class);
  private static final long URGENT_MILLIS = 50;
  private static final long REVIEW_MILLIS = 250;
  private static final long MAX_REST_MILLIS = 1_000;

  /**
   * A failure is logged only once it has lasted this long, since elections and starting shards
   * cause brief ones.
   */
  private static final long QUIET_NANOS = SECONDS.toNanos(5);

  private final LocalShard shard;
  private final ClusterContext context;
  private final Exporter exporter;
  private final Importer importer;
  private final Sweeper sweeper;
  private final SlotLossNotifier slotLoss;
  private final Thread thread;
  private volatile @Nullable String problem;
  private volatile boolean closed;

  // Confined to the thread.
  private long failingSinceNanos;
  private @Nullable String warnedOf;

  /** The caller must not hold the engine. */
  public SlotMover(String shardId, Broker broker, ClusterContext context) {
    this.context = context;
    shard = new LocalShard(shardId, broker);
    thread = broker.unwrap(Engine.class).vitals().daemon("millrace-moves", this::run);
    exporter = new Exporter(shard, context);
    importer = new Importer(shard, context);
    slotLoss = new SlotLossNotifier(shard);
    sweeper = shard.engine.call(() -> new Sweeper(shard));
    shard.engine.run(() -> shard.engine.keyspace().addListener(importer));
  }

  public void start() {
    thread.start();
  }

  /** Does what the source of a move asks, and returns once that is committed, or else throws. */
  public void receive(byte[] request) {
    importer.handle(Request.fromBytes(request));
    shard.engine.run(slotLoss::review);
  }

  /** Answers {@link SlotRepair#CALL}. */
  public byte[] repair(byte[] request) {
    return SlotRepair.answer(shard, request);
  }

  /** Whether the shard has slots or keys that are on their way in or out. The engine is held. */
  public boolean isMoving() {
    return shard.ledger.openAttempt() != null
        || !shard.ledger.leftovers().isEmpty()
        || shard.slots.all().keySet().stream().anyMatch(standing -> !standing.peer().isEmpty());
  }

  /** Why the last try failed, or null if it did not. */
  public @Nullable String problem() {
    return problem;
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Does the next piece of work, and says whether there was one. */
  boolean work() {
    shard.engine.run(slotLoss::review);
    if (!shard.steps.mayRun()) {
      return false;
    }
    context.reviewSharedState();
    return exporter.conclude() || sweeper.sweep() || moveBatch();
  }

  private boolean moveBatch() {
    try {
      boolean moved = exporter.handOverNext();
      problem = null;
      return moved;
    } finally {
      // The attempt is ended at once, since commands wait for the slots whether or not they were
      // handed over.
      shard.engine.run(slotLoss::review);
      exporter.conclude();
    }
  }

  private void run() {
    long restMillis = REVIEW_MILLIS;
    while (!closed) {
      try {
        if (work()) {
          continue;
        }
        problem = null;
        restMillis = REVIEW_MILLIS;
      } catch (RuntimeException | VirtualMachineError failure) {
        report(failure);
        restMillis =
            exporter.isAwaitingTakeOver()
                ? URGENT_MILLIS
                : Math.min(restMillis * 2, MAX_REST_MILLIS);
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(restMillis));
    }
  }

  private void report(Throwable failure) {
    boolean foreseen =
        failure instanceof MoveException
            || failure instanceof ErrorReply
            || failure instanceof UncheckedIOException;
    String cause = foreseen ? failure.getMessage() : failure.toString();
    if (problem == null) {
      failingSinceNanos = System.nanoTime();
      warnedOf = null;
    }
    boolean lasts = System.nanoTime() - failingSinceNanos > QUIET_NANOS;
    if (!closed && (lasts || !foreseen) && !Objects.equals(cause, warnedOf)) {
      LOG.warn("Shard {} will try again to move slots: {}", shard.id, cause);
      warnedOf = cause;
    }
    LOG.debug("A move failed", failure);
    problem = cause;
  }
}
