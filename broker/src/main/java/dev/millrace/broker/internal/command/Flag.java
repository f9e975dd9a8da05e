package dev.millrace.broker.internal.command;

/** A command's traits. {@code COMMAND} shows them by name in lower case, in this order. */
public enum Flag {
  /** May change data. */
  WRITE,
  /** Reads data, and changes none. */
  READONLY,
  /** May use more memory. */
  DENYOOM,
  /** Is for operators: it is in {@code @admin} and {@code @dangerous}, and no monitor sees it. */
  ADMIN,
  /** Belongs to publishing and subscribing, so it must declare its {@link Channels}. */
  PUBSUB,
  /** May not be called from a script. */
  NOSCRIPT,
  /** May wait, which puts it in {@code @blocking}. */
  BLOCKING,
  LOADING,
  STALE,
  SKIP_MONITOR,
  SKIP_SLOWLOG,
  /**
   * Takes constant or logarithmic time, which puts it in {@code @fast} instead of {@code @slow}.
   */
  FAST,
  /** May run before the client has authenticated. */
  NO_AUTH,
  NO_MANDATORY_KEYS,
  NO_ASYNC_LOADING,
  /** Is refused inside {@code MULTI}. */
  NO_MULTI,
  /** May run while a slow script makes other commands get {@code BUSY}. */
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
  RUNS_TRANSACTION,
  /** Starts to queue commands. Not shown. */
  OPENS_TRANSACTION,
  /** Stops queueing commands, by running or dropping them. Not shown. */
  CLOSES_TRANSACTION,
  /** Does not count as a use of its keys, for the policies that evict by use. Not shown. */
  NEVER_TOUCHES,
  /** Counts as a use of its keys even after {@code CLIENT NO-TOUCH}. Not shown. */
  ALWAYS_TOUCHES,
  /**
   * Does not use up a {@code CLIENT CACHING}, which then applies to the next command. Not shown.
   */
  KEEPS_CACHING_CHOICE,
  /** Shows its client what others run, for as long as its user keeps the right. Not shown. */
  MONITORS,
  /** Is not flagged {@link #FAST}, yet takes constant time in its shortest form. Not shown. */
  CONSTANT_TIME;

  public boolean isShown() {
    return compareTo(NEVER_QUEUED) < 0;
  }

  @SuppressWarnings("EnumOrdinal") // The mask is never stored.
  long bit() {
    return 1L << ordinal();
  }
}
