package dev.millrace.broker.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.keyspace.Quarantine.KeySetAside;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the engine does about failures that nobody foresaw. */
final class Failures {
  private static final int MAX_CAUSE_CHARS = 500;
  private static final int ATTEMPTS_WITHOUT_HEAP = 100;
  private static final long HEAP_PAUSE_NANOS = MILLISECONDS.toNanos(100);

  private final Engine engine;

  Failures(Engine engine) {
    this.engine = engine;
  }

  /** The error line of a broker that has lost a vital thread. */
  static String fatalError(Throwable cause) {
    return "ERR the broker has failed: " + describe(cause);
  }

  /** Logs a failure of a command, and returns its error line. */
  static String report(CommandSpec spec, Throwable failure) {
    log(spec.name(), failure);
    return "ERR internal failure in '" + spec.name() + "': " + describe(failure);
  }

  /** Logs a failure, unless that was done when its key was set aside. */
  static void log(String what, Throwable failure) {
    if (!(failure instanceof KeySetAside)) {
      logger().error("Unexpected failure in {}", what, failure);
    }
  }

  /** Undoes a command that threw, and gives an error in place of what it has replied so far. */
  void answer(Call call, Throwable failure) {
    Session session = call.session();
    // Undone first, since all else needs memory, and may fail too.
    engine.keyspace().settleAfterFailure();
    boolean undone =
        engine.recorder.stepBytes() > session.stepBytesAtReplyStart && undoStep(failure);
    session.stopWaiting();
    String error = report(call.spec(), failure);
    if (!session.client.retractReply(session.replyStartBytes())) {
      session.client.disconnect(false);
    } else if (undone) {
      // The earlier replies are lost with the state, but the error holds whatever is stored.
      session.client.seal(engine.journal().readBarrier());
      engine.dispatcher().fail(call, error);
      session.client.seal(Client.UNCONDITIONAL);
    } else {
      engine.dispatcher().fail(call, error);
    }
  }

  /** Returns to the stored state if the running step has changed it, and says whether it had. */
  boolean undoStep(Throwable failure) {
    engine.keyspace().settleAfterFailure();
    if (engine.busyError() != null || !engine.recorder.abandonStep()) {
      return false;
    }
    engine.recorder.append();
    engine.journal().reset(failure instanceof KeySetAside ? causeOf(failure) : failure);
    engine.reviewJournal();
    return true;
  }

  /** Fails every waiting command and ends every session. Any thread may call. */
  void giveUp(Throwable cause) {
    engine.abandonScript();
    for (int attempt = 0; attempt < ATTEMPTS_WITHOUT_HEAP; attempt++) {
      try {
        engine.run(() -> endSessions(cause));
        logger().error("A vital thread has died, so the broker serves no more", cause);
        return;
      } catch (OutOfMemoryError e) {
        // The heap belongs to the application too, which may soon free some of it.
        LockSupport.parkNanos(HEAP_PAUSE_NANOS);
      }
    }
  }

  private void endSessions(Throwable cause) {
    String error = fatalError(cause);
    for (Session session : List.copyOf(engine.sessions().listed())) {
      session.unblock(error);
    }
    engine.sessions().disconnectAll();
  }

  private static String describe(Throwable failure) {
    String text = (failure instanceof KeySetAside ? causeOf(failure) : failure).toString();
    return Bytes.text(text.substring(0, Math.min(text.length(), MAX_CAUSE_CHARS)).getBytes(UTF_8));
  }

  private static Throwable causeOf(Throwable wrapper) {
    Throwable cause = wrapper.getCause();
    return cause == null ? wrapper : cause;
  }

  private static Logger logger() {
    return LoggerFactory.getLogger(Engine.class);
  }
}
