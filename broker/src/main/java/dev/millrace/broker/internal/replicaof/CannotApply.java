package dev.millrace.broker.internal.replicaof;

/**
 * Says that the primary has sent something that this broker cannot hold. Trying again is no use.
 */
final class CannotApply extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CannotApply(String sentence) {
    super(sentence);
  }
}
