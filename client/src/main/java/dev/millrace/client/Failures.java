package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileLockInterruptionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reads what users' code throws. Its methods are users' code too, so they may throw in turn. */
final class Failures {
  /** Causes can form a cycle. */
  private static final int MAX_CAUSES = 64;

  /**
   * Millrace adds a sentence to Redis's words. A full Redis is no broker, and a handler that fails
   * on it must use its attempts, or it would run without end.
   */
  private static final Pattern REFUSAL =
      Pattern.compile(
          "(OOM command not allowed when used memory > 'maxmemory'"
              + "|MISCONF Errors writing to the AOF file: No space left on device)\\. \\p{Upper}");

  /** It begins the error of a command that even an empty broker would refuse. */
  private static final String TOO_LARGE = "OOM the Java heap has room for";

  private Failures() {}

  /** The reason of an {@link UnrecoverableException}, however deeply it is wrapped. */
  static Optional<String> unrecoverableReason(Throwable failure) {
    return causes(failure).stream()
        .filter(UnrecoverableException.class::isInstance)
        .findFirst()
        .map(cause -> text(cause, cause::getMessage));
  }

  /** The cause, from this client or any other, which says that a broker has no room for now. */
  static Optional<Throwable> refusalByFullBroker(Throwable failure) {
    return causes(failure).stream().filter(Failures::isRefusal).findFirst();
  }

  private static boolean isRefusal(Throwable cause) {
    String message = text(cause, cause::getMessage);
    return cause instanceof MillraceException own
        ? own.isBrokerFull() && !message.startsWith(TOO_LARGE)
        : REFUSAL.matcher(message).lookingAt();
  }

  static boolean isInterruption(Throwable failure) {
    return causes(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof InterruptedException
                    || cause instanceof ClosedByInterruptException
                    || cause instanceof FileLockInterruptionException
                    // Its subclasses are timeouts.
                    || cause.getClass() == InterruptedIOException.class);
  }

  static String describe(Throwable failure) {
    return text(failure, failure::toString);
  }

  static void warn(Class<?> source, String message, Throwable failure) {
    try {
      LoggerFactory.getLogger(source).warn(message, failure);
    } catch (Throwable unprintable) {
      LoggerFactory.getLogger(source).warn("{}: {}", message, failure.getClass().getName());
    }
  }

  private static String text(Throwable failure, Supplier<@Nullable String> source) {
    try {
      return Objects.requireNonNullElse(source.get(), failure.getClass().getName());
    } catch (Throwable unprintable) {
      return failure.getClass().getName();
    }
  }

  private static List<Throwable> causes(Throwable failure) {
    List<Throwable> causes = new ArrayList<>();
    try {
      for (Throwable e = failure; e != null && causes.size() < MAX_CAUSES; e = e.getCause()) {
        causes.add(e);
      }
    } catch (Throwable ignored) {
      // The causes that could be read will do.
    }
    return causes;
  }
}
