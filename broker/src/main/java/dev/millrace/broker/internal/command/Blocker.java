package dev.millrace.broker.internal.command;

import java.util.List;

/** Keeps the calls that wait. Handlers use it through the methods of {@link Call}. */
public interface Blocker {
  /** See {@link Call#block}. */
  void block(Call call, Blocking blocking, List<byte[]> keys, long timeoutMillis);

  /** See {@link Call#retryAfter}. */
  void retryAfter(Call call, long delayMillis);

  /** See {@link Call#isWaiting}. */
  boolean isWaiting(Call call);

  /** See {@link Call#quietUntil}. The call must be waiting. */
  long quietUntil(Call call);
}
