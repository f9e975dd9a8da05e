package dev.millrace.broker.internal.journal;

/** Receives whole records in order. */
@FunctionalInterface
public interface RecordConsumer {
  /** The array is reused after this call returns. */
  void accept(byte[] record, int length);
}
