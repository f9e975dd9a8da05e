package dev.millrace.broker.internal.types.stream;

/** What removing an entry does about the groups that still need it. */
public enum References {
  /** It stays pending wherever it is. */
  KEEPREF,
  /** It stops being pending in every group. */
  DELREF,
  /** It is removed only if every group has read and acknowledged it. */
  ACKED
}
