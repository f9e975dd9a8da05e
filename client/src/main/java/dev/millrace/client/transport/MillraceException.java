package dev.millrace.client.transport;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The broker refused a command, or could not be reached. */
public sealed class MillraceException extends RuntimeException permits QueueFullException {
  /** The {@link #code} when there was no reply, so that the command may or may not have run. */
  public static final String UNREACHABLE = "UNREACHABLE";

  private static final long serialVersionUID = 1L;

  MillraceException(String line, @Nullable Throwable cause) {
    super(line, cause);
  }

  /** The exception for an error reply. */
  public static MillraceException of(String line, @Nullable Throwable cause) {
    return line.startsWith("FULL ")
        ? new QueueFullException(line, cause)
        : new MillraceException(line, cause);
  }

  static MillraceException unreachable(String reason, @Nullable Throwable cause) {
    return new MillraceException(UNREACHABLE + " " + reason, cause);
  }

  static MillraceException closed() {
    return unreachable("the connection is closed", null);
  }

  static MillraceException interrupted(Throwable cause) {
    return unreachable("the thread was interrupted before the reply came", cause);
  }

  /** The future's value, or its failure with the caller's stack. An interrupt ends the wait. */
  public static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      throw cause instanceof MillraceException known
          ? known.here()
          : unreachable(cause.toString(), cause);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interrupted(e);
    }
  }

  /** The message's first word, such as {@code WRONGTYPE}, {@code OOM} or {@link #UNREACHABLE}. */
  public String code() {
    return line().split(" ", 2)[0];
  }

  /** Whether the {@link #code} is {@link #UNREACHABLE}. */
  public boolean isUnreachable() {
    return code().equals(UNREACHABLE);
  }

  /**
   * Whether the broker refused for lack of memory ({@code OOM}), or because it cannot write to its
   * disk ({@code MISCONF}). The command changed nothing, and may succeed later.
   */
  public boolean isBrokerFull() {
    return code().equals("OOM") || code().equals("MISCONF");
  }

  /** The same failure, with the caller's stack. */
  MillraceException here() {
    return of(line(), getCause());
  }

  /** The message, for another that says {@link #UNREACHABLE} itself. */
  String reason() {
    return isUnreachable() ? line().substring(UNREACHABLE.length() + 1) : line();
  }

  private String line() {
    return requireNonNull(getMessage());
  }
}
