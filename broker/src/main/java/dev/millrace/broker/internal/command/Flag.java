package dev.millrace.broker.internal.command;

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
  STATEFUL,
  /** Is flagged {@link #STATEFUL}, yet a refused transaction can take it back. Not shown. */
  UNDOABLE,
  /** Takes or finishes work, so it may use all of the memory kept for consumers. Not shown. */
  CONSUMES,
  /** Is flagged {@link #DENYOOM}, yet workers need it while producers are refused. Not shown. */
  UPKEEP,
  /** Runs Lua code that may write. Not shown. */
  RUNS_SCRIPT,
  /** Runs the queued commands. Not shown. */
  RUNS_TRANSACTION;

  public boolean isShown() {
    return compareTo(NEVER_QUEUED) < 0;
  }

  @SuppressWarnings("EnumOrdinal") // The mask is never stored.
  int bit() {
    return 1 << ordinal();
  }
}
