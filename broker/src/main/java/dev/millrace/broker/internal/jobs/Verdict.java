package dev.millrace.broker.internal.jobs;

/** What a worker is told about its token. */
public enum Verdict {
  OK,
  CANCELLED,
  TIMEOUT,
  STALE
}
