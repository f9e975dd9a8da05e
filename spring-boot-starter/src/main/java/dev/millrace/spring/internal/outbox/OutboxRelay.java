package dev.millrace.spring.internal.outbox;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.client.internal.support.OutageReporter;
import dev.millrace.client.transport.Transport;
import dev.millrace.spring.internal.outbox.OutboxTable.Backlog;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Decides when the outbox's rows are sent: at each commit, and at each poll for those that a crash
 * or an outage has left. Each key is sent on its own, so a shard that is down holds up no other.
 */
public final class OutboxRelay implements SmartLifecycle, AutoCloseable {
  private static final int SETTLE_SECONDS = 5;

  private final OutboxTable table;
  private final Transport transport;
  private final Duration pollInterval;
  private final Map<String, Rounds> byKey = new ConcurrentHashMap<>();
  private final CustomizableThreadFactory threads =
      new CustomizableThreadFactory("millrace-outbox-");
  private final ExecutorService senders = Executors.newCachedThreadPool(threads);
  private final ScheduledExecutorService poller = Executors.newScheduledThreadPool(1, threads);
  private final OutageReporter pollOutage;
  private volatile Backlog backlog = new Backlog(0, 0);
  private volatile Consumer<String> beforeSending = key -> {};
  private @Nullable Future<?> polling;

  public OutboxRelay(OutboxTable table, Transport transport, Duration pollInterval) {
    this.table = table;
    this.transport = transport;
    this.pollInterval = pollInterval;
    pollOutage = new OutageReporter("read the table", table.toString(), unused -> {});
    threads.setDaemon(true);
  }

  /** Sets what must succeed before a key's rows are sent. It may wait for the broker. */
  public void beforeSending(Consumer<String> action) {
    beforeSending = action;
  }

  /** What the latest poll found. */
  public Backlog backlog() {
    return backlog;
  }

  /** Sends the key's rows. The future ends when those that were committed by now have been sent. */
  CompletableFuture<Void> send(String key) {
    return roundsOf(key).request();
  }

  /** As {@link #send}, for rows that this process has just committed. */
  void committed(String key) {
    Rounds rounds = roundsOf(key);
    synchronized (rounds) {
      rounds.afterLastCommit = rounds.request();
    }
  }

  /** Ends when the rows that this process has committed have been sent. Null if they have been. */
  @Nullable CompletableFuture<Void> unsent(String key) {
    Rounds rounds = byKey.get(key);
    if (rounds == null) {
      return null;
    }
    if (rounds.afterLastCommit.isCompletedExceptionally()) {
      committed(key);
    }
    CompletableFuture<Void> round = rounds.afterLastCommit;
    return round.isDone() && !round.isCompletedExceptionally() ? null : round;
  }

  /** As {@link #awaitSent}, unless the broker is known to be down. */
  public void settle() {
    if (transport.isConnected()) {
      awaitSent();
    }
  }

  /** Waits a few seconds at most for this process's rows. The rest stay in the table. */
  public void awaitSent() {
    CompletableFuture<?>[] rounds =
        byKey.keySet().stream()
            .map(this::unsent)
            .filter(Objects::nonNull)
            .toArray(CompletableFuture<?>[]::new);
    try {
      CompletableFuture.allOf(rounds).get(SETTLE_SECONDS, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException ignored) {
      // A failure has been logged, and the next poll of any instance tries again.
    }
  }

  @Override
  public synchronized void start() {
    if (polling == null) {
      long millis = Math.max(1, pollInterval.toMillis());
      polling = poller.scheduleWithFixedDelay(this::poll, 0, millis, MILLISECONDS);
    }
  }

  @Override
  public synchronized void stop() {
    if (polling != null) {
      polling.cancel(false);
      polling = null;
      settle();
    }
  }

  @Override
  public synchronized boolean isRunning() {
    return polling != null;
  }

  /** It stops after the workers and the web server, whose last transactions may add jobs. */
  @Override
  public int getPhase() {
    return 0;
  }

  /** No thread is interrupted, since that would close the files of an embedded database. */
  @Override
  public void close() {
    poller.shutdown();
    senders.shutdown();
  }

  private void poll() {
    try {
      Map<String, Backlog> found = table.transact(transaction -> table.backlogs());
      Collection<Backlog> all = found.values();
      backlog =
          new Backlog(
              all.stream().mapToLong(Backlog::waiting).sum(),
              all.stream().mapToLong(Backlog::refused).sum());
      for (String key : found.keySet()) {
        var unused = send(key);
      }
      pollOutage.succeeded();
    } catch (Throwable e) {
      // A scheduled task that throws is never run again.
      pollOutage.failed(e);
    }
  }

  private Rounds roundsOf(String key) {
    return byKey.computeIfAbsent(key, Rounds::new);
  }

  /** Runs one key's sender. The requests that come during a round share the next one. */
  private final class Rounds {
    private final String key;
    private final KeySender sender;
    private final OutageReporter outage;
    private @Nullable CompletableFuture<Void> next;
    private boolean running;
    private volatile CompletableFuture<Void> afterLastCommit = CompletableFuture.allOf();

    Rounds(String key) {
      this.key = key;
      sender = new KeySender(key, table, transport);
      outage = new OutageReporter("send the outbox's jobs to", key, unused -> {});
    }

    synchronized CompletableFuture<Void> request() {
      if (!running) {
        try {
          senders.execute(this::run);
        } catch (RejectedExecutionException closed) {
          return CompletableFuture.failedFuture(closed);
        }
        running = true;
      }
      if (next == null) {
        next = new CompletableFuture<>();
      }
      return next;
    }

    private void run() {
      for (CompletableFuture<Void> round = take(); round != null; round = take()) {
        try {
          beforeSending.accept(key);
          sender.sendAll();
          outage.succeeded();
          round.complete(null);
        } catch (Throwable e) {
          if (!senders.isShutdown()) {
            outage.failed(e);
          }
          round.completeExceptionally(e);
        }
      }
    }

    private synchronized @Nullable CompletableFuture<Void> take() {
      CompletableFuture<Void> round = next;
      next = null;
      running = round != null;
      return round;
    }
  }
}
