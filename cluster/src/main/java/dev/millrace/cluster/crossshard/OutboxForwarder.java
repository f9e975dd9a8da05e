package dev.millrace.cluster.crossshard;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.jobs.route.Destinations;
import dev.millrace.broker.internal.keyspace.KeyListener;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.cluster.thread.BoundedCalls;
import dev.millrace.cluster.transfer.Holds;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.slf4j.LoggerFactory;

/**
 * While its replica leads, forwards the jobs that expiry routes have left in outboxes. It is a
 * worker like any other, so a job stays in its outbox until the other shard has committed it.
 */
final class OutboxForwarder implements KeyListener, AutoCloseable {
  private static final int BATCH_JOBS = 500;
  private static final long LEASE_MILLIS = 10_000;

  /**
   * The pause before another try. It is also how soon a new leader notices the jobs that were left.
   */
  private static final long RETRY_MILLIS = 500;

  final Holds holds = new Holds();
  private final Broker broker;
  private final RemoteCommands remote;
  private final Semaphore changes = new Semaphore(0);
  private final Thread thread;
  private String lastTrouble = "";

  OutboxForwarder(Broker broker, RemoteCommands remote) {
    this.broker = broker;
    this.remote = remote;
    thread = broker.unwrap(Engine.class).vitals().daemon("millrace-outbox-forwarder", this::run);
  }

  void start() {
    broker.unwrap(Engine.class).run(() -> broker.unwrap(Engine.class).keyspace().addListener(this));
    thread.start();
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    if (Destinations.isOutbox(key)) {
      changes.release();
    }
  }

  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {}

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    try {
      while (true) {
        boolean unused = changes.tryAcquire(RETRY_MILLIS, MILLISECONDS);
        changes.drainPermits();
        for (byte[] outbox : broker.unwrap(Engine.class).call(this::outboxesWithJobs)) {
          try {
            holds.runUnlessHeld(() -> forward(outbox));
          } catch (RuntimeException e) {
            note(outbox, e);
          }
        }
      }
    } catch (InterruptedException ignored) {
      // The replica is closing.
    }
  }

  private List<byte[]> outboxesWithJobs() {
    Engine engine = broker.unwrap(Engine.class);
    return !engine.isClosed() && requireNonNull(engine.router().view()).leads()
        ? Destinations.outboxesWithJobs(engine.keyspace().database(0))
        : List.of();
  }

  private void forward(byte[] outbox) throws InterruptedException {
    List<byte[]> keys = keysOf(Destinations.addresseeOf(outbox));
    List<Object> verdicts = new ArrayList<>(List.of(outbox));
    Reply taken =
        BoundedCalls.call(broker, "JOB.TAKE", outbox, "COUNT", BATCH_JOBS, "LEASE", LEASE_MILLIS);
    for (OutboxBatch batch : OutboxBatch.of(taken, keys.size())) {
      boolean forwarded = add(batch.arguments(keys), outbox);
      Object detail = forwarded ? "" : RETRY_MILLIS;
      for (OutboxBatch.Delivery job : batch.jobs()) {
        verdicts.addAll(List.of(forwarded ? "DONE" : "SNOOZE", job.id(), job.token(), detail));
      }
    }
    if (!taken.asList().isEmpty()) {
      BoundedCalls.call(broker, "JOB.ACK", verdicts.toArray());
    }
  }

  /**
   * The keys to add to: a sharded queue's partitions, or else the queue itself. If its key holds
   * another type, a fallback queue takes its place.
   */
  private List<byte[]> keysOf(byte[] queue) throws InterruptedException {
    byte[] name = queue;
    for (int number = 1; ; number++) {
      try {
        List<byte[]> partitions = remote.call("QUEUE.PARTITIONS", List.of(name));
        return partitions.isEmpty() ? List.of(name) : partitions;
      } catch (ErrorReply e) {
        if (!e.line().startsWith("WRONGTYPE")) {
          throw e;
        }
        name = Bytes.of(Destinations.fallbackOf(queue) + (number == 1 ? "" : ":" + number));
      }
    }
  }

  private boolean add(List<byte[]> arguments, byte[] outbox) throws InterruptedException {
    try {
      remote.call("JOB.MADD", arguments);
      lastTrouble = "";
      return true;
    } catch (ErrorReply e) {
      note(outbox, e);
      return false;
    }
  }

  /** Logs the first of a run of failures of one kind. */
  private void note(byte[] outbox, RuntimeException failure) {
    String line =
        failure instanceof ErrorReply error ? error.line() : String.valueOf(failure.getMessage());
    String kind = line.split(" ", 2)[0];
    if (!kind.equals(lastTrouble) && !Thread.currentThread().isInterrupted()) {
      lastTrouble = kind;
      LoggerFactory.getLogger(OutboxForwarder.class)
          .warn("The jobs in {} have to wait: {}", Bytes.quote(outbox), line);
    }
  }
}
