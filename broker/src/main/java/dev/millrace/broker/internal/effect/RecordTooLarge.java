package dev.millrace.broker.internal.effect;

/** The effects of one step do not fit their buffer. */
public final class RecordTooLarge extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  RecordTooLarge() {
    super("one command, transaction or script wrote more than 2 GB, or than the heap has room for");
  }
}
