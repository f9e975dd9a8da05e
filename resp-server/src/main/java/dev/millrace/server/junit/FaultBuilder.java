package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Dispatcher;
import java.time.Duration;

/**
 * Says what goes wrong with the commands that {@link MillraceServer#on} chose. A fault meets them
 * as they arrive from a client, so not those that a script calls. Where several match, the oldest
 * wins.
 */
public final class FaultBuilder {
  private final Faults faults;
  private final Dispatcher dispatcher;
  private final CommandPrefix prefix;
  private long times = Long.MAX_VALUE;

  FaultBuilder(Faults faults, CommandPrefix prefix) {
    this.faults = faults;
    this.dispatcher = faults.engine.dispatcher();
    this.prefix = prefix;
  }

  /** Only for the next so many commands. By default, until {@link MillraceServer#clearFaults}. */
  public FaultBuilder times(int count) {
    if (count < 1) {
      throw new IllegalArgumentException(
          "a fault must happen at least once, not " + count + " times");
    }
    times = count;
    return this;
  }

  public FaultBuilder once() {
    return times(1);
  }

  /** Answers with an error instead of running. It starts with its code, as in {@code OOM full}. */
  public void fail(String error) {
    if (error.isBlank() || error.startsWith("-")) {
      throw new IllegalArgumentException(
          "an error starts with its code, as in \"ERR no\", not \"" + error + "\"");
    }
    String line = Bytes.text(error.getBytes(UTF_8));
    faults.add(prefix, times, (session, spec, args) -> dispatcher.reject(session, spec, line));
  }

  /**
   * Waits on the server's clock before running, which holds up that connection alone. If the client
   * hangs up meanwhile, the command never runs.
   */
  public void delay(Duration delay) {
    if (delay.isNegative()) {
      throw new IllegalArgumentException("a delay cannot be " + delay);
    }
    long millis = delay.toMillis();
    faults.add(
        prefix,
        times,
        (session, spec, args) -> faults.track(dispatcher.delay(session, spec, args, millis)));
  }

  /** Closes the connection instead of running. */
  public void dropConnection() {
    faults.add(prefix, times, (session, spec, args) -> session.client().disconnect(true));
  }

  /** Runs, then closes the connection without a reply, so the client cannot know that it ran. */
  public void loseReply() {
    faults.add(
        prefix,
        times,
        (session, spec, args) -> {
          session.sendReplies(false);
          dispatcher.dispatch(session, args);
          session.client().disconnect(true);
        });
  }
}
