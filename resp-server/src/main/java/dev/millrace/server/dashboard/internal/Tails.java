package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.TOO_MANY_REQUESTS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.millrace.broker.Subscription;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.time.Clock;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/**
 * The open tails, by the random ids that their pages chose. Any thread may call.
 *
 * <p>A page polls its tail. A streamed response would hold one of the six connections that a
 * browser opens to a host, for all its tabs together. And each poll signs in again, so a user who
 * is turned off gets nothing more.
 */
final class Tails implements AutoCloseable {
  private static final int MAX_TAILS = 32;

  /** A browser may run the timers of a hidden tab only once a minute. */
  private static final long IDLE_SECONDS = 90;

  private static final class Open {
    final String user;
    final Tail tail;
    final Subscription subscription;
    final Future<?> ended;
    Future<?> expiry = new CompletableFuture<>();

    Open(String user, Tail tail, Subscription subscription) {
      this.user = user;
      this.tail = tail;
      this.subscription = subscription;
      ended = subscription.ended();
    }
  }

  private final ScheduledExecutorService timer;
  private final Executor workers;

  @GuardedBy("this")
  private final Map<String, Open> byId = new HashMap<>();

  /** The timer's thread must not wait for the broker, so it leaves that to the workers. */
  Tails(ScheduledExecutorService timer, Executor workers) {
    this.timer = timer;
    this.workers = workers;
  }

  /** Gives what has come since the last poll. It subscribes first if the tail is not open. */
  synchronized Object poll(UserConnection caller, Request request, Clock clock) {
    String id = request.text("id", "");
    Open open = byId.get(id);
    boolean isNew = open == null || open.ended.isDone() || !open.user.equals(caller.user());
    if (open == null || isNew) {
      end(id);
      open = subscribe(caller, request, clock);
      byId.put(id, open);
    }
    open.expiry.cancel(false);
    open.expiry = timer.schedule(() -> workers.execute(() -> end(id)), IDLE_SECONDS, SECONDS);
    return open.tail.take(isNew);
  }

  /** Ends the tail that a request names. Only its page knows the id, so this needs no user. */
  void end(Request request) {
    end(request.text("id", ""));
  }

  @Override
  public synchronized void close() {
    List.copyOf(byId.keySet()).forEach(this::end);
  }

  private synchronized void end(String id) {
    Open open = byId.remove(id);
    if (open != null) {
      open.expiry.cancel(false);
      open.subscription.close();
    }
  }

  @GuardedBy("this")
  private Open subscribe(UserConnection caller, Request request, Clock clock) {
    if (!request.has("id")) {
      throw new HttpError(BAD_REQUEST, "A tail needs an 'id'.");
    } else if (byId.size() >= MAX_TAILS) {
      throw new HttpError(
          TOO_MANY_REQUESTS, MAX_TAILS + " tails are open already. Stop one of them.");
    }
    Scope scope =
        Arrays.stream(Scope.values())
            .filter(each -> each.name().equalsIgnoreCase(request.text("kind", "")))
            .findFirst()
            .orElseThrow(
                () -> new HttpError(BAD_REQUEST, "'kind' must be channel, pattern or shard."));
    Tail tail = new Tail(clock);
    return new Open(caller.user(), tail, caller.subscribe(tail::add, scope, request.bytes("name")));
  }
}
