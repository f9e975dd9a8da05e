package dev.millrace.broker;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The reply to one in-process command, on its way to being durable and to its caller. */
final class Outcome {
  /** Whether the command blocked. Set under the engine before its caller goes on. */
  boolean blocked;

  private final LocalClient client;
  private final Engine engine;
  private final Journal journal;
  private @Nullable Reply reply;
  private long position;
  private boolean failed;

  @GuardedBy("this")
  private boolean woken;

  @GuardedBy("this")
  private @Nullable Runnable onWake;

  Outcome(LocalClient client, Engine engine) {
    this.client = client;
    this.engine = engine;
    journal = engine.journal();
  }

  void settle(Reply reply, long position) {
    this.reply = reply;
    this.position = position;
  }

  /** Ends a command that will have no reply. */
  void fail(String line) {
    reply = new Reply.Failure(line);
    failed = true;
    wake();
  }

  /** Says that a blocked command is over. */
  void wake() {
    Runnable action;
    synchronized (this) {
      woken = true;
      action = onWake;
      onWake = null;
    }
    if (action != null) {
      action.run();
    }
  }

  /** Waits for the reply. An interrupt ends a blocked command, but never drops a popped element. */
  Reply await() {
    if (!blocked && !isReady()) {
      journal.forceIfQuick();
    }
    if (!isReady()) {
      Semaphore ready = new Semaphore(0);
      whenReady(ready::release);
      try {
        ready.acquire();
      } catch (InterruptedException e) {
        boolean withdrawn = client.withdraw(this);
        Thread.currentThread().interrupt();
        if (withdrawn) {
          throw new BrokerException("INTERRUPTED the thread was interrupted while it was blocked");
        }
        ready.acquireUninterruptibly();
      }
    }
    return result();
  }

  /** The reply as a future, which {@code callbacks} completes if it must wait. */
  CompletableFuture<Reply> toFuture(Executor callbacks) {
    ReplyFuture future = new ReplyFuture();
    if (isReady()) {
      future.finish();
    } else {
      whenReady(() -> callbacks.execute(future::finish));
    }
    return future;
  }

  private boolean isReady() {
    return !blocked && journal.durability(position) != Durability.PENDING;
  }

  private void whenReady(Runnable signal) {
    Runnable awaitDurability = () -> journal.whenSettled(position, signal);
    synchronized (this) {
      if (blocked && !woken) {
        onWake = awaitDurability;
        return;
      }
    }
    awaitDurability.run();
  }

  private Reply result() {
    if (!failed && journal.durability(position) == Durability.LOST) {
      throw new BrokerException(BrokerException.lostLine(engine));
    }
    if (reply instanceof Reply.Failure failure) {
      throw new BrokerException(failure.line());
    }
    return Objects.requireNonNull(reply);
  }

  /** Ending it from outside, as a timeout does, works only if the command can be withdrawn. */
  private final class ReplyFuture extends CompletableFuture<Reply> {
    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      return client.withdraw(Outcome.this) ? super.cancel(mayInterruptIfRunning) : isCancelled();
    }

    @Override
    public boolean complete(Reply value) {
      return client.withdraw(Outcome.this) && super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
      return client.withdraw(Outcome.this) && super.completeExceptionally(cause);
    }

    void finish() {
      try {
        super.complete(result());
      } catch (BrokerException e) {
        super.completeExceptionally(e);
      }
    }
  }
}
