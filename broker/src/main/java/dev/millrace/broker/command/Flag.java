package dev.millrace.broker.command;

/** A command's traits. {@code COMMAND} shows them by name in lower case, in this order. */
public enum Flag {
  WRITE,
  READONLY,
  /** May use more memory. */
  DENYOOM,
  ADMIN,
  PUBSUB,
  NOSCRIPT,
  BLOCKING,
  LOADING,
  STALE,
  SKIP_MONITOR,
  SKIP_SLOWLOG,
  FAST,
  NO_AUTH,
  NO_MANDATORY_KEYS,
  NO_ASYNC_LOADING,
  NO_MULTI,
  ALLOW_BUSY,
  /** Runs at once inside {@code MULTI}. Not shown. */
  NEVER_QUEUED,
  /** Has effects although it is no write, so a read-only script may not call it. Not shown. */
  MAY_REPLICATE,
  /** Allowed to a RESP2 subscriber. Not shown. */
  WHILE_SUBSCRIBED,
  /** Changes the connection's state, so it needs a connection of its own. Not shown. */
  STATEFUL;

  public boolean isShown() {
    return compareTo(NEVER_QUEUED) < 0;
  }

  @SuppressWarnings("EnumOrdinal") // The mask is never stored.
  int bit() {
    return 1 << ordinal();
  }
}
