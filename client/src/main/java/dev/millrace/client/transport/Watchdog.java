package dev.millrace.client.transport;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Closes connections that have gone silent, so that their owners make new ones.
 *
 * <p>Silence alone proves nothing, since the broker may be slow or paused. So the watchdog makes a
 * trial connection, and blames the old one only if the broker answers there and the old one still
 * brings nothing. Time is counted in ticks of the loop, so a pause of this JVM does not count.
 */
final class Watchdog {
  static final Duration TICK = Duration.ofMillis(100);

  // With the longest block, these add up to less than the 10 seconds that the manual promises.
  private static final Duration HEARTBEAT_AFTER = Duration.ofSeconds(2);
  private static final Duration ALLOWED_SILENCE = Duration.ofSeconds(2);
  private static final Duration GRACE_AFTER_TRIAL = Duration.ofMillis(1500);

  private static final Duration TRIAL_PAUSE = Duration.ofSeconds(1);
  private static final Duration COUNTS_AS_DOWN_AFTER = Duration.ofSeconds(5);

  /** The heartbeat is a command that no ACL rule can forbid. */
  static final Request HELLO = new Request("HELLO");

  private record Trial(long tick, CompletableFuture<?> answer) {}

  private final Function<Address, CompletableFuture<?>> tryConnecting;
  private final Duration limit;
  private final Queue<Watched> watched = new ConcurrentLinkedQueue<>();
  private final Map<Address, Trial> trials = new HashMap<>();
  private long now;

  /**
   * @param tryConnecting gives a future that ends within seconds, and normally only on an answer
   * @param limit the silence that ends a connection without a trial, to free the calls in it
   */
  Watchdog(Function<Address, CompletableFuture<?>> tryConnecting, Duration limit) {
    this.limit = limit;
    this.tryConnecting = tryConnecting;
  }

  /** Only the loop may call. */
  void watch(Connection connection) {
    watched.add(new Watched(connection));
  }

  /** Any thread may call. */
  boolean isAnyAnswering() {
    return watched.stream().anyMatch(each -> each.answering && each.connection.isOpen());
  }

  /** Only the loop may call. */
  void tick() {
    now++;
    trials.values().removeIf(trial -> trial.answer.isDone() && isPast(trial.tick, TRIAL_PAUSE));
    watched.removeIf(Watched::closeIfLost);
    watched.forEach(Watched::check);
  }

  /** Only the loop may call. */
  void closeAll() {
    List.copyOf(watched).forEach(each -> each.connection.close("the connection is closed"));
    watched.clear();
  }

  private boolean isPast(long sinceTick, Duration time) {
    return now - sinceTick >= time.toMillis() / TICK.toMillis();
  }

  private final class Watched {
    final Connection connection;
    volatile boolean answering = true;

    private @Nullable Call oldest;
    private long reads;
    private long sentBytes;

    /**
     * How much more sending may count as progress. It is bounded because a proxy may go on taking
     * bytes that never arrive.
     */
    private long uploadBytesLeft;

    private long activityTick = now;
    private @Nullable Trial trial;

    /** The latest tick at which the broker had yet to answer the trial. */
    private long unprovenTick;

    Watched(Connection connection) {
      this.connection = connection;
    }

    boolean closeIfLost() {
      boolean lost = !connection.isUsable();
      if (lost) {
        connection.close("the connection was lost");
      }
      return lost;
    }

    void check() {
      if (hasProgressed()) {
        activityTick = now;
        trial = null;
        answering = true;
      } else if (oldest == null && connection.isOpen()) {
        if (isPast(activityTick, HEARTBEAT_AFTER)) {
          var unused = connection.send(new Call(HELLO, Duration.ZERO, Duration.ZERO));
        }
      } else {
        Duration block = oldest == null ? Duration.ZERO : oldest.block;
        answering = !isPast(activityTick, block.plus(COUNTS_AS_DOWN_AFTER));
        if (isPast(activityTick, block.plus(limit))) {
          connection.close("no reply came in time");
        } else if (isPast(
            activityTick,
            oldest == null ? ALLOWED_SILENCE : oldest.allowedSilence(ALLOWED_SILENCE))) {
          investigate();
        }
      }
    }

    private boolean hasProgressed() {
      Call oldestNow = connection.oldest();
      long readsNow = connection.traffic.reads.get();
      long sentNow = connection.traffic.sentBytes.get();
      boolean moved = readsNow != reads || (sentNow != sentBytes && uploadBytesLeft > 0);
      uploadBytesLeft -= sentNow - sentBytes;
      if (oldestNow != null && !oldestNow.equals(oldest)) {
        uploadBytesLeft = oldestNow.request.valueBytes();
        moved = true;
      }
      oldest = oldestNow;
      reads = readsNow;
      sentBytes = sentNow;
      return moved;
    }

    private void investigate() {
      if (trial == null || trial.answer.isCompletedExceptionally()) {
        trial =
            trials.computeIfAbsent(
                connection.address, address -> new Trial(now, tryConnecting.apply(address)));
        unprovenTick = now;
      } else if (!trial.answer.isDone()) {
        unprovenTick = now;
      } else if (isPast(unprovenTick, GRACE_AFTER_TRIAL)) {
        if (oldest != null) {
          oldest.countSilence();
        }
        LoggerFactory.getLogger(Watchdog.class)
            .info("Replacing a connection to {}, which has gone silent", connection.address);
        connection.close("the connection went silent");
      }
    }
  }
}
